"""Reading and writing image files."""

import io
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._alpha import with_alpha
from ._arrays import HOST, DeviceArray, numpy_dtype
from ._call import Call
from ._core import default_max_pixels as MAX_PIXELS
from ._errors import ArgumentError, ChannelsNotHeldError, LimitError, UnsupportedError
from ._gpu_state import numbered, reclaiming
from ._image_array import described
from ._inputs import Batch
from ._kinds import with_palette
from ._layout import CHANNELS_FIRST, Frames, Shape, check_layout
from ._memory import MaxMemory, memory_limit
from ._metadata import Metadata, PerPage, from_core, to_core
from ._stacks import Picks, Stack

Path = str | os.PathLike[str]
Source = Path | bytes | bytearray | memoryview | IO[bytes]

_FILES_PER_BATCH = 256
"""Enough to fill a GPU."""
_BLOCK_BYTES = 1 << 20


def host_array(image: _core.Image, shape: Shape, dtype: str) -> NDArray[Any]:
    """A packed array that owns the image's memory."""
    typestr, address = numpy_dtype(dtype).str, image.view.address
    interface = {"version": 3, "shape": shape, "typestr": typestr, "data": (address, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=image))


def array_of(image: _core.Image, layout: str | None = None) -> Any:
    """An array that owns the image's memory, with the fewest axes that say what it holds."""
    view = image.view
    format = view.format
    many = view.frames > 1 or layout in ("nhw", "nchw")
    if format.planar or layout in CHANNELS_FIRST:
        axes = "chw"
    else:
        axes = "hwc" if format.channels > 1 or (many and layout != "nhw") else "hw"
    frames = Frames("n" + axes if many else axes, format, view.frames)
    if view.gpu != HOST:
        return DeviceArray(
            image,
            *(view.address, frames.shape, format.dtype, view.gpu),
            strides=frames.packed_strides,
            alpha=format.alpha,
            meaning=format.meaning,
            profiles=format.profile,
        )
    shape, back = frames.memory_shape, frames.from_memory
    array = host_array(image, shape, format.dtype).transpose(back)
    array = with_alpha(array, axes) if format.alpha else array
    return described(array, format.meaning, format.profile)


def read_options(
    device: Any,
    decode: str,
    draft_size: tuple[int, int] | None,
    orient: bool,
    kept: tuple[bool, bool, bool],
    layout: str | None,
    max_pixels: int,
    max_memory: int,
    formats: Iterable[str] | None,
    picks: Picks,
) -> _core.ReadOptions:
    if decode not in ("exact", "cpu", "gpu", "draft"):
        raise ArgumentError(f"unknown decode={decode!r}; use 'exact', 'cpu', 'gpu' or 'draft'")
    if (decode == "draft") != (draft_size is not None):
        raise ArgumentError(
            "decode='draft' goes with draft_size=, the least (width, height) to keep"
        )
    check_layout(layout)
    size = draft_size or (0, 0)
    name = numbered(("cuda" if decode == "gpu" else "auto") if device is None else device)
    accepted = [formats] if isinstance(formats, str) else list(formats or ())
    if formats is not None and not accepted:
        raise ArgumentError("formats= is empty, so no file would be accepted; None accepts all")
    limits = max_pixels, max_memory, accepted
    options = _core.ReadOptions(name, decode, size, orient, *kept, layout or "", *limits)
    picks.apply_to(options)
    return options


def header_options(
    picks: Picks,
    orient: bool = True,
    layout: str | None = None,
    max_memory: int = 1,
    formats: Iterable[str] | None = None,
) -> _core.ReadOptions:
    """For calls that take only these from them."""
    kept = False, False, False
    limits = MAX_PIXELS, max_memory, formats
    return read_options("cpu", "exact", None, orient, kept, layout, *limits, picks)


def origin_of(source: Any, room: int) -> Path | bytes:
    """A path or bytes. A binary file is read whole, unless it holds more than `room` bytes."""
    if isinstance(source, str | os.PathLike):
        return source
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    content = io.BytesIO()
    while hasattr(source, "read") and isinstance(block := source.read(_BLOCK_BYTES), bytes):
        if not block:
            return content.getvalue()
        if content.tell() + len(block) > room:
            raise LimitError(
                f"a binary file is held in memory whole, and this one is over the {room} bytes "
                "that are left; max_memory raises the limit"
            )
        content.write(block)
    raise TypeError(f"give a path, bytes or a binary file, not {type(source).__name__}")


