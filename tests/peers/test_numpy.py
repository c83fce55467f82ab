"""The reference executor's points, geometry and measurements against their formulas in float64."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from peer import as_samples, assert_within, by_channel, measured, reference, white

ARITHMETIC = {
    "add": np.add,
    "subtract": np.subtract,
    "absdiff": lambda a, b: np.abs(a - b),
    "multiply": np.multiply,
    "divide": lambda a, b: np.divide(a, b, out=np.zeros_like(a), where=b != 0),
}


def operand(name, array):
    np.save(f"{name}.npy", array)
    return "--set", f"{name}=@{name}.npy"


@pytest.mark.parametrize("gamma", [1, 0.45, 2.2, 9])
@pytest.mark.parametrize("ends", [(0.1, 0.9), (0, 1), (0.4, 0.41)])
def test_levels(integer_image, ends, gamma):
    top = white(integer_image)
    low, high = round(ends[0] * top), round(ends[1] * top)
    expected = top * np.clip((integer_image - float(low)) / (high - low), 0, 1) ** (1 / gamma)
    assert_within(1, reference(f"levels {low},{high} gamma={gamma}", integer_image), expected)


def test_invert(integer_image):
    assert_array_equal(reference("invert", integer_image), white(integer_image) - integer_image)


def test_conversions_of_every_level():
    every = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    assert_array_equal(reference("convert u8", every), np.floor(every / 257 + 0.5))
    assert_array_equal(reference("convert f32", every), (every / 65535).astype(np.float32))
    assert_array_equal(reference("convert f32 | convert u16", every), every)
    assert_array_equal(reference("convert f32 scale=1", every), every)
    assert_array_equal(reference("convert u16", (every >> 8).astype(np.uint8)), (every >> 8) * 257)
    twelve = np.minimum(np.floor(every * 255.0 / 4095 + 0.5), 255)
    assert_array_equal(reference("convert u8 bits=12", every), twelve)


def test_half_floats():
    floats = np.random.default_rng(2).integers(0, 2**32, (900, 900), np.uint32).view(np.float32)
    ties = (floats.view(np.uint32) & 0xFFFFF000).view(np.float32)
    for source in (floats, ties):
        with np.errstate(over="ignore", invalid="ignore"):
            assert_array_equal(reference("convert f16", source), source.astype(np.float16))


def test_normalize(integer_image):
    colour = reference("rgb", integer_image)
    expected = (colour / white(colour) - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    assert_within(1e-6, reference("normalize imagenet", colour), expected)


@pytest.mark.parametrize("step", ARITHMETIC)
def test_arithmetic(integer_image, step):
    image, other = integer_image, integer_image[::-1]
    scale = {"multiply": 1 / white(image), "divide": 100}.get(step, 0.7)

    def expected(second):
        return np.clip(ARITHMETIC[step](image * 1.0, second * 1.0) * scale, 0, white(image))

    by_name = reference(f"{step} $b scale={scale}", image, *operand("b", other))
    assert_within(1, by_name, expected(other))
    assert_array_equal(reference(f"{step} (flip vertical) scale={scale}", image), by_name)
    assert_within(1, reference(f"{step} 77.3 scale={scale}", image), expected(77.3))
    assert_within(1, reference(f"{step} 0 scale={scale}", image), expected(0))


def test_mask(integer_image):
    keep = np.atleast_3d(integer_image)[::-1, :, 0] % 3
    result = reference("mask $keep", integer_image, *operand("keep", keep.astype(np.uint8)))
    assert_array_equal(result, by_channel(lambda channel: channel * (keep != 0), integer_image))


def test_flatfield(integer_image):
    image = integer_image
    flat, dark = image[::-1] // 2 + white(image) // 3, image[:, ::-1] // 16
    gain = flat - dark * 1.0
    expected = np.clip((image - dark * 1.0) * gain.mean((0, 1)) / gain, 0, white(image))
    settings = (*operand("flat", flat), *operand("dark", dark))
    assert_within(1, reference("flatfield $flat dark=$dark", image, *settings), expected)


def test_sharpen(integer_image):
    detail = integer_image * 1.0 - reference("gaussian 2", integer_image)
    expected = as_samples(integer_image + 1.5 * detail, integer_image)
    assert_array_equal(reference("sharpen 2 amount=1.5", integer_image), expected)


@pytest.mark.parametrize("turns", [-1, 0, 1, 2, 3, 5])
def test_quarter_turns(integer_image, turns):
    result = reference(f"rotate {90 * turns}", integer_image)
    assert_array_equal(result, np.rot90(integer_image, -turns))


@pytest.mark.parametrize(
    ("border", "mode"),
    [("mirror", "reflect"), ("symmetric", "symmetric"), ("replicate", "edge"), ("wrap", "wrap")],
)
def test_pad(image, border, mode):
    expected = by_channel(lambda channel: np.pad(channel, ((2, 300), (1, 3)), mode), image)
    assert_array_equal(reference(f"pad 1,2,3,300 border={border}", image), expected)


def test_statistics(integer_image):
    samples = np.atleast_3d(integer_image).reshape(-1, np.atleast_3d(integer_image).shape[2])
    stats = measured("stats", integer_image)
    assert (stats["min"], stats["max"]) == (samples.min(0).tolist(), samples.max(0).tolist())
    assert stats["mean"] == pytest.approx(samples.mean(0), rel=1e-12)
    assert stats["deviation"] == pytest.approx(samples.std(0), rel=1e-12)
    counts = [np.bincount(c, minlength=white(integer_image) + 1).tolist() for c in samples.T]
    assert measured("histogram", integer_image)["histogram"] == counts
    assert measured("subtract 200 | count", integer_image)["count"] == (samples > 200).any(1).sum()


def focus_scores(gray, cell):
    """Every measure, over the pixels of one cell."""

    def neighbours(image):
        padded = np.pad(image.astype(np.float64), 2, "reflect")
        return lambda dx, dy: np.roll(padded, (-dy, -dx), (0, 1))[2:-2, 2:-2][cell]

    def energy(image):
        at = neighbours(image)
        x = sum(weight * (at(1, d) - at(-1, d)) for d, weight in [(-1, 1), (0, 2), (1, 1)])
        y = sum(weight * (at(d, 1) - at(d, -1)) for d, weight in [(-1, 1), (0, 2), (1, 1)])
        return np.mean(x**2 + y**2)

    at = neighbours(gray)
    here, mean = at(0, 0), at(0, 0).mean()
    xx, yy = at(-1, 0) - 2 * here + at(1, 0), at(0, -1) - 2 * here + at(0, 1)
    extended = np.pad(gray.astype(np.float64), (0, 1), "edge")
    steps = np.abs(np.diff(extended, axis=1)[:-1]) + np.abs(np.diff(extended, axis=0)[:, :-1])
    blurred = {sigma: energy(reference(f"gaussian {sigma}", gray)) for sigma in (1, 2, 3)}
    return {
        "gradient": steps[cell].sum(),
        "": blurred[1] / mean**2,
        "smoothed sigma=2 dark=-3": blurred[2] / (mean + 3) ** 2,
        "ratio": blurred[1] / blurred[3],
        "tenengrad": energy(gray),
        "laplacian": np.var(xx + yy),
        "modified-laplacian": np.mean(np.abs(xx) + np.abs(yy)),
        "brenner": np.mean((at(2, 0) - here) ** 2 + (at(0, 2) - here) ** 2),
        "vollath": np.mean((here - mean) * (at(1, 0) - at(2, 0) + at(0, 1) - at(0, 2))),
        "normalized-variance": here.var() / mean,
    }


@pytest.mark.parametrize("kind", ["u8", "u16", "f32"])
def test_focus(image, deep_image, real_image, kind):
    source = {"u8": image, "u16": deep_image, "f32": real_image}[kind]
    gray = reference("gray", source)
    for measure, score in focus_scores(gray, np.s_[:, :]).items():
        assert measured(f"focus {measure}", source)["score"] == pytest.approx(score, rel=1e-9)

    height, width = gray.shape
    for measure, score in focus_scores(
        gray, np.s_[height // 2 :, width // 3 : 2 * width // 3]
    ).items():
        grid = measured(f"focus {measure} grid=3x2", source)["score"]
        assert np.shape(grid) == (2, 3)
        assert grid[1][1] == pytest.approx(score, rel=1e-9), measure


def test_focus_does_not_follow_the_lamp(deep_image):
    bright, dim = (measured("focus", source)["score"] for source in (deep_image, deep_image // 2))
    assert dim == pytest.approx(bright, rel=0.01)
