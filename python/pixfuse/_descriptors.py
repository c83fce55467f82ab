"""The library's descriptions of its steps, as Python signatures, docstrings and values."""

import textwrap
from inspect import Parameter
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._call import is_number
from ._layout import SAMPLE_NAMES, dtype_name


class Form(NamedTuple):
    """One kind of value that a parameter takes. See `ValueForm` in steps.hpp."""

    kind: str
    least: float
    greatest: float
    choices: list[str]


class StepParameter(NamedTuple):
    name: str
    accepts: str
    summary: str
    default: bool | float | str | None
    required: bool
    positional: bool
    forms: dict[str, Form]
    """By their kinds."""

    @property
    def takes_images(self) -> bool:
        return "image" in self.forms

    def for_signature(self) -> Parameter:
        kind = Parameter.POSITIONAL_OR_KEYWORD if self.positional else Parameter.KEYWORD_ONLY
        default = self.default
        if isinstance(default, float) and default.is_integer():
            default = int(default)
        return Parameter(self.name, kind, default=Parameter.empty if self.required else default)

    def text(self, value: Any) -> str:
        """The value as it would stand in pipeline text."""
        if "sample_type" in self.forms:
            return SAMPLE_NAMES.get(dtype_name(value), dtype_name(value))
        if self.takes_images and is_image(value):
            raise TypeError(
                f"a pipeline holds no pixels; write {self.name}='$name', and give the image when "
                "it runs, as variables={'name': image}"
            )
        return _text(value, "x" if "size" in self.forms else ",")


def is_image(value: Any) -> bool:
    return len(getattr(value, "shape", ())) >= 2 or hasattr(value, "getbands")


def _text(value: Any, separator: str) -> str:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if is_number(value):
        return str(int(value) if isinstance(value, Integral) else float(value))
    if isinstance(value, list | tuple):
        rows = any(isinstance(each, list | tuple | np.ndarray) for each in value)
        items = (int(each) if isinstance(each, bool) else each for each in value)
        return ("/" if rows else separator).join(_text(each, ",") for each in items)
    if hasattr(value, "_as_operand"):
        return str(value._as_operand())
    raise TypeError(f"a step takes numbers, text, lists and pipelines, not {type(value).__name__}")


class Step(NamedTuple):
    name: str
    summary: str
    formula: str
    example: str
    parameters: dict[str, StepParameter]

    def docstring(self) -> str:
        paragraphs = [f"{self.summary}.", *map(_wrapped, self.formula.splitlines())]
        if self.parameters:
            lines = (f"{p.name}: {p.summary}. Takes {p.accepts}." for p in self.parameters.values())
            paragraphs.append("\n".join(["Args:", *(_wrapped(line, "    ") for line in lines)]))
        return "\n\n".join([*paragraphs, f"As text: `{self.example}`"])

    def signature_parameters(self) -> list[Parameter]:
        return [each.for_signature() for each in self.parameters.values()]

    def by_name(self, bare: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
        """A value of None counts as left out."""
        names = [name for name, each in self.parameters.items() if each.positional]
        if len(bare) > len(names):
            raise TypeError(
                f"{self.name} takes {' and '.join(names) or 'no value'} by position, but got "
                f"{len(bare)} values; a size or a list is one value, as in (640, 480)"
            )
        values = dict(zip(names, bare, strict=False))
        if twice := values.keys() & named.keys():
            raise TypeError(f"{self.name} got two values for {twice.pop()}")
        return {name: value for name, value in (values | named).items() if value is not None}

    def texts(self, values: dict[str, Any]) -> tuple[tuple[str, str], ...]:
        """An unknown name goes through, for the library to refuse it with the nearest."""
        known = self.parameters
        return tuple(
            (name, known[name].text(value) if name in known else "")
            for name, value in values.items()
        )


def _wrapped(text: str, indent: str = "") -> str:
    if len(indent + text) <= 88:
        return indent + text
    return textwrap.fill(
        text, 88, initial_indent=indent, subsequent_indent=2 * indent, break_on_hyphens=False
    )


def _parameter(fields: Any) -> StepParameter:
    parameter = StepParameter(*fields)
    return parameter._replace(forms={form[0]: Form(*form) for form in fields[-1]})


STEPS = {
    name: Step(name, summary, formula, example, {p[0]: _parameter(p) for p in parameters})
    for name, summary, formula, example, parameters in _core.steps()
}
DOCSTRINGS = {name: step.docstring() for name, step in STEPS.items()}
