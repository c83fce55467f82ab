"""Times the way from JPEG bytes to a model's input, beside DALI and torchvision. It prints
Markdown, and exits with 1 on a miss.

usage: python bench/jpeg.py [--kinds | --cpu] PHOTO...

The inputs are cut from a wall of the photos. A peer that is missing is left out.
"""

import argparse
import functools
import importlib
import importlib.util
import io
import itertools
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from PIL import Image

import pixfuse as pf

Work = Callable[[], Any]
Files = list[bytes]
TEXT = "rgb | resize short=256 | crop 224 | normalize imagenet | planar"
MEAN, DEVIATION = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
TARGETS = {"256 small": 60_000, "32 of 12 MP": 2000, "One of 12 MP": 330}
CORES = len(os.sched_getaffinity(0))


def jpeg_of(pixels: Any, **options: Any) -> bytes:
    Image.fromarray(pixels).save(content := io.BytesIO(), "JPEG", **options)
    return content.getvalue()


class Wall:
    """Photos side by side, without end."""

    def __init__(self, paths: list[str]) -> None:
        self._random = np.random.default_rng(0)
        self._photos = [np.array(Image.open(p).convert("RGB").resize((768, 512))) for p in paths]

    def cut(self, width: int, height: int) -> Any:
        grid = height // 512 + 2, width // 768 + 2
        picks = self._random.integers(len(self._photos), size=grid)
        wall = np.vstack([np.hstack([self._photos[i] for i in row]) for row in picks])
        x, y = self._random.integers(0, (768, 512))
        return wall[y : y + height, x : x + width]

    def cuts(self, count: int, least: int, end: tuple[int, int]) -> list[Any]:
        return [self.cut(*size) for size in self._random.integers(least, end, (count, 2))]


def make_inputs(wall: Wall) -> dict[str, Files]:
    cuts = wall.cuts(256, 300, (640, 600))
    small = [jpeg_of(each, quality=92, subsampling=i % 2 * 2) for i, each in enumerate(cuts)]
    large = [jpeg_of(wall.cut(4000, 3000), quality=90) for _ in range(4)]
    white = np.full((3000, 4000, 3), 255, np.uint8)
    flat = [jpeg_of(white, optimize=optimised) for optimised in (False, True)]
    return {
        "256 small": small,
        "32 of 12 MP": large * 8,
        "One of 12 MP": large[:1],
        "32 flat": flat * 16,
        "One flat": flat[1:],
    }


def other_kinds(wall: Wall) -> Iterator[tuple[str, Files]]:
    photo, turned = wall.cut(4000, 3000), Image.Exif()
    turned[0x0112] = 6
    page = np.full_like(photo, 255)
    page[1000:2000, 1000:3000] = photo[:1000, :2000]
    for label, pixels, options in (
        ("quality 30", photo, {"quality": 30}),
        ("quality 100, 4:4:4", photo, {"quality": 100, "subsampling": 0}),
        ("gray", photo[..., 1], {}),
        ("RGB", photo, {"keep_rgb": True}),
        ("4:2:2, on its side", photo, {"subsampling": 1, "exif": turned}),
        ("a restart after each MCU", photo, {"restart_marker_blocks": 1}),
        ("a photo on white", page, {"optimize": True}),
        ("one tile, repeated", np.tile(photo[:16, :32], (188, 125, 1))[:3000], {}),
    ):
        yield f"32 of 12 MP: {label}", [jpeg_of(pixels, **{"quality": 90} | options)] * 32
    yield "32 of 1 to 12 MP", [jpeg_of(each) for each in wall.cuts(32, 1000, (4000, 3000))]
    yield "1,024 of 32 to 64 pixels", [jpeg_of(each) for each in wall.cuts(64, 32, (65, 65))] * 16
    cuts = wall.cuts(256, 300, (640, 600))
    some = [jpeg_of(each, progressive=i % 10 == 0) for i, each in enumerate(cuts)]
    yield "256 small, a tenth progressive", some


def rate(work: Work, count: int, wait: Work) -> float:
    """Images a second: the median of five runs, which follow each other with no pause in which to
    work ahead. Each has whole rounds of a loader's four batches, which tend to end together.
    """
    rates = []
    for _ in range(6):
        start, calls = time.perf_counter(), 0
        while calls % 4 != 0 or time.perf_counter() - start < 0.15:
            work()
            calls += 1
        wait()
        rates.append(calls * count / (time.perf_counter() - start))
    return statistics.median(rates[1:])


def with_loader(files: Files, **options: Any) -> Work:
    endless = itertools.cycle(files)
    return iter(pf.Loader(endless, TEXT, batch_size=len(files), **options)).__next__


def with_calls(files: Files, **options: Any) -> Work:
    pipeline, source = pf.Pipeline(TEXT), files if len(files) > 1 else files[0]
    return lambda: pipeline(pf.read(source, device="cuda", **options))


def with_dali(files: Files, hardware_share: float, decodes_only: bool = False) -> Work:
    """At its best: the bytes are fetched once, and it works ahead."""
    dali = importlib.import_module("nvidia.dali")
    pipeline = dali.Pipeline(len(files), max(CORES - 2, 1), 0, exec_dynamic=True)
    with pipeline:
        source = dali.fn.external_source(name="files", repeat_last=True)
        images = dali.fn.decoders.image(source, device="mixed", hw_decoder_load=hardware_share)
        tensors = dali.fn.crop_mirror_normalize(
            dali.fn.resize(images, resize_shorter=256), crop=(224, 224), mean=MEAN, std=DEVIATION
        )
        pipeline.set_outputs(images if decodes_only else tensors)
    pipeline.build()
    pipeline.feed_input("files", [np.frombuffer(each, np.uint8) for each in files])
    run: Work = pipeline.run
    return run


