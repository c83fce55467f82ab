"""What a file holds, from its headers alone."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from . import _core
from ._files import Source, header_options, origin_of
from ._memory import MaxMemory, memory_limit
from ._stacks import Picks, Stack, stack_from_core


class SeriesInfo(NamedTuple):
    """One of the stacks in a file. All but `stack` and `levels` is that of its first page."""

    stack: Stack
    levels: tuple[tuple[int, int], ...]
    """The width and height of each level of its pyramid. Without one, there is only level 0."""
    type: str
    """`u8`, `u16` or `f32`, as it is read."""
    channels: int
    """In a pixel. Those that have pages of their own are in `stack`."""
    alpha: bool
    white: float | None
    """None if there is none, and for floats, of which only the samples tell."""
    resolution: tuple[float, float] | None
    """Pixels per inch, along x and y."""
    profile: str | None
    """The name of its colour profile."""
    metadata: tuple[str, ...]
    """Those of `EXIF`, `XMP`, `IPTC`, `comments` and `location` that an image file has; `tags` for
    a TIFF that names its software or the like, but has no EXIF."""
    integers: str | None
    """`i8`, `i16`, `i32` or `u32`, if a TIFF stores its samples so. They are read as `f32`."""
    no_data: float | None
    """The value that a GeoTIFF states for missing samples, even if none has it."""


class FileInfo(NamedTuple):
    """What `info` gives. `size`, `type` and `channels` are those of the first page."""

    format: str
    """Such as `JPEG`, `TIFF` or `MP4`."""
    size: tuple[int, int]
    """Width and height, upright."""
    type: str
    channels: int
    pages: int | None
    """Of all series, or the frames that a clip says it has, if it does."""
    fps: float | None
    """None unless it is a clip."""
    series: tuple[SeriesInfo, ...]
    notes: tuple[str, ...]


def _series(stack: Any, pages: int, *others: Any) -> SeriesInfo:
    return SeriesInfo(stack_from_core(stack) or Stack(planes=pages), *others)


def info(
    source: Source,
    *,
    orient: bool = True,
    layout: str | None = None,
    max_memory: MaxMemory = None,
    formats: Iterable[str] | None = None,
) -> FileInfo:
    """Describes an image file, or a clip that has a path, from its headers alone.

    No image is too large for it, so it can vet an upload. The arguments are those of `read`.
    """
    room = memory_limit(max_memory)
    options = header_options(Picks(), orient, layout, room, formats)
    name, pages, fps, fields, notes = _core.info(origin_of(source, room), options)
    series = tuple(_series(*each) for each in fields)
    first = series[0]
    return FileInfo(name, first.levels[0], first.type, first.channels, pages, fps, series, notes)
