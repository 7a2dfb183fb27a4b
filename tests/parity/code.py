"""Compares the functions of a module in Lanewise's report with llc's assembly."""

from typing import Any, Iterator

from tests.parity import llc_output

Json = dict[str, Any]


def read_llc(assembly: str, target: Json, version: str) -> dict[str, llc_output.Function]:
    functions = llc_output.read_functions(assembly)
    triple = target["triple"] if target["triple"].startswith("amdgcn") else "amdgcn"
    llc_output.evaluate_figures(functions, assembly, [
        f"llvm-mc-{version}", f"-triple={triple}", f"-mcpu={target['cpu']}",
        f"-mattr={target['features']}"])
    return functions


def symbols(module: Json) -> Iterator[tuple[str, Json]]:
    """Each function with the name that llc's comments and opt give it."""
    for function in module["functions"]:
        yield "" if function["name"].isdigit() else function["name"], function


def compare_code(module: Json, reference: dict[str, llc_output.Function]) -> Iterator[str]:
    for name, function in symbols(module):
        if not name:
            continue
        theirs = reference.get(name)
        if (theirs is None) != (function["isa"] == ""):
            yield f"@{name}: only {'Lanewise' if theirs is None else 'llc'} has code"
        if theirs is None or function["isa"] == "":
            continue
        code = llc_output.instructions(function["isa"].partition("\n")[2])
        if code != theirs.code:
            first = next((pair for pair in zip(code, theirs.code) if pair[0] != pair[1]), "length")
            yield f"@{name}: the ISA differs: {first}"
        for metric in llc_output.FIGURES.keys() | theirs.figures.keys():
            ours = function["metrics"].get(metric)
            if theirs.figures.get(metric) != (None if ours is None else str(ours)):
                yield f"@{name}: {metric} is {ours}, and {theirs.figures.get(metric)} in llc"
