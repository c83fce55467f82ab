"""The time around the kernels, from Python: importing, and one small call.

usage: python bench/python_speed.py [--seconds S]

Each peer is timed in the same run. The parts that need PyTorch, CuPy or a GPU are left
out, with a note, where that is missing.
"""

import argparse
import functools
import importlib
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import pixfuse as pf

Work = Callable[[], Any]


def optional(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        print(f"({name} is not installed)")
        return None


def median_seconds(work: Work, wait: Work, calls: int, seconds: float) -> float:
    """Per call, over rounds of `calls`, each of which ends when the device is idle."""
    times: list[float] = []
    deadline = float("inf")
    while len(times) < 4 or time.perf_counter() < deadline:
        start = time.perf_counter()
        for _ in range(calls):
            work()
        wait()
        times.append((time.perf_counter() - start) / calls)
        deadline = min(deadline, time.perf_counter() + seconds)
    return statistics.median(times[1:])


def importing() -> None:
    program = (
        "import time, numpy; start = time.perf_counter(); import pixfuse; "
        "print(time.perf_counter() - start)"
    )
    times = [float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(5)]
    print(f"import pixfuse, after NumPy: {statistics.median(times) * 1e3:.1f} ms")


def small_calls(torch: Any, seconds: float) -> None:
    host = np.zeros((64, 64, 3), np.uint8)
    arrays: dict[str, tuple[Any, Work]] = {"NumPy": (host, lambda: None)}
    if torch and torch.cuda.is_available():
        arrays["PyTorch, GPU"] = torch.from_numpy(host).cuda(), torch.cuda.synchronize
        if cupy := optional("cupy"):
            arrays["CuPy"] = cupy.asarray(host), torch.cuda.synchronize
    pipeline = pf.Pipeline("gray | box 3")
    print(f"\nMicroseconds a call: {pipeline}, on 64x64 RGB")
    print(f"{'':14}{'call':>10}{'out=':>10}{'prepared':>10}{'~image':>10}")
    for name, (image, wait) in arrays.items():
        out = pipeline(image)
        works = (
            functools.partial(pipeline, image),
            functools.partial(pipeline, image, out=out),
            functools.partial(pipeline.prepare(image), image, out=out),
            image.__invert__,  # one kernel of the array's own library
        )
        times = (median_seconds(work, wait, 500, seconds / 4) for work in works)
        print(f"{name:14}" + "".join(f"{each * 1e6:10.1f}" for each in times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=1, help="about how long a row takes")
    seconds = parser.parse_args().seconds
    importing()
    torch = optional("torch")
    if torch and torch.cuda.is_available():
        print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    else:
        print("(there is no GPU for PyTorch)")
    small_calls(torch, seconds)


if __name__ == "__main__":
    main()
