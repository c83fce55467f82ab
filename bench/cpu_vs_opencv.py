"""Times pixfuse beside OpenCV on the CPU: one thread against one, and all against all.

    cmake --build build --target cpu_bench
    python3 build/cpu_bench/cpu_vs_opencv.py [NAME ...]

It needs only NumPy and OpenCV, and the folder can be copied to another machine. Both libraries
write to one array made in advance, and read frames in rotation, so that no cache holds the next.
They take turns in short rounds, so that drift in the machine's speed falls on both. Before it is
timed, each result is compared with OpenCV's. The exit status is 1 if a target is missed.
"""

import argparse
import ctypes
import itertools
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Work = Callable[[Array], Any]

FOLDER = Path(__file__).resolve().parent
ROTATION_BYTES = 400 << 20
CALLS_PER_ROUND = 4
# Long enough for the other library's threads to stop polling for work.
PAUSE_SECONDS = 0.005
# A tie at the speed of memory comes out a few per cent either way.
LEVEL = 0.95
ANY_STEP = 0.5


@dataclass(frozen=True)
class Workload:
    name: str
    pipeline: str
    channels: int
    opencv: Work
    target: float = ANY_STEP  # the least acceptable ratio of OpenCV's time to ours
    tolerance: int = 0  # how far OpenCV's samples may be from ours
    margin: int = 0  # the pixels at each edge where OpenCV has no such border


def workloads(width: int, height: int) -> list[Workload]:
    rgb, rgb2 = (np.empty((height, width, 3), np.uint8) for _ in range(2))
    gray, gray2 = (np.empty((height, width), np.uint8) for _ in range(2))
    doubled = np.empty((2 * height, 2 * width), np.uint8)
    small = np.empty((height // 3, width // 3, 3), np.uint8)
    kernel_text = (FOLDER / "kernel9.csv").read_text().strip().replace("\n", "/")
    kernel = np.loadtxt(FOLDER / "kernel9.csv", delimiter=",", dtype=np.float32)
    kernel /= kernel.sum()
    sharpen = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], np.float32)

    def to_gray(frame: Array) -> Array:
        return cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY, gray)

    def translate(frame: Array) -> Array:
        return cv2.copyMakeBorder(frame[:-200, :-200], 200, 0, 200, 0, cv2.BORDER_CONSTANT, rgb)

    def binarize(frame: Array) -> Array:
        return cv2.threshold(frame, 127, 255, cv2.THRESH_BINARY, gray)[1]

    def focus(frame: Array) -> Array:
        g = to_gray(frame)
        across = cv2.norm(g[:, 1:], g[:, :-1], cv2.NORM_L1)
        return np.array([across + cv2.norm(g[1:], g[:-1], cv2.NORM_L1)])

    def square(side: int) -> Array:
        return np.ones((side, side), np.uint8)

    def mask(frame: Array) -> Array:
        blurred = cv2.GaussianBlur(to_gray(frame), (5, 5), 0, gray2)
        return cv2.morphologyEx(binarize(blurred), cv2.MORPH_OPEN, square(3), gray2)

    def gaussian(side: int) -> Workload:
        step = f"gaussian size={side}"
        return Workload(step, step, 3, lambda f: cv2.GaussianBlur(f, (side, side), 0, rgb))

    def box(side: int, channels: int) -> Workload:
        step, out = f"box {side}", gray if channels == 1 else rgb
        return Workload(step, step, channels, lambda f: cv2.blur(f, (side, side), out), tolerance=1)

    def morphology(name: str, operation: int, side: int, channels: int) -> Workload:
        step, out = f"{name} {side}", gray if channels == 1 else rgb
        return Workload(
            step, step, channels, lambda f: cv2.morphologyEx(f, operation, square(side), out)
        )

    return [
        Workload(
            "scale",
            "resize scale=2 filter=nearest",
            1,
            lambda f: cv2.resize(
                f, doubled.shape[::-1], doubled, interpolation=cv2.INTER_NEAREST_EXACT
            ),
            target=2,
        ),
        Workload(
            "convolve",
            f"translate 200,200 | convolve {kernel_text}",
            3,
            lambda f: cv2.filter2D(translate(f), -1, kernel, rgb2),
            target=3,
            tolerance=1,
        ),
        Workload(
            "average",
            "gray | box 11 border=shrink",
            3,
            lambda f: cv2.blur(to_gray(f), (11, 11), gray2),
            target=1.3,
            margin=5,
        ),
        Workload("binarize", "threshold 128", 1, binarize, target=LEVEL),
        Workload("focus", "focus gradient", 3, focus, target=1.2),
        Workload("mask", "gray | gaussian size=5 | threshold 128 | open 3", 3, mask),
        Workload("gray", "gray", 3, to_gray),
        Workload("translate", "translate 200,200", 3, translate),
        Workload(
            "resize to a third",
            f"resize {width // 3}x{height // 3} filter=floor",
            3,
            lambda f: cv2.resize(
                f, (width // 3, height // 3), small, interpolation=cv2.INTER_NEAREST
            ),
        ),
        Workload(
            "convolve 3x3",
            "convolve 0,-1,0/-1,5,-1/0,-1,0",
            3,
            lambda f: cv2.filter2D(f, -1, sharpen, rgb),
        ),
        *(gaussian(side) for side in (3, 5, 15)),
        box(3, 3),
        box(51, 1),
        box(301, 1),
        morphology("dilate", cv2.MORPH_DILATE, 3, 1),
        morphology("erode", cv2.MORPH_ERODE, 15, 3),
        morphology("close", cv2.MORPH_CLOSE, 51, 1),
    ]


def load_bridge() -> ctypes.CDLL:
    bridge = ctypes.CDLL(str(FOLDER / "libcpu_bridge.so"))
    bridge.bridge_prepare.restype = ctypes.c_void_p
    bridge.bridge_run.argtypes = [ctypes.c_void_p] * 3
    bridge.bridge_release.argtypes = [ctypes.c_void_p]
    bridge.bridge_describe.restype = ctypes.c_char_p
    return bridge


@contextmanager
def prepared(
    bridge: ctypes.CDLL, workload: Workload, frame: Array, threads: int, result: Array
) -> Iterator[Work]:
    height, width = frame.shape[:2]
    text = workload.pipeline.encode()
    run = bridge.bridge_prepare(text, width, height, workload.channels, threads)
    if not run:
        sys.exit(f"{workload.name}: pixfuse refused the pipeline")
    address = result.ctypes.data
    try:
        yield lambda source: bridge.bridge_run(run, source.ctypes.data, address)
    finally:
        bridge.bridge_release(run)


def check(workload: Workload, ours: Array, theirs: Array) -> None:
    if edge := workload.margin:
        ours, theirs = ours[edge:-edge, edge:-edge], theirs[edge:-edge, edge:-edge]
    distance = (np.maximum(ours, theirs) - np.minimum(ours, theirs)).max()
    if distance > workload.tolerance:
        sys.exit(f"{workload.name}: the results differ by up to {distance}")


def race(contenders: list[Work], frames: list[Array], rounds: int) -> list[float]:
    """The median milliseconds per call of each contender."""
    rotation = itertools.cycle(frames)
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds):
        for work, seconds in zip(contenders, times, strict=True):
            time.sleep(PAUSE_SECONDS)
            work(next(rotation))  # wakes the threads
            for frame in itertools.islice(rotation, CALLS_PER_ROUND):
                begin = time.perf_counter()
                work(frame)
                seconds.append(time.perf_counter() - begin)
    return [1e3 * statistics.median(seconds) for seconds in times]


