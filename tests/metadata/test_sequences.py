"""Files that follow each other are pages, and so are the planes of MetaMorph's stacks."""

import io
import shutil
import struct
import subprocess

import numpy as np
import pytest
import tifffile
from PIL import Image

import pixfuse as pf
from making import encoded, in_place, jpeg, put
from program import noise, npy_bytes, pixfuse, refusal


def frames_by_every_way(content):
    path = put("frames.bin", content)
    from_file = pixfuse("run", "", path, "-o", "-", "--format", "npy").stdout
    assert pixfuse("run", "", "-", "-o", "-", "--format", "npy", stdin=content).stdout == from_file
    frames = pf.read(content)
    assert np.array_equal(pf.read(path), frames)
    assert np.array_equal(np.load(io.BytesIO(from_file)), frames)
    return frames


@pytest.mark.parametrize(
    "options", ["-f mjpeg", *(f"-f image2pipe -c:v {codec}" for codec in ("png", "bmp", "tiff"))]
)
def test_what_ffmpeg_pipes(options):
    if shutil.which("ffmpeg") is None:
        pytest.skip("ffmpeg is not installed")
    command = f"ffmpeg -v error -f lavfi -i testsrc=s=64x48:d=0.4 {options} -"
    frames = frames_by_every_way(subprocess.run(command.split(), capture_output=True).stdout)
    assert frames.shape == (10, 48, 64, 3)
    assert len({frame.tobytes() for frame in frames}) == 10


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "BMP", "TIFF"])
@pytest.mark.parametrize("padding", [b"", b"\0\0\0", b"\xff\xff"])
def test_files_in_a_row(format, padding):
    files = [encoded(frame, format) for frame in noise(3, 16, 24, 3)]
    expected = [np.asarray(Image.open(io.BytesIO(file))) for file in files]
    assert np.array_equal(frames_by_every_way(padding.join(files)), expected)
    with pytest.raises(pf.Error, match="truncated"):
        pf.read(b"".join(files)[:-40])


def tiff_bytes(image, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, image, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "save",
    [
        npy_bytes,
        lambda frame: npy_bytes(np.asfortranarray(frame)),
        lambda frame: tiff_bytes(frame, bigtiff=True, byteorder=">", tile=(16, 16)),
        lambda frame: tiff_bytes(frame, compression="zlib", rowsperstrip=3),
    ],
)
def test_arrays_and_tiffs_in_a_row(save):
    frames = noise(3, 16, 24, 3)
    content = b"".join(map(save, frames))
    assert np.array_equal(frames_by_every_way(content), frames)
    with pytest.raises(pf.Error, match="truncated"):
        pf.read(content[:-40])
    path = put("a.bin", content)
    assert "separate files" in refusal("run", "invert", path, "--in-place", status=1)
    assert path.read_bytes() == content


def animated_png(frames):
    rest = [Image.fromarray(frame) for frame in frames[1:]]
    return encoded(frames[0], "PNG", save_all=True, append_images=rest)


@pytest.mark.parametrize("save", [npy_bytes, tiff_bytes, animated_png])
@pytest.mark.parametrize("counts", [(7, 7), (7, 1), (1, 7)])
def test_a_row_of_files_that_have_pages_is_refused(save, counts):
    with pytest.raises(pf.Error, match=r"in a row.* save each under its own name"):
        pf.read(b"".join(save(noise(count, 16, 24, 3)) for count in counts))


def test_pages_may_differ_in_size_and_hold_thumbnails():
    exif = b"Exif\0\0II*\0\x08\0\0\0" + bytes(6) + jpeg(size=(8, 8))
    content = jpeg(exif=exif) + jpeg(size=(32, 24), exif=exif) + jpeg(size=(80, 60))
    assert [page.shape[1] for page in pf.pages(content)] == [64, 32, 80]


def test_an_mpo_is_one_page():
    file = io.BytesIO()
    picture = Image.fromarray(noise(16, 24, 3))
    picture.save(file, "MPO", save_all=True, append_images=[picture])
    assert pf.read(file.getvalue()).shape == (16, 24, 3)
    assert pf.read(file.getvalue() * 3).shape == (3, 16, 24, 3)


@pytest.mark.parametrize(("order", "count"), [("<", 7), (">", 2)])
def test_metamorph(order, count):
    planes = (noise(count, 6, 6).astype("u2") * 200).astype(order + "u2")
    end = 8 + planes.nbytes
    tags = {256: 6, 257: 6, 258: 16, 259: 1, 262: 1, 273: 8, 278: 6, 279: 72}
    entries = [(tag, 4, 1, value) for tag, value in tags.items()]
    entries += [(33628, 4, 2, end), (33629, 5, count, end + 16)]
    body = planes.tobytes() + struct.pack(order + "4I", 0, 0, 1, 0)
    body += struct.pack(order + "6I", 1, 2, 2460000, 0, 2460000, 0) * count
    table = b"".join(struct.pack(order + "HHII", *entry) for entry in entries)
    content = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8 + len(body))
    content += body + struct.pack(order + "H", len(entries)) + table + bytes(4)
    assert np.array_equal(frames_by_every_way(content)[..., 0], planes)
    assert "MetaMorph" in in_place(put("a.stk", content), "invert", "--allow-loss")
    assert np.array_equal(tifffile.imread("a.stk"), 65535 - planes)
