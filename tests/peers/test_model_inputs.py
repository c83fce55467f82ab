"""`like=`, `letterbox` and the sizes that models ask for, against the libraries they follow."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pixfuse as pf
from peer import import_peer
from program import noise

cv2 = import_peer("cv2")
Image = import_peer("PIL.Image")

pytestmark = pytest.mark.parametrize("device", ["reference", "cpu"])


def random_shapes(count):
    """Widths and heights before and after. Some keep a side, or halve both."""
    random = np.random.default_rng(7)
    shapes = [(64, 48, 32, 24), (3, 700, 5, 90), (9, 40, 9, 77), (40, 9, 77, 9), (1, 1, 4, 3)]
    longest = random.choice([6, 40, 300], (count, 4))
    return shapes + random.integers(1, longest).tolist()


@pytest.mark.parametrize(("name", "flag"), [("linear", 1), ("nearest", 0)])
def test_like_opencv(device, name, flag):
    for index, (width, height, *size) in enumerate(random_shapes(150)):
        image = noise(height, width, 1 + index % 4)
        ours = pf.resize(image, size, filter=name, like="opencv", device=device)
        assert_array_equal(ours, cv2.resize(image, size, interpolation=flag).reshape(ours.shape))


@pytest.mark.parametrize(
    ("name", "flag"), [("nearest", 0), ("lanczos", 1), ("linear", 2), ("cubic", 3)]
)
def test_like_pillow(device, name, flag):
    for width, height, *size in random_shapes(100):
        image = noise(height, width, 3)
        ours = pf.resize(image, size, filter=name, like="pillow", device=device)
        assert_array_equal(ours, Image.fromarray(image).resize(size, flag))


def test_pillows_nearest_along_a_long_row(device):
    row = np.arange(90_001, dtype=np.float32)[None]
    for width in (30_000, 70_001, 180_002, 270_000):
        ours = pf.resize(row, (width, 1), filter="nearest", like="pillow", device=device)
        assert_array_equal(ours, Image.fromarray(row).resize((width, 1), 0))


def test_pillow_13_goes_height_first_if_that_shrinks_by_over_twice_as_much(device):
    image = noise(60, 50, 3)
    photo = Image.fromarray(image)
    for size, between in (((40, 39), (50, 39)), ((40, 40), (40, 60)), ((90, 61), (90, 60))):
        ours = pf.resize(image, size, like="pillow13", device=device)
        assert_array_equal(ours, photo.resize(between, 2).resize(size, 2))


def test_letterbox_as_ultralytics(device):
    for width, height, side, _ in [(1280, 721, 640, 0), (20, 5, 10, 0), *random_shapes(60)]:
        image = noise(height, width, 3)
        ratio = side / max(width, height)
        size = [max(round(length * ratio), 1) for length in (width, height)]
        left, top = ((side - length) // 2 for length in size)
        expected = np.full((side, side, 3), 114, np.uint8)
        expected[top : top + size[1], left : left + size[0]] = cv2.resize(image, size)
        assert_array_equal(pf.letterbox(image, side, device=device), expected)
