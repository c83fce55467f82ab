"""Writes the type stubs of the step functions and builder methods into a built package.

usage: write_stubs.py PACKAGE_FOLDER
"""

import importlib
import inspect
import sys
import textwrap
from pathlib import Path
from typing import Any

HEADER = """\
# Made from the step descriptors by write_stubs.py.
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike

from ._pipeline import Pipeline
"""


def annotation(parameter: Any) -> str:
    """Text is allowed wherever a `$name` is."""
    kinds = set(parameter.forms)
    if kinds == {"flag"}:
        return "bool"
    if kinds & {"image", "sample_type"}:
        return "Any"
    if "size" in kinds:
        return "int | str | Sequence[int | str]"
    if kinds == {"word"}:
        return f"Literal[{', '.join(map(repr, parameter.forms['word'].choices))}]"
    if kinds & {"numbers", "colour", "kernel"}:
        return "ArrayLike | Sequence[float | str]"
    if "number" in kinds:
        return "float | str"
    return "int | str" if "whole_number" in kinds else "str"


def definition(function: Any, types: dict[str, str], result: str) -> str:
    words = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        word = f"{name}: {types[name]}" if name in types else name
        if parameter.default is None and not word.endswith(("None", ": Any")):
            word += " | None"
        words.append(
            word if parameter.default is parameter.empty else f"{word} = {parameter.default!r}"
        )
        if parameter.kind is parameter.POSITIONAL_ONLY:
            words.append("/")
    docstring = textwrap.indent(f'r"""{function.__doc__}\n"""', "    ")
    return f"def {function.__name__}({', '.join(words)}) -> {result}:\n{docstring}\n"


def main(package: Path) -> None:
    sys.path.insert(0, str(package.parent))
    pixfuse = importlib.import_module("pixfuse")
    steps = importlib.import_module("pixfuse._descriptors").STEPS
    options = {
        name: inspect.formatannotation(hint).replace("collections.abc.", "").replace("typing.", "")
        for name, hint in pixfuse.Pipeline.__call__.__annotations__.items()
    }
    functions, methods = [f"__all__ = {list(steps)}\n"], []
    for name, step in steps.items():
        types = {each.name: annotation(each) for each in step.parameters.values()}
        functions.append(definition(getattr(pixfuse, name), options | types, "Any"))
        methods.append(definition(getattr(pixfuse.Pipeline, name), types, "Pipeline"))
    builder = "class Builder:\n    __slots__ = ()\n\n" + textwrap.indent("\n".join(methods), "    ")
    (package / "_builder.pyi").write_text(f"{HEADER}\n{builder}", encoding="utf-8")
    (package / "_functions.pyi").write_text("\n".join([HEADER, *functions]), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
