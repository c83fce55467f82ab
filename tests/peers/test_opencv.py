"""The reference executor against OpenCV. Agreements are exact, unless a distance is given."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from peer import as_samples, assert_within, by_channel, import_peer, measured, reference

cv2 = import_peer("cv2")

BORDERS = {
    "border=mirror": cv2.BORDER_REFLECT_101,
    "border=symmetric": cv2.BORDER_REFLECT,
    "border=replicate": cv2.BORDER_REPLICATE,
    "border=wrap": cv2.BORDER_WRAP,
    "border=constant": cv2.BORDER_CONSTANT,
    "border=constant fill=200": cv2.BORDER_CONSTANT,
}


def with_border(operation, image, border, reach):
    """OpenCV's filters take neither wrap nor a fill, but its padding takes both."""
    fill = (200 if "fill" in border else 0,) * 4
    padded = cv2.copyMakeBorder(image, *(reach,) * 4, BORDERS[border], value=fill)
    return operation(padded)[reach:-reach, reach:-reach]


def test_gray_of_every_colour():
    colours = np.indices((256, 256, 256), np.uint8).reshape(3, 4096, 4096).transpose(1, 2, 0).copy()
    assert_array_equal(reference("gray", colours), cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY))


@pytest.mark.parametrize("level", [0, 1, 128, 255, 256])
@pytest.mark.parametrize("invert", [False, True])
def test_threshold(image, level, invert):
    kind = cv2.THRESH_BINARY_INV if invert else cv2.THRESH_BINARY
    _, expected = cv2.threshold(image, level - 1, 255, kind)
    assert_array_equal(reference(f"threshold {level} invert={invert}", image), expected)


@pytest.mark.parametrize("size", [1, 3, 5, 7, 9, 11, 15, 17, 19, 51, 163])
def test_box(image, size):
    assert_array_equal(reference(f"box {size}", image), cv2.blur(image, (size, size)))


@pytest.mark.parametrize("border", BORDERS)
def test_box_borders(image, border):
    expected = with_border(lambda padded: cv2.blur(padded, (11, 11)), image, border, 5)
    assert_array_equal(reference(f"box 11 {border}", image), expected)


@pytest.mark.parametrize("sigma", [0.3, 0.5, 0.8, 1, 1.25, 1.5, 2, 3.7, 5, 10, 25])
def test_gaussian_by_sigma(integer_image, sigma):
    expected = cv2.GaussianBlur(integer_image, (0, 0), sigma)
    assert_array_equal(reference(f"gaussian {sigma} like=opencv", integer_image), expected)
    if sigma <= 5:
        assert_array_equal(reference(f"gaussian {sigma}", integer_image), expected)


@pytest.mark.parametrize("size", [(n, n) for n in (1, 3, 5, 7, 9, 11, 15, 31)] + [(3, 13), (7, 1)])
@pytest.mark.parametrize("sigma", [None, 1.7])
def test_gaussian_by_size(integer_image, size, sigma):
    pipeline = f"gaussian {sigma or ''} size={size[0]}x{size[1]}"
    assert_array_equal(
        reference(pipeline, integer_image), cv2.GaussianBlur(integer_image, size, sigma or 0)
    )


@pytest.mark.parametrize("border", BORDERS)
def test_gaussian_borders(image, border):
    expected = with_border(lambda padded: cv2.GaussianBlur(padded, (0, 0), 2), image, border, 6)
    assert_array_equal(reference(f"gaussian 2 {border}", image), expected)


@pytest.mark.parametrize("step", ["erode", "dilate", "open", "close"])
@pytest.mark.parametrize("size", [1, 3, 5, 15])
def test_morphology(integer_image, step, size):
    operation = getattr(cv2, f"MORPH_{step.upper()}")
    expected = cv2.morphologyEx(integer_image, operation, np.ones((size, size), np.uint8))
    assert_array_equal(reference(f"{step} {size}", integer_image), expected)


@pytest.mark.parametrize("border", BORDERS)
def test_morphology_borders(image, border):
    def erode(source):
        return with_border(lambda padded: cv2.erode(padded, np.ones((5, 5))), source, border, 2)

    def dilate(source):
        return with_border(lambda padded: cv2.dilate(padded, np.ones((5, 5))), source, border, 2)

    assert_array_equal(reference(f"erode 5 {border}", image), erode(image))
    assert_array_equal(reference(f"dilate 5 {border}", image), dilate(image))
    assert_array_equal(reference(f"open 5 {border}", image), dilate(erode(image)))
    assert_array_equal(reference(f"close 5 {border}", image), erode(dilate(image)))


