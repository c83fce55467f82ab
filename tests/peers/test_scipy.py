"""The reference executor against SciPy's `correlate` in float64."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from peer import import_peer, reference
from program import ROOT, noise

ndimage = import_peer("scipy.ndimage")

BORDERS = {
    "border=mirror": {"mode": "mirror"},
    "border=symmetric": {"mode": "reflect"},
    "border=replicate": {"mode": "nearest"},
    "border=wrap": {"mode": "wrap"},
    "border=constant": {"mode": "constant"},
    "border=constant fill=200": {"mode": "constant", "cval": 200},
}

WHOLE_KERNELS = {
    "9x9": np.loadtxt(ROOT / "examples" / "kernel9.csv", delimiter=","),
    "even sides": np.array([[1, 2, 3, 4], [0, -1, 5, 2]]),
    "one column": np.array([[1], [0], [0], [0], [3]]),
    "sum of zero": np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]),
    "negative sum": np.array([[-1, -2, 1], [-3, -4, -1]]),
    "large taps": np.array([[70_000, -3], [12_345, 999_999]]),
}


def convolve(kernel):
    return "convolve " + "/".join(",".join(map(str, row)) for row in kernel.tolist())


def correlated(image, kernel, border="border=mirror", divisor=None, offset=0):
    weights = kernel if image.ndim == 2 else kernel[..., None]
    sums = ndimage.correlate(image.astype(np.float64), weights, **BORDERS[border])
    return np.clip(np.floor(sums / (divisor or kernel.sum() or 1) + offset + 0.5), 0, 255)


@pytest.mark.parametrize("name", WHOLE_KERNELS)
@pytest.mark.parametrize("border", BORDERS)
def test_whole_kernels_are_exact(image, name, border):
    kernel = WHOLE_KERNELS[name]
    result = reference(f"{convolve(kernel)} {border}", image)
    assert_array_equal(result, correlated(image, kernel, border))


@pytest.mark.parametrize(("divisor", "offset"), [(8, 128), (-3, 100), (1, -20)])
def test_divisor_and_offset(image, divisor, offset):
    kernel = WHOLE_KERNELS["sum of zero"]
    result = reference(f"{convolve(kernel)} divisor={divisor} offset={offset}", image)
    assert_array_equal(result, correlated(image, kernel, divisor=divisor, offset=offset))


@pytest.mark.parametrize("shape", [(3, 3), (2, 7), (15, 15)])
@pytest.mark.parametrize("border", BORDERS)
def test_other_kernels_are_within_one(image, shape, border):
    kernel = np.random.default_rng(shape).uniform(-0.3, 1, shape)
    result = reference(f"{convolve(kernel)} {border}", image)
    assert np.abs(result - correlated(image, kernel, border)).max() <= 1


@pytest.mark.parametrize("border", BORDERS)
def test_a_kernel_larger_than_the_image(border):
    small, kernel = noise(3, 4), WHOLE_KERNELS["9x9"]
    result = reference(f"{convolve(kernel)} {border}", small)
    assert_array_equal(result, correlated(small, kernel, border))


@pytest.mark.parametrize(("width", "height"), [(11, 11), (4, 7)])
def test_a_shrinking_box_is_the_mean_of_what_is_inside(image, width, height):
    window = np.ones((height, width) + (1,) * (image.ndim - 2))
    sums = ndimage.correlate(image.astype(np.float64), window, mode="constant")
    counts = ndimage.correlate(np.ones(image.shape), window, mode="constant")
    result = reference(f"box {width}x{height} border=shrink", image)
    assert_array_equal(result, np.floor(sums / counts + 0.5))
