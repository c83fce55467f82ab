"""Between an array's shape and strides, and the library's formats and pitches.

Axes are named by letters: `n` for frames, `h` and `w` for height and width, `c` for channels.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from ._core import Format
from ._errors import ArgumentError, UnsupportedError
from ._image_array import Meaning

Shape = tuple[int, ...]

SAMPLE_BYTES = {"uint8": 1, "uint16": 2, "float32": 4, "float16": 2, "bfloat16": 2}
SAMPLE_NAMES = {
    "uint8": "u8",
    "uint16": "u16",
    "float32": "f32",
    "float16": "f16",
    "bfloat16": "bf16",
}
READ_AS = {"bool": "uint8", "float16": "float32", "bfloat16": "float32"}
"""Types that steps do not take, and the ones that hold them exactly. True is white."""
CHANNELS_FIRST = ("chw", "nchw")

_USUAL_AXES = {2: "hw", 3: "hwc", 4: "nhwc"}
_LAYOUTS = (*_USUAL_AXES.values(), "nhw", *CHANNELS_FIRST)


class Frames(NamedTuple):
    """What an array holds, apart from where that lies."""

    axes: str
    format: Format
    length: int = 1

    @property
    def shape(self) -> Shape:
        format = self.format
        sizes = {"n": self.length, "h": format.height, "w": format.width, "c": format.channels}
        return tuple(sizes[axis] for axis in self.axes)

    @property
    def packed_strides(self) -> Shape:
        format = self.format
        width, height, channels = format.width, format.height, format.channels
        sample = SAMPLE_BYTES[format.dtype]
        pixel, channel = (
            (sample, sample * width * height) if format.planar else (sample * channels, sample)
        )
        steps = {
            "n": sample * width * height * channels,
            "h": pixel * width,
            "w": pixel,
            "c": channel,
        }
        return tuple(map(steps.__getitem__, self.axes))

    @property
    def memory_order(self) -> Shape:
        """The axes, from the one that is slowest in memory."""
        order = "nchw" if self.format.planar else "nhwc"
        return tuple(self.axes.index(axis) for axis in order if axis in self.axes)

    @property
    def memory_shape(self) -> Shape:
        shape = self.shape
        return tuple(shape[axis] for axis in self.memory_order)

    @property
    def from_memory(self) -> Shape:
        """The permutation that takes an array of `memory_shape` to `shape`."""
        return tuple(map(self.memory_order.index, range(len(self.axes))))


def dtype_name(dtype: Any) -> str:
    """`uint8` for that name, for `u8`, and for any array library's object of that type."""
    name = getattr(dtype, "__name__", None) or str(dtype).removeprefix("torch.")
    return next((full for full, short in SAMPLE_NAMES.items() if short == name), name)


def input_dtype(dtype: Any) -> str:
    """The name of the type that steps see, for an array of this one."""
    name = dtype_name(dtype)
    return READ_AS.get(name, name)


def check_dtype(dtype: str) -> None:
    if dtype in SAMPLE_BYTES:
        return
    if dtype.startswith("float"):
        remedy = "convert it to float32, in which white is 1"
    elif "int" in dtype:
        remedy = "convert it to uint8 or uint16 if its values fit, and else to float32"
    else:
        remedy = "convert it to one of them"
    raise UnsupportedError(
        f"the array is {dtype}, but an image is uint8, uint16 or float32; {remedy}, with "
        ".astype() or, in PyTorch, .to()"
    )


def check_layout(layout: str | None) -> None:
    if layout is not None and layout not in _LAYOUTS:
        raise ArgumentError(f"unknown layout {layout!r}; use one of {', '.join(_LAYOUTS)}")


