"""The reference executor against torchvision. It needs nothing else but NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from peer import assert_within, reference

transforms = pytest.importorskip("torchvision.transforms.functional", reason="needs torchvision")
torch = pytest.importorskip("torch")

IMAGENET = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])


def planes(image):
    return torch.from_numpy(np.atleast_3d(image).transpose(2, 0, 1).copy())


def test_normalize_imagenet(image):
    colour = reference("rgb", image)
    expected = transforms.normalize(transforms.to_tensor(colour), *IMAGENET)
    assert_within(1e-6, reference("normalize imagenet | planar", colour), expected.numpy())


def test_normalize_by_one_mean(image):
    expected = transforms.normalize(transforms.to_tensor(image), [0.5], [0.25])
    assert_within(1e-6, reference("normalize mean=0.5 std=0.25 | planar", image), expected.numpy())


@pytest.mark.parametrize("width", [1, 40, 41, 42, 43, 200, 201, 202, 203])
@pytest.mark.parametrize("height", [30, 31, 32, 33, 150, 151])
def test_centre_crop(image, width, height):
    expected = transforms.center_crop(planes(image), [height, width])
    assert_array_equal(reference(f"crop {width}x{height} | planar", image), expected.numpy())


@pytest.mark.parametrize("side", [7, 50, 64, 99, 256])
def test_the_short_side_truncates(image, side):
    expected = transforms.resize(planes(image), side, antialias=True)
    assert reference(f"resize short={side} | planar", image).shape == tuple(expected.shape)
