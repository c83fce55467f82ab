"""Times `pixfuse run` on folders beside its peers, and measures its memory.

    cmake --build build --target pixfuse_cli decode_alone
    python3 bench/folders.py build/pixfuse PHOTO [rate] [thumbnails] [stack] [memory] [gpu]

It needs NumPy and OpenCV. `thumbnails` needs vipsthumbnail, `memory` GNU time, and `gpu`, which
runs only when it is named, a GPU. A PHOTO that is no JPEG of about 12 megapixels is
tiled to make one. The folders hold links to it, so the disk plays no part.

Whole commands are timed, start-up included. Rivals take turns, and the best of each counts, since
other work on the machine only ever adds time. The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

CORES = len(os.sched_getaffinity(0))
ROUNDS = 3
TENSOR = "resize short=256 | crop 224 | normalize imagenet | planar"
# Gives its time in seconds.
Rival = Callable[[], float]


def output_of(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE
    ).stdout.decode()


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(*rivals: Rival) -> list[float]:
    rounds = [[rival() for rival in rivals] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def make_photo(source: Path, photo: Path) -> None:
    image = cv2.imread(str(source))
    if image is None:
        sys.exit(f"cannot read {source}")
    height, width = image.shape[:2]
    if source.read_bytes().startswith(b"\xff\xd8") and 11.5e6 < width * height < 13e6:
        shutil.copyfile(source, photo)
    else:
        tiled = np.tile(image, (3000 // height + 1, 4000 // width + 1, 1))[:3000, :4000]
        cv2.imwrite(str(photo), tiled, [cv2.IMWRITE_JPEG_QUALITY, 90])


class Bench:
    def __init__(self, program: Path, source: Path, scratch: Path) -> None:
        self.program = program.resolve()
        self.scratch = scratch
        self.photo = scratch / "photo.jpg"
        self.out = scratch / "out"
        self.missed = False
        make_photo(source, self.photo)

    def report(self, name: str, figures: str, target: str = "", met: bool = True) -> None:
        verdict = f"  [{target}: {'met' if met else 'MISSED'}]" if target else ""
        print(f"{name:<26}{figures}{verdict}", flush=True)
        self.missed |= not met

    def folder_of(self, file: Path, count: int) -> Path:
        folder = self.scratch / f"{file.stem}-{count}"
        if not folder.exists():
            folder.mkdir()
            for index in range(count):
                os.link(file, folder / f"{index}{file.suffix}")
        return folder

    def empty_output(self) -> None:
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()

    def run(self, *arguments: object) -> str:
        return output_of(self.program, "run", *arguments, "--quiet")

    def timed(self, *arguments: object) -> Rival:
        def rival() -> float:
            self.empty_output()
            return seconds_of(lambda: self.run(*arguments))

        return rival

    def peak_mb(self, *arguments: object) -> float:
        # Through `time`, since a child of this process would start with this one's peak.
        self.empty_output()
        record = self.scratch / "peak"
        output_of("time", "-f", "%M", "-o", record, self.program, "run", *arguments, "--quiet")
        return int(record.read_text()) * 1024 / 1e6

    def decoding_alone(self, threads: int, count: int) -> tuple[str, Rival]:
        for peer in (self.program.parent / path for path in ("bench/decode_alone", "decode_alone")):
            if peer.exists():
                command = (peer, self.photo, threads, count)
                return "libjpeg-turbo", lambda: float(output_of(*command))  # noqa: B023
        file = np.fromfile(self.photo, np.uint8)

        def decode_all() -> None:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(lambda _: cv2.imdecode(file, cv2.IMREAD_COLOR) is None, range(count)))

        return "OpenCV", lambda: seconds_of(decode_all)

    def rate(self) -> None:
        for threads, options in ((1, ["--threads", "1"]), (CORES, [])):
            count = 64 * threads
            name, peer = self.decoding_alone(threads, count)
            folder = self.folder_of(self.photo, count)
            ours, alone = race(
                self.timed("resize long=512", folder, "-o", self.out, *options), peer
            )
            figures = (
                f"{count / ours:.1f}/s; {name} alone {count / alone:.1f}/s; {alone / ours:.0%}"
            )
            self.report(f"resize, {threads} of {CORES} cores", figures, "85%", alone / ours >= 0.85)

    def thumbnails(self) -> None:
        count = 24 * CORES
        folder = self.folder_of(self.photo, count)
        files = sorted(folder.iterdir())

        def vips(size: int, processes: int) -> Rival:
            command = ("vipsthumbnail", "--size", size, "-o", self.out / "%s.jpg[Q=85]")

            def share(first: int) -> None:
                output_of(*command, *files[first::processes])

            def rival() -> float:
                self.empty_output()
                with ThreadPoolExecutor(processes) as pool:
                    return seconds_of(lambda: list(pool.map(share, range(processes))))

            return rival

        for size in (512, 128):
            pipeline = f"resize long={size} filter=lanczos"
            options = ("-o", self.out, "--decode", "draft", "--save", "quality=85")
            ours, one, many = race(
                self.timed(pipeline, folder, *options), vips(size, 1), vips(size, CORES)
            )
            figures = (
                f"{count / ours:.1f}/s; vipsthumbnail {count / one:.1f}/s, "
                f"or {count / many:.1f}/s with a process for each core"
            )
            self.report(f"draft, long={size}", figures, "as fast", ours <= min(one, many))

    def stack(self) -> None:
        gray = cv2.imread(str(self.photo), cv2.IMREAD_GRAYSCALE)
        assert gray is not None
        stack = self.scratch / "stack.tif"
        cv2.imwritemulti(str(stack), [gray[page : page + 1024, :1024] for page in range(100)])
        for name, *arguments in (
            ("100 pages, measured", "focus", stack),
            ("100 pages, written", "median 5", stack, "-o", self.out / "stack.tif"),
            ("one photo, median 15", "median 15", self.photo, "-o", self.out / "photo.jpg"),
        ):
            one, every = race(self.timed(*arguments, "--threads", 1), self.timed(*arguments))
            self.report(
                name, f"{one:.2f} s on 1 core, {every:.2f} s on {CORES}; {one / every:.2f}x"
            )

    def memory(self) -> None:
        peak = self.peak_mb("resize long=512", self.photo, "-o", self.out / "small.jpg")
        self.report("one photo", f"{peak:.0f} MB", "under 100 MB", peak < 100)

        image = cv2.imread(str(self.photo))
        assert image is not None
        small, stack = self.scratch / "small.jpg", self.scratch / "pages.tif"
        cv2.imwrite(str(small), image[:480, :640])

        def files(count: int) -> float:
            return self.peak_mb("resize long=64", self.folder_of(small, count), "-o", self.out)

        def pages(count: int) -> float:
            cv2.imwritemulti(
                str(stack), [image[:128, :256]] * count, [cv2.IMWRITE_TIFF_COMPRESSION, 1]
            )
            return self.peak_mb("resize long=64 | stats", stack, "-o", self.out / "pages.tif")

        for measure in (files, pages):
            # A peak depends on how many images happen to be under way at once.
            few, many = (statistics.median(map(measure, [n] * ROUNDS)) for n in (1000, 10000))
            figures = f"{few:.1f} MB for 1,000, and {many:.1f} MB for 10,000"
            self.report(measure.__name__, figures, "within 10%", many < 1.1 * few)

    def gpu(self) -> None:
        for name in ("cpu", "gpu"):
            self.run("", self.photo, "-o", self.scratch / f"{name}.npy", "--decode", name)
        exact, fast = (np.load(self.scratch / f"{name}.npy") for name in ("cpu", "gpu"))
        unlike = int((exact != fast).sum())
        self.report("gpu pixels", f"{unlike} differ", "none", unlike == 0)

        # Enough files that a second of start-up does not decide.
        count, few = 5000, min(8 * CORES, 128)
        folder, short = self.folder_of(self.photo, count), self.folder_of(self.photo, few)
        name, peer = self.decoding_alone(CORES, few)
        self.report("cpu", f"{name} alone {few / peer():.0f}/s")
        for name, target, pipeline, *options in (
            ("focus", 1500, "focus", "--json"),
            ("tensor", 700, TENSOR, "-o", str(self.out), "--format", "npy"),
        ):
            on_cpu = self.timed(pipeline, short, *options, "--device", "cpu")()
            printed = self.run(pipeline, short, *options, "--decode", "gpu")  # and compiles
            if printed and len({json.loads(line)["score"] for line in printed.splitlines()}) != 1:
                sys.exit("copies of one photo have different scores")
            start = self.timed(pipeline, short, *options, "--decode", "gpu")()
            whole = self.timed(pipeline, folder, *options)()
            figures = (
                f"{count / whole:.0f}/s, or {(count - few) / (whole - start):.0f}/s once started; "
                f"on the CPU {few / on_cpu:.0f}/s"
            )
            self.report(f"gpu, {name}", figures, f"{target}/s", count / whole >= target)


def main() -> int:
    usual = ["rate", "thumbnails", "stack", "memory"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("program", type=Path)
    parser.add_argument("photo", type=Path)
    parser.add_argument("parts", nargs="*")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - {*usual, "gpu"}:
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.program, arguments.photo, Path(scratch))
        print(f"{CORES} cores; a photo of {bench.photo.stat().st_size / 1e6:.1f} MB")
        for part in arguments.parts or usual:
            getattr(bench, part)()
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
