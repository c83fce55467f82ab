"""Times every step on every kind of frame, and prints the worst first, in multiples of the floor.

The commonest frames come first, so a run that is cut short by --seconds has those. The worst rows
are then timed again from C++, by the program that $PIXFUSE_PROGRAM names. A GPU needs PyTorch.
"""

import argparse
import contextlib
import itertools
import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass, field

from cliff_clocks import ProgramClock, PythonClock, Timing, seconds_to_compile
from cliff_rows import CHANNELS, DTYPES, Frames, Row, Series, all_series

WINDOWS = 3, 5, 7, 9, 11, 15, 21, 31, 45, 67, 101
"""From 5 on, an area is at most 2.25 times the one before, so a greater jump is a cliff."""
FEW_WINDOWS = 3, 9, 31, 101
COMMONEST = ("u8", "gray"), ("u16", "gray"), ("f32", "gray"), ("u8", "rgb")
NEXT_COMMONEST = ("u8", "rgb+alpha"), ("u8", "planar"), ("f32", "rgb")
GREATEST_JUMP = 2.5
LONGEST_COMPILE_SECONDS = 1.5
ROWS_COMPILED_AHEAD = 200
SHARE_FOR_CPP = 0.12
"""Of the time, since each row starts a process."""


@dataclass
class Findings:
    series: list[list[Timing]] = field(default_factory=list)
    compiles: dict[Row, float] = field(default_factory=dict)
    failures: dict[Row, str] = field(default_factory=dict)
    skipped: int = 0
    stopped_at: Row | None = None

    def timings(self, caller: str, size: str) -> list[Timing]:
        """The worst first."""
        every = itertools.chain.from_iterable(self.series)
        chosen = (each for each in every if (each.caller, each.row.frames.size) == (caller, size))
        return sorted(chosen, key=lambda each: -each.floors)

    def worst_of_each_series(self, caller: str, size: str) -> list[Timing]:
        worst = {max(each, key=lambda timing: timing.floors) for each in self.series if each}
        return [each for each in self.timings(caller, size) if each in worst]


def planned_series(arguments: argparse.Namespace) -> Iterator[Series]:
    first, *later = arguments.sizes
    rare = [
        kind
        for kind in itertools.product(DTYPES, CHANNELS)
        if kind not in COMMONEST + NEXT_COMMONEST
    ]
    order = [(first, kind) for kind in COMMONEST + NEXT_COMMONEST]
    order += itertools.product(later, COMMONEST)
    order += [(first, kind) for kind in rare]
    order += itertools.product(later, [*NEXT_COMMONEST, *rare])
    for size, (type_name, layout) in order:
        if type_name not in arguments.types or layout not in arguments.layouts:
            continue
        width, height = map(int, size.split("x"))
        batch = 1 if arguments.device == "cpu" else 16 if type_name == "u8" else 8
        frames = Frames(type_name, layout, width, height, arguments.batch or batch)
        is_common = size == first and (type_name, layout) in COMMONEST
        windows = arguments.windows or (WINDOWS if is_common or arguments.only else FEW_WINDOWS)
        yield from all_series(frames, windows, arguments.only)


def compiled_ahead(
    planned: Iterator[Series], device: str
) -> Generator[tuple[Series, dict[Row, Future[float]]], None, None]:
    """Other processes compile a GPU's kernels, while this one times the series before."""
    if device == "cpu":
        yield from ((series, {}) for series in planned)
        return
    workers = max(1, len(os.sched_getaffinity(0)) - 2)
    pool = ProcessPoolExecutor(
        workers, multiprocessing.get_context("spawn"), start_worker, (device,)
    )
    waiting: list[tuple[Series, dict[Row, Future[float]]]] = []
    try:
        for series in planned:
            jobs = {row: pool.submit(seconds_to_compile, row, device) for row in series}
            waiting.append((series, jobs))
            while sum(len(each) for each, _ in waiting) > ROWS_COMPILED_AHEAD:
                yield waiting.pop(0)
        yield from waiting
    finally:
        pool.shutdown(cancel_futures=True)


def start_worker(device: str) -> None:
    """Keeps the start of the driver out of the first row's time."""
    seconds_to_compile(Row("", "invert", Frames("u8", "gray", 8, 8, 1)), device)


def sweep(
    clock: PythonClock | ProgramClock,
    planned: Iterator[Series],
    arguments: argparse.Namespace,
    deadline: float,
    findings: Findings,
) -> None:
    with contextlib.closing(compiled_ahead(planned, arguments.device)) as compiled:
        for series, jobs in compiled:
            timings: list[Timing] = []
            findings.series.append(timings)
            for row in series:
                if time.monotonic() > deadline:
                    findings.stopped_at = row
                    return
                if timings and timings[-1].ms > arguments.slowest:
                    findings.skipped += 1
                    if jobs:
                        jobs[row].cancel()
                    continue
                try:
                    if jobs:
                        findings.compiles[row] = jobs[row].result()
                    timings.append(clock.time(row))
                except Exception as error:  # one row's failure is a finding, like its time
                    findings.failures[row] = str(error)


def confirm_worst(
    clock: ProgramClock, sizes: list[str], deadline: float, findings: Findings, count: int
) -> None:
    """Tells a slow kernel from a slow call."""
    worst = [
        [
            each.row
            for each in findings.worst_of_each_series("Python", size)
            if clock.takes(each.row)
        ]
        for size in sizes
    ]
    for row in itertools.chain.from_iterable(itertools.zip_longest(*(w[:count] for w in worst))):
        if row and time.monotonic() < deadline:
            try:
                findings.series.append([clock.time(row)])
            except RuntimeError as error:
                findings.failures[row] = str(error)


