"""Lists, tables and values for each frame, as what a `$name` stands for."""

import math
from collections.abc import Collection, Mapping, Sequence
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


class Table(NamedTuple):
    """An array of two axes that is no image."""

    values: Any


NUMBER_TYPES = {"float32": 0, "float64": 1, "int32": 2, "int64": 3}
"""The library's `NumberType`."""


class Numbers(NamedTuple):
    """The library's `NumberArray`."""

    values: tuple[float, ...]
    rows: int
    frames: int
    is_per_frame: bool
    on_gpu: tuple[int, int, int, int] | None = None
    """In place of the values: their address, count, type and GPU."""
    owner: Any = None
    """Of the memory at that address."""

    def of_frame(self, index: int) -> "Numbers":
        if self.on_gpu:
            return unread(self.on_gpu[1] // self.frames, self.rows, 1, self.is_per_frame)
        size = len(self.values) // self.frames
        first = index * size if self.is_per_frame else 0
        return Numbers(self.values[first : first + size], self.rows, 1, self.is_per_frame)

    def without_values(self) -> "Numbers":
        count = self.on_gpu[1] if self.on_gpu else len(self.values)
        return unread(count, self.rows, self.frames, self.is_per_frame)


def unread(count: int, rows: int, frames: int, is_per_frame: bool) -> Numbers:
    """All that planning needs of numbers that it leaves open."""
    return Numbers((), rows, frames, is_per_frame, (0, count, 0, 0))


UNREAD_NUMBER = unread(1, 1, 1, False)


def is_unfixed(value: Any) -> bool:
    """Whether it is numbers that lie on a GPU or differ by frame."""
    return isinstance(value, Numbers) and (value.is_per_frame or value.on_gpu is not None)


def values_of(given: Any) -> Any:
    return given.values if isinstance(given, (PerFrame, Table)) else given


def shaped(name: str, given: Any, shape: Sequence[int]) -> Numbers:
    """With no values yet."""
    is_per_frame = isinstance(given, PerFrame)
    if 0 in shape or not 0 <= len(shape) - is_per_frame <= 2:
        each = " for each frame" if is_per_frame else ""
        raise ArgumentError(
            f"${name} has the shape {tuple(shape)}; give a number, list or table{each}"
        )
    rows = shape[-2] if len(shape) - is_per_frame == 2 else 1
    return Numbers((), rows, shape[0] if is_per_frame else 1, is_per_frame)


def as_numbers(name: str, given: Any) -> Numbers:
    """This waits for values that lie on a GPU."""
    values = values_of(given)
    is_foreign = hasattr(values, "tolist") and type(values) is not np.ndarray
    try:
        table = np.asarray(values.tolist() if is_foreign else values, np.float64)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"${name} is no list or table of numbers: {error}") from None
    return shaped(name, given, table.shape)._replace(values=tuple(table.ravel().tolist()))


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
            told[name] = Table(value)
    return told
