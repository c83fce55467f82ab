"""Reading and writing image files."""

import io
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import IO, Any

import numpy as np

from . import _core
from ._alpha import with_alpha
from ._arrays import HOST, DeviceArray, numpy_dtype
from ._call import Call
from ._core import default_max_pixels as MAX_PIXELS
from ._errors import ArgumentError, LimitError, UnsupportedError
from ._gpu_state import numbered, reclaiming
from ._layout import CHANNELS_FIRST, Frames, check_layout
from ._memory import MaxMemory, memory_limit
from ._metadata import Metadata, from_core, to_core

Path = str | os.PathLike[str]
Source = Path | bytes | bytearray | memoryview | IO[bytes]

_FILES_PER_BATCH = 256
"""Enough to fill a GPU's decoders."""
_BLOCK_BYTES = 1 << 20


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
    shape, back = frames.memory_shape, frames.from_memory
    if view.gpu != HOST:
        on_gpu = DeviceArray(image, view.address, shape, format.dtype, view.gpu, alpha=format.alpha)
        return on_gpu._part(0, back)
    typestr = numpy_dtype(format.dtype).str
    interface = {"version": 3, "shape": shape, "typestr": typestr, "data": (view.address, False)}
    array = np.asarray(SimpleNamespace(__array_interface__=interface, owner=image)).transpose(back)
    return with_alpha(array, axes) if format.alpha else array


def _read_options(
    device: Any,
    decode: str,
    draft_size: tuple[int, int] | None,
    orient: bool,
    kept: tuple[bool, bool, bool],
    layout: str | None,
    max_pixels: int,
    max_memory: int,
    formats: Iterable[str] | None,
) -> _core.ReadOptions:
    if decode not in ("exact", "draft", "gpu"):
        raise ArgumentError(f"unknown decode={decode!r}; use 'exact', 'draft' or 'gpu'")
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
    return _core.ReadOptions(name, decode, size, orient, *kept, layout or "", *limits)


def _origin(source: Any, room: int) -> Path | bytes:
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


def _read_list(
    sources: Sequence[Any], reader: _core.ListReader
) -> Iterator[tuple[_core.Image, Any]]:
    origins: list[Path | bytes] = []
    copied = 0
    for count, source in enumerate(sources, 1):
        origins.append(origin := _origin(source, reader.room() - copied))
        if isinstance(origin, bytes) and origin is not source:
            copied += len(origin)
        # A batch ends early where its copies would crowd out the images.
        if len(origins) == _FILES_PER_BATCH or count == len(sources) or copied > reader.room() / 8:
            yield from reader.read(tuple(origins), copied)
            origins, copied = [], 0


def _given(page: tuple[_core.Image, Any], layout: str | None, meta: bool) -> Any:
    array = array_of(page[0], layout)
    return (array, from_core(page[1])) if meta else array


def read(
    source: Source | Sequence[Source],
    *,
    meta: bool = False,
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
) -> Any:
    """Reads a file as an RGB or gray array: (H, W), (H, W, C), or for many pages (N, H, W, C).

    Args:
        source: A path, a file's bytes, or a binary file. A list of them is read in parallel, and
            gives a list.
        meta: Gives a pair of the array and its `Metadata`.
        device: With `cuda` or `cuda:N`, the array is a `DeviceArray`.
        decode: For JPEG: `exact`; `gpu`, by nvJPEG, whose pixels differ slightly and never visit
            the host; or `draft`, which shrinks by 2, 4 or 8 but keeps at least `draft_size`.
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
    """
    room = memory_limit(max_memory)
    kept = keep_exif, keep_all, strip_gps
    limits = max_pixels, room, formats
    options = _read_options(device, decode, draft_size, orient, kept, layout, *limits)
    many = isinstance(source, list | tuple)
    if not many and not meta and isinstance(source, str | os.PathLike | bytes):
        return array_of(reclaiming(_core.read, source, options), layout)
    sources = source if isinstance(source, list | tuple) else [source]
    reader = _core.ListReader(options, threads, meta)
    found = [_given(page, layout, meta) for page in _read_list(sources, reader)]
    return found if many else found[0]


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
) -> Iterator[Any]:
    """As `read`, but gives a file's pages one at a time. They may differ in size and type.

    It holds one page at a time, so `max_memory` bounds the reading of each.
    """
    room = memory_limit(max_memory)
    kept = keep_exif, keep_all, strip_gps
    limits = max_pixels, room, formats
    options = _read_options(device, "exact", None, orient, kept, layout, *limits)
    reader = _core.Reader(_origin(source, room), options)
    page_layout = layout and layout.removeprefix("n")
    return (_given(reader.read(), page_layout, meta) for _ in range(reader.pages()))


def _save(
    target: Path | None,
    extension: str,
    image: Any,
    meta: Metadata | None,
    style: tuple[str | None, str, bool | None],
    options: dict[str, Any],
) -> bytes:
    text = ",".join(f"{name}={value}" for name, value in options.items() if value is not None)
    layout = (style[0] or "") if extension.lower() == "npy" else ""
    writer = _core.Writer()
    try:
        if target is None:
            writer.open_bytes(extension, text, layout)
        else:
            writer.open_path(target, text, layout)
        for each in image if isinstance(image, list | tuple | Iterator) else [image]:
            call = Call(*style)
            _, view = call.read(
                each, layout in CHANNELS_FIRST, keep_half=extension.lower() == "npy"
            )
            call.settle()
            writer.add(view, to_core(meta or Metadata()))
        content, notes = writer.finish()
    except UnsupportedError as error:
        if "without alpha" not in str(error):
            raise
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
    **options: Any,
) -> None:
    """Writes the format that the extension names. The file appears whole, or not at all.

    What the format cannot hold, such as alpha in a JPEG, is changed to suit it, with a warning.

    Args:
        image: Any image that a pipeline takes. A batch, a list or an iterator gives pages.
        meta: The metadata to store. Any preview in it is left out.
        options: `quality`, `subsampling`, `lossless`, `compression`, `effort` and `bits`.

    The other arguments are those of calling a `Pipeline`.
    """
    extension = os.path.splitext(path)[1].removeprefix(".")
    _save(path, extension, image, meta, (layout, order, alpha), options)


def encode(
    image: Any,
    extension: str,
    *,
    meta: Metadata | None = None,
    layout: str | None = None,
    order: str = "rgb",
    alpha: bool | None = None,
    **options: Any,
) -> bytes:
    """The bytes that `write` would put in a file with this extension, such as `png`."""
    return _save(None, extension.removeprefix("."), image, meta, (layout, order, alpha), options)
