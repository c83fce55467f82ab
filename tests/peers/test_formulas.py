"""`expr` against NumPy, and the steps that are pixel programs against their peers."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

import pixfuse as pf
from program import apply, noise

F = np.float32
SPECIAL = np.array(
    [0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, 1e-45, 3e38, np.inf, -np.inf, np.nan], F
)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def computed(formula, *channels):
    return pf.expr(np.dstack(channels).astype(F), formula)[0].reshape(-1)


def any_floats(seed, count=200_000):
    """Of every sign and exponent."""
    return np.random.default_rng(seed).integers(0, 2**32, count, np.uint32).view(F)


def pairs(seed, spread):
    random = np.random.default_rng(seed)
    a, b = np.meshgrid(SPECIAL, SPECIAL)
    near = random.uniform(-spread, spread, (2, 200_000))
    return (
        np.concatenate([a.ravel(), any_floats(seed), near[0], near[0]]).astype(F),
        np.concatenate([b.ravel(), any_floats(seed + 1), near[1], near[1].round()]).astype(F),
    )


@pytest.mark.parametrize(
    ("formula", "function"),
    [
        ("exp(v0)", lambda a, b: np.exp(a)),
        ("log(v0)", lambda a, b: np.log(a)),
        ("sin(v0)", lambda a, b: np.sin(a)),
        ("cos(v0)", lambda a, b: np.cos(a)),
        ("pow(v0, v1)", np.power),
        ("atan2(v0, v1)", np.arctan2),
    ],
)
@pytest.mark.parametrize("spread", [2, 110])
def test_functions_are_within_one_unit_in_the_last_place(formula, function, spread):
    a, b = pairs(spread, spread)
    # The floats nearest to multiples of pi / 2 lose the most digits in being reduced.
    a = np.append(a, [7.729179e28, 16367173 * 2.0**72, *(np.arange(1, 999) * np.pi / 2)]).astype(F)
    b = np.append(b, np.ones(1000, F))
    exact = function(a.astype(float), b.astype(float))
    found, nearest = computed(formula, a, b), exact.astype(F)
    is_usual = np.isfinite(nearest)
    assert_array_equal(found[~is_usual], nearest[~is_usual])
    errors = abs(found - exact)[is_usual] / np.spacing(abs(nearest[is_usual]))
    assert errors.max() <= 1


def test_the_other_operations_are_exact():
    a, b = pairs(5, 300)
    assert_array_equal(computed("v0 % v1", a, b), np.mod(a, b))
    halves = np.array([0.49999997, 0.5, -0.5, -1.5, 2.5, 2**23 + 1], F)
    assert computed("round(v)", halves).tolist() == [0, 1, 0, -1, 3, 2**23 + 1]


def truth(function):
    return lambda *values: function(*values).astype(F)


# Each has its precedence, so that a formula is written with only the brackets that it needs.
BINARY = {
    "||": (1, truth(np.logical_or)),
    "&&": (2, truth(np.logical_and)),
    "<": (3, truth(np.less)),
    ">=": (3, truth(np.greater_equal)),
    "!=": (3, truth(np.not_equal)),
    "+": (4, np.add),
    "-": (4, np.subtract),
    "*": (5, np.multiply),
    "/": (5, np.divide),
    "%": (5, np.mod),
}
CALLS = {
    "abs": (1, np.abs),
    "floor": (1, np.floor),
    "ceil": (1, np.ceil),
    "sqrt": (1, np.sqrt),
    "min": (3, lambda a, b, c: np.minimum(np.minimum(a, b), c)),
    "max": (2, np.maximum),
    "clamp": (3, lambda v, low, high: np.minimum(np.maximum(v, low), high)),
}


def random_formula(random, names, depth, least=0):
    """Its text, and its value by NumPy."""

    def inner(level):
        return random_formula(random, names, depth - 1, level)

    kind = random.integers(1, 9) if depth else 0
    if kind <= 1:
        level, (text, value) = 9, list(names.items())[random.integers(len(names))]
    elif kind == 2:
        text, value = inner(6)
        level, text, value = 6, f"-{text}", -value
    elif kind == 3:
        text, value = inner(8)
        level, text, value = 7, f"{text}^3", value * value * value
    elif kind == 4:
        name = random.choice(list(CALLS))
        texts, values = zip(*(inner(0) for _ in range(CALLS[name][0])), strict=True)
        level, text, value = 9, f"{name}({', '.join(texts)})", CALLS[name][1](*values)
    elif kind == 5:
        (a, test), (b, yes), (c, no) = inner(1), inner(0), inner(0)
        level, text, value = 0, f"{a} ? {b} : {c}", np.where(test != 0, yes, no)
    else:
        word = random.choice(list(BINARY))
        level, function = BINARY[word]
        (a, left), (b, right) = inner(level + (level == 3)), inner(level + 1)
        text, value = f"{a} {word} {b}", function(left, right)
    return (text if level >= least else f"({text})"), value


@pytest.mark.parametrize("seed", range(60))
def test_random_formulas_give_numpys_values(seed):
    image, dark = noise(19, 70, 3), (noise(19, 70) * np.uint16(200))
    y, x = np.mgrid[:19, :70, :1][:2].astype(F)
    names = {"v": image.astype(F), "x": x, "y": y, "$dark": dark[..., None].astype(F)}
    names |= {"g": image[..., 1:2].astype(F), "0.3": F(0.3), "7": F(7), "$gain": F(-1.7)}
    names |= {"width": F(70), "white": F(255)}
    text, value = random_formula(np.random.default_rng(seed), names, 4)
    variables = {"dark": dark, "gain": -1.7}
    found = pf.expr(image, text, type="f32", variables=variables)
    expected = np.broadcast_to(value, (19, 70, np.atleast_3d(found).shape[2]))
    assert_array_equal(np.atleast_3d(found), expected, err_msg=text)
    rounded = np.floor(np.nan_to_num(expected + F(0.5))).clip(0, 255)
    assert_array_equal(np.atleast_3d(pf.expr(image, text, variables=variables)), rounded)


def test_channels_go_by_their_colours_and_alpha_stays():
    rgb = noise(9, 80, 3)
    assert_array_equal(pf.expr(rgb[..., ::-1], "r, g, b", order="bgr"), rgb)
    assert_array_equal(pf.expr(rgb[..., ::-1], "v0", order="bgr"), rgb[..., 2])
    pillow = {"other": Image.fromarray(rgb)}
    assert not pf.expr(rgb[..., ::-1], "v != $other", order="bgr", variables=pillow).any()
    clear = noise(9, 80, 4)
    deep = pf.expr(clear, "v + 1", type="u16", alpha=True)
    assert_array_equal(deep, clear * np.uint16([1, 1, 1, 257]) + np.uint16([1, 1, 1, 0]))


def test_from_the_shell():
    image = noise(9, 80, 3)
    r, g, _ = image.astype(F).transpose(2, 0, 1)
    found = apply('expr "(g - r) / (g + r) * $k" type=f32', image, "--set", "k=2")
    assert_array_equal(found, (g - r) / (g + r) * 2)


@pytest.mark.parametrize("bits", range(1, 9))
def test_posterize_is_pillows(bits):
    image = noise(16, 80, 3)
    expected = np.array(ImageOps.posterize(Image.fromarray(image), bits))
    assert_array_equal(pf.posterize(image, bits), expected)
    assert_array_equal(pf.posterize(image * np.uint16(257), bits), expected * np.uint16(256))
    assert_array_equal(pf.posterize(image / F(255.5), bits), image // F(255.5 / 2**bits) / 2**bits)


@pytest.mark.parametrize("shape", [(3, 3), (3, 4), (1, 3), (4, 4)])
def test_mix_is_within_one_of_opencvs_transform(shape):
    image, matrix = noise(16, 80, 3), np.random.default_rng(shape).uniform(-0.5, 1, shape)
    found = pf.mix(image, matrix)
    assert abs(found.astype(int) - cv2.transform(image, matrix)).max() <= 1
    assert_array_equal(pf.mix(image[..., ::-1], matrix, order="bgr"), found)
    with pytest.raises(pf.Error, match="give 1, or one more"):
        pf.mix(image[..., 0], matrix)
