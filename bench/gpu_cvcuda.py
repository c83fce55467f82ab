"""Times the steps that CV-CUDA has too, around whole Python calls. Prints Markdown.

usage: python bench/gpu_cvcuda.py

It exits with 1 on a miss: a row that is slower than CV-CUDA's, or not twice as fast where that
takes over 3 times the floor. CV-CUDA's arithmetic is not always ours.
"""

import importlib
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from typing import Any

import torch
from cliff_clocks import PythonClock, seconds_to_compile
from cliff_rows import Frames, Row

cv = importlib.import_module("cvcuda")
STREAM = cv.as_stream(torch.cuda.current_stream().cuda_stream)
KINDS = ("u8", "gray"), ("u8", "rgb"), ("u16", "gray"), ("f32", "gray")
MIRROR, LINEAR = cv.Border.REFLECT101, cv.Interp.LINEAR
TILT = [[1, 0.1, 0], [0, 1.1, 0], [0, 0.00002, 1]]
LEVEL = 1.03
"""The runs of one row differ by about as much."""

Peer = Callable[[Any], Any]


def call(name: str, *arguments: Any, **options: Any) -> Peer:
    return lambda images: getattr(cv, name)(images, *arguments, stream=STREAM, **options)


def peers(frames: Frames) -> dict[str, Peer]:
    def sized(width: int, height: int) -> tuple[int, ...]:
        return frames.batch, height, width, frames.channels

    def for_each_frame(value: float) -> Any:
        return cv.as_tensor(torch.full([frames.batch], value, dtype=torch.float64).cuda(), "N")

    def threshold(kind: Any) -> Peer:
        return call("threshold", for_each_frame(128), for_each_frame(255), kind)

    def dilate(side: int) -> Peer:
        return call("morphology", cv.MorphologyType.DILATE, (side, side), (-1, -1))

    formats = cv.Format.U8, cv.Format.RGB8, cv.Format.U16, cv.Format.F32
    pixels = formats[KINDS.index((frames.type, frames.layout))]
    outside = {"border_mode": cv.Border.CONSTANT, "border_value": [0] * frames.channels}
    in_colour = {
        "gray": call("cvtcolor", cv.ColorConversion.RGB2GRAY),
        "channels 2,1,0": call("cvtcolor", cv.ColorConversion.RGB2BGR),
        "planar": call("reformat", "NCHW"),
    }
    return {
        **(in_colour if frames.layout == "rgb" else {}),
        "invert": call("invert"),
        "threshold 128": threshold(cv.ThresholdType.BINARY),
        "threshold otsu": threshold(int(cv.ThresholdType.BINARY) | int(cv.ThresholdType.OTSU)),
        "convert f32 scale=0.5": call("convertto", cv.Type.F32, 0.5),
        "histogram": call("histogram"),
        "crop 3000x2000": call("center_crop", (3000, 2000)),
        "pad 32 border=mirror": call(
            "copymakeborder", MIRROR, top=32, bottom=32, left=32, right=32
        ),
        "flip horizontal": call("flip", 1),
        "flip vertical": call("flip", 0),
        "rotate 7": call("rotate", 7, (0, 0), LINEAR),
        "affine 1,0.1,0,0,1.1,0": call("warp_affine", TILT[:2], LINEAR, **outside),
        "perspective 1,0.1,0,0,1.1,0,0,0.00002,1": call(
            "warp_perspective", TILT, LINEAR, **outside
        ),
        "resize 1500x900 filter=nearest": call("resize", sized(1500, 900), cv.Interp.NEAREST),
        "resize 1500x900 antialias=false": call("resize", sized(1500, 900), LINEAR),
        "resize 1280x720 filter=area": call("resize", sized(1280, 720), cv.Interp.AREA),
        "resize 1500x900": call("pillowresize", sized(1500, 900), pixels, LINEAR),
        "resize 224x224": call("pillowresize", sized(224, 224), pixels, LINEAR),
        "resize 4800x2700 filter=cubic": call("resize", sized(4800, 2700), cv.Interp.CUBIC),
        "box 3": call("averageblur", (3, 3), (-1, -1), MIRROR),
        "box 15": call("averageblur", (15, 15), (-1, -1), MIRROR),
        "gaussian 1 size=5": call("gaussian", (5, 5), (1, 1), MIRROR),
        "gaussian 2.5 size=15": call("gaussian", (15, 15), (2.5, 2.5), MIRROR),
        "laplacian": call("laplacian", 1, 1, MIRROR),
        "adaptive 15": call("adaptivethreshold", 255, block_size=15, c=0),
        "dilate 3": dilate(3),
        "dilate 15": dilate(15),
        **{f"median {side}": call("median_blur", (side, side)) for side in (3, 5, 7)},
    }


def cell(clock: PythonClock, row: Row, peer: Peer) -> str:
    """Both in multiples of the floor, and in bold for a miss. Empty if CV-CUDA lacks the type."""
    ours = clock.time(row)
    images = cv.as_tensor(clock.images, "NHWC")
    try:
        peer(images)
    except RuntimeError:
        return ""
    theirs = clock.milliseconds(lambda: peer(images)) / ours.floor_ms
    most = theirs / 2 if theirs > 3 else theirs * LEVEL
    mark = "**" if ours.floors > most else ""
    return f"{mark}{ours.floors:.3g}{mark}, {theirs:.3g}"


def main() -> int:
    kinds = [Frames(*kind, 3840, 2160, 16 if kind[0] == "u8" else 8) for kind in KINDS]
    trials = [(Row(text, text, each), peer) for each in kinds for text, peer in peers(each).items()]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda trial: seconds_to_compile(trial[0], "cuda"), trials))
    clock = PythonClock("cuda", 1)
    cells: dict[str, dict[Frames, str]] = {}
    for row, peer in trials:
        cells.setdefault(row.text, {})[row.frames] = cell(clock, row, peer)
        cv.clear_cache()

    print(f"{torch.cuda.get_device_name()}, CV-CUDA {version('cvcuda-cu13')}.\n")
    print("| Step |", *(f"{each.layout} {each.type} |" for each in kinds))
    print("| --- |", *("--- |" for _ in kinds))
    for text, of_kind in cells.items():
        print(f"| `{text}` |", *(f"{of_kind.get(each, '')} |" for each in kinds))
    return int(any("**" in each for of_kind in cells.values() for each in of_kind.values()))


if __name__ == "__main__":
    sys.exit(main())
