"""Frames a few pixels wide, which the codecs move in bands of rows, against Pillow and tifffile."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

from peer import import_peer
from program import noise, pixfuse, refusal

Image = import_peer("PIL.Image")

SAMPLES = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # in a pixel, by PNG's colour type
DEPTHS = {0: (1, 2, 4, 8, 16), 2: (8, 16), 3: (1, 2, 4, 8), 4: (8, 16), 6: (8, 16)}
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
ADAM7 += [(0, 1, 1, 2)]
SEVERAL_BANDS = 70_001


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def filtered(samples, depth, random):
    """The lines of one pass, each with a filter of its own."""
    flat = samples.reshape(len(samples), -1)
    bits = flat[..., None] >> np.arange(depth)[::-1] & 1
    rows = np.packbits(bits.reshape(len(flat), -1), axis=1).astype(int)
    back = max(depth * samples.shape[2] // 8, 1)
    padded = np.pad(rows, ((1, 0), (back, 0)))
    left, up, corner = near = np.stack(
        [padded[1:, :-back], padded[:-1, back:], padded[:-1, :-back]]
    )
    paeth = np.choose(np.abs(left + up - corner - near).argmin(axis=0), near)
    kinds = random.integers(0, 5, (len(rows), 1))
    predicted = np.choose(kinds, [0, left, up, (left + up) // 2, paeth])
    return np.hstack([kinds, rows - predicted]).astype("u1").tobytes()


def png(width, height, data, kind=0, depth=8, interlaced=False, before=b"", after=b""):
    header = chunk(b"IHDR", struct.pack(">2I5B", width, height, depth, kind, 0, 0, interlaced))
    parts = b"".join(chunk(b"IDAT", part) for part in (data[:7], b"", data[7:-2], data[-2:]))
    return b"\x89PNG\r\n\x1a\n" + header + before + parts + after + chunk(b"IEND", b"")


def pixels_of(path):
    pixfuse("run", "", path, "-o", "out.npy")
    return np.atleast_3d(np.load("out.npy"))


def by_pillow(path):
    with Image.open(path) as picture:
        return np.asarray(picture.convert("RGBA") if picture.mode == "P" else picture)


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(("kind", "depth"), [(k, d) for k in DEPTHS for d in DEPTHS[k]])
def test_every_kind_of_png(kind, depth, interlaced):
    random = np.random.default_rng([kind, depth, interlaced])
    for width, height, transparent in (1, SEVERAL_BANDS, 0), (3, 9001, 1), (7, 256, 0):
        samples = random.integers(0, 2**depth, (height, width, SAMPLES[kind]))
        passes = [samples[y::dy, x::dx] for x, y, dx, dy in ADAM7] if interlaced else [samples]
        lines = b"".join(filtered(part, depth, random) for part in passes if part.size)
        white = 65535 if depth == 16 else 255
        expected, before = samples * (white // (2**depth - 1)), b""
        if kind == 3:
            palette = random.integers(0, 256, (2**depth, 4), "u1")
            palette[:, 0], palette[-1, 3] = np.arange(2**depth), 255
            before = chunk(b"PLTE", palette[:, :3].tobytes())
            before += chunk(b"tRNS", palette[:-1, 3].tobytes()) * transparent
            expected = palette[samples[..., 0], : 3 + transparent]
        elif transparent and kind < 3:
            before = chunk(b"tRNS", samples[5, 0].astype(">u2").tobytes())
            expected = np.dstack([expected, white * (samples != samples[5, 0]).any(axis=2)])
        content = png(width, height, zlib.compress(lines, 1), kind, depth, interlaced, before)
        Path("a.png").write_bytes(content)
        assert_array_equal(pixels_of("a.png"), expected)

        theirs = by_pillow("a.png")
        pixfuse("run", "flip vertical", "a.png", "--in-place")
        assert Path("a.png").read_bytes()[:33] == content[:33]  # the same header
        assert_array_equal(by_pillow("a.png"), theirs[::-1])
        assert_array_equal(pixels_of("a.png"), expected[::-1])


@pytest.mark.parametrize("width", [1, 8])
def test_damage_is_refused_as_libpng_refuses_it_in_a_wider_file(width):
    line = bytes(1 + width)
    whole = zlib.compress(line * 300)
    sound = png(width, 300, whole)
    damaged = {
        "Not enough image data": png(width, 301, whole),
        "bad adaptive filter": png(width, 300, zlib.compress(line * 299 + b"\5" + line[1:])),
        "IDAT: CRC error": sound[:-13] + bytes([sound[-13] ^ 1]) + sound[-12:],
        "IDAT: ": png(width, 300, whole[:2] + b"\xff" + whole[3:]),
        "unhandled critical chunk": png(width, 300, whole, after=chunk(b"ABCD", b"")),
        "truncated": sound[:-20],
    }
    for cause, content in damaged.items():
        Path("a.png").write_bytes(content)
        assert cause in refusal("run", "", "a.png", "-o", "out.npy", status=1)
    Path("a.png").write_bytes(png(width, 299, whole, after=chunk(b"tEXt", b"a\0b")))
    assert pixels_of("a.png").shape == (299, width, 1)  # a surplus row is passed over


def test_a_wrong_checksum_of_the_pixels_is_refused():
    Path("a.png").write_bytes(png(1, 300, zlib.compress(bytes(600))[:-4] + b"1234"))
    assert "incorrect data check" in refusal("run", "", "a.png", "-o", "out.npy", status=1)


@pytest.mark.parametrize("width", [1, 3, 17])
@pytest.mark.parametrize("mode", ["1", "L", "RGB", "P"])
@pytest.mark.parametrize("name", ["a.bmp", "a.pnm", "a.tif", "a.png"])
def test_pillows_files_are_read_and_written(name, mode, width):
    picture = Image.fromarray(noise(SEVERAL_BANDS // width, width, 3))
    picture = picture.convert("RGB" if (mode, name) == ("P", "a.pnm") else mode)
    picture.save(name)
    expected = np.atleast_3d(picture.convert("L" if mode in "1L" else "RGB"))
    assert_array_equal(pixels_of(name), expected)
    pixfuse("run", "flip vertical", name, "--in-place")
    pixfuse("run", "", "out.npy", "-o", f"new-{name}", *["--save", "bits=1"] * (mode == "1"))
    for path, rows in (name, expected[::-1]), (f"new-{name}", expected):
        with Image.open(path) as written:
            assert_array_equal(np.atleast_3d(written.convert("L" if mode in "1L" else "RGB")), rows)


@pytest.mark.parametrize("dtype", ["u1", "i2"])
def test_a_tiff_in_planes(dtype):
    planes = noise(3, SEVERAL_BANDS, 2).astype(dtype)
    tifffile.imwrite("a.tif", planes, photometric="rgb", planarconfig="separate")
    assert_array_equal(pixels_of("a.tif"), planes.transpose(1, 2, 0))
    pixfuse("run", "flip vertical", "a.tif", "--in-place")
    assert_array_equal(tifffile.imread("a.tif"), planes[:, ::-1])
