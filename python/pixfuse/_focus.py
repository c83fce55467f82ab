"""The sharp frame of a sweep, the sharp part of a photo, and the sharp position of a stage."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._call import Call, Variables
from ._core import default_max_pixels as MAX_PIXELS
from ._errors import ArgumentError
from ._pipeline import Pipeline, as_pipeline, device_name


class FocusResult(NamedTuple):
    best: int
    """The frame with the highest score, whatever the status."""
    peak: float
    """In frames, between them."""
    status: str
    """`ok`, `weak`, `flat` (nothing to focus on), `edge` (sweep further) or `multiple`."""
    scores: NDArray[np.float64]
    strength: float
    """The peak's height, in units of the curve's own noise."""
    rivals: list[float]
    """The other peaks of `multiple`, highest first."""
    stray_light: bool
    """Whether `auto` found stray light, and so scored all frames as if at one level."""
    cells: list[list["FocusResult"]]
    """With a grid: the result of each cell, as `cells[row][column]`."""
    clipped: bool = False
    """Whether `auto` found a clipped highlight, and so scored fine detail over coarse."""
    unlit: tuple[int, ...] = ()
    """The frames that `auto` found the light to have missed. Their scores are NaN."""


def _focus_result(fields: Sequence[Any], cells: list[list[FocusResult]]) -> FocusResult:
    best, peak, status, scores, strength, rivals, stray_light, clipped, unlit = fields
    return FocusResult(
        best,
        peak,
        status,
        np.array(scores),
        strength,
        rivals,
        stray_light,
        cells,
        clipped,
        tuple(unlit),
    )


def _view_of(frame: Any, call: Call) -> _core.View:
    _, view = call.read(frame, planar=False)
    call.settle()
    return view


def judge_focus(scores: Iterable[float]) -> FocusResult:
    """As `best_focus`, from the scores of frames at even steps. NaN is passed over."""
    return _focus_result(_core.judge_focus([float(score) for score in scores]), [])


def _whole_box(region: Any) -> list[int]:
    """Each edge goes to the nearest whole pixel."""
    box = np.array([float(number) for number in region])
    if box.shape != (4,) or not (abs(box) < 2**52).all():
        raise ArgumentError("a region is four finite numbers: x, y, width and height")
    start, end = np.floor(box[:2] + 0.5), np.floor(box[:2] + box[2:] + 0.5)
    return [int(number) for number in (*start, *(end - start))]


def best_focus(
    stack: Any,
    measure: str = "auto",
    *,
    pre: Pipeline | str = "",
    region: Sequence[float] | None = None,
    grid: int | tuple[int, int] | None = None,
    variables: Variables | None = None,
    layout: str | None = None,
    order: str = "rgb",
    alpha: bool | None = None,
    device: Any = None,
    threads: int = 0,
    max_pixels: int = MAX_PIXELS,
) -> FocusResult:
    """Finds the sharpest frame of a sweep, and says how far to trust that.

    Args:
        stack: An (N, H, W) or (N, H, W, C) array, or any iterable of frames, such as `pages` or a
            `VideoReader`. Only their scores are kept, and they may differ in size.
        measure: What follows `focus` in a pipeline, such as `ratio` or `smoothed sigma=2`.
        pre: Steps for each whole frame, before it is scored.
        region: The part to score, as x, y, width and height.
        grid: Columns and rows of cells, each of which is also judged as a sweep of its own.

    The other arguments are those of calling a `Pipeline`.
    """
    if isinstance(stack, str | bytes | os.PathLike):
        raise TypeError("best_focus takes frames; pixfuse.pages() or VideoReader() reads a file's")
    frames: Iterable[Any] = stack
    if hasattr(stack, "shape") and not isinstance(stack, Iterator):
        frames = [stack]
        if layout is None and len(stack.shape) == 3 and stack.shape[2] > 4:
            layout = "nhw"
    grid = (grid, grid) if isinstance(grid, int) else grid

    operands = Call(layout, order, alpha)
    values, _ = operands.variables(variables)
    operands.settle()
    options = _core.Options(device_name(device), threads, max_pixels, 0, values, False)
    boxes = [] if region is None else [_whole_box(region)]
    sweep = _core.FocusSweep(measure, as_pipeline(pre)._core, boxes, grid or (1, 1), options)
    for frame in frames:
        call = Call(layout, order, alpha)
        sweep.add(_view_of(frame, call))

    cells = [_focus_result(each, []) for each in sweep.cells()] if grid else []
    width = grid[0] if grid else 1
    rows = [cells[start : start + width] for start in range(0, len(cells), width)]
    return _focus_result(sweep.result(), rows)


class Sharpness(NamedTuple):
    score: float
    """Comparable between scenes, exposures and sizes; 0 if there is only noise to judge by."""
    sharpest: tuple[int, int, int, int]
    """The sharpest part, as x, y, width and height."""


def sharpness(
    photo: Any,
    *,
    layout: str | None = None,
    order: str = "rgb",
    alpha: bool | None = None,
    device: Any = None,
    threads: int = 0,
    max_pixels: int = MAX_PIXELS,
) -> Sharpness:
    """How sharp the sharpest parts of one photo are, when it is viewed whole."""
    call = Call(layout, order, alpha)
    view = _view_of(photo, call)
    options = _core.Options(device_name(device, view.gpu), threads, max_pixels, 0, [], False)
    return Sharpness(*_core.sharpness(view, options))


class Move(NamedTuple):
    position: float
    grab: bool
    """Whether a frame must be taken there, for `tell_frame`, or its score for `tell`."""


class AutofocusResult(NamedTuple):
    position: float
    """Where the last move left the stage."""
    status: str
    rivals: list[float]
    samples: list[tuple[float, float]]
    """The position and score of each frame, in the order taken."""


class Autofocus:
    """A search for focus that leaves the hardware to its caller. It iterates over its moves:

        for move in search:
            stage.move_to(move.position)
            if move.grab:
                search.tell_frame(camera.grab())

    Args:
        low, high: No move leaves this range. All lengths are in the stage's own units.
        tolerance: How near to the peak the search must end; by default 1/200 of the range.
        backlash: At least the slack of the drive. Every position is then reached from below.
        resolution: Positions are its multiples, as 1 for a stepper motor. By default any serves.
        max_frames: The most frames to ask for.
        start: Where the stage returns to if there is nothing to focus on.
    """

    __module__ = "pixfuse"

    def __init__(
        self,
        low: float,
        high: float,
        *,
        tolerance: float | None = None,
        backlash: float = 0,
        resolution: float | None = None,
        max_frames: int = 60,
        start: float | None = None,
    ) -> None:
        self._search = _core.Autofocus(
            low, high, tolerance or 0, backlash, resolution or 0, max_frames, start
        )
        options = _core.Options(device_name(None), 0, MAX_PIXELS, 0, [], False)
        self._sweep = _core.FocusSweep("auto", as_pipeline("")._core, [], (1, 1), options)

    def ask(self) -> Move | None:
        """The next move, or None once the stage is at its final position."""
        move = self._search.ask()
        return Move(*move) if move else None

    def tell_frame(
        self,
        frame: Any,
        *,
        layout: str | None = None,
        order: str = "rgb",
        alpha: bool | None = None,
    ) -> None:
        """Scores a frame as `best_focus` does, with the same allowance for faults of the light."""
        call = Call(layout, order, alpha)
        self._search.tell_frame(self._sweep, _view_of(frame, call))

    def tell(self, score: float) -> None:
        """A score of your own. Higher is sharper. One that is not finite is never the best."""
        self._search.tell(float(score))

    def __iter__(self) -> Iterator[Move]:
        return iter(self.ask, None)

    @property
    def result(self) -> AutofocusResult:
        """Once there is no move left."""
        return AutofocusResult(*self._search.result())