def report(findings: Findings, arguments: argparse.Namespace) -> None:
    for size, caller in itertools.product(arguments.sizes, ("Python", "C++")):
        if worst := findings.worst_of_each_series(caller, size)[: arguments.top]:
            print(f"\nThe worst of each series at {size}, from {caller}\n  floors        ms")
            for each in worst:
                print(f"{each.floors:8.1f} {each.ms:9.3f}  {each.row}")

    windows = arguments.windows or WINDOWS
    neighbours = set(itertools.pairwise(windows))
    jumps = [
        (after.ms / before.ms, before, after)
        for series in findings.series
        for before, after in itertools.pairwise(series)
        if (before.row.window, after.row.window) in neighbours
    ]
    print(f"\nJumps of over {GREATEST_JUMP} times from one window to the next")
    for jump, before, after in sorted(jumps, reverse=True):
        if jump > GREATEST_JUMP:
            floors = f"{before.floors:.1f} to {after.floors:.1f} floors"
            print(f"{jump:8.1f}  {before.row.label} to {after.row}: {floors}")

    if findings.compiles:
        print(f"\nFirst calls that compile for over {LONGEST_COMPILE_SECONDS} s")
        for row, seconds in sorted(findings.compiles.items(), key=lambda item: -item[1]):
            if seconds > LONGEST_COMPILE_SECONDS:
                print(f"{seconds:8.1f}  {row}")
    for row, message in findings.failures.items():
        print(f"\nFailed: {row}: {message}")
    print(f"\nTimed {sum(map(len, findings.series))} rows.", end=" ")
    print(f"Skipped {findings.skipped} that follow one of over {arguments.slowest:g} ms.")
    if findings.stopped_at:
        print(f"The time ran out at {findings.stopped_at}.")


def write_table(findings: Findings, path: str) -> None:
    with open(path, "w") as file:
        print("step", "frames", "caller", "ms", "floors", "compile_s", sep="\t", file=file)
        for each in itertools.chain.from_iterable(findings.series):
            compiled = findings.compiles.get(each.row, 0)
            figures = f"{each.ms:.4f}", f"{each.floors:.2f}", f"{compiled:.2f}"
            print(each.row.label, each.row.frames, each.caller, *figures, sep="\t", file=file)


def parse_arguments() -> argparse.Namespace:
    def words(text: str) -> list[str]:
        return text.split(",")

    def windows(text: str) -> list[int]:
        return list(range(3, 102, 2)) if text == "all" else sorted(map(int, words(text)))

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--device", default="cpu", help="cpu (the default), cuda or cuda:N")
    add("--only", default="", help="a pattern for rows, which read 'box 9 on u8 rgb 224x224'")
    add("--seconds", type=float, default=100, help="after which no row starts; 100 by default")
    add("--sizes", type=words, help="by default 224x224, after 1920x1080 or a GPU's 3840x2160")
    add("--types", type=words, default=list(DTYPES), help=",".join(DTYPES))
    add("--layouts", type=words, default=list(CHANNELS), help=",".join(CHANNELS))
    add("--windows", type=windows, help="such as 7,9,11, or all for each odd one up to 101")
    add("--batch", type=int, help="frames in a call; by default 1, and on a GPU 16 of u8 or 8")
    add("--threads", type=int, default=1, help="of the CPU; 1 by default, and 0 is all")
    add("--slowest", type=float, default=100, help="ms of a row that ends its series")
    add("--caller", choices=("both", "python", "cpp"), default="both")
    add("--top", type=int, default=40, help="rows in each list of the worst")
    add("--table", metavar="FILE", help="gets every row, with tabs between the columns")
    add("--keep-cache", action="store_true", help="use the usual kernel cache, not an empty one")
    arguments = parser.parse_args()
    large = "1920x1080" if arguments.device == "cpu" else "3840x2160"
    arguments.sizes = arguments.sizes or [large, "224x224"]
    return arguments


def main() -> int:
    arguments = parse_arguments()
    deadline = time.monotonic() + arguments.seconds
    program = os.environ.get("PIXFUSE_PROGRAM") or shutil.which("pixfuse")
    if not program and arguments.caller != "python":
        sys.exit("set PIXFUSE_PROGRAM to the pixfuse program, or give --caller python")
    cpp = ProgramClock(program or "", arguments.device, arguments.threads)
    findings, planned = Findings(), planned_series(arguments)
    with tempfile.TemporaryDirectory() as cache:
        if not arguments.keep_cache:
            os.environ.update(PIXFUSE_CACHE_DIR=cache, CUDA_CACHE_DISABLE="1")
        if arguments.caller == "cpp":
            sweep(
                cpp, (each for each in planned if cpp.takes(each[0])), arguments, deadline, findings
            )
        else:
            spared = SHARE_FOR_CPP * arguments.seconds if arguments.caller == "both" else 0
            python = PythonClock(arguments.device, arguments.threads)
            sweep(python, planned, arguments, deadline - spared, findings)
            if spared:
                confirm_worst(cpp, arguments.sizes, deadline, findings, count=5)
    report(findings, arguments)
    if arguments.table:
        write_table(findings, arguments.table)
    return 1 if findings.failures else 0


if __name__ == "__main__":
    sys.exit(main())
