"""A file that holds more than its replacement would is left untouched, and the content is named."""

import base64
import io
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

from making import (
    FLIP,
    XMP_PREFIX,
    chunk,
    encoded,
    in_place,
    jpeg,
    photo,
    png,
    put,
    resource,
    segment,
    xmp,
)
from program import noise, npy_bytes, pixfuse

VIDEO = b"\0\0\0\x18ftypmp42" + noise(500).tobytes()
SMALL = jpeg(size=(16, 12))
GEOTIFF = [(33550, "d", 3, (1, 1, 0), True), (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0), True)]


def tiff(*pages, **options):
    """Each page is an array, and what else `write` takes."""
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        for image, more in pages:
            writer.write(image, metadata=None, **more, **options)
    return file.getvalue()


def by_pillow(format, *images, **options):
    file = io.BytesIO()
    images[0].save(file, format, save_all=len(images) > 1, append_images=images[1:], **options)
    return file.getvalue()


def with_xmp(properties, **options):
    return jpeg(segment(0xE1, XMP_PREFIX + xmp(properties)), **options)


PICTURE = Image.fromarray(photo())
GAIN = "<hdrgm:Version>1.0</hdrgm:Version>"
LEVEL = {"subfiletype": 1}
CASES = {
    "motion.jpg": (jpeg() + VIDEO, "a video"),
    "trailer.jpg": (jpeg() + b"notes of mine", "a trailer of 13 bytes"),
    "gain.jpg": (with_xmp(GAIN) + with_xmp(GAIN), "a gain map"),
    "stereo.jpg": (by_pillow("MPO", PICTURE, PICTURE), "MPO"),
    "depth.jpg": (
        with_xmp(f"<GDepth:Data>{base64.b64encode(SMALL).decode()}</GDepth:Data>"),
        "a depth map",
    ),
    "damaged.jpg": (jpeg(segment(0xE1, XMP_PREFIX + b"<x><y></x>")), "damaged XMP"),
    "hidden.jpg": (jpeg(segment(0xE7, b"Own\0" + SMALL)), "a picture in the marker APP7"),
    "thermal.jpg": (jpeg(segment(0xE1, b"FLIR\0\1\0\0FFF\0")), "a thermal image"),
    "path.jpg": (jpeg(segment(0xED, b"Photoshop 3.0\0" + resource(2000, bytes(26)))), "paths"),
    "cmyk.jpg": (by_pillow("JPEG", PICTURE.convert("CMYK")), "CMYK"),
    "cmyk.tif": (by_pillow("TIFF", PICTURE.convert("CMYK")), "CMYK"),
    "lab.tif": (tiff((photo(), {"photometric": "cielab"})), "Lab"),
    "levels.tif": (tiff((photo(), {}), (photo(32, 24), LEVEL)), "pyramid"),
    "below.tif": (
        tiff((photo(), {"subifds": 2}), (photo(20, 15), LEVEL), (photo(8, 6), LEVEL)),
        "pyramid",
    ),
    "geo.tif": (tiff((photo(), {"extratags": GEOTIFF})), "GeoTIFF"),
    "int32.tif": (tiff((np.full((4, 4), 2**24 + 1, "i4"), {})), "32-bit signed integers"),
    "double.tif": (tiff((np.full((4, 4), 0.1), {})), "64-bit floats"),
    "trailer.tif": (tiff((photo(), {})) + VIDEO, "a video"),
    "uint32.npy": (npy_bytes(np.ones((4, 4), "u4")), "32-bit integers"),
    "two.npy": (npy_bytes(photo()) * 2, "separate files"),
    "unsafe.png": (png(chunk(b"owNS", b"about the pixels")), "the chunk owNS"),
    "trailer.png": (png() + b"PK\3\4 an archive", "a trailer"),
    "poster.png": (
        by_pillow("PNG", PICTURE, PICTURE.rotate(9), PICTURE, default_image=True),
        "a still picture",
    ),
    "trailer.webp": (encoded(photo(), "WEBP") + VIDEO, "a video"),
    "trailer.bmp": (encoded(photo(), "BMP") + b"notes of mine", "a trailer"),
    "fourth.bmp": (encoded(noise(4, 4, 4), "BMP"), "a fourth channel"),
    "trailer.pgm": (b"P5 1 1 255 \0 and more", "a trailer"),
}


@pytest.mark.parametrize("name", CASES)
def test_it_is_refused_unless_the_loss_is_allowed(name):
    content, words = CASES[name]
    path = put(name, content)
    for options in ((), ("--dry-run",)):
        result = pixfuse("run", FLIP, path, "--in-place", *options, status=None)
        assert result.status != 0
        assert words in result.stderr
        assert path.read_bytes() == content
    pixfuse("run", FLIP, path, "-o", "expected.npy", "--type", "f32")
    assert words in in_place(path, FLIP, "--allow-loss")
    pixfuse("run", "", path, "-o", "found.npy")
    assert np.abs(np.load("found.npy").astype(float) - np.load("expected.npy")).mean() < 5
    if "bit" not in words:  # the type stays, with the values that `f32` holds
        assert in_place(path) == ""


def test_map_coordinates_are_kept_while_no_pixel_moves():
    in_place(put("a.tif", CASES["geo.tif"][0]), "invert")
    with tifffile.TiffFile("a.tif") as file:
        assert file.pages[0].tags[33922].value == (0, 0, 0, 5e5, 4e6, 0)


@pytest.mark.parametrize("name", ["a.tif", "a.npy"])
def test_integers_that_cannot_hold_the_result_are_a_loss(name):
    counts = noise(8, 8).astype("i2") - 99
    content = tiff((counts, {})) if name == "a.tif" else npy_bytes(counts)
    path = put(name, content)
    assert (
        "16-bit signed integers" in pixfuse("run", "box 3", path, "--in-place", status=None).stderr
    )
    assert path.read_bytes() == content
    in_place(path, "box 3", "--allow-loss")
    assert (tifffile.imread if name == "a.tif" else np.load)(path).dtype == "f4"


def test_a_listed_preview_is_no_loss():
    content = bytearray(by_pillow("MPO", PICTURE, PICTURE.resize((32, 24))))
    first_entry = content.index(b"MPF\0") + 4 + 8 + 2 + 3 * 12 + 4  # after three tags
    struct.pack_into("<I", content, first_entry + 16, 0x010001)  # "large thumbnail"
    path = put("a.jpg", content)
    assert in_place(path) == ""
    assert path.read_bytes().count(b"\xff\xd8") == 1
    assert b"MPF" not in path.read_bytes()