def random_frames(width: int, height: int, channels: int) -> list[Array]:
    shape = (height, width) if channels == 1 else (height, width, channels)
    count = ROTATION_BYTES // (width * height * channels) + 1
    random = np.random.default_rng(1)
    return [random.integers(0, 256, shape, dtype=np.uint8) for _ in range(count)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="workloads; by default all")
    parser.add_argument("--size", default="3840x2160", metavar="WxH")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--threads", type=int, action="append", help="by default 1, then all")
    parser.add_argument("--avx2", action="store_true", help="keep pixfuse from using AVX-512")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    width, height = map(int, arguments.size.split("x"))
    known = {workload.name: workload for workload in workloads(width, height)}
    if unknown := set(arguments.names) - set(known):
        sys.exit(f"no workload is named {sorted(unknown)}; there are {list(known)}")
    bridge = load_bridge()
    if arguments.avx2:
        bridge.bridge_leave_out_avx512()
    frames = {channels: random_frames(width, height, channels) for channels in (1, 3)}

    print(
        f"{width}x{height}; pixfuse: {bridge.bridge_describe().decode()}; OpenCV {cv2.__version__}"
    )
    print(f"{'':18}channels  threads  pixfuse ms  OpenCV ms  times as fast  target")
    missed = False
    for threads in arguments.threads or sorted({1, bridge.bridge_threads()}):
        cv2.setNumThreads(threads)
        for workload in (known[name] for name in arguments.names or known):
            inputs = frames[workload.channels]
            # Where an array happens to lie changes a light workload by several per cent.
            result = workload.opencv(inputs[0])
            expected = result.copy()
            result.fill(0)
            with prepared(bridge, workload, inputs[0], threads, result) as pixfuse:
                pixfuse(inputs[0])
                check(workload, result, expected)
                ours, theirs = race([pixfuse, workload.opencv], inputs, arguments.rounds)
            met = theirs / ours >= workload.target
            missed |= not met
            print(
                f"{workload.name:18}{workload.channels:8}{threads:9}{ours:12.2f}{theirs:11.2f}"
                f"{theirs / ours:15.2f}{workload.target:8.2f}{'' if met else '  missed'}",
                flush=True,
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
