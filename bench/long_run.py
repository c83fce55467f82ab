"""Makes 100,000 calls on a GPU with new sizes and numbers, and watches memory and the number of
compiled kernels. It prints Markdown, and exits with 1 if any still grows in the last half.

usage: python bench/long_run.py
"""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

import pixfuse as pf

CALLS = 100_000
CHECKPOINTS = (1_000, 10_000, 50_000, CALLS)
MOST_GROWTH_MIB = 8
RANDOM = np.random.default_rng(0)


def calls() -> list[Callable[[], Any]]:
    frame = torch.randint(0, 256, (720, 1280, 3), dtype=torch.uint8, device="cuda")
    tensor = pf.Pipeline("resize short=128 | crop 112 | normalize imagenet | planar")
    long_side = pf.Pipeline("resize long=200 | convert f32")
    mask = pf.Pipeline("rotate $angle | threshold $level")
    scaled = pf.Pipeline("resize scale=$v")
    blur = pf.Pipeline("gaussian $v size=9")
    four = frame[:160].reshape(4, 40, 1280, 3)

    def part() -> torch.Tensor:
        return frame[: RANDOM.integers(150, 720), : RANDOM.integers(150, 1280)]

    def boxes() -> Any:
        return RANDOM.integers((0, 0, 9, 9), (999, 600, 280, 120), (RANDOM.integers(1, 40), 4))

    def numbers(angle: Any) -> dict[str, Any]:
        return {"angle": angle, "level": 255 * RANDOM.random()}

    return [
        lambda: tensor(part()),
        lambda: tensor([part() for _ in range(3)]),
        lambda: tensor(frame, regions=boxes()),
        lambda: long_side([part(), part()]),
        lambda: mask(four, variables=numbers(80 * RANDOM.random())),
        lambda: mask(four, variables=numbers(pf.per_frame(360 * RANDOM.random(4)))),
        lambda: scaled(frame, variables={"v": 0.35 + 0.1 * RANDOM.random()}),
        lambda: blur(frame[:64, :64], variables={"v": 0.1 + 1.9 * RANDOM.random()}),
    ]


def usage(cache: Path) -> tuple[float, float, int]:
    """MiB of the process, MiB of the GPU that PyTorch does not hold, and compiled kernels."""
    torch.cuda.synchronize()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    free, total = torch.cuda.mem_get_info()
    on_gpu = total - free - torch.cuda.memory_reserved()
    kernels = sum(file.is_file() for file in cache.rglob("*"))
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20, on_gpu / 2**20, kernels


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["PIXFUSE_CACHE_DIR"] = cache
        works, rows = calls(), []
        print("| After calls | Host MiB | GPU MiB | Kernels compiled |")
        print("| --- " * 4 + "|")
        for count in range(1, CALLS + 1):
            works[count % len(works)]()
            if count in CHECKPOINTS:
                rows.append(usage(Path(cache)))
                print("| {:,} | {:,.0f} | {:,.0f} | {} |".format(count, *rows[-1]), flush=True)
    host, gpu, kernels = np.subtract(rows[-1], rows[-2])
    sys.exit(bool(max(host, gpu) > MOST_GROWTH_MIB or kernels > 0))


if __name__ == "__main__":
    main()
