"""A few frames from each of many clips."""

from collections.abc import Iterable
from typing import Any

from . import _core
from ._core import default_max_pixels as MAX_PIXELS
from ._files import Path, Source, origin_of
from ._memory import MaxMemory, memory_limit
from ._pipeline import Pipeline
from ._video import frames_of


def read_clips(
    files: Iterable[Source],
    *,
    count: int | None = None,
    fps: float | None = None,
    pipeline: Pipeline | str = "",
    orient: bool = True,
    threads: int = 0,
    max_pixels: int = MAX_PIXELS,
    max_memory: MaxMemory = None,
) -> Any:
    """Gives (clips, frames, H, W, C), or a list of (frames, H, W, C) if the clips differ in those.

    The files are read in parallel, by seeking. Give one of `count` and `fps`.

    Args:
        files: Paths, files' bytes, or binary files.
        count: Of n frames, the ith that is taken is `floor((i + 0.5) * n / count)`. So a short clip
            repeats some.
        fps: Takes the frames that are on show at 0, `1 / fps`, `2 / fps` and so on.
        pipeline: Runs on each frame, on the CPU, as soon as it is decoded. After `planar`, a frame
            is (C, H, W).
        orient: Whether frames are turned upright.
        threads: The most CPU threads to use; 0 means all.
        max_pixels: The most pixels in any frame.
        max_memory: The most for the whole call, as in `read`.
    """
    if isinstance(files, str | bytes | bytearray | memoryview) or hasattr(files, "read"):
        raise TypeError("give a list of clips, such as [path]")
    room = memory_limit(max_memory)
    origins: list[Path | bytes] = []
    for file in files:
        origins.append(origin := origin_of(file, room))
        if isinstance(origin, bytes) and origin is not file:
            room -= len(origin)
    steps = (Pipeline(pipeline) if isinstance(pipeline, str) else pipeline)._core
    limits = threads, max_pixels, room
    images = _core.read_clips(tuple(origins), count or 0, fps or 0, steps, orient, *limits)
    clips = [frames_of(image) for image in images]
    if len(clips) != 1:
        return clips
    return clips[0].reshape(len(origins), -1, *clips[0].shape[1:])
