"""Clips, cameras and streams, through the system's FFmpeg libraries."""

import operator
import warnings
from collections.abc import Iterable
from types import TracebackType
from typing import Any

from . import _core
from ._arrays import HOST
from ._call import Call
from ._core import default_max_pixels as MAX_PIXELS
from ._errors import ArgumentError
from ._files import Path, Source, array_of, origin_of
from ._locks import ForkSafeLock
from ._memory import MaxMemory, memory_limit
from ._pipeline import device_name


def _gpu_of(device: Any) -> int:
    kind, _, index = device_name(device).partition(":")
    if kind not in ("auto", "cpu", "cuda") or not (index or "0").isdigit():
        raise ArgumentError(f"frames go to cpu, cuda or cuda:N, not to {device!r}")
    return int(index or 0) if kind == "cuda" else HOST


def frames_of(image: _core.Image) -> Any:
    """As (N, H, W, C), or (N, C, H, W) if it is planar, even for one frame or one channel."""
    format = image.view.format
    if format.channels > 1 or format.planar:
        return array_of(image, "nhw")
    planes, axes = array_of(image, "nchw"), (0, 2, 3, 1)
    return planes.transpose(axes) if image.view.gpu == HOST else planes._part(0, axes)


class VideoReader:
    """An iterator over a source's frames: gray, RGB or RGBA, and uint16 if they have over 8 bits.

    Each frame is a new array. `index`, `time` and `duration` describe the last one. `get` and `at`
    give any frames of a file, by seeking.

    Args:
        source: A path, which is never taken for an address; a file's bytes; or a binary file.
        live: Always gives the newest frame, and drops those that the caller is too slow for. The
            source may then be a camera (`0` or `/dev/video0`), an address (`rtsp://...`) or `test`.
        first, end: The indices of the first frame to give, and of the first one not to give.
        size, fps: The mode of a camera or of the test pattern.
        device: With `cuda` or `cuda:N`, each frame is a `DeviceArray`.
        orient: Whether frames are turned upright.
        timeout: The seconds after which a silent camera or stream has failed.
        max_memory: The most for the decoder and what `get` or `at` gives, as in `read`.
    """

    __module__ = "pixfuse"

    def __init__(
        self,
        source: Source | int,
        *,
        live: bool = False,
        first: int = 0,
        end: int | None = None,
        size: tuple[int, int] | None = None,
        fps: float | None = None,
        device: Any = None,
        orient: bool = True,
        timeout: float = 10,
        threads: int = 0,
        max_pixels: int = MAX_PIXELS,
        max_memory: MaxMemory = None,
    ) -> None:
        room = memory_limit(max_memory)
        options = _core.VideoReadOptions(
            first, end, orient, max_pixels, threads, size or (0, 0), fps or 0, timeout, room
        )
        self._gpu = _gpu_of(device)
        self._lock = ForkSafeLock()
        if isinstance(source, int):
            source, live = str(source), True
        origin = origin_of(source, room)
        if not isinstance(origin, bytes):
            reader = (_core.VideoReader.live if live else _core.VideoReader)(origin, options)
        elif live:
            raise ArgumentError("live=True is for a camera, an address or a path, not for bytes")
        else:
            reader = _core.VideoReader.of_bytes(origin, options)
        self._reader: _core.VideoReader | None = reader
        self._format = reader.format()
        self._is_seekable = reader.is_seekable()
        self.size = self._format.width, self._format.height
        """The width and height of every frame."""
        self.fps = reader.fps()
        """The rate that the source states; the times of its frames may vary."""
        self.frames = reader.frames()
        """How many the whole source says it has, or None. Only `count` is exact."""
        self.index = -1
        self.time = 0.0
        """In seconds from the start of the source."""
        self._frame_duration: float | None = None
        self.dropped = 0
        """How many frames a live source has dropped so far."""

    def __iter__(self) -> "VideoReader":
        return self

    def __next__(self) -> Any:
        with self._lock:
            reader = self._open()
            while not reader.wait(0.1):
                pass  # in Python, where Ctrl-C is heard
            image = _core.Image(self._format, 1, self._gpu)
            if (frame := reader.read_into(image.view)) is None:
                raise StopIteration
            self.index, self.time, self._frame_duration = frame
            self.dropped = reader.dropped()
            return array_of(image)

    def get(self, indices: Iterable[int]) -> Any:
        """These frames as (N, H, W, C), with the bytes that iterating gives. -1 is the last one.

        The indices count from the clip's start, whatever `first` is. Iterating goes on undisturbed.
        """
        wanted = [operator.index(index) for index in indices]
        with self._lock:
            return frames_of(self._open().get(wanted, self._gpu))

    def at(self, times: Iterable[float]) -> Any:
        """As `get`, for the frames that are on show at these times, in seconds."""
        wanted = [float(time) for time in times]
        with self._lock:
            return frames_of(self._open().at(wanted, self._gpu))

    def count(self) -> int:
        """How many frames a file has, exactly."""
        with self._lock:
            return self._open().count()

    @property
    def total_duration(self) -> float:
        """The seconds from a file's start to the end of its last frame."""
        with self._lock:
            return self._open().duration()

    @property
    def duration(self) -> float:
        """Of the frame that was iterated last. Before any, `total_duration`, or 0 for no file."""
        if self._frame_duration is not None:
            return self._frame_duration
        return self.total_duration if self._is_seekable and self._reader else 0.0

    def pause(self) -> None:
        """Makes the next frame of a live source one that arrives after it is asked for."""
        with self._lock:
            self._open().pause()

    def close(self) -> None:
        """Frees the file or camera now, rather than when this object is dropped."""
        with self._lock:
            self._reader = None

    def __enter__(self) -> "VideoReader":
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def _open(self) -> _core.VideoReader:
        if self._reader is None:
            raise ArgumentError("the video reader is closed")
        return self._reader