def _read_list(sources: Sequence[Any], reader: _core.ListReader) -> Iterator[Any]:
    origins: list[Path | bytes] = []
    copied = 0
    for count, source in enumerate(sources, 1):
        origins.append(origin := origin_of(source, reader.room() - copied))
        if isinstance(origin, bytes) and origin is not source:
            copied += len(origin)
        # A batch ends early where its copies would crowd out the images.
        if len(origins) == _FILES_PER_BATCH or count == len(sources) or copied > reader.room() / 8:
            yield from reader.read(tuple(origins), copied)
            origins, copied = [], 0


def warn(notes: list[bytes]) -> None:
    for note in notes:
        warnings.warn(os.fsdecode(note), stacklevel=3)


def _given(file: Any, layout: str | None, meta: bool) -> Any:
    image, fields, stack, per_page, notes = file
    warn(notes)
    array = array_of(image, layout)
    if not meta:
        return array
    metadata = from_core(fields, stack, per_page)
    if isinstance(image.view.format.profile, tuple):  # `write` would give page 0's to them all
        metadata = metadata._replace(profile=b"")
    return array, metadata


def read(
    source: Source | Sequence[Source],
    *,
    meta: bool = False,
    batch: bool = False,
    device: Any = None,
    decode: str = "exact",
    draft_size: tuple[int, int] | None = None,
    orient: bool = True,
    keep_exif: bool = False,
    keep_all: bool = False,
    strip_gps: bool = False,
    layout: str | None = None,
    threads: int = 0,
    max_pixels: int = MAX_PIXELS,
    max_memory: MaxMemory = None,
    formats: Iterable[str] | None = None,
    series: int | None = None,
    level: int = 0,
    channel: int | str | None = None,
    plane: int | None = None,
    time: int | None = None,
    palette: str = "colours",
    type: str | None = None,
    nodata: float | None = None,
) -> Any:
    """Reads a file as an RGB or gray array: (H, W), (H, W, C), or for many pages (N, H, W, C).

    Args:
        source: A path, a file's bytes, or a binary file. A list of them is read in parallel, and
            gives a list.
        meta: Gives a pair of the array and its `Metadata`.
        batch: Gives a list's arrays as a `Batch`.
        device: With `cuda` or `cuda:N`, the array is a `DeviceArray`.
        decode: For JPEG. `exact` decodes on the array's device, and `cpu` or `gpu` on that one, all
            to Pillow's pixels. `draft` shrinks by 2, 4 or 8, but keeps at least `draft_size`.
        orient: Whether to turn the image upright, as its EXIF or TIFF tag says.
        keep_exif: Whether the metadata holds EXIF.
        keep_all: Whether it holds all that can be written again: EXIF, XMP, IPTC and more.
        strip_gps: Whether a location is left out of it.
        layout: `nhw`, `chw` or `nchw`: the axes to give, which are also those of an NPY file.
        threads: The most CPU threads for a list; 0 means all.
        max_pixels: The most pixels in a page. A larger one is refused before it is decoded.
        max_memory: The most for the whole call, with all pages and all files of a list: bytes, or
            text such as `"500M"`. By default, three quarters of what the process may use.
        formats: The only ones to accept, such as `["jpeg", "png"]`. A file's content decides.
        series: The one to read, from 0. A file that has several is refused without it.
        level: Of a pyramid, where 0 is the largest.
        channel: Only its pages, by its number or name. Where channels have no pages, only that
            sample of each pixel, which may be named `red`, `green`, `blue` or `alpha`.
        plane: Only its pages. Plain pages count as planes.
        time: Only the pages of this time point. An animation's frames count as time points.
        palette: With `indices`, an image with a palette gives those, rather than its colours.
        type: `f32` lets 32-bit integers and 64-bit floats be rounded to that type. Without it, a
            file is refused if a whole number in it would change.
        nodata: The value for the samples that a TIFF marks as missing.
    """
    room = memory_limit(max_memory)
    kept = keep_exif, keep_all, strip_gps
    limits = max_pixels, room, formats
    picks = Picks(series, level, channel, plane, time, palette, type, nodata)
    options = read_options(device, decode, draft_size, orient, kept, layout, *limits, picks)
    many = isinstance(source, list | tuple)
    if batch and (meta or not many):
        raise ArgumentError("batch=True is for a list of files, without meta=True")
    if not many and not meta and isinstance(source, str | os.PathLike | bytes):
        image, notes = reclaiming(_core.read, source, options)
        warn(notes)
        return array_of(image, layout)
    sources = source if isinstance(source, list | tuple) else [source]
    reader = _core.ListReader(options, threads, meta)
    found = [_given(page, layout, meta) for page in _read_list(sources, reader)]
    return Batch(found) if batch else found if many else found[0]


