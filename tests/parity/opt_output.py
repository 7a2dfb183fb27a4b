"""Reads what `opt -passes='print<uniformity>'` prints."""

import re
from dataclasses import dataclass, field

NAME = r'%(?:"[^"]*"|[-\w$.]+)'


@dataclass
class Divergent:
    values: set[str] = field(default_factory=set)
    blocks: set[str] = field(default_factory=set)


def read_divergent(output: str) -> dict[str, Divergent]:
    functions = {}
    for part in re.split(r"^UniformityInfo for function '", output, flags=re.M)[1:]:
        name, _, rest = part.partition("':\n")
        divergent = functions[name] = Divergent()
        section = block = ""
        for line in rest.split("\n"):
            if line.startswith("BLOCK "):
                block = line.removeprefix("BLOCK ")
            elif line[:1].isupper():
                section = line
            elif not line.startswith("  DIVERGENT: "):
                continue
            elif section == "DIVERGENT ARGUMENTS:":
                divergent.values.update(re.findall(NAME + "$", line))
            elif section == "DEFINITIONS":
                divergent.values.update(re.findall(rf"^  DIVERGENT: +({NAME}) = ", line))
            elif section == "TERMINATORS" and re.search(
                    r" (br i1|switch|callbr|indirectbr|invoke) ", line):
                divergent.blocks.add(block)
    return functions
