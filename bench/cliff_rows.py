"""The rows that `cliffs.py` times. They come from the steps' descriptors, so none names a step."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

import pixfuse as pf
from pixfuse._descriptors import STEPS, Step

DTYPES = {"u8": "uint8", "u16": "uint16", "f32": "float32"}
CHANNELS = {"gray": 1, "gray+alpha": 2, "rgb": 3, "planar": 3, "four": 4, "rgb+alpha": 4}
SCALES = 0.1, 0.37, 0.5, 0.8, 2
WIDEST_WINDOW = 65535
"""A size that may be greater is an image's."""
MOST_DENSE_WEIGHTS = 31 * 31


class Frames(NamedTuple):
    type: str
    layout: str
    width: int
    height: int
    batch: int

    def __str__(self) -> str:
        return f"{self.type} {self.layout} {self.size}"

    @property
    def size(self) -> str:
        return f"{self.width}x{self.height}"

    @property
    def channels(self) -> int:
        return CHANNELS[self.layout]

    @property
    def shape(self) -> tuple[int, ...]:
        if self.layout == "planar":
            return self.batch, self.channels, self.height, self.width
        return self.batch, self.height, self.width, self.channels

    @property
    def style(self) -> dict[str, Any]:
        """The arguments that tell a call how to read an array of that shape."""
        layout = "nchw" if self.layout == "planar" else None
        return {"layout": layout, "alpha": self.layout.endswith("alpha")}


class Row(NamedTuple):
    label: str
    text: str
    frames: Frames
    window: int = 0

    def __str__(self) -> str:
        return f"{self.label} on {self.frames}"

    @property
    def operands(self) -> list[str]:
        """The images that a call must give."""
        named = re.findall(r"\bname (\w+)", self.text)
        return sorted(set(re.findall(r"\$(\w+)", self.text)) - set(named))

    def planning_arguments(self) -> dict[str, Any]:
        """For `prepare` and `explain`, which read no pixels."""
        example = np.empty(self.frames.shape, DTYPES[self.frames.type])
        variables = dict.fromkeys(self.operands, example[:1])
        return {"example": example, "variables": variables, **self.frames.style}

    def is_accepted(self) -> bool:
        try:
            pf.Pipeline(self.text).explain(device="reference", **self.planning_arguments())
        except pf.Error:
            return False
        return True


Series = list[Row]
"""Rows that differ only in their window, from the smallest up, or else one row."""


def window_text(step: Step, size: int) -> str | None:
    """The step with a window of that size. None if it takes none, or none so large."""
    for name, parameter in step.parameters.items():
        form = parameter.forms.get("size")
        if parameter.positional and form and size <= form.greatest <= WIDEST_WINDOW:
            return f"{step.name} {size}"
        if name == "sigma":
            return f"{step.name} sigma={(size - 1) / 6:.3g}"
        if name == "kernel" and size * size <= MOST_DENSE_WEIGHTS:
            weights = np.random.default_rng(size).integers(1, 10, (size, size))
            return f"{step.name} {parameter.text(weights)}"
    return None


def choices(step: Step) -> Iterator[str]:
    """Each word that a parameter takes in place of its default, but for those that only place."""
    for name, parameter in step.parameters.items():
        form = parameter.forms.get("word") or parameter.forms.get("sample_type")
        if form and name not in ("border", "anchor", "round", "canvas"):
            left_out = parameter.default, "bf16"  # which NumPy lacks
            yield from (f"{name}={word}" for word in form.choices if word not in left_out)


def own_part(step: Step) -> str:
    """The step as its example has it, without the steps around it."""
    found = re.search(rf"(?:^|\| )({step.name}\b(?:\([^)]*\)|\"[^\"]*\"|[^|])*)", step.example)
    return found[1].strip() if found else step.example


def single_rows(step: Step, frames: Frames) -> Iterator[list[str]]:
    """For each row, texts in the order of preference."""
    own = own_part(step)
    before = step.example.partition(own)[0]
    if not window_text(step, 3):
        yield [own, before + own, step.example]
    scale = step.parameters.get("scale")
    if scale and scale.default is None and scale.forms["number"].least > 0:
        for factor in SCALES:
            scaled = f"{step.name} scale={factor}"
            yield [scaled]
            if frames.layout in ("gray", "rgb") and factor in (0.37, 2):
                yield from ([f"{scaled} {choice}"] for choice in choices(step))
    elif frames.layout in ("gray", "rgb"):
        for choice in choices(step):
            name, _, word = choice.partition("=")
            if step.parameters[name].positional:
                yield [f"{step.name} {word}"]
            elif name != "shape":
                yield [f"{own} {choice}"]


def series_of(step: Step, frames: Frames, windows: Sequence[int]) -> Iterator[Series]:
    """Leaves out what the step refuses for such frames."""
    seen = set()
    for texts in single_rows(step, frames):
        row = next(filter(Row.is_accepted, (Row(text, text, frames) for text in texts)), None)
        if row and row not in seen:
            seen.add(row)
            yield [row]
    for shape in ["", *(f" {each}" for each in choices(step) if each.startswith("shape="))]:
        rows = (
            Row(
                (text if "/" not in text else f"{step.name} {n}x{n}") + shape,
                text + shape,
                frames,
                n,
            )
            for n in windows
            if (text := window_text(step, n))
        )
        if series := list(filter(Row.is_accepted, rows)):
            yield series


def all_series(frames: Frames, windows: Sequence[int], pattern: str) -> Iterator[Series]:
    for step in STEPS.values():
        for series in series_of(step, frames, windows):
            if wanted := [row for row in series if re.search(pattern, str(row))]:
                yield wanted
