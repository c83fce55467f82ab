"""Times pixfuse beside OpenCV on the CPU: one thread against one, and all against all.

    cmake --build build --target cpu_bench
    python3 build/cpu_bench/cpu_vs_opencv.py [NAME ...] [--size WxH]

It needs only NumPy and OpenCV, and the folder can be copied to another machine. Both libraries
write to one array made in advance, and read frames in rotation, so that no cache holds the next.
They take turns in short rounds, so that drift in the machine's speed falls on both. Before it is
timed, each result is compared with OpenCV's. The exit status is 1 if a target is missed.
"""

import argparse
import ctypes
import functools
import itertools
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from cpu_workloads import TYPES, Array, Workload, random_frame, workloads

Work = Callable[[Array], Any]

FOLDER = Path(__file__).resolve().parent
ROTATION_BYTES = 400 << 20
CALLS_PER_ROUND = 4
# Long enough for the other library's threads to stop polling for work.
PAUSE_SECONDS = 0.005


def load_bridge() -> ctypes.CDLL:
    bridge = ctypes.CDLL(str(FOLDER / "libcpu_bridge.so"))
    bridge.bridge_prepare.restype = ctypes.c_void_p
    bridge.bridge_run.argtypes = [ctypes.c_void_p] * 4
    bridge.bridge_release.argtypes = [ctypes.c_void_p]
    bridge.bridge_describe.restype = ctypes.c_char_p
    return bridge


@contextmanager
def prepared(
    bridge: ctypes.CDLL, workload: Workload, frame: Array, other: Array, threads: int, result: Array
) -> Iterator[Work]:
    height, width = frame.shape[:2]
    text = workload.pipeline.encode()
    channels = frame.size // (width * height)
    sample = list(TYPES.values()).index(frame.dtype.type)
    run = bridge.bridge_prepare(text, width, height, channels, sample, threads)
    if not run:
        sys.exit(f"{workload.name}: pixfuse refused the pipeline")
    addresses = other.ctypes.data, result.ctypes.data
    try:
        yield lambda source: bridge.bridge_run(run, source.ctypes.data, *addresses)
    finally:
        bridge.bridge_release(run)


def check(workload: Workload, ours: Array, theirs: Array) -> None:
    if edge := workload.margin:
        ours, theirs = ours[edge:-edge, edge:-edge], theirs[edge:-edge, edge:-edge]
    distance = (np.maximum(ours, theirs) - np.minimum(ours, theirs)).max()
    if workload.tolerance is not None and not distance <= workload.tolerance:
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


@functools.cache
def random_frames(source: str, width: int, height: int) -> list[Array]:
    frame = random_frame(source, width, height, seed=1)
    return [frame.copy() for _ in range(ROTATION_BYTES // frame.nbytes + 1)]


def compare(
    bridge: ctypes.CDLL, workload: Workload, other: Array, threads: int, rounds: int
) -> list[float]:
    """Our milliseconds, and OpenCV's."""
    frames = random_frames(workload.source, other.shape[1], other.shape[0])
    # Where an array happens to lie changes a light workload by several per cent.
    result = workload.opencv(frames[0], None)
    expected = result.copy()
    result.fill(0)
    with prepared(bridge, workload, frames[0], other, threads, result) as pixfuse:
        pixfuse(frames[0])
        check(workload, result, expected)
        return race([pixfuse, lambda frame: workload.opencv(frame, result)], frames, rounds)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="how workloads' names start; by default all"
    )
    parser.add_argument("--size", default="3840x2160", metavar="WxH")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--threads", type=int, action="append", help="by default 1, then all")
    parser.add_argument("--avx2", action="store_true", help="keep pixfuse from using AVX-512")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    width, height = map(int, arguments.size.split("x"))
    other = random_frame("rgb", width, height, seed=2)
    known = workloads(width, height, other)
    for name in arguments.names:
        if not any(workload.name.startswith(name) for workload in known):
            sys.exit(f"no workload is named {name}; there are {sorted({w.name for w in known})}")
    chosen = [each for each in known if each.name.startswith(tuple(arguments.names) or "")]
    bridge = load_bridge()
    if arguments.avx2:
        bridge.bridge_leave_out_avx512()

    print(
        f"{width}x{height}; pixfuse: {bridge.bridge_describe().decode()}; OpenCV {cv2.__version__}"
    )
    print(f"{'':28}source    threads  pixfuse ms  OpenCV ms  times as fast  target")
    missed = False
    for threads in arguments.threads or sorted({1, bridge.bridge_threads()}):
        cv2.setNumThreads(threads)
        for workload in chosen:
            ours, theirs = compare(bridge, workload, other, threads, arguments.rounds)
            met = theirs / ours >= workload.target
            missed |= not met
            print(
                f"{workload.name:28}{workload.source:8}{threads:9}{ours:12.2f}{theirs:11.2f}"
                f"{theirs / ours:15.2f}{workload.target:8.2f}{'' if met else '  missed'}",
                flush=True,
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
