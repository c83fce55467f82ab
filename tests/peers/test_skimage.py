"""The reference executor's Sauvola threshold against scikit-image's."""

import numpy as np
import pytest

from peer import by_channel, import_peer, reference, white
from program import pixfuse, public_files

filters = import_peer("skimage.filters")


@pytest.mark.parametrize(("size", "k"), [(3, 0.2), (15, 0.2), (31, 0.5), (51, 0.05)])
def test_all_but_one_pixel_in_ten_thousand(integer_image, size, k):
    theirs = by_channel(lambda c: c > filters.threshold_sauvola(c, size, k), integer_image)
    ours = reference(f"sauvola {size} k={k}", integer_image)
    assert np.mean(ours != 255 * theirs) <= 1e-4


def test_floats_and_a_given_range(real_image):
    theirs = by_channel(lambda c: c > filters.threshold_sauvola(c, 15, r=0.3), real_image)
    assert np.mean(reference("sauvola 15 range=0.3", real_image) != 255 * theirs) <= 1e-4


def f_measure(ink, truth):
    return 2 * np.sum(ink & truth) / (ink.sum() + truth.sum())


@pytest.mark.parametrize("device", ["reference", "cpu"])
def test_a_manuscript_is_as_close_to_its_truth(device):
    def result(pipeline, pattern):
        pixfuse("run", pipeline, public_files(pattern)[0], "-o", "out.npy", "--device", device)
        return np.atleast_3d(np.load("out.npy"))[..., 0]  # the page has alpha, all opaque

    truth = result("", "documents/*-GroundTruth.pbm") == 0
    gray = result("gray", "documents/*.png")
    ours = f_measure(result("gray | sauvola 31", "documents/*.png") != white(gray), truth)
    theirs = f_measure(gray <= filters.threshold_sauvola(gray, 31), truth)
    assert ours >= theirs > 0.85
