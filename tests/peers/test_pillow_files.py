"""Files against Pillow: each opens with Pillow's pixels, and Pillow opens ours."""

import os

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from peer import import_peer
from program import noise, pixfuse, public_files, refusal

Image = import_peer("PIL.Image")
ImageOps = import_peer("PIL.ImageOps")

PNG_DEPTH_OFFSET = 24


def assert_same_pixels(ours, picture, path):
    if picture.mode.startswith("I"):
        colours = ours[..., 0] if ours.ndim == 3 else ours  # Pillow gives deep gray no alpha
        assert_array_equal(colours, np.asarray(picture), err_msg=str(path))
        return
    if ours.dtype == np.uint16:  # Pillow opens other deep images as 8-bit
        ours = ours >> 8 if picture.format == "PNG" else np.round(ours / 257)
    mode = ["L", "LA", "RGB", "RGBA"][np.atleast_3d(ours).shape[2] - 1]
    assert mode.endswith("A") == picture.has_transparency_data, path
    theirs = np.asarray(picture.convert(mode))
    if picture.mode == "L" and picture.has_transparency_data and depth_of(path) < 8:
        # Pillow stretches these levels but not the transparent one, and so never finds it.
        level = picture.info["transparency"] * 255 // (2 ** depth_of(path) - 1)
        theirs = np.dstack([theirs[..., 0], 255 * (theirs[..., 0] != level)])
    if picture.mode == "RGB" and picture.has_transparency_data and depth_of(path) == 16:
        ours, theirs = ours[..., :3], theirs[..., :3]  # nor a deep transparent colour
    assert_array_equal(ours, theirs, err_msg=str(path))


def depth_of(png):
    return png.read_bytes()[PNG_DEPTH_OFFSET]


@pytest.mark.parametrize("pattern", ["png/valid/*", "png/misnamed/*", "jpeg/*/*", "pnm/*"])
def test_public_files(pattern):
    for path in public_files(pattern):
        with Image.open(path) as picture:
            pixfuse("run", "", path, "-o", "out.npy")
            ImageOps.exif_transpose(picture, in_place=True)
            assert_same_pixels(np.load("out.npy"), picture, path)


def test_invalid_files_are_refused():
    for path in public_files("png/invalid/*"):
        message = refusal("run", "", path, "-o", "out.npy", status=1)
        assert "cannot decode the PNG: " in message.removeprefix(f"pixfuse: {path}")
    assert os.listdir() == []


@pytest.mark.parametrize("name", ["out.png", "out.pnm"])
def test_pillow_reads_what_we_write(image, name):
    np.save("in.npy", image)
    pixfuse("run", "", "in.npy", "-o", name)
    with Image.open(name) as picture:
        assert_array_equal(np.asarray(picture), image)


@pytest.mark.parametrize("name", ["out.png", "out.pgm"])
def test_pillow_reads_our_deep_gray(deep_image, name):
    gray = np.atleast_3d(deep_image)[..., 0]
    np.save("in.npy", gray)
    pixfuse("run", "", "in.npy", "-o", name)
    with Image.open(name) as picture:
        assert_array_equal(np.asarray(picture), gray)


@pytest.mark.parametrize("channels", [2, 4])
def test_alpha_survives_a_png(channels):
    Image.fromarray(noise(9, 7, channels)).save("in.png")
    pixfuse("run", "", "in.png", "-o", "out.png")
    with Image.open("out.png") as picture:
        assert_array_equal(np.asarray(picture), noise(9, 7, channels))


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
