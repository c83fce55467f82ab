"""The arrays of one call into the library: their views, their stream, and their lifetimes."""

import math
from collections.abc import Callable, Collection, Mapping
from numbers import Real
from typing import Any

from . import _core
from ._arrays import HOST, DeviceArray, wait_for
from ._core import Format, View
from ._errors import ArgumentError
from ._image_array import ImageArray
from ._kinds import DLPACK, NUMPY, Array, kind_of
from ._layout import (
    READ_AS,
    SAMPLE_BYTES,
    Frames,
    Shape,
    frames_of,
    overlaps_itself,
    pitches_of,
    with_planes,
)
from ._numbers import (
    NUMBER_TYPES,
    UNREAD_NUMBER,
    Numbers,
    as_numbers,
    is_list_of_numbers,
    shaped,
    values_of,
)

Variables = Mapping[str, Any]

Bindings = tuple[tuple[str, Format | float | Numbers], ...]
"""All that planning needs of the variables."""

_DESCRIBED = ImageArray, DeviceArray


def is_number(value: Any) -> bool:
    return isinstance(value, Real) or getattr(value, "ndim", None) == 0


def bindings_of_frames(bindings: Bindings, count: int) -> list[Bindings]:
    """For each of so many inputs."""
    varying = {name: v for name, v in bindings if isinstance(v, Numbers) and v.is_per_frame}
    for name, numbers in varying.items():
        if numbers.frames != count:
            raise ArgumentError(
                f"${name} has values for {numbers.frames} frames, but the input has {count}"
            )
    if not varying:
        return [bindings] * count
    return [
        tuple((name, varying[name].of_frame(i) if name in varying else v) for name, v in bindings)
        for i in range(count)
    ]


def _is_packed(numbers: Array) -> bool:
    step = 8 if numbers.dtype.endswith("64") else 4
    for length, stride in zip(numbers.shape[::-1], numbers.strides[::-1], strict=True):
        if length > 1 and stride != step:
            return False
        step *= length
    return True


