"""What cpu_vs_opencv.py times: each pipeline, and the OpenCV calls that give its result."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

# NumPy arrays, which OpenCV's stubs describe too narrowly.
Array = Any
# Takes a frame, and the array to write to, which is None the first time.
Peer = Callable[[Array, Array], Array]

# A tie at the speed of memory comes out a few per cent either way.
LEVEL = 0.95
TYPES = {"u8": np.uint8, "u16": np.uint16, "f32": np.float32}

FOUNDING = ("scale", "convolve", "average", "binarize", "focus")
# Workloads that are not bound by memory, by their name and source.
SCALING = (
    ("convolve", "rgb"),
    ("convolve 15x15", "gray"),
    ("gaussian size=15", "rgb"),
    ("median 7", "gray"),
    ("median 15", "gray"),
    ("perspective", "rgb"),
)


@dataclass(frozen=True)
class Workload:
    pipeline: str
    source: str  # as in "gray u16" or "rgb"
    opencv: Peer
    label: str = ""
    target: float = LEVEL  # the least acceptable ratio of OpenCV's time to ours
    # How far OpenCV's samples may be from ours; None where its filter is another of the same size.
    tolerance: float | None = 0
    margin: int = 0  # the pixels at each edge where OpenCV has no such border

    @property
    def name(self) -> str:
        return self.label or self.pipeline


def random_frame(source: str, width: int, height: int, seed: int) -> Array:
    colours, _, sample = source.partition(" ")
    shape = (height, width) if colours == "gray" else (height, width, 3)
    random = np.random.default_rng(seed)
    if sample == "f32":
        return random.random(shape, np.float32)
    dtype: Any = TYPES[sample or "u8"]
    return random.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def kept(call: Peer) -> Callable[[Array], Array]:
    """For a result on the way, which also goes to an array made only once."""
    out = None

    def run(frame: Array) -> Array:
        nonlocal out
        out = call(frame, out)
        return out

    return run


def square(side: int) -> Array:
    return np.ones((side, side), np.uint8)


def to_gray(frame: Array, out: Array) -> Array:
    return cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY, out)


def translate(frame: Array, out: Array) -> Array:
    return cv2.copyMakeBorder(frame[:-200, :-200], 200, 0, 200, 0, cv2.BORDER_CONSTANT, out)


def binarize(frame: Array, out: Array) -> Array:
    return cv2.threshold(frame, 127, 255, cv2.THRESH_BINARY, out)[1]


def convolve(kernel: Array, source: str, label: str, before: str = "", **more: Any) -> Workload:
    text = "/".join(",".join(f"{tap:.10g}" for tap in row) for row in kernel)
    weights = (kernel / kernel.sum()).astype(np.float32)
    prepare = kept(translate) if before else lambda frame: frame
    return Workload(
        f"{before}convolve {text}",
        source,
        lambda f, out: cv2.filter2D(prepare(f), -1, weights, out),
        label,
        tolerance=1e-4 if "f32" in source else 1,
        **more,
    )


def founding(width: int, height: int) -> list[Workload]:
    gray, binary = kept(to_gray), kept(binarize)
    blurred = kept(lambda f, out: cv2.GaussianBlur(f, (5, 5), 0, out))
    kernel = np.loadtxt(Path(__file__).resolve().parent / "kernel9.csv", delimiter=",")

    def double(frame: Array, out: Array) -> Array:
        size = (2 * width, 2 * height)
        return cv2.resize(frame, size, out, interpolation=cv2.INTER_NEAREST_EXACT)

    def focus(frame: Array, _: Array) -> Array:
        g = gray(frame)
        across = cv2.norm(g[:, 1:], g[:, :-1], cv2.NORM_L1)
        return np.array([across + cv2.norm(g[1:], g[:-1], cv2.NORM_L1)])

    def average(frame: Array, out: Array) -> Array:
        return cv2.blur(gray(frame), (11, 11), out)

    def mask(frame: Array, out: Array) -> Array:
        return cv2.morphologyEx(binary(blurred(gray(frame))), cv2.MORPH_OPEN, square(3), out)

    return [
        Workload("resize scale=2 filter=nearest", "gray", double, "scale", target=5),
        convolve(kernel, "rgb", "convolve", "translate 200,200 | ", target=7),
        Workload("gray | box 11 border=shrink", "rgb", average, "average", target=2.5, margin=5),
        Workload("threshold 128", "gray", binarize, "binarize"),
        Workload("focus gradient", "rgb", focus, "focus", target=1.8),
        Workload("gray | gaussian size=5 | threshold 128 | open 3", "rgb", mask, "mask"),
    ]


def points(other: Array) -> list[Workload]:
    gamma = np.floor(255 * (np.arange(256) / 255) ** (1 / 2.2) + 0.5).astype(np.uint8)

    def otsu(frame: Array, out: Array) -> Array:
        return cv2.threshold(frame, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU, out)[1]

    def planar(frame: Array, out: Array) -> Array:
        out = np.empty((3, *frame.shape[:2]), frame.dtype) if out is None else out
        cv2.split(frame, list(out))
        return out

    def to_floats(frame: Array, out: Array) -> Array:
        return cv2.addWeighted(frame, 1 / 255, frame, 0, 0, out, cv2.CV_32F)

    def to_bytes(scale: float) -> Peer:
        return lambda f, out: cv2.convertScaleAbs(f, out, scale)

    return [
        *(
            Workload("gray", source, to_gray, tolerance=tolerance)
            for source, tolerance in (("rgb", 0), ("rgb u16", 3), ("rgb f32", 1e-4))
        ),
        Workload("rgb", "gray", lambda f, out: cv2.cvtColor(f, cv2.COLOR_GRAY2RGB, out)),
        Workload("channels 2,1,0", "rgb", lambda f, out: cv2.cvtColor(f, cv2.COLOR_RGB2BGR, out)),
        Workload("planar", "rgb", planar),
        Workload("invert", "rgb", cv2.bitwise_not),
        Workload("levels 0,255 gamma=2.2", "rgb", lambda f, o: cv2.LUT(f, gamma, o), tolerance=1),
        Workload("threshold otsu", "gray", otsu),
        Workload("convert f32", "rgb", to_floats, tolerance=1e-6),
        Workload("convert u8", "gray u16", to_bytes(1 / 257), tolerance=1),
        Workload("convert u8", "gray f32", to_bytes(255), tolerance=1),
        Workload("add $other", "rgb", lambda f, out: cv2.add(f, other, out)),
        Workload("absdiff $other", "rgb", lambda f, out: cv2.absdiff(f, other, out)),
        Workload(
            "multiply $other scale=0.004",
            "rgb",
            lambda f, out: cv2.multiply(f, other, out, 0.004),
            tolerance=1,
        ),
        Workload(
            "divide $other scale=99", "rgb", lambda f, o: cv2.divide(f, other, o, 99), tolerance=1
        ),
    ]


def windows() -> list[Workload]:
    def gaussian(side: int, source: str = "rgb", tolerance: float = 0) -> Workload:
        return Workload(
            f"gaussian size={side}",
            source,
            lambda f, out: cv2.GaussianBlur(f, (side, side), 0, out),
            tolerance=tolerance,
        )

    def box(side: int, source: str) -> Workload:
        return Workload(
            f"box {side}", source, lambda f, o: cv2.blur(f, (side,) * 2, o), tolerance=1
        )

    def morphology(name: str, side: int, source: str, disk: bool = False) -> Workload:
        operation = getattr(cv2, f"MORPH_{name.upper()}")
        y, x = np.indices((side, side)) - side // 2
        shape = (x * x + y * y <= (side // 2) ** 2).astype(np.uint8) if disk else square(side)
        text = f"{name} {side}{' shape=disk' if disk else ''}"
        return Workload(text, source, lambda f, out: cv2.morphologyEx(f, operation, shape, out))

    def median(side: int, source: str) -> Workload:
        return Workload(f"median {side}", source, lambda f, out: cv2.medianBlur(f, side, out))

    def slope(dx: int, dy: int, depth: int) -> Callable[[Array], Array]:
        return kept(lambda f, out: cv2.Sobel(f, depth, dx, dy, out))

    short_x, real_x, real_y = (
        slope(1, 0, cv2.CV_16S),
        slope(1, 0, cv2.CV_32F),
        slope(0, 1, cv2.CV_32F),
    )
    magnitude = kept(lambda f, out: cv2.magnitude(real_x(f), real_y(f), out))
    laplacian = kept(lambda f, out: cv2.Laplacian(f, cv2.CV_16S, out))
    blurred = kept(lambda f, out: cv2.GaussianBlur(f, (7, 7), 1, out))
    random = np.random.default_rng(2)

    def adaptive(frame: Array, out: Array) -> Array:
        mean = cv2.ADAPTIVE_THRESH_MEAN_C
        return cv2.adaptiveThreshold(frame, 255, mean, cv2.THRESH_BINARY, 15, 5, out)

    return [
        convolve(np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]]), "rgb", "convolve 3x3"),
        *(
            convolve(random.integers(-9, 99, (side, side)), source, f"convolve {side}x{side}")
            for side, source in (
                (5, "gray u16"),
                (5, "gray f32"),
                (15, "gray"),
                (15, "gray u16"),
                (31, "gray"),
                (63, "gray"),
            )
        ),
        convolve(random.random((5, 5)), "gray", "convolve fractions"),
        convolve(random.integers(-(10**7), 10**8, (5, 5)), "gray", "convolve huge taps"),
        *(gaussian(side) for side in (3, 5, 15)),
        *(gaussian(side, "gray u16") for side in (5, 15)),
        *(gaussian(side, "gray f32", 1e-5) for side in (5, 15)),
        box(3, "rgb"),
        *(box(side, "gray") for side in (51, 301, 1001)),
        *(box(side, "gray u16") for side in (5, 301)),
        Workload("sharpen", "rgb", lambda f, out: cv2.addWeighted(f, 2, blurred(f), -1, 0, out)),
        Workload("sobel x", "gray", lambda f, out: cv2.convertScaleAbs(short_x(f), out)),
        Workload("sobel x", "gray f32", lambda f, o: cv2.Sobel(f, -1, 1, 0, o), tolerance=1e-5),
        Workload("sobel", "gray", lambda f, o: cv2.convertScaleAbs(magnitude(f), o), tolerance=1),
        Workload("laplacian", "gray", lambda f, out: cv2.convertScaleAbs(laplacian(f), out)),
        Workload("adaptive 15 offset=5", "gray", adaptive),
        *(median(side, "gray") for side in (3, 5, 7, 15, 51)),
        median(3, "rgb"),
        median(5, "gray u16"),
        median(3, "gray f32"),
        *(morphology("dilate", 3, source) for source in ("gray", "gray u16", "gray f32")),
        morphology("erode", 15, "rgb"),
        *(morphology("close", side, "gray") for side in (51, 201)),
        *(morphology("erode", side, "gray", disk=True) for side in (5, 21)),
    ]


def geometry(width: int, height: int) -> list[Workload]:
    def resize(ratio: float, how: str, flag: int, source: str, tolerance: float | None) -> Workload:
        size = (round(width * ratio), round(height * ratio))
        return Workload(
            f"resize {size[0]}x{size[1]} filter={how}",
            source,
            lambda f, out: cv2.resize(f, size, out, interpolation=flag),
            f"resize {ratio:.2f} {how.split()[0]}",
            tolerance=tolerance,
        )

    def warp(matrix: Array, source: str, label: str) -> Workload:
        step, call = (
            ("affine", cv2.warpAffine) if len(matrix) == 2 else ("perspective", cv2.warpPerspective)
        )
        text = ",".join(map(str, matrix.ravel().tolist()))
        tolerance = 0.04 if "f32" in source else 10  # OpenCV may round places to 1/32 of a pixel
        return Workload(
            f"{step} {text}",
            source,
            lambda f, out: call(f, matrix, (width, height), out),
            label,
            tolerance=tolerance,
        )

    def turn(degrees: int, flag: int, source: str) -> Workload:
        return Workload(f"rotate {degrees}", source, lambda f, out: cv2.rotate(f, flag, out))

    def flip(way: str, code: int, source: str) -> Workload:
        return Workload(f"flip {way}", source, lambda f, out: cv2.flip(f, code, out))

    def pad(frame: Array, out: Array) -> Array:
        return cv2.copyMakeBorder(frame, 50, 50, 50, 50, cv2.BORDER_REFLECT_101, out)

    linear = "linear antialias=false"
    rotation = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), -30, 1)
    return [
        Workload("translate 200,200", "rgb", translate),
        Workload("pad 50 border=mirror", "rgb", pad),
        flip("vertical", 0, "rgb"),
        *(flip("horizontal", 1, source) for source in ("gray", "rgb")),
        *(turn(90, cv2.ROTATE_90_CLOCKWISE, source) for source in ("gray", "rgb")),
        turn(180, cv2.ROTATE_180, "rgb"),
        resize(1 / 3, "floor", cv2.INTER_NEAREST, "rgb", 0),
        *(resize(0.4, linear, cv2.INTER_LINEAR, source, 1) for source in ("gray", "rgb")),
        resize(0.4, linear, cv2.INTER_LINEAR, "gray u16", 40),
        resize(0.4, linear, cv2.INTER_LINEAR, "gray f32", 1e-3),
        resize(0.1, linear, cv2.INTER_LINEAR, "rgb", 1),
        resize(1.5, linear, cv2.INTER_LINEAR, "rgb", 1),
        *(resize(ratio, "area", cv2.INTER_AREA, "rgb", 1) for ratio in (0.5, 0.4, 1 / 3)),
        resize(0.5, "area", cv2.INTER_AREA, "gray", 1),
        resize(0.4, "cubic antialias=false", cv2.INTER_CUBIC, "rgb", None),
        resize(0.4, "lanczos antialias=false", cv2.INTER_LANCZOS4, "rgb", None),
        *(warp(rotation, source, "rotate 30") for source in ("gray", "rgb", "gray f32")),
        warp(np.array([[1, 0.1, 0], [0, 1.2, 0], [0, 1e-4, 1]]), "rgb", "perspective"),
    ]


def measurements() -> list[Workload]:
    laplacian = kept(lambda f, out: cv2.Laplacian(f, cv2.CV_16S, out))

    def histogram(frame: Array, _: Array) -> Array:
        bins = np.iinfo(frame.dtype).max + 1
        return cv2.calcHist([frame], [0], None, [bins], [0, bins]).ravel().astype(float)

    def stats(frame: Array, _: Array) -> Array:
        mean, deviation = cv2.meanStdDev(frame)
        return np.array([*cv2.minMaxLoc(frame)[:2], mean.item(), deviation.item()])

    def variance(frame: Array, _: Array) -> Array:
        return cv2.meanStdDev(laplacian(frame))[1].ravel() ** 2

    return [
        *(Workload("histogram", source, histogram) for source in ("gray", "gray u16")),
        *(Workload("stats", s, stats, tolerance=1e-4) for s in ("gray", "gray u16", "gray f32")),
        Workload("count", "gray", lambda f, _: np.array([float(cv2.countNonZero(f))])),
        Workload("focus laplacian", "gray", variance, tolerance=1e-4),
    ]


def workloads(width: int, height: int, other: Array) -> list[Workload]:
    """`other` is the RGB frame that pipelines know as $other."""
    return [
        *founding(width, height),
        *points(other),
        *windows(),
        *geometry(width, height),
        *measurements(),
    ]
