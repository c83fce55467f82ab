"""Lists, tables and values for each frame, as what a `$name` stands for."""

import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from ._errors import ArgumentError

_MOST_IN_TABLE = 1 << 20


class PerFrame:
    """What `per_frame` gives."""

    __module__ = "pixfuse"
    __slots__ = ("values",)

    def __init__(self, values: Any) -> None:
        self.values = values

    def __repr__(self) -> str:
        return f"per_frame({self.values!r})"


def per_frame(values: Any) -> PerFrame:
    """Marks an array or a list as a value for each frame, along its first axis.

    `variables={"level": per_frame([90, 120])}` gives each of two frames its own number. An array
    that is not so marked is one list, table or image for all.
    """
    return PerFrame(values)


class Numbers(NamedTuple):
    """The library's `NumberArray`."""

    values: tuple[float, ...]
    rows: int
    frames: int
    is_per_frame: bool

    def of_frame(self, index: int) -> "Numbers":
        size = len(self.values) // self.frames
        first = index * size if self.is_per_frame else 0
        return Numbers(self.values[first : first + size], self.rows, 1, self.is_per_frame)


def as_numbers(name: str, given: Any) -> Numbers:
    """This waits for values that lie on a GPU."""
    is_per_frame = isinstance(given, PerFrame)
    values = given.values if is_per_frame else given
    try:
        table = np.array(values.tolist() if hasattr(values, "tolist") else values, np.float64)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"${name} is no list or table of numbers: {error}") from None
    if not table.size or not 0 <= table.ndim - is_per_frame <= 2:
        each = " for each frame" if is_per_frame else ""
        raise ArgumentError(
            f"${name} has the shape {table.shape}; give a number, list or table{each}"
        )
    rows = table.shape[-2] if table.ndim - is_per_frame == 2 else 1
    frames = len(table) if is_per_frame else 1
    return Numbers(tuple(table.ravel().tolist()), rows, frames, is_per_frame)


def is_list_of_numbers(value: Any) -> bool:
    """Whatever its name stands for."""
    return isinstance(value, (PerFrame, list, tuple)) or getattr(value, "ndim", None) == 1


def told_apart(variables: Mapping[str, Any], images: Collection[str]) -> Mapping[str, Any]:
    """An array of two axes is an image if its name is one of those, and else a table."""
    told = dict(variables)
    for name, value in variables.items():
        is_per_frame = isinstance(value, PerFrame)
        shape = getattr(value.values if is_per_frame else value, "shape", ())
        if len(shape) - is_per_frame < 2:
            continue
        if name.lower() in images:
            if is_per_frame:  # as a batch of images always is
                told[name] = value.values[..., None] if len(shape) == 3 else value.values
        elif len(shape) == 2 and math.prod(shape) <= _MOST_IN_TABLE:
            told[name] = as_numbers(name, value)
    return told
