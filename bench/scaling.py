"""Checks that time and memory grow in step with pixels, steps, pages and files.

    python3 bench/scaling.py build/pixfuse [WORD]

Each job runs at a usual size and at ten times that, as a whole command on one thread. Its CPU time
and peak memory come from GNU time, so other work on the machine matters little. WORD picks jobs by
name. The exit status is 1 if either grows by more than twice as much as the work.

The jobs named "narrow" run on a frame 1 to 3 pixels wide, and on its transpose. They miss if the
narrow one takes more than three times as long. Those that name a format write and read it.
"""

import argparse
import os
import struct
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

GROWTH = 10
MOST_FOR_NARROW = 3
# From the factor of its size to the arguments of `pixfuse run`. It makes the files that they name.
Job = Callable[[int], list[str]]
# The same, from the name of an NPY file.
NarrowJob = Callable[[str], list[str]]


def picture(name: str, *shape: int) -> str:
    """Ramps with some noise, which pack about as well as a photo."""
    if not Path(name).exists():
        ramps = np.add.outer(np.arange(shape[-3]) // 5, np.arange(shape[-2]) // 7).astype(np.uint8)
        np.save(name, ramps[..., None] + np.random.default_rng(0).integers(0, 8, shape, np.uint8))
    return name


def frame(factor: int) -> str:
    """Of 2 megapixels, times the factor."""
    return picture(f"frame{factor}.npy", round(1080 * factor**0.5), round(1920 * factor**0.5), 3)


def pixels(pipeline: str, factor: int) -> list[str]:
    return [pipeline, frame(factor), "-o", "out.npy"]


def writing(extension: str, factor: int) -> list[str]:
    return ["", frame(factor), "-o", f"frame{factor}.{extension}"]


def reading(extension: str, factor: int) -> list[str]:
    return ["crop 1", f"frame{factor}.{extension}", "-o", "out.npy"]


def steps(step: str, factor: int) -> list[str]:
    return ["|".join([step] * 50 * factor), picture("small.npy", 480, 640, 3), "-o", "out.npy"]


def animation(frames: int) -> str:
    """A PNG of small frames, so that what each costs besides its pixels shows."""
    rows = zlib.compress(b"".join(b"\0" + bytes(range(y, y + 16)) for y in range(16)))
    control = struct.pack(">4I2H2B", 16, 16, 0, 0, 1, 25, 0, 0)
    chunks = [
        b"IHDR" + struct.pack(">2I5B", 16, 16, 8, 0, 0, 0, 0),
        b"acTL" + struct.pack(">2I", frames, 0),
        b"IDAT" + rows,
    ]
    for frame in range(frames):
        chunks.append(b"fcTL" + struct.pack(">I", 2 * frame) + control)
        chunks.append(b"fdAT" + struct.pack(">I", 2 * frame + 1) + rows)
    with open("animation.png", "wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for chunk in [*chunks, b"IEND"]:
            file.write(struct.pack(f">I{len(chunk)}sI", len(chunk) - 4, chunk, zlib.crc32(chunk)))
    return file.name


def writing_pages(extension: str, factor: int) -> list[str]:
    return ["invert", animation(2000 * factor), "-o", f"pages{factor}.{extension}"]


def reading_pages(extension: str, factor: int) -> list[str]:
    return ["invert", f"pages{factor}.{extension}", "-o", "out.npy"]


def files(factor: int) -> list[str]:
    folder = Path(f"files{factor}")
    folder.mkdir()
    for index in range(1000 * factor):
        os.link(picture("tiny.npy", 16, 16, 1), folder / f"{index}.npy")
    return ["invert", str(folder), "-o", f"{folder}-out"]


def resuming(factor: int) -> list[str]:
    return ["invert", f"files{factor}", "-o", f"files{factor}-out", "--resume"]


def jobs() -> Iterator[tuple[str, Job]]:
    """Reading comes after the writing that makes its file."""
    for pipeline in (
        "gaussian 3",
        "median 9",
        "gray | sauvola 31",
        "rotate 30",
        "resize scale=0.7",
    ):
        yield f"pixels: {pipeline}", partial(pixels, pipeline)
    for extension in ("jpg", "png", "tif", "webp", "bmp", "ppm"):
        yield f"pixels: writing {extension}", partial(writing, extension)
        yield f"pixels: reading {extension}", partial(reading, extension)
    for step in ("invert", "box 3", "flip horizontal", "subtract (box 3)", "sharpen"):
        yield f"steps: {step}", partial(steps, step)
    for extension in ("tif", "npy", "png", "webp", "y4m"):
        yield f"pages: writing {extension}", partial(writing_pages, extension)
        yield f"pages: reading {extension}", partial(reading_pages, extension)
    yield "files", files
    yield "files: resuming", resuming


def narrow_running(pipeline: str, source: str) -> list[str]:
    return [pipeline, source, *([] if pipeline in ("stats", "focus") else ["-o", "out.npy"])]


def narrow_writing(extension: str, source: str) -> list[str]:
    pipeline = "gray | threshold 128" if extension == "pbm" else ""
    return [pipeline, source, "-o", f"{source}.{extension}"]


def narrow_reading(extension: str, source: str) -> list[str]:
    return ["", f"{source}.{extension}", "-o", "out.npy"]


def narrow_jobs() -> Iterator[tuple[str, NarrowJob, tuple[int, int, int]]]:
    """A name, a job, and the shape of a narrow frame of 12 million samples."""
    for pipeline in (
        "invert",
        "gaussian 2",
        "median 3",
        "sauvola 15",
        "flip vertical",
        "resize long=256",
        "rotate 1",
        "stats",
        "focus",
    ):
        for width, channels in ((1, 1), (2, 1), (3, 4)):
            shape = 12_000_000 // (width * channels), width, channels
            yield (
                f"narrow: {pipeline}, {width}x{channels}",
                partial(narrow_running, pipeline),
                shape,
            )
    for extension in ("png", "tif", "bmp", "pnm", "pbm"):
        for width, channels in ((1, 1), (2, 1), (3, 3)):
            shape = 12_000_000 // (width * channels), width, channels
            name = f"narrow: {extension} {width}x{channels}"
            yield f"{name}, writing", partial(narrow_writing, extension), shape
            yield f"{name}, reading", partial(narrow_reading, extension), shape


def cost(program: Path, arguments: list[str]) -> tuple[float, float]:
    """CPU seconds, and the peak in MB."""
    command = ["time", "-f", "%M", "-o", "peak", str(program), "run", *arguments]
    child = subprocess.Popen(
        [*command, "--device", "cpu", "--threads", "1", "--quiet"], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"this failed: {arguments}")
    Path("out.npy").unlink(missing_ok=True)
    return usage.ru_utime + usage.ru_stime, int(Path("peak").read_text()) / 1000


def least_time(program: Path, job: NarrowJob, *shape: int) -> float:
    arguments = job(picture(f"{shape}.npy", *shape))
    return min(cost(program, arguments)[0] for _ in range(3))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("program", type=lambda name: Path(name).resolve())
    parser.add_argument("word", nargs="?", default="")
    asked = parser.parse_args()
    in_step = True
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, job in jobs():
            if asked.word not in name:
                continue
            time, memory = cost(asked.program, job(1))
            later_time, later_memory = cost(asked.program, job(GROWTH))
            holds = max(later_time / time, later_memory / memory) <= 2 * GROWTH
            in_step &= holds
            row = f"{name:28} {time:6.3f} s, then x{later_time / time:4.1f}"
            row += f" {memory:6.1f} MB, then x{later_memory / memory:4.1f}"
            print(row if holds else f"{row} MISSED", flush=True)
        for name, narrow_job, (height, width, channels) in narrow_jobs():
            if asked.word not in name:
                continue
            wide = least_time(asked.program, narrow_job, width, height, channels)
            narrow = least_time(asked.program, narrow_job, height, width, channels)
            holds = narrow <= MOST_FOR_NARROW * wide
            in_step &= holds
            row = f"{name:28} {wide:6.3f} s, then x{narrow / wide:4.1f}"
            print(row if holds else f"{row} MISSED", flush=True)
    return 0 if in_step else 1


if __name__ == "__main__":
    sys.exit(main())
