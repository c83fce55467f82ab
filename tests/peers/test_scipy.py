"""The reference executor against SciPy, in float64."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from peer import as_samples, assert_within, by_channel, import_peer, reference
from program import ROOT, apply, noise, pixfuse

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
    return as_samples(sums / (divisor or kernel.sum() or 1) + offset, image)


@pytest.mark.parametrize("name", WHOLE_KERNELS)
@pytest.mark.parametrize("border", BORDERS)
def test_whole_kernels_are_exact(integer_image, name, border):
    kernel = WHOLE_KERNELS[name]
    result = reference(f"{convolve(kernel)} {border}", integer_image)
    assert_array_equal(result, correlated(integer_image, kernel, border))


@pytest.mark.parametrize(("divisor", "offset"), [(8, 128), (-3, 100), (1, -20)])
def test_divisor_and_offset(image, divisor, offset):
    kernel = WHOLE_KERNELS["sum of zero"]
    result = reference(f"{convolve(kernel)} divisor={divisor} offset={offset}", image)
    assert_array_equal(result, correlated(image, kernel, divisor=divisor, offset=offset))


@pytest.mark.parametrize("shape", [(3, 3), (2, 7), (15, 15)])
@pytest.mark.parametrize("border", BORDERS)
def test_other_kernels_are_within_one(integer_image, shape, border):
    kernel = np.random.default_rng(shape).uniform(-0.3, 1, shape)
    result = reference(f"{convolve(kernel)} {border}", integer_image)
    assert np.abs(result - correlated(integer_image, kernel, border)).max() <= 1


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


def test_convolve_of_floats(real_image):
    kernel = WHOLE_KERNELS["negative sum"]
    weights = kernel if real_image.ndim == 2 else kernel[..., None]
    expected = ndimage.correlate(real_image.astype(np.float64), weights, mode="mirror") / -10 + 0.25
    assert_within(1e-6, reference(f"{convolve(kernel)} offset=0.25", real_image), expected)


def laplacian_of_gaussian(sigma, radius):
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    squares = (x**2 + y**2) / (2 * sigma**2)
    kernel = (squares - 1) * np.exp(-squares) / (np.pi * sigma**4)
    return kernel - kernel.mean()


@pytest.mark.parametrize("saved_as", ["%.3f", "%.6f", "%.3g", "%.4e", "%.18e"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_what_rounding_leaves_of_a_sum_of_zero_is_no_divisor(saved_as, dtype):
    image, kernel = noise(20, 30), laplacian_of_gaussian(1.4, 4).astype(dtype)
    np.savetxt("k.csv", kernel, saved_as, ",")
    expected = correlated(image, np.loadtxt("k.csv", delimiter=","), divisor=1, offset=128)
    assert_within(1, reference("convolve @k.csv offset=128", image), expected)


@pytest.mark.parametrize(
    ("rows", "divisor"),
    [
        ([[0.333, 0.333, 0.333], [-0.5, 0, -0.5]], 1),
        ([[0.1, 0.2, -0.3]], 1),
        ([[0.333, 0.333, 0.333], [-0.5, 0, -0.495]], 0.004),  # more than rounding explains
        ([[0.3, 0.3, -0.5]], 0.1),  # over 1%
        ([[-100, -100, 402, -100, -100]], 2),  # whole numbers are exact
    ],
)
def test_which_sums_count_as_zero(rows, divisor):
    image, kernel = noise(20, 30) // 64 + 100, np.array(rows)
    expected = correlated(image, kernel, divisor=divisor, offset=128.25)
    assert_within(1, reference(f"{convolve(kernel)} offset=128.25", image), expected)


def blurred(image, sigma, border="border=mirror", **more):
    return ndimage.gaussian_filter(image * 1.0, sigma, axes=(0, 1), **BORDERS[border], **more)


def patterns(dtype):
    """What coarse taps and short windows get wrong: stripes of many periods, and a lone square."""
    y, x = np.mgrid[:60, :320]
    square = (abs(x - 160) < 16) & (abs(y - 30) < 16)
    masks = [x % 4 < 2, x % 2 < 1, (x + y) % 7 < 3, x % 23 < 11, square, x >= 0]
    return [(mask * np.iinfo(dtype).max).astype(dtype) for mask in masks]


def test_a_wide_gaussian_leaves_no_stripes():
    stripes = np.tile(np.array([255, 255, 0, 0], np.uint8), (8, 80))
    assert set(reference("gaussian 20", stripes)[:, 80:-80].flat) <= {127, 128}
    assert np.ptp(reference("gaussian 20 like=opencv", stripes)[:, 80:-80]) == 5


@pytest.mark.parametrize("sigma", [5.01, 7.3, 20, 150])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_wide_gaussian_is_within_one(sigma, dtype):
    masks = patterns(dtype)
    for image in (np.dstack(masks[:3]), np.dstack(masks[3:])):
        assert_within(1, apply(f"gaussian {sigma}", image), blurred(image, sigma))


@pytest.mark.parametrize("border", BORDERS)
def test_a_wide_gaussian_under_each_border(integer_image, border):
    result = apply(f"gaussian 6 {border}", integer_image)
    assert_within(1, result, blurred(integer_image, 6, border))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_wide_gaussian_by_size_and_in_sharpen(dtype):
    stripes = patterns(dtype)[0]
    assert_within(1, apply("gaussian size=101", stripes), blurred(stripes, 15.5, radius=50))
    pale = stripes // 3 + np.iinfo(dtype).max // 3
    assert_within(1, apply("sharpen 20", pale), 2.0 * pale - blurred(pale, 20))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_wide_gaussian_weighs_by_alpha(dtype):
    tifffile = pytest.importorskip("tifffile")
    stripes, _, slanted, *_ = patterns(dtype)
    alpha = np.maximum(slanted, np.iinfo(dtype).max // 2)
    layers = np.dstack([stripes, alpha])
    tifffile.imwrite("in.tif", layers, photometric="minisblack", extrasamples=["unassalpha"])
    pixfuse("run", "gaussian 20", "in.tif", "-o", "out.npy")
    colour = blurred(stripes * 1.0 * alpha, 20) / blurred(alpha, 20)
    assert_within(1, np.load("out.npy"), np.dstack([colour, blurred(alpha, 20)]))


@pytest.mark.parametrize("size", [2, 3, 6, 11])
def test_disks(integer_image, size):
    dy, dx = np.mgrid[-(size // 2) : size // 2 + 1, -(size // 2) : size // 2 + 1]
    disk = dx**2 + dy**2 <= (size // 2) ** 2
    expected = by_channel(
        lambda channel: ndimage.maximum_filter(channel, footprint=disk, mode="constant"),
        integer_image,
    )
    assert_array_equal(reference(f"dilate {size} shape=disk", integer_image), expected)


def test_an_even_median_takes_the_upper_middle(integer_image):
    expected = by_channel(lambda c: ndimage.median_filter(c, (2, 4), mode="nearest"), integer_image)
    assert_array_equal(reference("median 4x2", integer_image), expected)


def warped(image, matrix, border="border=constant", size=None):
    """Bilinear, by a matrix from source to result."""
    width, height = size or image.shape[1::-1]
    y, x = np.mgrid[:height, :width]
    places = np.tensordot(np.linalg.inv(matrix), [x, y, np.ones_like(x)], 1)
    edge = dict(BORDERS[border])
    edge["mode"] = {"constant": "grid-constant", "wrap": "grid-wrap"}.get(
        edge["mode"], edge["mode"]
    )

    def warp(channel):
        return ndimage.map_coordinates(channel, places[1::-1] / places[2], order=1, **edge)

    return by_channel(warp, image.astype(np.float64))


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(
    ("step", "matrix"),
    [
        ("translate 3.25,-7.5", [1, 0, 3.25, 0, 1, -7.5, 0, 0, 1]),
        ("affine 0.9,0.3,-11.2,-0.2,1.4,5", [0.9, 0.3, -11.2, -0.2, 1.4, 5, 0, 0, 1]),
        ("perspective 1,0.1,4,0,1.2,-9,0.001,0.002,1", [1, 0.1, 4, 0, 1.2, -9, 0.001, 0.002, 1]),
        ("perspective 2,0,5,0,3,0,0,0,2", [1, 0, 2.5, 0, 1.5, 0, 0, 0, 1]),
    ],
)
def test_warps(integer_image, step, matrix, border):
    expected = warped(integer_image, np.reshape(matrix, (3, 3)), border)
    assert_within(1, reference(f"{step} {border}", integer_image), expected)


def test_a_warp_onto_another_canvas(image):
    expected = warped(image, [[2, 0, 0.5], [0, 0.5, 3], [0, 0, 1]], size=(300, 40))
    assert_within(1, reference("affine 2,0,0.5,0,0.5,3 size=300x40", image), expected)


@pytest.mark.parametrize("degrees", [30, -7.5, 135, 400])
@pytest.mark.parametrize("expand", [False, True])
def test_rotate(image, degrees, expand):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.array([[cos, -sin], [sin, cos]])
    source = np.array(image.shape[1::-1])
    size = np.ceil(np.abs(turn) @ source).astype(int) if expand else source
    matrix = np.eye(3)
    matrix[:2] = np.column_stack([turn, (size - 1) / 2 - turn @ (source - 1) / 2])
    expected = warped(image, matrix, size=tuple(size))
    assert_within(1, reference(f"rotate {degrees} expand={expand}", image), expected)


def test_rotate_turns_the_other_way_than_scipy(image):
    expected = ndimage.rotate(
        image.astype(float), -20, reshape=False, order=1, mode="grid-constant"
    )
    assert_within(1, reference("rotate 20", image), expected)
