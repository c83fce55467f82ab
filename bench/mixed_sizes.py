"""Times images of different sizes, boxes and numbers on a GPU, around whole Python calls, beside
CV-CUDA and torchvision. It prints Markdown, and exits with 1 on a miss.

usage: python bench/mixed_sizes.py
"""

import importlib
import itertools
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torchvision.ops import roi_align

import pixfuse as pf

Work = Callable[[], Any]
RANDOM = np.random.default_rng(0)
IMAGENET = "resize short=256 | crop 224 | normalize imagenet | planar"


class Row(NamedTuple):
    label: str
    ours: Work
    target: float
    peer_name: str = ""
    peer: Work | None = None


def milliseconds(work: Work, calls: int) -> float:
    """For each call, if the GPU is waited for after so many."""
    samples = []
    for _ in range(60 // calls + 11):
        start = time.perf_counter()
        for _ in range(calls):
            work()
        torch.cuda.synchronize()
        samples.append((time.perf_counter() - start) * 1000 / calls)
    return statistics.median(samples)


def noise(height: int, width: int) -> torch.Tensor:
    return torch.randint(0, 256, (height, width, 3), dtype=torch.uint8, device="cuda")


def cvcuda_works(images: list[torch.Tensor]) -> list[Work | None]:
    """From a list, from a kept batch, and to floats in planes."""
    try:
        cv = importlib.import_module("cvcuda")
    except ImportError:
        return [None] * 3
    stream = cv.as_stream(torch.cuda.current_stream().cuda_stream)
    sizes, linear = [(224, 224)] * len(images), cv.Interp.LINEAR
    kept = cv.as_images(images, cv.Format.RGB8)

    def resize(batch: Any) -> Any:
        return cv.pillowresize(batch, sizes, linear, stream=stream)

    # For a kept batch it gets its outputs too, since making 256 takes most of its time.
    results = resize(kept)

    def resize_into() -> Any:
        return cv.pillowresize_into(results, kept, linear, stream=stream)

    def to_tensor() -> Any:
        whole = cv.RectI(0, 0, 224, 224)
        return cv.resize_crop_convert_reformat(
            kept, sizes[0], linear, whole, layout="NCHW", data_type=cv.Type.F32, stream=stream
        )

    return [lambda: resize(cv.as_images(images, cv.Format.RGB8)), resize_into, to_tensor]


def calling(text: str, image: Any) -> Work:
    pipeline = pf.Pipeline(text)
    return lambda: pipeline(image)


def list_rows() -> Iterator[Row]:
    images = [noise(*RANDOM.integers(300, 641, 2)) for _ in range(256)]
    kept = pf.Batch(images)
    peers = cvcuda_works(images)
    plain = "resize 224x224 antialias=false | convert f32 | planar"
    yield Row(
        "A list, `resize 224x224`", calling("resize 224x224", images), 0.9, "CV-CUDA", peers[0]
    )
    yield Row(
        "A `Batch`, `resize 224x224`", calling("resize 224x224", kept), 0.23, "CV-CUDA", peers[1]
    )
    yield Row("A list to ImageNet's tensor", calling(IMAGENET, images), 0.9)
    yield Row("A `Batch` to ImageNet's tensor", calling(IMAGENET, kept), 0.25)
    yield Row(
        "A `Batch` to planar `f32`, with `antialias=false`",
        calling(plain, kept),
        0.14,
        "CV-CUDA",
        peers[2],
    )


def box_rows(frame: torch.Tensor, count: int, target: float) -> Iterator[Row]:
    crop = pf.Pipeline("resize 128x256 | normalize imagenet | planar")
    tables = RANDOM.integers((0, 0, 30, 60), (1500, 600, 300, 450), (16, count, 4)).astype("f4")
    on_host, on_gpu = itertools.cycle(tables), itertools.cycle(torch.from_numpy(tables).cuda())
    corners = np.concatenate(
        [tables[..., :1] * 0, tables[..., :2], tables[..., :2] + tables[..., 2:]], 2
    )
    rois = itertools.cycle(torch.from_numpy(corners).cuda())
    planes = frame.permute(2, 0, 1)[None].float().contiguous()  # ready, as the peer's best case

    def peer() -> Any:
        return roi_align(planes, next(rois), (256, 128), aligned=True)

    label = f"{count:,} new boxes"
    yield Row(
        f"{label} on the GPU",
        lambda: crop(frame, regions=next(on_gpu)),
        target,
        "`roi_align`",
        peer,
    )
    yield Row(f"{label} on the host", lambda: crop(frame, regions=next(on_host)), target)


def number_row(frame: torch.Tensor, text: str, values: Iterator[float]) -> Row:
    """The target is 1.5 times the time with a fixed number."""
    pipeline, fixed = pf.Pipeline(text), {"v": next(values)}

    def same() -> Any:
        return pipeline(frame, variables=fixed)

    def new() -> Any:
        return pipeline(frame, variables={"v": next(values)})

    same()
    return Row(f"A new number, `{text}`", new, 1.5 * milliseconds(same, 1), "a fixed one", same)


def per_frame_rows(text: str, low: float, high: float) -> Iterator[Row]:
    """The target is 1.5 times the time with one number for all the frames."""
    frames = torch.stack([noise(224, 224) for _ in range(256)])
    pipeline, values = pf.Pipeline(text), RANDOM.uniform(low, high, len(frames))

    def calling_with(value: Any) -> Work:
        return lambda: pipeline(frames, variables={"v": value})

    uniform = calling_with(float(values[0]))
    uniform()
    target = 1.5 * milliseconds(uniform, 1)
    for place, given in (("host", values), ("GPU", torch.from_numpy(values).cuda())):
        label = f"A number for each frame on the {place}, `{text}`"
        yield Row(label, calling_with(pf.per_frame(given)), target, "one for all", uniform)


def rows() -> Iterator[Row]:
    yield from list_rows()
    frame = noise(1080, 1920)
    for count, target in ((10, 0.04), (100, 0.08), (1000, 0.5)):
        yield from box_rows(frame, count, target)
    yield number_row(frame, "threshold $v", (100 + i / 64 for i in itertools.count()))
    yield number_row(frame, "translate $v,0", itertools.count(1))
    yield number_row(frame, "resize scale=$v", (0.45 + i / 1920 for i in itertools.count()))
    yield from per_frame_rows("threshold $v", 50, 200)
    yield from per_frame_rows("rotate $v", -30, 30)


def main() -> None:
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}.\n")
    print("| Work | ms | Target | In a loop | Peer | Its ms | In a loop |")
    print("| --- " * 7 + "|")
    misses = False
    for label, ours, target, peer_name, peer in rows():
        ours()
        alone, looped = milliseconds(ours, 1), milliseconds(ours, 10)
        misses |= alone > target
        own = f"**{alone:.3f}**" if alone > target else f"{alone:.3f}"
        theirs = [f"{milliseconds(peer, calls):.3f}" if peer else "" for calls in (1, 10)]
        cells = [label.replace("|", "\\|"), own, f"{target:.2g}", f"{looped:.3f}"]
        print(f"| {' | '.join([*cells, peer_name if peer else '', *theirs])} |", flush=True)
    sys.exit(misses)


if __name__ == "__main__":
    main()
