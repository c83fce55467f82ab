import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _batch, _core, _inputs, _outputs, _plans, _repeats, _stacked
from ._arrays import HOST
from ._builder import Builder
from ._call import Bindings, Call, Variables, is_number
from ._core import default_max_pixels as MAX_PIXELS
from ._errors import ArgumentError, Error
from ._gpu_state import numbered
from ._kinds import with_palette
from ._layout import CHANNELS_FIRST, Frames, Shape, frames_of, input_dtype
from ._numbers import is_unfixed, told_apart
from ._prepared import Prepared

T = TypeVar("T")


class Explanation(NamedTuple):
    """How a pipeline would run. It prints as a report."""

    device: str
    shape: Shape | dict[str, Shape]
    """Of the image that is stored or measured. With `output` steps, of each by its name."""
    dtype: str | dict[str, str]
    kernels: int
    """Passes over the image per call."""
    passes: list[tuple[str, list[str]]]
    """The method and the operations of each."""

    def __str__(self) -> str:
        lines = [f"{self.shape} {self.dtype} on {self.device}; kernels: {self.kernels}"]
        for number, (method, operations) in enumerate(self.passes, 1):
            lines += [f"pass {number}: {method}", *(f"  {each}" for each in operations)]
        return "\n".join(lines)


def device_name(device: Any, gpu: int = HOST) -> str:
    """The library's name for the caller's device, or by default for the one that holds the data."""
    if gpu != HOST and (device is None or str(device) in ("auto", "cuda")):
        return f"cuda:{gpu}"
    if device is not None:
        return numbered(device)
    # Each of a loader's workers would take its own share of the GPU's memory.
    processes = sys.modules.get("multiprocessing")
    return "cpu" if processes and processes.parent_process() else "auto"


