import csv
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from scenes import frame, lines, scene
from scipy import ndimage

from program import pixfuse, public_files

PHOTOS = [
    "photos/*",
    "jpeg/camera/*",
    "jpeg/orientation/Landscape_1.jpg",
    "jpeg/variants/cmyk.jpg",
    "webp/lossy-photo-exif.webp",
    "focus/pcb/*",
    "focus/camera-exposure/*step0.png",
]


def test_the_blurriest_come_first_and_below_cuts_the_list():
    Path("photos").mkdir()
    for name, defocus in (("a", 0), ("=b", 3), ("c", 1)):
        Image.fromarray(frame(defocus, scene(seed=defocus))).save(f"photos/{name}.png")
    ranked = lines("sharpness", "photos")
    assert [Path(row["file"]).stem for row in ranked] == ["=b", "c", "a"]
    assert lines("sharpness", "photos", "--threads", 1) == ranked
    assert lines("sharpness", "photos", "--below", ranked[2]["score"]) == ranked[:2]
    assert pixfuse("sharpness", "photos", "--below", 0).text == ""

    table = pixfuse("sharpness", "photos").text.splitlines()
    assert table[1].split() == [f"{ranked[0]['score']:.2f}", "photos/=b.png"]
    text = pixfuse("sharpness", "=b.png", "--csv", cwd="photos").text
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["file"], float(row["score"])) == ("'=b.png", ranked[0]["score"])


def test_each_page_is_ranked_and_a_bad_file_is_named():
    np.save("pages.npy", np.stack([frame(0), frame(2)])[..., None])
    Path("bad.jpg").write_text("no photo")
    assert [row["frame"] for row in lines("sharpness", "bad.jpg", "pages.npy", status=1)] == [1, 0]
    assert "bad.jpg" in pixfuse("sharpness", "bad.jpg", "pages.npy", status=1).stderr


def test_every_blurred_copy_ranks_below_every_public_photo():
    originals = [path for pattern in PHOTOS for path in public_files(pattern)]
    for path in originals:
        pixels = np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("L"), np.float32)
        blurred = ndimage.gaussian_filter(pixels, 2 * pixels.shape[1] / 1000)
        Image.fromarray(blurred.round().astype(np.uint8)).save(f"{path.stem}.jpg", quality=90)
    ranked = lines("sharpness", ".", *originals)
    scores = [round(row["score"], 2) for row in ranked]
    count = len(originals)
    print(f"{count} copies: {scores[0]} to {scores[count - 1]}", end="; ")
    print(f"originals: {scores[count]} to {scores[-1]}")
    assert {row["file"] for row in ranked[count:]} == set(map(str, originals))
    assert scores[count - 1] < 3 < scores[count]


def score_of(pixels, name="photo.png"):
    Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8)).save(name)
    (row,) = lines("sharpness", name)
    return row["score"]


def smooth_subject(seed):
    """Shaded balls before a graded backdrop: clean outlines, and no texture."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:600, :900]
    picture = 170 + x / 30
    for cx, cy, radius, level in rng.uniform([100, 100, 50, 20], [800, 500, 160, 110], (4, 4)):
        distance = np.hypot(x - cx, y - cy)
        cover = np.clip(radius - distance, 0, 1)
        picture += cover * (level + 20 * distance / radius - picture)
    return picture


@pytest.mark.parametrize("seed", range(2))
def test_a_smooth_subject_is_sharp_until_it_is_blurred_or_shaken(seed):
    subject = ndimage.gaussian_filter(smooth_subject(seed), 0.6)
    noise = np.random.default_rng(seed).normal(0, 3, subject.shape)
    assert score_of(subject) > 3
    assert score_of(subject + noise, "photo.jpg") > 3
    assert score_of(ndimage.gaussian_filter(subject, 2.5)) < 2
    assert score_of(ndimage.gaussian_filter(subject, 2.5) + noise, "photo.jpg") < 3
    assert score_of(ndimage.uniform_filter1d(subject, 15, axis=seed)) < 3


@pytest.mark.parametrize("width", [320, 800, 1024])
def test_a_picture_that_is_all_texture_is_not_taken_for_noise(width):
    texture = ndimage.gaussian_filter(255 * scene(width * 3 // 4, width, seed=width), 0.5)
    noise = np.random.default_rng(width).normal(0, 4, texture.shape)
    assert score_of(texture) > 3
    assert score_of(texture + noise) > 3
    assert score_of(ndimage.gaussian_filter(texture, 3) + noise, "photo.jpg") < 3


def test_stripes_are_not_taken_for_shake():
    stripes = np.tile(np.arange(320) // 40 % 2 * 200.0, (240, 1))
    assert score_of(stripes) > 3 > score_of(ndimage.gaussian_filter(stripes, 2))


def test_ruled_ink_on_a_clear_ground_is_sharp():
    ink = np.zeros((48, 64, 4))
    ink[:, ::6, 3] = 255
    assert score_of(ink) == score_of(255 - ink[..., 3]) > 3


def test_a_border_does_not_make_a_blurred_photo_sharp():
    sharp = smooth_subject(2)
    for margins in (30, ((60, 60), (0, 0))):
        assert score_of(np.pad(ndimage.gaussian_filter(sharp, 3), margins)) < 2
        assert score_of(np.pad(sharp, margins)) > 3


@pytest.mark.parametrize("shape", [(96, 128), (900, 1200)])
def test_a_frame_of_noise_has_nothing_to_judge_by(shape):
    rng = np.random.default_rng(shape[0])
    noise = rng.normal(size=shape)
    hot = 8 + 2 * noise
    hot.flat[rng.integers(hot.size, size=20)] = 200
    for pixels in (rng.uniform(0, 255, shape), 1.5 * noise, hot):
        assert score_of(pixels) == 0
    assert score_of(12 + 3 * noise, "capped.jpg") == 0
