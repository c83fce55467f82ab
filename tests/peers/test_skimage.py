"""The reference executor's thresholds against scikit-image's."""

import numpy as np
import pytest

from peer import by_channel, import_peer, measured, reference, white
from program import pixfuse, public_files, refusal

filters = import_peer("skimage.filters")


@pytest.mark.parametrize(("size", "k"), [(3, 0.2), (15, 0.2), (31, 0.5), (51, 0.05)])
def test_all_but_one_pixel_in_ten_thousand(integer_image, size, k):
    theirs = by_channel(lambda c: c > filters.threshold_sauvola(c, size, k), integer_image)
    ours = reference(f"sauvola {size} k={k}", integer_image)
    assert np.mean(ours != 255 * theirs) <= 1e-4


def test_floats_and_a_given_range(real_image):
    theirs = by_channel(lambda c: c > filters.threshold_sauvola(c, 15, r=0.3), real_image)
    assert np.mean(reference("sauvola 15 range=0.3", real_image) != 255 * theirs) <= 1e-4


def counts():
    y, x = np.mgrid[:48, :64]
    return np.where(x < 16, 1200, 300) + (x * 7 + y * 13) % 39 - 19


@pytest.mark.parametrize(("dtype", "unit"), [(np.int16, 1), (np.float32, 1), (np.float32, 1e-9)])
def test_otsu_of_counts(dtype, unit):
    assert measured("threshold otsu | count", (counts() * unit).astype(dtype))["count"] == 768


def test_a_histogram_of_counts_needs_a_range():
    image = counts().astype(np.int16)
    np.save("counts.npy", image)
    assert "give range=" in refusal("run", "histogram", "counts.npy")
    expected, _ = np.histogram(image, 65536, (-0.5 / 51, 1285 + 0.5 / 51))
    assert measured("histogram range=0,1285", image)["histogram"] == [expected.tolist()]
    assert sum(measured("histogram range=0,1000", image)["histogram"][0]) == 2304


def test_otsu_beside_a_margin_of_nan():
    y, x = np.mgrid[:20, :20]
    image = np.where(x < 10, np.nan, np.where(y < 5, 0.8, 0.6)).astype(np.float32)
    assert measured("threshold otsu | count", image)["count"] == 50


@pytest.mark.parametrize("seed", range(4))
def test_otsu_of_heights_with_holes(seed):
    random = np.random.default_rng(seed)
    heights = random.normal(random.choice([-400, 250], (80, 90), p=[0.7, 0.3]), 200) * 10.0**seed
    level = filters.threshold_otsu(heights, nbins=65536)
    heights = np.vstack([heights, random.choice([np.nan, np.inf, -np.inf], (40, 90))])
    ours = reference("threshold otsu", heights.astype(np.float32))
    assert np.mean(ours != 255 * (heights > level)) <= 1e-3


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