def with_torchvision(files: Files) -> Work:
    torch, decoders = map(importlib.import_module, ("torch", "torchvision.io"))
    tensors = [torch.frombuffer(bytearray(each), dtype=torch.uint8) for each in files]
    return lambda: decoders.decode_jpeg(tensors, device="cuda")


def unlike_pillow(files: Files, images: list[Any]) -> str:
    pairs = zip(images, files, strict=True)
    off = np.concatenate(
        [abs(own - np.array(Image.open(io.BytesIO(file)), int)).ravel() for own, file in pairs]
    )
    return f"{np.mean(off > 0):.1%}, by up to {off.max()}" if off.any() else "none"


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_head(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))


def on_gpu(inputs: dict[str, Files]) -> bool:
    wait = importlib.import_module("torch").cuda.synchronize
    some = inputs["256 small"][:32]
    ours = unlike_pillow(some, [each.numpy() for each in pf.read(some, device="cuda")])
    tensors = [each.permute(1, 2, 0).cpu().numpy() for each in with_torchvision(some)()]
    rows: dict[str, tuple[Callable[[Files], Work], str]] = {
        "`Loader`": (lambda files: with_loader(files, device="cuda", kind="torch"), ours),
        "`read` and a call": (with_calls, ours),
        'The same with `decode="cpu"`': (lambda files: with_calls(files, decode="cpu"), "none"),
        "torchvision's nvJPEG, decoding alone": (with_torchvision, unlike_pillow(some, tensors)),
    }
    if importlib.util.find_spec("nvidia.dali"):
        for label, share in (("65%", 0.65), ("80%", 0.8), ("none", 0)):
            decoded = [np.array(each) for each in with_dali(some, share, True)()[0].as_cpu()]
            make = functools.partial(with_dali, hardware_share=share)
            rows[f"DALI, {label} by the hardware decoder"] = make, unlike_pillow(some, decoded)

    print(f"{pf.devices()[1].description}; {CORES} cores.")
    print_head("Images a second", *inputs, "Bytes unlike Pillow's")
    rates = {}
    for label, (make_work, unlike) in rows.items():
        rates[label] = {name: rate(make_work(f), len(f), wait) for name, f in inputs.items()}
        print_row(label, *(f"{each:,.0f}" for each in rates[label].values()), unlike)
    print_row("Target", *(f"{each:,}" for each in TARGETS.values()), "", "", "none")
    return ours == "none" and all(
        rates["`Loader`" if len(inputs[name]) > 1 else "`read` and a call"][name] >= target
        for name, target in TARGETS.items()
    )


def on_other_kinds(wall: Wall) -> bool:
    wait = importlib.import_module("torch").cuda.synchronize
    print_head("Images a second", "KiB each", "`Loader`", 'With `decode="cpu"`')
    is_exact = True
    for label, files in other_kinds(wall):
        is_exact &= np.array_equal(pf.read(files[-1], device="cuda").numpy(), pf.read(files[-1]))
        works = (with_loader(files, device="cuda", kind="torch", decode=d) for d in ("gpu", "cpu"))
        rates = [f"{rate(work, len(files), wait):,.0f}" for work in works]
        print_row(label, f"{sum(map(len, files)) / len(files) / 1024:,.0f}", *rates)
    return is_exact


def on_cpu(inputs: dict[str, Files]) -> bool:
    pool = ThreadPoolExecutor(CORES)
    rows: dict[str, Callable[[Files], Work]] = {
        "`Loader`": with_loader,
        "`read`, decoding alone": lambda files: lambda: pf.read(files),
        "Pillow on threads, decoding alone": lambda files: (
            lambda: list(pool.map(lambda file: Image.open(io.BytesIO(file)).load(), files))
        ),
    }
    inputs = {name: inputs[name] for name in ("256 small", "32 of 12 MP")}
    print(f"{pf.devices()[0].description}.")
    print_head("Images a second", *inputs)
    rates = []
    for label, make_work in rows.items():
        rates.append(np.array([rate(make_work(f), len(f), int) for f in inputs.values()]))
        print_row(label, *(f"{each:,.0f}" for each in rates[-1]))
    shares = rates[0] / rates[1]
    print_row("`Loader` over `read`; the target is 90%", *(f"{each:.0%}" for each in shares))
    return bool(shares.min() >= 0.9)


def main() -> None:
    parser = argparse.ArgumentParser(description="From JPEG bytes to a model's input.")
    parser.add_argument("--cpu", action="store_true", help="time the CPU, and not the GPU")
    parser.add_argument("--kinds", action="store_true", help="time other kinds of file")
    parser.add_argument("photos", nargs="+")
    arguments = parser.parse_args()
    wall = Wall(arguments.photos)
    if arguments.kinds:
        sys.exit(0 if on_other_kinds(wall) else 1)
    sys.exit(0 if (on_cpu if arguments.cpu else on_gpu)(make_inputs(wall)) else 1)


if __name__ == "__main__":
    main()