def pages(
    source: Source,
    *,
    meta: bool = False,
    device: Any = None,
    orient: bool = True,
    keep_exif: bool = False,
    keep_all: bool = False,
    strip_gps: bool = False,
    layout: str | None = None,
    max_pixels: int = MAX_PIXELS,
    max_memory: MaxMemory = None,
    formats: Iterable[str] | None = None,
    series: int | None = None,
    level: int = 0,
    channel: int | str | None = None,
    plane: int | None = None,
    time: int | None = None,
    palette: str = "colours",
    type: str | None = None,
    nodata: float | None = None,
) -> Iterator[Any]:
    """As `read`, but gives a file's pages one at a time. They may differ in size and type.

    It holds one page at a time, so `max_memory` bounds the reading of each. Without `series`, all
    series follow each other, and a page's metadata has the `stack` of its own.
    """
    room = memory_limit(max_memory)
    kept = keep_exif, keep_all, strip_gps
    limits = max_pixels, room, formats
    picks = Picks(series, level, channel, plane, time, palette, type, nodata)
    options = read_options(device, "exact", None, orient, kept, layout, *limits, picks)
    reader = _core.Reader(origin_of(source, room), options)
    page_layout = layout and layout.removeprefix("n")
    return (_given(reader.read(), page_layout, meta) for _ in range(reader.pages()))


def _pages_of(meta: Metadata, count: int | None) -> tuple[Stack, PerPage]:
    """What holds of the stack and its pages for so many, where None is a number not known yet."""
    stack = getattr(meta, "stack", None)
    per_page: PerPage = getattr(meta, "per_page", ())
    if len(per_page) != count:
        per_page = ()
    elif per_page and per_page[0][0] != meta.duration:  # the caller has set one for all
        per_page = tuple((meta.duration, microscopy) for _, microscopy in per_page)
    return stack if stack and count in (None, stack.pages) else Stack(), per_page


def _save(
    target: Path | None,
    extension: str,
    image: Any,
    meta: Metadata | None,
    style: tuple[str | None, str, bool | None],
    palette: str,
    options: dict[str, Any],
) -> bytes:
    text = ",".join(f"{name}={value}" for name, value in options.items() if value is not None)
    layout = (style[0] or "") if extension.lower() == "npy" else ""
    meta = meta or Metadata()
    writer = _core.Writer()

    def view_of(each: Any) -> tuple[_core.View, Call]:
        """With the call that keeps its memory alive."""
        call = Call(*style)
        given = with_palette(each, palette)
        _, view = call.read_for_file(given, layout in CHANNELS_FIRST, extension.lower() == "npy")
        return view, call

    try:
        views: Iterable[tuple[_core.View, Call]]
        if isinstance(image, list | tuple | Iterator):
            views, count = map(view_of, image), None if isinstance(image, Iterator) else len(image)
        else:
            views = [only := view_of(image)]
            count = only[0].frames
        stack, per_page = _pages_of(meta, count)
        if target is None:
            writer.open_bytes(extension, text, layout, stack)
        else:
            writer.open_path(target, extension, text, layout, stack)
        for view, _ in views:
            writer.add(view, to_core(meta), per_page[: view.frames])
            per_page = per_page[view.frames :]
        content, notes = writer.finish()
    except ChannelsNotHeldError as error:
        raise UnsupportedError(f"{error}; or give alpha=True if the last one is alpha") from None
    finally:
        writer.discard()
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return content


def write(
    path: Path,
    image: Any,
    *,
    meta: Metadata | None = None,
    layout: str | None = None,
    order: str = "rgb",
    alpha: bool | None = None,
    palette: str = "colours",
    **options: Any,
) -> None:
    """Writes the format that the extension names. The file appears whole, or not at all.

    What the format cannot hold, such as alpha in a JPEG, is changed to suit it, with a warning.

    Args:
        image: Any image that a pipeline takes. A batch, a list or an iterator gives pages.
        meta: The metadata to store. Any preview in it is left out. Its `stack` gives the pages
            their axes, if they are as many as that has.
        options: `quality`, `subsampling`, `lossless`, `compression`, `effort` and `bits`.

    The other arguments are those of calling a `Pipeline`.
    """
    extension = os.path.splitext(path)[1].removeprefix(".")
    _save(path, extension, image, meta, (layout, order, alpha), palette, options)


def encode(
    image: Any,
    extension: str,
    *,
    meta: Metadata | None = None,
    layout: str | None = None,
    order: str = "rgb",
    alpha: bool | None = None,
    palette: str = "colours",
    **options: Any,
) -> bytes:
    """The bytes that `write` would put in a file with this extension, such as `png`."""
    return _save(
        None, extension.removeprefix("."), image, meta, (layout, order, alpha), palette, options
    )
