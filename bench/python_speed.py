"""The time around the kernels, from Python: importing, one small call, and JPEGs to a batch.

usage: python bench/python_speed.py [--seconds S]

Each peer is timed in the same run. The parts that need PyTorch, torchvision, CuPy or a GPU are left
out, with a note, where that is missing.
"""

import argparse
import functools
import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import pixfuse as pf

TENSOR = pf.Pipeline("rgb | resize short=256 | crop 224 | normalize imagenet | planar")
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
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


def write_photos(folder: Path, size: tuple[int, int], count: int) -> list[str]:
    """Smooth shapes under grain, which take about as many bytes as photos do."""
    random = np.random.default_rng(0)
    paint = pf.Pipeline(f"resize {size[0]}x{size[1]} filter=cubic | add $grain")
    grain = random.integers(0, 12, size[::-1], np.uint8)
    contents = [
        pf.encode(paint(shapes, variables={"grain": grain}), "jpg", quality=90)
        for shapes in random.integers(0, 244, (4, 30, 40, 3), np.uint8)
    ]
    paths = [folder / f"{size[0]}-{index}.jpg" for index in range(count)]
    for index, path in enumerate(paths):
        path.write_bytes(contents[index % len(contents)])
    return list(map(str, paths))


def routes(torch: Any, paths: list[str], pool: ThreadPoolExecutor) -> dict[str, Work]:
    """Ways from the files to one batch: on the GPU if there is one, and with every core at work."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    vision, pillow = optional("torchvision"), optional("PIL.Image")
    v2 = importlib.import_module("torchvision.transforms.v2")
    shrink = v2.Compose([v2.Resize(256), v2.CenterCrop(224), v2.ToImage()])
    finish = v2.Compose([v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, DEVIATION)])

    def by_threads(load: Callable[[str], Any]) -> Any:
        return finish(torch.stack(list(pool.map(lambda p: shrink(load(p)), paths))).to(device))

    def theirs_on_gpu() -> Any:
        contents = list(pool.map(vision.io.read_file, paths))
        return finish(
            torch.stack(list(map(shrink, vision.io.decode_jpeg(contents, device="cuda"))))
        )

    def ours(**options: Any) -> Any:
        def one(path: str) -> Any:
            return TENSOR(pf.read(path, **options), device="cpu", threads=1)

        return torch.from_numpy(np.stack(list(pool.map(one, paths)))).to(device)

    def ours_on_gpu() -> Any:
        return torch.from_dlpack(TENSOR(pf.read(paths, device="cuda", decode="gpu")))

    found: dict[str, Work] = {
        "torchvision, Pillow": lambda: by_threads(lambda path: pillow.open(path).convert("RGB")),
        "torchvision, decode_image": lambda: by_threads(vision.io.decode_image),
        "pixfuse": ours,
        "pixfuse, decode=draft": lambda: ours(decode="draft", draft_size=(256, 256)),
    }
    if device == "cuda":
        found |= {"torchvision, nvJPEG": theirs_on_gpu, "pixfuse, decode=gpu": ours_on_gpu}
    return found


def jpegs(torch: Any, seconds: float) -> None:
    on_gpu, cores = torch.cuda.is_available(), len(os.sched_getaffinity(0))
    torch.set_num_threads(1)  # the pool has a thread for each core
    wait = torch.cuda.synchronize if on_gpu else lambda: None
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cores) as pool:
        for size, count in (((500, 375), 16 * cores), ((4000, 3000), 4 * cores)):
            paths = write_photos(Path(folder), size, count)
            print(
                f"\n{count} JPEGs of {size[0]}x{size[1]} ({os.path.getsize(paths[0]) >> 10} KiB) "
                f"to a normalised batch on the {'GPU' if on_gpu else 'CPU'}, {cores} threads"
            )
            print(f"{'':28}{'images/s':>10}{'most off':>10}")
            expected = None
            for name, work in routes(torch, paths, pool).items():
                try:
                    batch = work()
                except RuntimeError as error:  # a decoder that this machine lacks
                    print(f"{name:28}failed: {error}")
                    continue
                expected = batch if expected is None else expected
                rate = count / median_seconds(work, wait, 1, seconds / 2)
                print(f"{name:28}{rate:10.0f}{float((batch - expected).abs().max()):10.2g}")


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
    if torch and optional("torchvision"):
        jpegs(torch, seconds)


if __name__ == "__main__":
    main()
