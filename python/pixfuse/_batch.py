"""Lists of images of any sizes, and regions of one image."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import HOST
from ._call import Call
from ._core import View
from ._errors import ArgumentError, Error
from ._gpu_state import reclaiming
from ._kinds import DLPACK, NUMPY, OWN, Array, kind_of
from ._layout import Frames
from ._plans import Result, Values

Sources = list[tuple[Frames, View]]


@contextlib.contextmanager
def _naming_input(done: Sequence[object]) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise type(error)(f"input {len(done)}: {error}") from None


def _single(call: Call, image: Any, planar: bool | None = None) -> tuple[Frames, View]:
    frames, view = call.read(image, planar)
    if "n" in frames.axes:
        raise ArgumentError(f"an array of shape {frames.shape} is a batch; give one frame here")
    return frames, view


def listed(call: Call, images: Sequence[Any]) -> Sources:
    sources: Sources = []
    with _naming_input(sources):
        for image in images:
            sources.append(_single(call, image))
    return sources


def whole_boxes(boxes: Any) -> list[list[int]]:
    """Each edge of a box goes to the nearest whole pixel."""
    table = np.array(boxes.tolist() if hasattr(boxes, "tolist") else boxes, np.float64)
    if table.size == 0:
        return []
    if table.ndim != 2 or table.shape[1] != 4:
        raise ArgumentError(f"regions are (N, 4), as x, y, width and height, not {table.shape}")
    if not (abs(table) < 2**52).all():
        raise ArgumentError("a region's x, y, width and height must be finite")
    start = np.floor(table[:, :2] + 0.5)
    end = np.floor(table[:, :2] + table[:, 2:] + 0.5)
    rounded: list[list[int]] = np.hstack([start, end - start]).astype(np.int64).tolist()
    return rounded


def regions_of(call: Call, image: Any, boxes: Any) -> tuple[Frames, Sources]:
    frames, view = _single(call, image, planar=False)
    views = _core.regions(view, whole_boxes(boxes))
    return frames, [(frames._replace(format=each.format), each) for each in views]


def stacked(result: Result, length: int, as_nhw: bool) -> Result:
    """Gray frames get an axis for their channel, since a call takes (N, H, W) for (H, W, C)."""
    axes = result.frames.axes.removeprefix("n")
    if axes == "hw" and not as_nhw:
        axes = "hwc"
    frames = Frames("n" + axes, result.frames.format, length)
    return Result(frames, frames.shape)


def results_of(sources: Sources, result_of: Callable[[Frames], Result]) -> list[Result]:
    results: list[Result] = []
    with _naming_input(results):
        for frames, _ in sources:
            results.append(result_of(frames))
    return results


def run(
    call: Call,
    core: _core.Pipeline,
    images: Sequence[Any],
    sources: Sources,
    results: list[Result],
    out: Array | list[Array] | None,
    options: _core.Options,
) -> Any:
    """`images` are what the caller gave for each source."""
    as_nhw = len(out.shape) == 3 if isinstance(out, Array) else call.layout == "nhw"
    stack = stacked(results[0], len(results), as_nhw) if len(set(results)) == 1 else None
    if isinstance(out, list):
        if len(out) != len(results):
            raise ArgumentError(f"there are {len(results)} inputs, but out has {len(out)} arrays")
        targets = [call.write(each, *result) for each, result in zip(out, results, strict=True)]
    elif stack is not None:
        whole, view = call.new(*stack) if out is None else (None, call.write(out, *stack))
        targets = [view.frame(index) for index in range(len(results))]
    elif out is None:
        made = [call.new(*result) for result in results]
        natives, targets = [native for native, _ in made], [view for _, view in made]
    else:
        raise ArgumentError("the results differ in size or type, so out must be a list of arrays")

    reclaiming(core.run_batch, [view for _, view in sources], targets, options)
    call.finish()
    if out is not None:
        return None
    if stack is not None:
        return _give(call, whole, stack, images[0])
    return [_give(call, *each) for each in zip(natives, results, images, strict=True)]


def _give(call: Call, native: Any, result: Result, image: Any) -> Any:
    """In a list of mixed kinds, the results are of the first one's."""
    kind, leader = kind_of(image), call.leader.kind
    fits = kind in (OWN, DLPACK) if leader is OWN else leader is NUMPY and kind is not OWN
    return kind.give(native, result.frames, image) if fits else native


def measure(call: Call, core: _core.Pipeline, sources: Sources, options: _core.Options) -> Any:
    axes, doubles = reclaiming(core.measure_batch, [view for _, view in sources], options)
    call.finish()
    values = Values(*axes)
    table = np.frombuffer(doubles).reshape(values.array_shape((len(sources),)))
    return values.named(call.leader.kind.from_numpy(table, call.leader.gpu))


def nothing(call: Call, result: Result, values: Values | None) -> Any:
    """A batch of length 0, with the other axes that `result` has."""
    kind, gpu = call.leader.kind, call.leader.gpu
    if values is None:
        shape = stacked(result, 0, call.layout == "nhw").shape
        return kind.empty(shape, result.frames.format.dtype, gpu)[0]
    table, _ = NUMPY.empty(values.array_shape((0,)), "float64", HOST)
    return values.named(kind.from_numpy(table, gpu))