def test_gray_of_deep_colours():
    colours = np.random.default_rng(1).integers(0, 65536, (300, 400, 3), np.uint16)
    assert_array_equal(reference("gray", colours), cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY))


def test_threshold_of_deep_images(deep_image):
    _, expected = cv2.threshold(deep_image, 29_999, 255, cv2.THRESH_BINARY)
    assert_array_equal(reference("threshold 30000", deep_image), expected)


def test_otsu(integer_image):
    def otsu(channel):
        return cv2.threshold(channel, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1]

    assert_array_equal(reference("threshold otsu", integer_image), by_channel(otsu, integer_image))


@pytest.mark.parametrize("border", BORDERS)
def test_derivatives(integer_image, border):
    def exact(operation):
        return with_border(operation, integer_image.astype(np.float64), border, 1)

    x = exact(lambda padded: cv2.Sobel(padded, cv2.CV_64F, 1, 0))
    y = exact(lambda padded: cv2.Sobel(padded, cv2.CV_64F, 0, 1))
    curvature = exact(lambda padded: cv2.Laplacian(padded, cv2.CV_64F))
    for step, signed in [("sobel x", x), ("sobel y", y), ("laplacian", curvature)]:
        expected = as_samples(np.abs(signed), integer_image)
        assert_array_equal(reference(f"{step} {border}", integer_image), expected)
    magnitude = as_samples(np.hypot(x, y), integer_image)
    assert_within(1, reference(f"sobel {border}", integer_image), magnitude)


def test_floats_keep_the_sign_of_a_derivative(image):
    whole = image.astype(np.float32)  # whole numbers sum exactly in any order
    assert_array_equal(reference("sobel x", whole), cv2.Sobel(whole, cv2.CV_32F, 1, 0))
    assert_array_equal(reference("sobel y", whole), cv2.Sobel(whole, cv2.CV_32F, 0, 1))
    assert_array_equal(reference("laplacian", whole), cv2.Laplacian(whole, cv2.CV_32F))


@pytest.mark.parametrize("options", ["1.3", "size=5", "size=11"])
def test_gaussian_of_floats(real_image, options):
    size = int(options[5:]) if "size" in options else 0
    expected = cv2.GaussianBlur(real_image, (size, size), 0 if size else float(options))
    assert_within(1e-6, reference(f"gaussian {options}", real_image), expected)


@pytest.mark.parametrize("size", [3, 5, 9, 21])
def test_median(image, size):
    assert_array_equal(reference(f"median {size}", image), cv2.medianBlur(image, size))


@pytest.mark.parametrize("size", [3, 5])
def test_median_of_other_types(deep_image, real_image, size):
    for source in (deep_image, real_image):
        assert_array_equal(reference(f"median {size}", source), cv2.medianBlur(source, size))


@pytest.mark.parametrize("size", [3, 11, 51])
@pytest.mark.parametrize("offset", [0, 7, -3, 2.5])
def test_adaptive(image, size, offset):
    def adaptive(channel):
        method = cv2.ADAPTIVE_THRESH_MEAN_C
        return cv2.adaptiveThreshold(channel, 255, method, cv2.THRESH_BINARY, size, offset)

    result = reference(f"adaptive {size} offset={offset}", image)
    assert_array_equal(result, by_channel(adaptive, image))


@pytest.mark.parametrize("size", [(50, 40), (17, 80), (333, 201), (1, 1), (400, 9)])
def test_resize_without_antialiasing(image, size):
    result = reference(f"resize {size[0]}x{size[1]} antialias=false", image)
    assert_within(1, result, cv2.resize(image, size, interpolation=cv2.INTER_LINEAR))


@pytest.mark.parametrize("size", [(85, 70), (50, 40), (17, 80), (1, 1), (101, 9)])
def test_resize_by_area(image, size):
    result = reference(f"resize {size[0]}x{size[1]} filter=area", image)
    assert_within(1, result, cv2.resize(image, size, interpolation=cv2.INTER_AREA))


def test_focus_laplacian(integer_image):
    gray = reference("gray", integer_image)
    expected = cv2.Laplacian(gray, cv2.CV_64F).var()
    assert measured("focus laplacian", integer_image)["score"] == pytest.approx(expected, rel=1e-12)
