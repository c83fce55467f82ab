"""What a pipeline gives for some frames, found once and then remembered."""

import math
from typing import Any, NamedTuple

from . import _core
from ._arrays import DeviceArray
from ._call import Bindings, Call
from ._core import View
from ._errors import Error
from ._gpu_state import reclaiming
from ._kinds import Array, kind_of
from ._layout import Frames, Shape, result_frames


class Result(NamedTuple):
    frames: Frames
    shape: Shape


class Values(NamedTuple):
    """A frame's values: an array of this shape under each name."""

    names: list[str]
    shape: list[int]

    @property
    def size(self) -> int:
        return len(self.names) * math.prod(self.shape)

    def array_shape(self, batch: Shape) -> Shape:
        return (*batch, *self.shape, *([len(self.names)] if len(self.names) > 1 else []))

    def named(self, array: Any) -> Any:
        """A lone value stands by itself. Indexing by `()` makes NumPy's 0-d arrays numbers."""
        if isinstance(array, DeviceArray):
            array = array.numpy()
        if len(self.names) == 1:
            return array[()]
        return {name: array[..., index][()] for index, name in enumerate(self.names)}


class Output(NamedTuple):
    """One of a pipeline's results."""

    name: str
    image: Result
    """The one that is stored or measured."""
    values: Values | None


class Measuring(NamedTuple):
    prepared: _core.Prepared
    values: Values
    bindings: Bindings
    """They own any numbers that it points to."""

    def shape_for(self, frames: Frames) -> Shape:
        return self.values.array_shape((frames.length,) if "n" in frames.axes else ())


def planning_options(
    bindings: Bindings,
    max_pixels: int,
    device: str = "auto",
    threads: int = 0,
    stores: bool = False,
) -> _core.Options:
    return _core.Options(device, threads, max_pixels, 0, list(bindings), stores)


def result_of(core: _core.Pipeline, source: Frames, bindings: Bindings, max_pixels: int) -> Result:
    format = core.output_format(source.format, planning_options(bindings, max_pixels))
    frames = result_frames(source, format)
    return Result(frames, frames.shape)


def stays_open(
    core: _core.Pipeline, examples: tuple[Frames, ...], bindings: Bindings, max_pixels: int
) -> bool:
    """Whether results can be planned with bindings that lack the values of the open names."""
    try:
        for frames in examples:
            core.result_formats(frames.format, planning_options(bindings, max_pixels))
    except Error:
        return False  # with the values, the call either works or gives the true cause
    return True


def outputs_from(formats: "_core._ResultFormats", source: Frames) -> list[Output]:
    outputs = []
    for name, format, (fields, shape) in formats:
        frames = result_frames(source, format)
        outputs.append(
            Output(name, Result(frames, frames.shape), Values(fields, shape) if fields else None)
        )
    return outputs


def outputs_of(
    core: _core.Pipeline, source: Frames, bindings: Bindings, max_pixels: int
) -> list[Output]:
    options = planning_options(bindings, max_pixels)
    return outputs_from(core.result_formats(source.format, options), source)


def measuring(
    core: _core.Pipeline, example: _core.Format | _core.Batch, bindings: Bindings, *options: Any
) -> Measuring:
    """It is prepared, since only a prepared run leaves its values on the GPU."""
    prepare: Any = core.prepare_batch if isinstance(example, _core.Batch) else core.prepare
    prepared = reclaiming(prepare, example, planning_options(bindings, *options))
    _, _, axes = prepared.result_formats()[-1]
    return Measuring(prepared, Values(*axes), bindings)


def run(
    call: Call,
    engine: _core.Pipeline | _core.Prepared,
    image: Any,
    source: View,
    result: Result,
    out: Array | None,
    options: _core.Options,
) -> Any:
    """Gives the new image, unless there is an `out`."""
    if out is None:
        native, target = call.new(*result)
    else:
        native, target = None, call.write(out, *result)
    reclaiming(engine.run, source, target, options)
    call.finish()
    if out:
        return None
    kind = kind_of(image)
    return kind.give(native, result.frames, image, kind.profiles(image))


def measure(
    call: Call,
    plan: Measuring,
    frames: Frames,
    source: View,
    target: View | None,
    options: _core.Options,
) -> Any:
    native, address = call.leader.kind.empty(plan.shape_for(frames), "float64", call.leader.gpu)
    reclaiming(plan.prepared.measure, source, target, address, options)
    call.finish()
    return plan.values.named(native)
