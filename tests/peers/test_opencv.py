"""The reference executor against OpenCV. Every agreement here is exact."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from peer import import_peer, reference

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


@pytest.mark.parametrize("sigma", [0.3, 0.5, 0.8, 1, 1.25, 1.5, 2, 3.7, 10, 25])
def test_gaussian_by_sigma(image, sigma):
    expected = cv2.GaussianBlur(image, (0, 0), sigma)
    assert_array_equal(reference(f"gaussian {sigma}", image), expected)


@pytest.mark.parametrize("size", [(n, n) for n in (1, 3, 5, 7, 9, 11, 15, 31)] + [(3, 13), (7, 1)])
@pytest.mark.parametrize("sigma", [None, 1.7])
def test_gaussian_by_size(image, size, sigma):
    pipeline = f"gaussian {sigma or ''} size={size[0]}x{size[1]}"
    assert_array_equal(reference(pipeline, image), cv2.GaussianBlur(image, size, sigma or 0))


@pytest.mark.parametrize("border", BORDERS)
def test_gaussian_borders(image, border):
    expected = with_border(lambda padded: cv2.GaussianBlur(padded, (0, 0), 2), image, border, 6)
    assert_array_equal(reference(f"gaussian 2 {border}", image), expected)


@pytest.mark.parametrize("step", ["erode", "dilate", "open", "close"])
@pytest.mark.parametrize("size", [1, 3, 5, 15])
def test_morphology(image, step, size):
    operation = getattr(cv2, f"MORPH_{step.upper()}")
    expected = cv2.morphologyEx(image, operation, np.ones((size, size), np.uint8))
    assert_array_equal(reference(f"{step} {size}", image), expected)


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