class Call:
    """The first array that it takes leads: the call uses that library's current stream, and its
    allocator for results. GPU memory from elsewhere is ordered before that stream by DLPack, and
    `finish` then waits, since its owner would not know when the memory is free again.
    """

    __slots__ = ("_held", "_late", "_unsettled", "leader", "stream", "style")
    leader: Array

    def __init__(
        self, layout: str | None = None, order: str = "rgb", alpha: bool | None = None
    ) -> None:
        self.style = layout, order, alpha
        self._held: list[Any] = []
        self._late: list[tuple[Array, Any]] = []
        self._unsettled: Array | None = None
        self.stream = 0

    @property
    def layout(self) -> str | None:
        return self.style[0]

    def lead_with(self, array: Array) -> Array:
        self.leader = array
        if array.gpu != HOST:
            self.stream = array.kind.stream(array.gpu)
        return array

    def take(self, given: Any) -> Array:
        kind = kind_of(given)
        array = kind.take(given, self.stream)
        if not self._held:
            self.lead_with(array)
        if array.gpu != HOST:
            if not kind.has_streams:
                self._unsettled = array
            elif kind is not self.leader.kind or array.gpu != self.leader.gpu:
                self._unsettled = array = DLPACK.take(given, self.stream)
        self._held.append(array)
        return array

    def take_output(self, given: Any) -> Array:
        array = self.take(given)
        if array.kind is not NUMPY:
            kind_of(given).will_write(given)
        elif isinstance(given, ImageArray):
            return array._replace(native=given)  # so that `write` can bring its meaning up to date
        return array

    def read(
        self, given: Any, planar: bool | None = None, keep_half: bool = False
    ) -> tuple[Frames, View]:
        """A view of an input. It is of a copy if no view has the array's type or strides, or if the
        array is on the host and the leader on a GPU.
        """
        array, frames = self.describe(given, keep_half)
        if planar is not None and frames.format.planar != planar:
            frames = with_planes(frames, planar)
        return frames, self.source(array, frames)

    def read_for_file(
        self, given: Any, planar: bool, keep_half: bool = False
    ) -> tuple[Frames, View]:
        """As `read`, with the image's profile, and once the work on it is done."""
        frames, view = self.read(given, planar, keep_half)
        if profiles := kind_of(given).profiles(given):
            view.set_profile(profiles)
        self.settle()
        return frames, view

    def describe(
        self, given: Any, keep_half: bool = False, is_operand: bool = False
    ) -> tuple[Array, Frames]:
        """The first half of `read`. With `keep_half`, float16 stays as it is."""
        array = self.take(given)
        if array.dtype in READ_AS and not (keep_half and array.dtype == "float16"):
            array = self._widened(array)
        layout, order, alpha = self.style
        if array.knows_layout:
            layout, order = None, "rgb"
        tagged = array.alpha if alpha is None else alpha
        demanded = None if is_operand else alpha
        frames = frames_of(
            array.shape, array.strides, array.dtype, layout, order, demanded, tagged, array.meaning
        )
        return array, frames

    def source(self, array: Array, frames: Frames) -> View:
        """The second half of `read`."""
        view = self._view_for_reading(array, frames)
        if array.gpu == HOST and self.leader.gpu != HOST:
            native, uploaded = self.new(frames, frames.memory_shape)
            self._held.append(native)
            _core.copy(view, uploaded, self.stream)
            return uploaded
        return view

    def variables(
        self, given: Variables | None, open_names: Collection[str] = ()
    ) -> tuple[list[tuple[str, Any]], Bindings]:
        """Images are read in the input's layout and order, and have alpha as far as they can.

        The numbers of `open_names` stay on the leader's GPU if they lie there, and the bindings
        have only their shapes.
        """
        if not given:
            return [], ()
        values: list[tuple[str, Any]] = []
        bindings: list[tuple[str, Any]] = []
        for name, value in given.items():
            is_open = name.lower() in open_names
            taken: Any
            if isinstance(value, (float, int)) or (is_number(value) and not is_open):
                taken = float(value)
                bindings.append((name, UNREAD_NUMBER if is_open else taken))
            elif is_number(value) or is_list_of_numbers(value):
                taken = (is_open and self._on_gpu(name, value)) or as_numbers(name, value)
                bindings.append((name, taken.without_values() if is_open else taken))
            else:
                taken = self._view_for_reading(*self.describe(value, is_operand=True))
                bindings.append((name, taken.format))
            values.append((name, taken))
        return values, tuple(bindings)

    def _on_gpu(self, name: str, given: Any) -> Numbers | None:
        """None unless the numbers lie on the leader's GPU."""
        values = values_of(given)
        if self.leader.gpu == HOST or not hasattr(values, "__dlpack__"):
            return None
        array = self.take(values.detach() if getattr(values, "requires_grad", False) else values)
        if array.gpu != self.leader.gpu:
            return None
        numbers = shaped(name, given, array.shape)
        kind, gpu = array.kind, array.gpu
        if array.dtype not in NUMBER_TYPES:
            array = self.copy(array, lambda native: kind.widened(native, "float64", gpu))
        if not _is_packed(array):
            array = self.copy(array, lambda native: kind.packed(native, gpu))
        place = array.address, math.prod(array.shape), NUMBER_TYPES[array.dtype], gpu
        return numbers._replace(on_gpu=place, owner=array)

    def options(
        self, device: str, threads: int, max_pixels: int, values: list[tuple[str, Any]]
    ) -> _core.Options:
        """With the leader's stream, and its allocator for scratch memory."""
        scratch = self._scratch if self.leader.kind.has_streams else None
        return _core.Options(device, threads, max_pixels, self.stream, values, False, scratch)

    def _scratch(self, size: int) -> tuple[Any, int] | None:
        kind, gpu = self.leader.kind, self.leader.gpu
        try:
            return None if gpu == HOST else kind.empty((size,), "uint8", gpu)
        except (MemoryError, RuntimeError):  # the libraries' errors for a full GPU
            return None

    def new(self, frames: Frames, shape: Shape) -> tuple[Any, View]:
        """A packed array of the leader's kind. `shape` has the axes in the order of memory."""
        kind, gpu, format = self.leader.kind, self.leader.gpu, frames.format
        native, address = kind.empty(shape, format.dtype, gpu)
        return native, View(address, format, 0, frames.length, 0, gpu)

    def write(self, out: Array, frames: Frames, shape: Shape) -> View:
        """A view for results. If no view has the array's strides, `finish` fills it."""
        if out.shape != shape or out.dtype != frames.format.dtype:
            raise ArgumentError(
                f"out is {tuple(out.shape)} {out.dtype}, but the result is {shape} "
                f"{frames.format.dtype}"
            )
        if not out.writable:
            raise ArgumentError("out cannot be written to; give a writable array, or leave it out")
        if isinstance(out.native, _DESCRIBED):
            out.native._meaning = frames.format.meaning
        if pitches := pitches_of(frames, out.strides):
            return View(out.address, frames.format, pitches[0], frames.length, pitches[1], out.gpu)
        if overlaps_itself(out.shape, out.strides, SAMPLE_BYTES[out.dtype]):
            raise ArgumentError(
                f"the rows or samples of out overlap each other, with strides of {out.strides} "
                "bytes; give an array with memory for each sample, such as a copy of this one"
            )
        native, address = out.kind.empty(frames.memory_shape, out.dtype, out.gpu)
        self._late.append((out, out.kind.permuted(native, frames.from_memory)))
        return View(address, frames.format, 0, frames.length, 0, out.gpu)

    def finish(self) -> None:
        for out, result in self._late:
            out.kind.assign(out.native, result, out.gpu)
        if (array := self._unsettled) is not None:
            wait_for(self.stream, array.address, array.gpu)

    def settle(self) -> None:
        """Waits for the work on the arrays so far, for a call that takes no stream."""
        if self._held and self.leader.gpu != HOST:
            self._unsettled = self.leader
        self.finish()

    def _view_for_reading(self, array: Array, frames: Frames) -> View:
        format, gpu = frames.format, array.gpu
        if pitches := pitches_of(frames, array.strides):
            return View(array.address, format, pitches[0], frames.length, pitches[1], gpu)
        return View(
            self._packed(array, frames.memory_order).address, format, 0, frames.length, 0, gpu
        )

    def _packed(self, array: Array, axes: Shape) -> Array:
        kind = array.kind
        return self.copy(array, lambda native: kind.packed(kind.permuted(native, axes), array.gpu))

    def _widened(self, array: Array) -> Array:
        dtype = READ_AS[array.dtype]
        copy = self.copy(array, lambda native: array.kind.widened(native, dtype, array.gpu))
        return copy._replace(alpha=array.alpha, meaning=array.meaning)

    def copy(self, array: Array, make: Callable[[Any], Any]) -> Array:
        """`make` copies an array by means of its own library."""
        if array is self._unsettled:
            self.finish()  # it is copied on the default stream
        copy = array.kind.take(make(array.native), 0)
        self._held.append(copy)
        return copy