class VideoWriter:
    """Writes a clip of uint8 or uint16 frames, of the first one's size.

    The file appears, whole, on `close` or at the end of a `with` block. After an exception in that
    block, or with no `close`, nothing is left.

    Args:
        path: Its extension names the container.
        fps: By default that of the source, or else 25.
        source: Where the frames come from. The clip takes its rate, colour tags and sound.
        sound: Whether to copy the source's sound.
        keep_all: Whether to copy its date, chapters, subtitles and other metadata. They can hold a
            location.
        strip_gps: Whether to leave a location out of that.
        settings: `codec`, `pix_fmt`, and the encoder's options by FFmpeg's names, as in `crf=18`.

    The other arguments are those of calling a `Pipeline`.
    """

    __module__ = "pixfuse"

    def __init__(
        self,
        path: Path,
        *,
        fps: float | None = None,
        source: VideoReader | None = None,
        sound: bool = True,
        keep_all: bool = False,
        strip_gps: bool = False,
        layout: str | None = None,
        order: str = "rgb",
        alpha: bool | None = None,
        threads: int = 0,
        **settings: Any,
    ) -> None:
        self._path = path
        self._source = source
        pairs = [(name, str(value)) for name, value in settings.items()]
        self._options = sound, keep_all, strip_gps, fps or 0, threads, pairs
        self._style = layout, order, alpha
        self._lock = ForkSafeLock()
        self._writer: _core.VideoWriter | None = None
        self._closed = False

    def write(self, image: Any, time: float | None = None, duration: float = 0) -> None:
        """Appends a frame or a batch at the constant rate, or one frame at a reader's `time`."""
        call = Call(*self._style)
        _, view = call.read_for_file(image, planar=False)
        with self._lock:
            if self._closed:
                raise ArgumentError("the video writer is closed")
            if self._writer is None:
                self._writer = self._start(view.format)
            self._writer.write(view, time, duration)

    def close(self) -> None:
        with self._lock:
            if self._closed:
                return
            writer, self._writer, self._closed = self._writer, None, True
        if writer is None:
            raise ArgumentError(f"{self._path} was not written, since it was given no frame")
        writer.finish()
        for note in writer.notes():
            warnings.warn(note, stacklevel=2)

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error is None:
            return self.close()
        with self._lock:
            self._writer, self._closed = None, True

    def _start(self, format: _core.Format) -> _core.VideoWriter:
        if self._source is None:
            return _core.VideoWriter(self._path, format, None, *self._options)
        with self._source._lock:
            return _core.VideoWriter(self._path, format, self._source._open(), *self._options)
