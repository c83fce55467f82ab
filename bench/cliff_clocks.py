"""Times the rows of `cliffs.py`, from Python and from C++."""

import json
import math
import subprocess
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from cliff_rows import DTYPES, Frames, Row

import pixfuse as pf

ROUND_MS = 2
LONG_CALL_MS = 20
"""A call that takes longer is timed only once."""


class Timing(NamedTuple):
    row: Row
    caller: str
    ms: float
    floor_ms: float

    @property
    def floors(self) -> float:
        return self.ms / self.floor_ms


def seconds_to_compile(row: Row, device: str) -> float:
    """It launches nothing, so it may run beside a timing. The kernels stay in the disk cache."""
    start = time.perf_counter()
    pf.Pipeline(row.text).prepare(device=device, **row.planning_arguments())
    return time.perf_counter() - start


def image_bytes(result: Any) -> int:
    if isinstance(result, dict):
        return sum(map(image_bytes, result.values()))
    return int(getattr(result, "nbytes", 0))


class PythonClock:
    """Around whole calls that allocate their results: on NumPy's arrays, or PyTorch's on a GPU."""

    def __init__(self, device: str, threads: int) -> None:
        self.options: dict[str, Any] = {"device": device, "threads": threads}
        self.upload: Callable[[Any], Any] = np.asarray
        self.wait: Callable[[], None] = lambda: None
        self.now = time.thread_time if device == "cpu" and threads == 1 else time.perf_counter
        self.frames: Frames | None = None
        if device == "cpu":
            source, target = np.ones(1 << 27, np.uint8), np.ones(1 << 27, np.uint8)
            copy_ms = self.milliseconds(lambda: np.copyto(target, source))
        else:
            import torch

            self.upload = lambda array: torch.from_numpy(array).to(device)
            self.wait = lambda: torch.cuda.synchronize(device)
            source, target = (self.upload(np.ones(1 << 28, np.uint8)) for _ in range(2))
            copy: Any = target
            copy.copy_(source)
            copy_ms = self.milliseconds(lambda: copy.copy_(source))
        self.bytes_per_ms = 2 * source.nbytes / copy_ms

    def milliseconds(self, work: Callable[[], Any]) -> float:
        def each_of(calls: int) -> float:
            self.wait()
            start = self.now()
            for _ in range(calls):
                work()
            self.wait()
            return (self.now() - start) * 1000 / calls

        once = each_of(1)
        if once > LONG_CALL_MS:
            return once
        return min(once, *(each_of(math.ceil(ROUND_MS / max(once, 0.01))) for _ in range(2)))

    def noise(self, frames: Frames) -> Any:
        random, shape = np.random.default_rng(1), (1, *frames.shape[1:])
        dtype = np.dtype(DTYPES[frames.type])
        frame: Any
        if frames.type == "f32":
            frame = random.random(shape, np.float32)
        else:
            frame = random.integers(0, 256**dtype.itemsize, shape, dtype)
        return self.upload(np.repeat(frame, frames.batch, 0))

    def time(self, row: Row) -> Timing:
        if row.frames != self.frames:
            self.frames, self.images = row.frames, self.noise(row.frames)
        pipeline, images = pf.Pipeline(row.text), self.images
        variables = dict.fromkeys(row.operands, images[:1])
        options = {"variables": variables, **row.frames.style, **self.options}
        moved = images.nbytes + image_bytes(variables) + image_bytes(pipeline(images, **options))
        ms = self.milliseconds(lambda: pipeline(images, **options))
        return Timing(row, "Python", ms, moved / self.bytes_per_ms)


class ProgramClock(NamedTuple):
    """`pixfuse bench`, which times prepared runs without the cost of a Python call."""

    program: str
    device: str
    threads: int

    @staticmethod
    def takes(row: Row) -> bool:
        """The program makes only interleaved frames without alpha, and no operands."""
        return row.frames.layout in ("gray", "rgb", "four") and not row.operands

    def time(self, row: Row) -> Timing:
        frames = row.frames
        flags = {
            "size": frames.size,
            "channels": frames.channels,
            "type": frames.type,
            "batch": frames.batch,
            "device": self.device,
            "threads": self.threads,
        }
        command = [self.program, "bench", row.text, "--json"]
        command += [f"--{name}={value}" for name, value in flags.items()]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stderr.strip())
        figures = json.loads(done.stdout)
        return Timing(row, "C++", figures["ms"], figures["floor_ms"])
