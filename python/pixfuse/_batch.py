"""Calls on many inputs whose results may differ, so that each has its own view and format."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from . import _core
from ._arrays import HOST
from ._call import Bindings, Call, bindings_of_frames
from ._errors import ArgumentError
from ._gpu_state import reclaiming
from ._image_array import Profiles, common_profiles
from ._inputs import Sources, naming_input
from ._kinds import DLPACK, NUMPY, OWN, Array, kind_of
from ._layout import Frames
from ._plans import Result, Values

T = TypeVar("T")


def stacked(result: Result, length: int, as_nhw: bool) -> Result:
    """Gray frames get an axis for their channel, since a call takes (N, H, W) for (H, W, C)."""
    axes = result.frames.axes.removeprefix("n")
    if axes == "hw" and not as_nhw:
        axes = "hwc"
    frames = Frames("n" + axes, result.frames.format, length)
    return Result(frames, frames.shape)


def _shared(results: list[Result]) -> Result | None:
    """What all the results are, if they can be frames of one array."""
    first, *others = set(results)
    format: _core.Format | None = first.frames.format
    for other in others:
        if format is None or other.frames.axes != first.frames.axes:
            return None
        format = format.shared_with(other.frames.format)
    return Result(first.frames._replace(format=format), first.shape) if format else None


def results_of(
    sources: Sources, bindings: Bindings, result_of: Callable[[Frames, Bindings], T]
) -> list[T]:
    results: list[T] = []
    each = bindings_of_frames(bindings, len(sources))
    with naming_input(results):
        for (frames, _), own in zip(sources, each, strict=True):
            results.append(result_of(frames, own))
    return results


class Room:
    """Memory for an image from each input: the caller's, one new array, or a new one for each."""

    def __init__(self, call: Call, results: list[Result], out: Array | list[Array] | None) -> None:
        as_nhw = len(out.shape) == 3 if isinstance(out, Array) else call.layout == "nhw"
        shared = _shared(results)
        self._call, self._results = call, results
        self._stack = stack = shared and stacked(shared, len(results), as_nhw)
        self._natives: list[Any] = []
        if isinstance(out, list):
            if len(out) != len(results):
                raise ArgumentError(
                    f"there are {len(results)} inputs, but out has {len(out)} arrays"
                )
            self.views = [call.write(o, *result) for o, result in zip(out, results, strict=True)]
        elif stack is not None:
            whole, view = call.new(*stack) if out is None else (None, call.write(out, *stack))
            self._natives, self.views = [whole], [view.frame(i) for i in range(len(results))]
        elif out is None:
            made = [call.new(*result) for result in results]
            self._natives, self.views = [native for native, _ in made], [view for _, view in made]
        else:
            raise ArgumentError(
                "the results differ in size or type, so out must be a list of arrays"
            )

    def give(self, images: Sequence[Any]) -> Any:
        """The new memory, once it is filled. `images` are what the caller gave for each input."""
        profiles = [kind_of(image).profiles(image) for image in images]
        if self._stack is not None:
            shared = common_profiles([p if isinstance(p, bytes) else None for p in profiles])
            return give(self._call, self._natives[0], self._stack, images[0], shared)
        parts = zip(self._natives, self._results, images, profiles, strict=True)
        return [give(self._call, *each) for each in parts]


def take_outputs(call: Call, out: Any) -> Array | list[Array]:
    """For a list of images, `out` is one array or a list of them."""
    if isinstance(out, list | tuple):
        return [call.take_output(each) for each in out]
    return call.take_output(out)


def run(
    call: Call,
    core: _core.Pipeline,
    images: Sequence[Any],
    sources: Sources,
    results: list[Result],
    out: Array | list[Array] | None,
    options: _core.Options,
) -> Any:
    """Gives the new images, unless there is an `out`."""
    room = Room(call, results, out)
    reclaiming(core.run_batch, [view for _, view in sources], room.views, options)
    call.finish()
    return room.give(images) if out is None else None


def give(call: Call, native: Any, result: Result, image: Any, profiles: Profiles) -> Any:
    """In a list of mixed kinds, the results are of the first one's."""
    kind, leader = kind_of(image), call.leader.kind
    fits = kind in (OWN, DLPACK) if leader is OWN else leader is NUMPY and kind is not OWN
    return kind.give(native, result.frames, image, profiles) if fits else native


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
