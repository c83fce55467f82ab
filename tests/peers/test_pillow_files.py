"""Files against Pillow: each opens with Pillow's pixels, or is refused for a reason it confirms."""

import os

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from peer import import_peer
from program import noise, pixfuse, public_files, refusal

Image = import_peer("PIL.Image")

ORIENTATION_TAG = 0x0112
PNG_DEPTH_OFFSET = 24


def reason_to_refuse(path, picture):
    content = path.read_bytes()
    # Pillow opens 16-bit colour as 8-bit, so the header has to tell.
    deep_png = picture.format == "PNG" and content[PNG_DEPTH_OFFSET] == 16
    deep_pnm = picture.format == "PPM" and b"65535" in content[:100]
    if deep_png or deep_pnm or picture.mode.startswith("I"):
        return "16-bit"
    if picture.has_transparency_data:
        return "alpha"
    if picture.mode == "CMYK":
        return "CMYK"
    orientation = picture.getexif().get(ORIENTATION_TAG, 1)
    return f"EXIF orientation {orientation}" if orientation > 1 else None


@pytest.mark.parametrize("pattern", ["png/valid/*", "png/misnamed/*", "jpeg/*/*", "pnm/*"])
def test_public_files(pattern):
    for path in public_files(pattern):
        with Image.open(path) as picture:
            if reason := reason_to_refuse(path, picture):
                message = refusal("run", "", path, "-o", "out.npy", status=1)
                assert f"{path}: " in message
                assert reason in message
                continue
            expected = np.asarray(picture.convert("L" if picture.mode in "1L" else "RGB"))
        pixfuse("run", "", path, "-o", "out.npy")
        assert_array_equal(np.load("out.npy"), expected, err_msg=str(path))


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("png/invalid/*", "PNG"),
        ("tiff/bigtiff/*", "TIFF files are not supported"),
        ("webp/*", "WebP files are not supported"),
        ("bmp/*", "BMP files are not supported"),
    ],
)
def test_invalid_and_foreign_files_are_refused(pattern, cause):
    for path in public_files(pattern):
        message = refusal("run", "", path, "-o", "out.npy", status=1)
        assert cause in message.removeprefix(f"pixfuse: {path}")
    assert os.listdir() == []


@pytest.mark.parametrize("name", ["out.png", "out.pnm"])
def test_pillow_reads_what_we_write(image, name):
    np.save("in.npy", image)
    pixfuse("run", "", "in.npy", "-o", name)
    with Image.open(name) as picture:
        assert_array_equal(np.asarray(picture), image)


def test_jpeg_is_written_as_pillow_writes_it_at_quality_95(image):
    np.save("in.npy", image)
    pixfuse("run", "", "in.npy", "-o", "ours.jpg")
    Image.fromarray(image).save("theirs.jpg", quality=95)
    with Image.open("ours.jpg") as ours, Image.open("theirs.jpg") as theirs:
        assert_array_equal(np.asarray(ours), np.asarray(theirs))


def test_pillow_reads_our_bitmap():
    np.save("in.npy", noise(5, 13))
    pixfuse("run", "threshold 128", "in.npy", "-o", "out.pbm")
    with Image.open("out.pbm") as picture:
        assert_array_equal(np.asarray(picture), noise(5, 13) >= 128)
