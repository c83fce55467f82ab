"""Makes and inspects clips with FFmpeg's own programs, which are the peer of these tests."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from program import PROGRAM

MODULE = PROGRAM.parent / "pixfuse-video.so"
QUIET = ["-v", "error", "-y"]
FAST = "preset=ultrafast"

needs_ffmpeg = pytest.mark.skipif(
    not (MODULE.exists() and shutil.which("ffmpeg")),
    reason="the video module was not built, or the program ffmpeg is absent",
)


def ffmpeg(arguments: str, *more: object, stdin: bytes = b"") -> bytes:
    """`arguments` is split at spaces, and `more` follows as it is."""
    command = ["ffmpeg", *QUIET, *arguments.split(), *map(str, more)]
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def make(name: str, options: str = "", size: str = "64x48", frames: int = 10) -> Path:
    """A moving pattern at 10 frames a second."""
    ffmpeg(f"-f lavfi -i testsrc2=s={size}:r=10:d={frames / 10} {options}", f"file:{name}")
    return Path(name)


def probe(path: object, entries: str = "stream", select: str = "v") -> list[dict]:
    command = ["ffprobe", "-v", "error", "-of", "json", "-select_streams", select]
    output = subprocess.check_output([*command, "-show_entries", entries, f"file:{path}"])
    return json.loads(output)[entries.split("=")[0] + "s"]


def times_of(path: object) -> list[float]:
    return sorted(float(packet["pts_time"]) for packet in probe(path, "packet=pts_time"))


def frames_of(path: object, pixels: str = "rgb24", filters: str = "null") -> np.ndarray:
    """As FFmpeg shows them, from its accurate converter. Chroma is repeated, as by default."""
    output = ffmpeg(
        "-i", f"file:{path}", "-vf", filters, "-vsync", "passthrough", "-pix_fmt", pixels,
        "-sws_flags", "neighbor+accurate_rnd+full_chroma_int", "-c", "pam", "-f", "image2pipe", "-",
    )  # fmt: skip
    header = output[: output.index(b"ENDHDR\n") + 7]
    width, height, depth, top = (int(word) for word in header.split()[2:9:2])
    kind = np.dtype(">u2" if top > 255 else "u1")
    frame = np.dtype([("header", f"V{len(header)}"), ("pixels", kind, (height, width, depth))])
    return np.frombuffer(output, frame)["pixels"]


def clapperboard(name: str, options: str) -> str:
    """Two seconds, with a white frame at 1.2 s, when a tone starts too."""
    ffmpeg(
        "-f lavfi -i color=black:s=32x32:r=10:d=2,negate=enable='eq(n,12)' "
        f"-f lavfi -i aevalsrc='sin(t*6000)*gte(t,1.2)':s=32000:d=2 {options} {name}"
    )
    return name


class Tone(NamedTuple):
    """In seconds."""

    after_flash: float  # by the clip's own times
    silence_before: float
    length: float


def tone_of(path: object) -> Tone:
    # AVI's packets have no time of display, and a gap in sound shows only in the frames' times.
    entries = "stream=sample_rate:frame=media_type,best_effort_timestamp_time,nb_samples"
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_entries", entries, f"file:{path}"]
    clip = json.loads(subprocess.check_output(command))
    shown, heard = (
        [frame for frame in clip["frames"] if frame["media_type"] == kind]
        for kind in ("video", "audio")
    )
    (rate,) = (int(stream["sample_rate"]) for stream in clip["streams"] if "sample_rate" in stream)
    ffmpeg(
        f"-i {path} -vsync passthrough -s 1x1 -pix_fmt gray -f rawvideo levels.raw "
        "-ac 1 -f f32le sound.raw"
    )
    flash = shown[np.fromfile("levels.raw", np.uint8).argmax()]["best_effort_timestamp_time"]
    loud = np.flatnonzero(np.abs(np.fromfile("sound.raw", np.float32)) > 0.3)
    tone = loud[0]
    for frame in heard:
        if tone < frame["nb_samples"]:
            break
        tone -= frame["nb_samples"]
    start = float(frame["best_effort_timestamp_time"]) + tone / rate
    return Tone(start - float(flash), loud[0] / rate, (loud[-1] - loud[0]) / rate)


def tone_after_flash(path: object) -> float:
    return tone_of(path).after_flash


def distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b)


def y4m(header: str, *frames: bytes) -> bytes:
    return f"YUV4MPEG2 {header}\n".encode() + b"".join(b"FRAME\n" + frame for frame in frames)