class Pipeline(Builder):
    """A chain of steps, from text such as `gray | box 11`, or built as `Pipeline().gray().box(11)`.

    It is an immutable value, which compares, hashes and pickles, and many threads may run it.
    """

    __module__ = "pixfuse"
    __slots__ = (
        "_channels_first",
        "_core",
        "_host_repeats",
        "_measures",
        "_measuring",
        "_names",
        "_open_names",
        "_operands",
        "_outputs",
        "_repeats",
        "_result",
        "_stacks",
        "_stays_open",
    )

    def __init__(self, text: str = "") -> None:
        if not isinstance(text, str):
            raise TypeError(f"a pipeline is made from text, not from {type(text).__name__}")
        self._hold(_core.Pipeline(text))

    @staticmethod
    def from_huggingface(config: Any) -> "Pipeline":
        """Gives the `pixel_values` of a `transformers` image processor's Pillow path, bit for bit.

        `config` is a processor, its dict, or the path of its JSON file or of the folder that holds
        it. The pipeline follows the installed Pillow's version. A processor or a setting that
        pixfuse lacks is refused by name.
        """
        from ._huggingface import steps_of  # few programs need what it imports

        return Pipeline(steps_of(config))

    def _hold(self, core: _core.Pipeline) -> None:
        self._core = core
        self._measures = core.measures()
        self._result = functools.lru_cache(256)(functools.partial(_plans.result_of, core))
        self._operands = frozenset(core.operand_names())
        self._open_names = frozenset(core.open_names())
        self._stays_open = functools.lru_cache(256)(functools.partial(_plans.stays_open, core))
        self._names = core.output_names()
        self._outputs = functools.lru_cache(256)(functools.partial(_plans.outputs_of, core))
        self._measuring = functools.lru_cache(16)(functools.partial(_plans.measuring, core))
        self._stacks: dict[tuple[Any, ...], list[_plans.Output] | None] = {}
        self._repeats = _repeats.Repeats(core)
        self._host_repeats = _core.HostRepeats(core)
        self._channels_first: Pipeline | None = None

    def _then(self, step: str, texts: Sequence[tuple[str, str]]) -> "Pipeline":
        return _pipeline(self._core.then_step(step, texts))

    def _as_operand(self) -> str:
        return f"({self})"

    def __or__(self, other: "Pipeline | str") -> "Pipeline":
        """This pipeline, followed by another or by more text."""
        if isinstance(other, str):
            other = Pipeline(other)
        if not isinstance(other, Pipeline):
            return NotImplemented
        return _pipeline(self._core.then(other._core))

    def __str__(self) -> str:
        """Text that gives an equal pipeline."""
        return self._core.text()

    def __repr__(self) -> str:
        return f"Pipeline({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return str(self) == str(other) if isinstance(other, Pipeline) else NotImplemented

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return Pipeline, (str(self),)

    @property
    def measures(self) -> bool:
        """Whether it has a measurement, so that a call gives values."""
        return self._measures

    @property
    def output_names(self) -> list[str]:
        """The names after each `output`, in their order and in lower case."""
        return list(self._names)

    def only(self, *outputs: str) -> "Pipeline":
        """The pipeline with only the outputs of these names, and the steps that lead to them."""
        if not all(isinstance(name, str) for name in outputs):
            raise TypeError('give each name by itself, as in only("mask", "area")')
        return _pipeline(self._core.only(outputs))

    @property
    def variable_names(self) -> list[str]:
        """The names after each `$`, sorted and in lower case."""
        return self._core.variable_names()

    def __call__(
        self,
        image: Any,
        *,
        out: Any = None,
        regions: Any = None,
        box_format: str | None = None,
        variables: Variables | None = None,
        layout: str | None = None,
        order: str = "rgb",
        alpha: bool | None = None,
        device: Any = None,
        threads: int = 0,
        max_pixels: int = MAX_PIXELS,
        palette: str = "colours",
    ) -> Any:
        """Gives an array of the same kind on the same device, or the values of a measurement.

        A pipeline with `output` steps gives a dict of those.

        Args:
            image: A NumPy, PyTorch, CuPy or DLPack array, or a Pillow image. A list of them, of any
                sizes, gives one stacked array if the results match, and else a list. A `Batch`
                is such a list.
            out: Where to put the result. For a measurement, it takes the image that is measured.
                If it is on a GPU, inputs on the host are uploaded. With `output` steps, it is a
                dict for some or all of the images.
            regions: Boxes that count as a list of images: (N, 4), or (N, 5) with the index of a
                frame first. They may lie on the image's GPU.
            box_format: `xywh`, the default for (N, 4), or `xyxy`.
            variables: A number, a list, a table or an image for each `$name`, or `per_frame` of
                those.
            layout: `nhw`, `chw` or `nchw`, for the input and the result. Without it, the axes are
                (H, W), (H, W, C) or (N, H, W, C).
            order: `rgb`, or `bgr` for OpenCV's arrays. A Pillow image is always RGB.
            alpha: Whether the last channel is alpha. Files and Pillow images know that.
            device: Where to run: `cpu`, `cuda`, `cuda:N` or `reference`. By default GPU memory
                stays on its GPU, and host memory goes to one only for enough work to pay for that.
            threads: The most CPU threads to use; 0 means all.
            max_pixels: The most pixels in any frame, intermediate ones too.
            palette: With `indices`, a Pillow image of mode P gives those, rather than its colours.
        """
        if palette != "colours":
            image = with_palette(image, palette)
            variables = {name: with_palette(v, palette) for name, v in (variables or {}).items()}
        self = self if layout is None else self._in_layout(layout)
        settings = None
        if type(image) is np.ndarray and out is None and regions is None:
            device = device if device == "cpu" else device_name(device)
            settings = device, threads, max_pixels, layout, order, alpha
            if (new := self._host_repeats.run(image, variables, settings)) is not None:
                return new
        call = Call(layout, order, alpha)
        variables = variables and told_apart(variables, self._operands)
        if regions is not None or _inputs.is_list(image):
            many = image, regions, box_format
            return self._on_many(call, many, out, variables, device, threads, max_pixels)
        if self._names:
            return self._for_outputs(call, image, out, variables, device, threads, max_pixels)

        target = None if out is None else call.take_output(out)
        array, frames = call.describe(image)
        if not frames.length:
            return self._on_nothing(call, frames, variables, max_pixels, out)
        source = call.source(array, frames)
        values, bindings = self._take(call, variables, (frames,), max_pixels)
        device = device_name(device, call.leader.gpu)
        options = call.options(device, threads, max_pixels, values)
        # A named GPU may need other libraries to free its memory, which only `_plans` asks for.
        settings = settings if device in ("cpu", "auto") else None
        keep = self._host_repeats.keep
        if not self._measures:
            result = self._result(frames, bindings, max_pixels)
            new = _plans.run(call, self._core, image, source, result, target, options)
            if settings and type(new) is np.ndarray:
                format = result.frames.format
                keep(image, variables, settings, source, options, format, new.shape, new.dtype)
            return new if out is None else out
        stored = target and call.write(target, *self._result(frames, bindings, max_pixels))
        plan = self._measuring(frames.format, bindings, max_pixels, device, threads, bool(target))
        measured = _plans.measure(call, plan, frames, source, stored, options)
        if settings:
            made, shape = (plan.prepared, plan.values.named), plan.shape_for(frames)
            keep(image, variables, settings, source, options, made, shape, np.dtype(np.float64))
        return measured

    def _take(
        self, call: Call, variables: Variables | None, examples: tuple[Frames, ...], max_pixels: int
    ) -> tuple[list[tuple[str, Any]], Bindings]:
        """As `Call.variables`. On a GPU, numbers stay open wherever they can."""
        if variables and self._open_names and call.leader.gpu != HOST:
            taken = call.variables(variables, self._open_names)
            if self._stays_open(examples, taken[1], max_pixels):
                return taken
        return call.variables(variables)

    def _on_many(
        self,
        call: Call,
        many: tuple[Any, Any, str | None],
        out: Any,
        variables: Variables | None,
        device: Any,
        threads: int,
        max_pixels: int,
    ) -> Any:
        """`many` is the image or list, its regions, and their format."""
        taken = None
        if many[1] is not None and not (out is not None or variables or self._measures):
            settings = many[2], call.style, device and str(device), threads, max_pixels
            taken = None if self._names else _repeats.take(many[0], many[1], settings)
            if taken and (repeated := self._repeats.run(call, taken)) is not None:
                return repeated
        if out is not None and self._measures and not self._names:
            raise ArgumentError("a measurement of many images stores none; leave out `out`")
        given = _outputs.take_for_many(call, out, bool(self._names))
        if _inputs.is_list(many[0]) and not many[0]:
            return {name: [] for name in self._names} if self._names else []
        inputs = _inputs.gather(call, *many)
        if not inputs.length and not self._names:
            return self._on_nothing(call, inputs.examples[0], variables, max_pixels)
        values, bindings = self._take(call, variables, inputs.examples, max_pixels)
        if not inputs.length:
            outputs = self._outputs(inputs.examples[0], bindings, max_pixels)
            return _outputs.nothing(call, outputs, given)
        device = device_name(device, call.leader.gpu)
        options = call.options(device, threads, max_pixels, values)
        if stacks := self._stacks_for(call, inputs, given, (bindings, max_pixels), options):
            if taken:
                self._repeats.keep(taken, inputs, stacks[0].image, (device, threads, max_pixels))
            return _stacked.run(call, self._core, inputs, stacks, given, options)

        sources, images = _inputs.each_of(call, *many, inputs)

        def planned(plan: Callable[[Frames, Bindings, int], T]) -> list[T]:
            try:
                return _batch.results_of(sources, bindings, lambda f, own: plan(f, own, max_pixels))
            except Error:
                if not variables:
                    raise
            known = call.variables(variables)[1]  # these either work or give the true cause
            return _batch.results_of(sources, known, lambda f, own: plan(f, own, max_pixels))

        if self._names:
            each = planned(self._outputs)
            return _outputs.run_batch(call, self._core, images, sources, each, given, options)
        if self._measures:
            return _batch.measure(call, self._core, sources, options)
        results = planned(self._result)
        target = given[""].array if given else None
        new = _batch.run(call, self._core, images, sources, results, target, options)
        return new if out is None else out

    def _stacks_for(
        self,
        call: Call,
        inputs: _inputs.Inputs,
        out: dict[str, _outputs.Given],
        settings: tuple[Bindings, int],
        options: _core.Options,
    ) -> list[_plans.Output] | None:
        """None unless the first steps bring any input to one size."""
        ranks = tuple((name, getattr(each.array, "shape", None)) for name, each in out.items())
        key = inputs.examples, inputs.length, call.layout, settings, ranks
        try:
            return self._stacks[key]
        except KeyError:
            assert inputs.batch
            formats = self._core.stacked_formats(inputs.batch, options)
        if not formats:
            return None  # which may be due to this call's values
        if len(self._stacks) >= 256:
            self._stacks.clear()
        stacks = self._stacks[key] = _stacked.outputs_of(call, inputs, formats, out)
        return stacks

    def _for_outputs(
        self,
        call: Call,
        image: Any,
        out: Any,
        variables: Variables | None,
        device: Any,
        threads: int,
        max_pixels: int,
    ) -> dict[str, Any]:
        given = _outputs.take(call, out)
        array, frames = call.describe(image)
        source = call.source(array, frames) if frames.length else None
        values, bindings = self._take(call, variables, (frames,), max_pixels)
        outputs = self._outputs(frames, bindings, max_pixels)
        if source is None:
            return _outputs.nothing(call, outputs, given)
        options = call.options(device_name(device, call.leader.gpu), threads, max_pixels, values)
        return _outputs.run(call, self._core, image, (frames, source), outputs, given, options)

    def _on_nothing(
        self,
        call: Call,
        frames: Frames,
        variables: Variables | None,
        max_pixels: int,
        out: Any = None,
    ) -> Any:
        """For no regions, and for the batch of length 0 that they give."""
        _, bindings = call.variables(variables)
        plan = self._measures and self._measuring(frames.format, bindings, max_pixels, "cpu")
        if out is not None and not plan:
            return out
        result = self._result(frames, bindings, max_pixels)
        return _batch.nothing(call, result, plan.values if plan else None)

    def _in_layout(self, layout: str | None) -> "Pipeline":
        """The pipeline whose images have that layout."""
        if layout not in CHANNELS_FIRST:
            return self
        if self._channels_first is None:
            self._channels_first = _pipeline(self._core.in_planes())
        return self._channels_first

    def prepare(
        self,
        example: Any,
        *,
        regions: Any = None,
        box_format: str | None = None,
        variables: Variables | None = None,
        store_measured: bool = False,
        channels: int = 3,
        dtype: Any = "uint8",
        layout: str | None = None,
        order: str = "rgb",
        alpha: bool | None = None,
        device: Any = None,
        threads: int = 0,
        max_pixels: int = MAX_PIXELS,
    ) -> Prepared:
        """Does all planning and compiling now, so that a call on a GPU only enqueues work.

        Args:
            example: An array like those to come, or their (width, height), which `channels` and
                `dtype` complete. A call may bring other sizes, if the result keeps its own.
            regions: Boxes like those to come. With them, or with a list for an example, calls on
                such inputs are made ready too.
            variables: A call may give other numbers, and other images of the same format.
            store_measured: Whether a measurement also stores its image, in each call's `out`.

        The other arguments are those of a call.
        """
        if store_measured and self._names:
            raise ArgumentError(
                "with outputs, give the measured image one; leave out store_measured"
            )
        self = self._in_layout(layout)
        variables = variables and told_apart(variables, self._operands)
        batch, call = None, Call(layout, order, alpha)
        if regions is not None or (_inputs.is_list(example) and not all(map(is_number, example))):
            inputs = _inputs.gather(call, example, regions, box_format)
            batch, frames, gpu = inputs.batch, inputs.examples[0], call.leader.gpu
        else:
            frames, gpu = describe(call, example, channels, dtype)
        values = self._take(call, variables, (frames,), max_pixels)[0] if gpu != HOST else []
        if any(is_unfixed(value) for _, value in values):
            # An input of another meaning may need the values to be planned.
            bindings = tuple((name, getattr(value, "format", value)) for name, value in values)
        else:
            bindings = call.variables(variables)[1]  # a plan for just these numbers is the quickest
        settings = bindings, max_pixels, device_name(device, gpu), threads, store_measured
        plan = _plans.measuring(self._core, batch or frames.format, *settings)
        names = self._operands, self._open_names
        return Prepared(plan, frames, dict(variables or {}), names, call.style)

    def explain(
        self,
        example: Any,
        *,
        variables: Variables | None = None,
        channels: int = 3,
        dtype: Any = "uint8",
        layout: str | None = None,
        order: str = "rgb",
        alpha: bool | None = None,
        device: Any = None,
        max_pixels: int = MAX_PIXELS,
    ) -> Explanation:
        """How it would run, for the arguments of `prepare`. It needs no GPU, whichever is named."""
        self = self._in_layout(layout)
        variables = variables and told_apart(variables, self._operands)
        call = Call(layout, order, alpha)
        frames, gpu = describe(call, example, channels, dtype)
        bindings = call.variables(variables)[1]
        options = _plans.planning_options(bindings, max_pixels, device_name(device, gpu))
        device, kernels, passes = self._core.explain(frames.format, options)
        outputs = self._outputs(frames, bindings, max_pixels)
        return Explanation(
            device, _outputs.shapes(outputs), _outputs.dtypes(outputs), kernels, passes
        )

    def transform(
        self,
        example: Any,
        *,
        variables: Variables | None = None,
        channels: int = 3,
        layout: str | None = None,
    ) -> NDArray[np.float64]:
        """The 3x3 matrix that takes (x, y, 1) in the input to its place in the result.

        `example` is an image, or its (width, height). Pixel centres are whole numbers.
        """
        variables = variables and told_apart(variables, self._operands)
        call = Call(layout)
        frames, _ = describe(call, example, channels, "uint8")
        options = _plans.planning_options(call.variables(variables)[1], MAX_PIXELS)
        return np.array(self._core.transform(frames.format, options)).reshape(3, 3)


def _pipeline(core: _core.Pipeline) -> Pipeline:
    pipeline = Pipeline.__new__(Pipeline)
    pipeline._hold(core)
    return pipeline


def as_pipeline(given: Pipeline | str) -> Pipeline:
    return given if isinstance(given, Pipeline) else Pipeline(given)


def describe(call: Call, example: Any, channels: int, dtype: Any) -> tuple[Frames, int]:
    """The frames of an image or of a size, and the GPU that holds them."""
    if not isinstance(example, list | tuple):
        return call.read(example)[0], call.leader.gpu
    layout, order, alpha = call.style
    if len(example) != 2 or not all(map(is_number, example)):
        raise ArgumentError("give an image, or its size as (width, height) with channels=")
    sizes = {"n": 1, "w": example[0], "h": example[1], "c": channels}
    shape = tuple(sizes.get(axis, 1) for axis in layout or ("hw" if channels == 1 else "hwc"))
    frames = frames_of(shape, None, input_dtype(dtype), layout, order, alpha, False)
    return frames, HOST
