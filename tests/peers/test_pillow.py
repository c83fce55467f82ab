"""The reference executor's resampling and compositing against Pillow's."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from peer import assert_within, by_channel, import_peer, reference
from program import noise, pixfuse

Image = import_peer("PIL.Image")

FILTERS = {"linear": Image.BILINEAR, "cubic": Image.BICUBIC, "lanczos": Image.LANCZOS}
SIZES = [(50, 40), (17, 80), (333, 201), (1, 1), (400, 9), (131, 30), (85, 70), (100, 139)]


def resized(image, size, name):
    def resize(channel):
        return np.asarray(Image.fromarray(channel).resize(size, FILTERS[name]))

    return by_channel(resize, image)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", FILTERS)
class TestResize:
    @staticmethod
    def ours(image, size, name):
        return reference(f"resize {size[0]}x{size[1]} filter={name}", image)

    def test_u8_is_exact(self, image, size, name):
        assert_array_equal(self.ours(image, size, name), resized(image, size, name))

    def test_u16_is_within_one(self, deep_image, size, name):
        assert_within(1, self.ours(deep_image, size, name), resized(deep_image, size, name))

    def test_f32(self, real_image, size, name):
        assert_within(1e-6, self.ours(real_image, size, name), resized(real_image, size, name))


def clear_ink():
    """Black lines, on a clear ground that hides black too."""
    pixels = np.zeros((48, 64, 4), np.uint8)
    pixels[:, ::6, 3] = 255
    return pixels


@pytest.mark.parametrize("pixels", [clear_ink(), noise(31, 47, 4), noise(31, 47, 2)])
def test_rgb_lays_alpha_over_white(pixels):
    def result(pipeline):
        pixfuse("run", pipeline, "in.png", "-o", "out.npy")
        return np.load("out.npy")

    Image.fromarray(pixels).save("in.png")
    picture = Image.fromarray(pixels).convert("RGBA")
    paper = Image.new("RGBA", picture.size, "white")
    assert_array_equal(result("rgb"), Image.alpha_composite(paper, picture).convert("RGB"))
    if pixels.shape[2] == 4:
        assert_array_equal(result("channels 0,1,2"), picture.convert("RGB"))
