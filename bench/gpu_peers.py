"""Times `torch.compile` on the workloads of gpu_targets that PyTorch can express. Prints Markdown.

usage: python bench/gpu_peers.py [--size WxH] [--device D] [--compile-only] [WORKLOAD...]

PyTorch has its best case: planar frames, no border to handle, and floats where those are faster.
So its bytes are not quite pixfuse's. The floor is that of the whole workload, as in gpu_targets.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

FRAMES = 16
KERNEL9 = np.loadtxt(Path(__file__).parent.parent / "examples/kernel9.csv", delimiter=",")
TAPS9: list[list[float]] = (KERNEL9 / KERNEL9.sum()).tolist()


def gray(frames: Tensor) -> Tensor:
    red, green, blue = frames.to(torch.int32).unbind(1)
    return ((9798 * red + 19235 * green + 3735 * blue + 16384) >> 15).to(torch.uint8)


def windows(frames: Tensor, side: int, axis: int) -> list[Tensor]:
    return [frames.narrow(axis, at, frames.shape[axis] - side + 1) for at in range(side)]


def weighted(frames: Tensor, taps: list[int], axis: int) -> Tensor:
    parts = [tap * part for tap, part in zip(taps, windows(frames, len(taps), axis), strict=True)]
    return sum(parts[1:], parts[0])


def separable(frames: Tensor, taps: list[int]) -> Tensor:
    whole = sum(taps) ** 2
    sums = weighted(weighted(frames.to(torch.int32), taps, -1), taps, -2)
    return ((sums + whole // 2) // whole).to(torch.uint8)


def extreme(frames: Tensor, pick: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    for axis in (-1, -2):
        first, second, third = windows(frames, 3, axis)
        frames = pick(pick(first, second), third)
    return frames


def binarize(frames: Tensor) -> Tensor:
    return (frames > 128).to(torch.uint8) * 255


def scale(frames: Tensor) -> Tensor:
    return frames.repeat_interleave(2, -1).repeat_interleave(2, -2)


def convolve(frames: Tensor) -> Tensor:
    parts = [
        tap * part
        for taps, row in zip(TAPS9, windows(frames.float(), 9, -2), strict=True)
        for tap, part in zip(taps, windows(row, 9, -1), strict=True)
    ]
    return sum(parts[1:], parts[0]).round().clamp(0, 255).to(torch.uint8)


def average(frames: Tensor) -> Tensor:
    return separable(gray(frames), [1] * 11)


def focus(frames: Tensor) -> Tensor:
    levels = gray(frames).to(torch.int32)
    here, right, below = levels[:, :-1, :-1], levels[:, :-1, 1:], levels[:, 1:, :-1]
    return ((right - here).abs() + (below - here).abs()).sum((1, 2))


def mask(frames: Tensor) -> Tensor:
    found = binarize(separable(gray(frames), [1, 4, 6, 4, 1]))
    return extreme(extreme(found, torch.minimum), torch.maximum)


def area(frames: Tensor) -> Tensor:
    return functional.avg_pool2d(frames.float(), 3).round().to(torch.uint8)


# The pipeline, its input's channels, the bytes that it writes for each pixel read, and the peer.
WORKLOADS: dict[str, tuple[str, int, float, Callable[[Tensor], Tensor]]] = {
    "scale": ("resize scale=2 filter=nearest", 1, 4, scale),
    "convolve": ("translate 200,200 | convolve @kernel9.csv", 3, 3, convolve),
    "average": ("gray | box 11 border=shrink", 3, 1, average),
    "binarize": ("threshold 128", 1, 1, binarize),
    "focus": ("focus gradient", 3, 0, focus),
    "mask": ("gray | gaussian size=5 | threshold 128 | open 3", 3, 1, mask),
    "area": ("resize 1280x720 filter=area", 3, 1 / 3, area),
}


def median_seconds(work: Callable[[Tensor], object], frames: Tensor) -> float:
    """Of 11 samples of four calls. A call before them hides the latency of a launch."""

    def sample() -> float:
        work(frames)
        if not frames.is_cuda:
            start = time.perf_counter()
            work(frames)
            return time.perf_counter() - start
        before, after = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        before.record()
        for _ in range(4):
            work(frames)
        after.record()
        after.synchronize()
        return float(before.elapsed_time(after)) / 4000

    return statistics.median(sample() for _ in range(11))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--size", default="3840x2160")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--compile-only", action="store_true", help="only fill PyTorch's cache")
    arguments = parser.parse_args()
    if arguments.device == "cuda" and not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU")
    width, height = map(int, arguments.size.split("x"))

    def noise(channels: int) -> Tensor:
        shape = (FRAMES, channels, height, width)
        return torch.randint(256, shape, dtype=torch.uint8, device=arguments.device)

    source = noise(4)
    pixel_seconds = median_seconds(torch.empty_like(source).copy_, source) / 8
    print(f"PyTorch {torch.__version__}.\n\n| Pipeline | ms | `torch.compile` |")
    print("| --- | --- | --- |")
    for name in arguments.workloads:
        text, channels, written, peer = WORKLOADS[name]
        compiled, frames = torch.compile(peer, dynamic=False, fullgraph=True), noise(channels)
        compiled(frames)
        if not arguments.compile_only:
            seconds = median_seconds(compiled, frames)
            floors = seconds / (pixel_seconds * (channels + written))
            cell = text.replace("|", r"\|")
            print(f"| `{cell}` | {seconds * 1e3:.3g} | {floors:.3g} |", flush=True)


if __name__ == "__main__":
    main()
