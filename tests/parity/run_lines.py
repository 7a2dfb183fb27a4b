"""Reads the llc RUN lines of LLVM's tests. It shares no code with Lanewise's reader."""

import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

SEPARATORS = {"|", "||", "&&", ";"}
TAKES_NEXT_WORD = {"-mtriple", "-mcpu", "-mattr", "-o", "-x"}
NO_ASSEMBLY = re.compile(r"-(filetype=(obj|null)|stop-(after|before)|run-pass|passes)\b")
NOT_FOLLOWED = re.compile(r"-(start-(after|before)|enable-new-pm|x)\b")
# These leave the code as it is, and some would keep us from reading it.
PRINTS = re.compile(r"-(o=|asm-verbose|show-mc|debug|print|pass-remarks|stats|.*-dump-|"
                    r"amdgpu-verify-hsa|filetype=asm|verify-machineinstrs=0)")

# The triple, GPU, features, level, selector, other options and sed script.
Key = tuple[str, str, str, int, bool, tuple[str, ...], str]


@dataclass
class Line:
    test: Path
    options: list[str]
    sed: list[str]

    def run(self, llc: str) -> str | None:
        """The assembly, or None if llc fails."""
        text = self.test.read_bytes()
        if self.sed:
            text = subprocess.run(["sed", *self.sed], input=text, capture_output=True).stdout
        done = subprocess.run([llc, *self.options], input=text, capture_output=True)
        return done.stdout.decode(errors="replace") if done.returncode == 0 else None

    def key(self) -> Key:
        named = {"-mtriple": own_triple(self.test), "-mcpu": "", "-O": "2", "-global-isel": "0"}
        features, others = [], set()
        for option in self.options:
            name, _, value = re.sub(r"^-O(\d)", r"-O=\1", option).partition("=")
            if name in named:
                named[name] = value
            elif name == "-mattr":
                features.append(value)
            else:
                others.add(name if name == "-verify-machineinstrs" else option)
        return (named["-mtriple"], named["-mcpu"], ",".join(features), int(named["-O"]),
                named["-global-isel"] not in ("0", "false"), tuple(sorted(others)),
                ";".join(word for word in self.sed if word != "-e"))


def key_of(test: Path, target: dict[str, Any]) -> Key:
    """The key of the line that a module of Lanewise's report stands for."""
    return (target["triple"] or own_triple(test), target["cpu"], target["features"],
            target["opt_level"], target["global_isel"], tuple(sorted(target["llc_options"])),
            target["variant"])


def own_triple(test: Path) -> str:
    found = re.search(r'^\s*target triple = "(.*)"', test.read_text(errors="replace"), re.M)
    return found[1] if found else ""


def commands(text: str) -> Iterator[list[str]]:
    script = "\n".join(re.findall(r"RUN:(.*)", text))
    for line in re.sub(r"\\\s*\n", " ", script).split("\n"):
        lexer = shlex.shlex(re.sub(r"\s\d?>&?\s*[^\s|]+", "", line), posix=True,
                            punctuation_chars="|&;<")
        lexer.whitespace_split, lexer.commenters = True, ""
        words: list[str] = []
        for word in [*lexer, ";"]:
            if word in SEPARATORS:
                yield words
                words = []
            elif word not in ("<", "not", "--crash"):
                words.append(word)


def distinct_lines(test: Path) -> dict[Key, Line]:
    """The lines that Lanewise says it follows: llc writes amdgcn assembly, from the test itself
    or from what sed makes of it."""
    lines: dict[Key, Line] = {}
    previous: list[str] = []
    for words in commands(test.read_text(errors="replace")):
        feeder, previous = previous, words
        if words[:1] != ["llc"]:
            continue
        options: list[str] = []
        files: list[str] = []
        rest = (re.sub("^--", "-", word) for word in words[1:])
        for word in rest:
            if word in TAKES_NEXT_WORD:
                options.append(f"{word}={next(rest)}")
            elif word != "-":
                (options if word.startswith("-") else files).append(word)
        from_sed = not files and feeder[:1] == ["sed"] and "%s" in feeder
        if (files != ["%s"] and not from_sed) or any(
                NO_ASSEMBLY.match(option) or NOT_FOLLOWED.match(option) for option in options):
            continue
        line = Line(test, [option for option in options if not PRINTS.match(option)],
                    [word for word in feeder[1:] if word != "%s"] if from_sed else [])
        if line.key()[0].startswith("amdgcn") or "-march=amdgcn" in options:
            lines.setdefault(line.key(), line)
    return lines