def axes_of(shape: Shape, layout: str | None) -> str:
    """A layout also serves arrays with fewer axes, such as an operand for all frames."""
    if layout is None:
        if len(shape) not in _USUAL_AXES:
            raise ArgumentError(
                f"an array of shape {shape} is no image; give (H, W), (H, W, C) or (N, H, W, C)"
            )
        if len(shape) > 2 and shape[-1] > 4:
            hint = "'chw' for channels first, or 'nhw' for frames" if len(shape) == 3 else "'nchw'"
            raise ArgumentError(
                f"an array of shape {shape} would have {shape[-1]} channels, but an image has 1 to "
                f"4; name its axes with layout={hint}"
            )
        return _USUAL_AXES[len(shape)]
    check_layout(layout)
    for axes in (layout, layout.removeprefix("n"), "hw"):
        if len(axes) == len(shape):
            return axes
    raise ArgumentError(f"layout={layout!r} has {len(layout)} axes, but the array is {shape}")


@functools.lru_cache(1024)
def frames_of(
    shape: Shape,
    strides: Shape | None,
    dtype: str,
    layout: str | None,
    order: str,
    alpha: bool | None,
    tagged: bool,
    meaning: Meaning | None = None,
) -> Frames:
    """They are planar if the memory is so, or, with no strides, if channels come first.

    `tagged` says that the last of two or four channels is alpha, unless `alpha` says otherwise.
    """
    shape = tuple(shape)
    check_dtype(dtype)
    if order not in ("rgb", "bgr"):
        raise ArgumentError(f"unknown order {order!r}; use 'rgb' or 'bgr'")
    axes = axes_of(shape, layout)
    size = {"n": 1, "c": 1} | dict(zip(axes, shape, strict=True))
    channels = size["c"]
    if alpha is None:
        alpha = tagged and channels in (2, 4)
    bgr = order == "bgr" and channels >= 3

    first = channels > 1 and axes in CHANNELS_FIRST
    pixels = size["w"], size["h"], channels, dtype, bgr, alpha
    usual, other = (
        Frames(axes, Format(*pixels, planar, meaning), size["n"]) for planar in (first, not first)
    )
    if strides is not None and not pitches_of(usual, strides) and pitches_of(other, strides):
        return other
    return usual


@functools.lru_cache(1024)
def pitches_of(frames: Frames, strides: Shape) -> tuple[int, int] | None:
    """From row to row and from frame to frame, in bytes. None if no view has these strides."""
    format = frames.format
    sample = SAMPLE_BYTES[format.dtype]
    # The stride of an axis with one entry means nothing, and array libraries fill it as they like.
    stride = {
        axis: step
        for axis, step, size in zip(frames.axes, strides, frames.shape, strict=True)
        if size > 1
    }
    pixel = sample if format.planar else sample * format.channels
    row = pixel * format.width
    pitch = stride.get("h", stride.get("c", row) if format.planar else row)
    channel = pitch * format.height if format.planar else sample
    fits = stride.get("w", pixel) == pixel and stride.get("c", channel) == channel
    if not fits or abs(pitch) < row or stride.get("n") == 0:
        return None
    return pitch, stride.get("n", 0)


@functools.lru_cache(64)
def overlaps_itself(shape: Shape, strides: Shape, sample: int) -> bool:
    """Whether two samples, each of so many bytes, share memory."""
    axes = sorted((abs(step), size) for step, size in zip(strides, shape, strict=True) if size > 1)
    span, nested = sample, True
    for step, size in axes:
        if step < sample:
            return True
        nested = nested and step >= span
        span += step * (size - 1)
    if nested:  # each axis steps over all the faster ones, as in any slice of a packed array
        return False
    offsets = functools.reduce(np.add.outer, (step * np.arange(size) for step, size in axes))
    return bool((np.diff(np.sort(offsets, axis=None)) < sample).any())


def result_frames(source: Frames, format: Format) -> Frames:
    """The result keeps the source's axes. A frame that turns gray loses its channel axis."""
    if format.planar or source.axes in CHANNELS_FIRST:
        axes = "chw"
    elif format.channels > 1 or source.axes == "nhwc":
        axes = "hwc"
    else:
        axes = "hwc" if source.axes == "hwc" and source.format.channels == 1 else "hw"
    return Frames("n" + axes if "n" in source.axes else axes, format, source.length)


def with_planes(frames: Frames, planar: bool) -> Frames:
    old = frames.format
    pixels = old.width, old.height, old.channels, old.dtype, old.bgr, old.alpha
    return frames._replace(format=Format(*pixels, planar, old.meaning))
