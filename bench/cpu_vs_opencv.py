"""Times pixfuse beside OpenCV on the CPU: one thread against one, and all against all.

    cmake --build build --target cpu_bench
    python3 build/cpu_bench/cpu_vs_opencv.py [NAME ...] [--quick] [--markdown]

It needs only NumPy and OpenCV, and the folder can be copied to another machine. Both libraries
write to one array made in advance, and read frames in rotation, so that no cache holds the next.
They take turns in short rounds, so that drift in the machine's speed falls on both. Before it is
timed, each result is compared with OpenCV's. Only tables go to standard output, and the exit status
is 1 if a target is missed.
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
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from cpu_report import Rows, print_tables, processor
from cpu_workloads import FOUNDING, SCALING, TYPES, Array, Workload, random_frame, workloads

Work = Callable[[Array], Any]

FOLDER = Path(__file__).resolve().parent
ROTATION_BYTES = 400 << 20
CALLS_PER_ROUND = 4
# A round ends early once it has taken this long.
ROUND_SECONDS = 0.05
# What work that is not bound by memory should gain from each thread: 10 times from 16.
LEAST_GAIN_PER_THREAD = 10 / 16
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


@functools.cache
def random_frames(source: str, width: int, height: int) -> list[Array]:
    frame = random_frame(source, width, height, seed=1)
    return [frame.copy() for _ in range(ROTATION_BYTES // frame.nbytes + 1)]


@dataclass(frozen=True)
class Bench:
    bridge: ctypes.CDLL
    other: Array
    rounds: int
    busy: bool  # whether the machine has other work

    def race(self, contenders: list[Work], frames: list[Array], threads: int) -> list[float]:
        """The milliseconds per call of each contender."""
        clock = time.thread_time if self.busy and threads == 1 else time.perf_counter
        rotation = itertools.cycle(frames)
        times: list[list[float]] = [[] for _ in contenders]
        for _ in range(self.rounds):
            for work, seconds in zip(contenders, times, strict=True):
                if threads > 1:
                    time.sleep(PAUSE_SECONDS)
                    work(next(rotation))  # wakes the threads
                deadline = clock() + ROUND_SECONDS
                for frame in itertools.islice(rotation, CALLS_PER_ROUND):
                    begin = clock()
                    work(frame)
                    seconds.append(clock() - begin)
                    if clock() > deadline:
                        break
        return [1e3 * (min(each) if self.busy else statistics.median(each)) for each in times]

    def times(self, workload: Workload, threads: int, alone: bool = False) -> list[float]:
        """Our milliseconds, and then OpenCV's unless we run alone."""
        cv2.setNumThreads(threads)
        frames = random_frames(workload.source, self.other.shape[1], self.other.shape[0])
        # Where an array happens to lie changes a light workload by several per cent.
        result = workload.opencv(frames[0], None)
        expected = result.copy()
        result.fill(0)
        with prepared(self.bridge, workload, frames[0], self.other, threads, result) as pixfuse:
            pixfuse(frames[0])
            check(workload, result, expected)
            peer: list[Work] = [] if alone else [lambda frame: workload.opencv(frame, result)]
            return self.race([pixfuse, *peer], frames, threads)


def threads_text(count: int) -> str:
    return "1 thread" if count == 1 else f"{count} threads"


def ratio_text(ratio: float, target: float) -> str:
    return f"{ratio:.2f}" if ratio >= target else f"{ratio:.2f}, missed"


def comparison(bench: Bench, chosen: list[Workload], counts: list[int]) -> Rows:
    rows = [["Workload", "Input", "Target"]]
    for threads in counts:
        rows[0] += [f"ms, {threads_text(threads)}", f"OpenCV {cv2.__version__}", "Times as fast"]
    for workload in chosen:
        rows.append([workload.name, workload.source, f"{workload.target:g}"])
        for threads in counts:
            ours, theirs = bench.times(workload, threads)
            rows[-1] += [f"{ours:.2f}", f"{theirs:.2f}", ratio_text(theirs / ours, workload.target)]
    return rows


def scaling(bench: Bench, chosen: list[Workload], threads: int) -> Rows:
    target = LEAST_GAIN_PER_THREAD * threads
    rows = [["Workload", "Input", "Target", "ms, 1 thread", f"ms, {threads} threads", "Gain"]]
    for workload in chosen:
        one, many = (bench.times(workload, count, alone=True)[0] for count in (1, threads))
        figures = f"{target:g}", f"{one:.2f}", f"{many:.2f}", ratio_text(one / many, target)
        rows.append([workload.name, workload.source, *figures])
    return rows


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="how workloads' names start; by default all"
    )
    parser.add_argument(
        "--quick",
        action="store_true",
        help="only the five founding jobs, and what a few heavy steps gain from threads",
    )
    parser.add_argument("--markdown", action="store_true", help="print the tables as Markdown")
    parser.add_argument("--size", default="3840x2160", metavar="WxH")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--threads", type=int, action="append", help="by default 1, then all")
    parser.add_argument("--avx2", action="store_true", help="keep pixfuse from using AVX-512")
    parser.add_argument(
        "--busy",
        action="store_true",
        help="for a machine with other work: take the best call in place of the median, "
        "and time one thread by its CPU time",
    )
    arguments = parser.parse_args()
    if arguments.quick and arguments.names:
        parser.error("--quick chooses the workloads itself")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    width, height = map(int, arguments.size.split("x"))
    other = random_frame("rgb", width, height, seed=2)
    known = workloads(width, height, other)
    for name in arguments.names:
        if not any(workload.name.startswith(name) for workload in known):
            sys.exit(f"no workload is named {name}; there are {sorted({w.name for w in known})}")
    bridge = load_bridge()
    if arguments.avx2:
        bridge.bridge_leave_out_avx512()
    bench = Bench(bridge, other, arguments.rounds, arguments.busy)
    counts = arguments.threads or sorted({1, bridge.bridge_threads()})
    print(f"{width}x{height}; {processor()}; {bridge.bridge_describe().decode()}", file=sys.stderr)

    if arguments.quick:
        tables = [comparison(bench, [each for each in known if each.name in FOUNDING], counts)]
        if max(counts) > 1:
            heavy = [each for each in known if (each.name, each.source) in SCALING]
            tables.append(scaling(bench, heavy, max(counts)))
    else:
        chosen = [each for each in known if each.name.startswith(tuple(arguments.names) or "")]
        tables = [comparison(bench, chosen, counts)]
    print_tables(tables, arguments.markdown)
    return int(any(cell.endswith("missed") for rows in tables for row in rows for cell in row))


if __name__ == "__main__":
    sys.exit(main())
