"""Damage that codecs only warn of is refused, and files that merely look damaged are read."""

import io
import re
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

from peer import import_peer
from program import noise, pixfuse, refusal

Image = import_peer("PIL.Image")

END = b"\xff\xd9"
CODINGS = [{}, {"progressive": True}, {"restart_marker_blocks": 2}]


def saved(image, format="JPEG", **options):
    file = io.BytesIO()
    Image.fromarray(image).save(file, format, **options)
    return file.getvalue()


def assert_reads_as(content, expected):
    Path("in.bin").write_bytes(content)
    for source in "in.bin", "-":
        pixfuse("run", "", source, "-o", "out.npy", stdin=content)
        assert_array_equal(np.load("out.npy"), expected)


def refusal_of(content):
    Path("in.bin").write_bytes(content)
    return refusal("run", "", "in.bin", "-o", "out.npy", status=1)


def flipped(content, bit):
    changed = bytearray(content)
    changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)


@pytest.mark.parametrize("coding", CODINGS)
def test_a_flipped_bit_fails_whenever_libjpeg_finds_bytes_left_over(coding, capfd):
    cv2 = import_peer("cv2")  # it lets libjpeg print its warnings
    content = saved(noise(128, 128, 3), **coding)
    found = 0
    for bit in np.random.default_rng(0).integers(8 * 700, 8 * len(content) - 16, 150):
        cv2.imdecode(np.frombuffer(flipped(content, bit), "u1"), cv2.IMREAD_COLOR)
        if "extraneous bytes" in capfd.readouterr().err and found < 20:
            found += 1
            assert "cannot decode the JPEG" in refusal_of(flipped(content, bit))
    assert found >= 5


@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize("padding", [b"\0", b"\0" * 3, b"\0" * 20, b"\xff" * 9, b"\xaa" * 16])
def test_padding_before_markers_passes(coding, padding):
    content = saved(noise(64, 96, 3), **coding)
    scan = content.index(b"\xff\xda")
    rest = re.sub(b"(?=\xff[\xc4\xd0-\xda])", padding, content[scan:])
    assert_reads_as(content[:scan] + b"junk" + rest, Image.open(io.BytesIO(content)))


@pytest.mark.parametrize("coding", CODINGS)
def test_a_jpeg_may_lack_its_end_marker_but_no_more(coding):
    content = saved(noise(48, 64, 3), **coding)
    assert_reads_as(content.removesuffix(END), Image.open(io.BytesIO(content)))
    last_part = [found.start() for found in re.finditer(b"\xff[\xc4\xd0-\xd7]", content)][-1]
    for cut in content[:-3], content[:last_part], content[:-20] + bytes(4000):
        assert "truncated" in refusal_of(cut)


@pytest.mark.parametrize("compression", ["group3", "group4", "tiff_ccitt"])
def test_a_fax_line_of_the_wrong_length_fails(compression):
    page = noise(20, 64) > 200
    content = saved(page, "TIFF", compression=compression)
    assert_reads_as(content, 255 * page)
    width = struct.pack("<HHIH", 256, 3, 1, 64)
    assert "cannot decode the TIFF" in refusal_of(content.replace(width, width[:-2] + b"\x3c\0"))


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(
    ("dtype", "samples", "nodata"), [("u1", 1, 0), ("u2", 3, 7), ("f4", 1, -9999.5)]
)
def test_a_sparse_tiff(compression, dtype, samples, nodata):
    tiles = [np.full((16, 16, samples), 200, dtype), *[None] * 63]
    tifffile.imwrite(
        "a.tif",
        iter(tiles),
        shape=(16, 1020, samples)[: 2 + (samples > 1)],
        dtype=dtype,
        tile=(16, 16),
        compression=compression,
        extratags=[(42113, "s", 0, str(nodata))] * (nodata != 0),
    )
    expected = np.full((16, 1020, samples), nodata, dtype).squeeze()
    expected[:, :16] = 200
    assert_reads_as(Path("a.tif").read_bytes(), expected)


def test_a_tiff_that_lists_too_few_strips_is_not_sparse():
    tifffile.imwrite("a.tif", noise(32, 16), rowsperstrip=8, compression="zlib")
    with tifffile.TiffFile("a.tif", mode="r+b") as file:
        file.pages[0].tags["ImageLength"].overwrite(64)
    assert "truncated" in refusal_of(Path("a.tif").read_bytes())
