"""`--palette indices`, against the indices that Pillow and tifffile wrote."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

import pixfuse as pf
from program import pixfuse, refusal

INDICES = ("--palette", "indices")


def labels(bits, shape=(9, 13)):
    return np.random.default_rng(bits).integers(0, 1 << bits, shape, dtype=np.uint8)


def colours(bits):
    """Two entries are alike, so that no index can be told from its colour."""
    table = np.random.default_rng(7).integers(0, 256, (1 << bits, 3), dtype=np.uint8)
    table[1] = table[0]
    return table


def pillow_image(indices, bits):
    image = Image.frombytes("P", indices.shape[::-1], indices.tobytes())
    image.putpalette(colours(bits).tobytes())
    return image


def packed_rows(indices, bits):
    return np.packbits(
        np.unpackbits(indices[..., None], axis=-1)[..., -bits:].reshape(len(indices), -1), axis=1
    )


def save(path, indices, bits, **options):
    height, width = indices.shape
    if path.endswith(".png"):
        pillow_image(indices, bits).save(path, bits=bits, **options)
    elif path.endswith(".bmp"):
        rows = packed_rows(indices[::-1], bits)
        rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4)))
        table = np.pad(colours(bits)[:, ::-1], ((0, 0), (0, 1))).tobytes()
        start = 54 + len(table)
        header = struct.pack(
            "<2sI4xIIiiHH24x", b"BM", start + rows.size, start, 40, width, height, 1, bits
        )
        Path(path).write_bytes(header + table + rows.tobytes())
    else:
        table = (colours(bits).T * np.uint16(257)).astype("<u2").tobytes()
        pixels = packed_rows(indices, bits).tobytes()
        tags = {256: width, 257: height, 258: bits, 262: 3, 273: 8 + len(table), 279: len(pixels)}
        fields = [struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items()]
        fields.append(struct.pack("<HHII", 320, 3, len(table) // 2, 8))
        data = table + pixels + bytes(len(pixels) % 2)
        directory = struct.pack("<H", len(fields)) + b"".join(fields) + bytes(4)
        Path(path).write_bytes(struct.pack("<4sI", b"II*\0", 8 + len(data)) + data + directory)


FORMS = [(f"a.{kind}", bits) for kind in ("png", "tif", "bmp") for bits in (1, 2, 4, 8)]


@pytest.mark.parametrize(("path", "bits"), FORMS)
@pytest.mark.parametrize("shape", [(9, 13), (300, 3)])
def test_every_depth_gives_its_indices(path, bits, shape):
    indices = labels(bits, shape)
    save(path, indices, bits)
    assert np.array_equal(pf.read(path), colours(bits)[indices])
    assert np.array_equal(pf.read(path, palette="indices"), indices)
    pixfuse("run", "", path, *INDICES, "-o", "out.png")
    assert np.array_equal(Image.open("out.png"), indices)


@pytest.mark.parametrize(("path", "bits"), FORMS)
def test_in_place_the_palette_stays(path, bits):
    indices = labels(bits)
    save(path, indices, bits)
    size = Path(path).stat().st_size
    pixfuse("run", "flip horizontal", path, *INDICES, "--in-place")
    assert np.array_equal(pf.read(path, palette="indices"), indices[:, ::-1])
    assert np.array_equal(pf.read(path), colours(bits)[indices[:, ::-1]])
    assert Path(path).stat().st_size < size + 100


@pytest.mark.parametrize("path", ["a.png", "a.tif", "a.bmp"])
@pytest.mark.parametrize(
    "flags", [["add 9"], ["rgb"], ["", "--save", "bits=8"], ["rgb", "--dry-run"]]
)
def test_in_place_a_result_that_loses_the_palette_is_refused(path, flags):
    save(path, labels(2), 2)
    before = Path(path).read_bytes()
    assert "its palette" in refusal("run", *flags, path, *INDICES, "--in-place", status=1)
    assert Path(path).read_bytes() == before


def test_the_loss_of_the_palette_can_be_allowed():
    save("a.png", labels(2), 2)
    pixfuse("run", "add 9", "a.png", *INDICES, "--in-place", "--allow-loss")
    assert np.array_equal(Image.open("a.png"), labels(2) + 9)


def test_transparency_and_gamma_belong_to_the_colours():
    save("a.png", labels(4), 4, transparency=3)
    content = Path("a.png").read_bytes()
    gamma = b"gAMA" + struct.pack(">I", 100_000)
    chunk = struct.pack(">I", 4) + gamma + struct.pack(">I", zlib.crc32(gamma))
    Path("a.png").write_bytes(content[:33] + chunk + content[33:])
    indices, meta = pf.read("a.png", palette="indices", meta=True)
    assert np.array_equal(indices, labels(4))
    assert meta.profile == b""
    pixfuse("run", "", "a.png", *INDICES, "--in-place")
    assert Image.open("a.png").info == {"gamma": 1, "transparency": 3}


@pytest.mark.parametrize("path", ["a.png", "a.tif"])
def test_in_place_the_profile_of_the_colours_stays(path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    pillow_image(labels(4), 4).save(path, icc_profile=profile)
    pixfuse("run", "flip vertical", path, *INDICES, "--in-place")
    with Image.open(path) as image:
        assert (image.mode, image.info["icc_profile"]) == ("P", profile)
        assert np.array_equal(image, labels(4)[::-1])


def test_a_palette_of_16_bits():
    indices = np.array([[0, 300, 65535]], np.uint16)
    table = np.zeros((3, 65536), np.uint16)
    tifffile.imwrite("a.tif", indices, photometric="palette", colormap=table, metadata=None)
    assert pf.read("a.tif", palette="indices").tolist() == indices.tolist()
    assert "its palette" in refusal("run", "", "a.tif", *INDICES, "--in-place", status=1)


def test_an_animation_gives_indices_unless_its_frames_are_mixed():
    frames = [labels(4), labels(4), labels(2)]
    frames[1][2:4, 3:5] = 15
    first, *others = (pillow_image(frame, 4) for frame in frames)
    first.save("a.png", save_all=True, append_images=others)
    assert np.array_equal(pf.read("a.png", palette="indices")[..., 0], frames)
    assert "its palette" in refusal("run", "", "a.png", *INDICES, "--in-place", status=1)
    first.save("b.png", save_all=True, append_images=others, blend=1, transparency=0)
    assert "no indices" in refusal("run", "stats", "b.png", *INDICES, status=1)


def test_other_images_and_operands():
    save("a.png", labels(4), 4)
    Image.fromarray(labels(2)).save("gray.png")
    pixfuse("run", "add @a.png", "gray.png", *INDICES, "-o", "sum.npy")
    assert np.array_equal(np.load("sum.npy"), labels(4) + labels(2))


def test_a_pillow_image_gives_its_indices():
    image = pillow_image(labels(2), 2)
    flip = pf.Pipeline("flip vertical")
    assert np.array_equal(flip(image, palette="indices"), labels(2)[::-1])
    assert np.array_equal(flip(image), colours(2)[labels(2)[::-1]])
    assert np.array_equal(pf.add([image], image, palette="indices")[0, ..., 0], 2 * labels(2))
    assert np.array_equal(pf.read(pf.encode(image, "png", palette="indices")), labels(2))
    with pytest.raises(ValueError, match="'colours' or 'indices'"):
        flip(image, palette="index")


@pytest.mark.parametrize(("path", "bits"), FORMS)
def test_in_place_two_labels_of_one_colour_are_not_merged(path, bits):
    indices = labels(bits)
    indices[0, :2] = 0, 1
    save(path, indices, bits)
    before = Path(path).read_bytes()
    for flags in ([], ["--dry-run"]):
        message = refusal("run", "flip vertical", path, "--in-place", *flags, status=1)
        assert "--palette indices" in message
    assert Path(path).read_bytes() == before
    pixfuse("run", "flip vertical", path, "--in-place", "--allow-loss")
    assert np.array_equal(pf.read(path), colours(bits)[indices[::-1]])


@pytest.mark.parametrize(("path", "bits"), FORMS[1:4] + FORMS[5:8] + FORMS[9:])
@pytest.mark.parametrize("used", [0, 1])
def test_in_place_an_unused_entry_of_the_same_colour_changes_nothing(path, bits, used):
    indices = labels(bits)
    indices[indices < 2] = indices[0, 0] = used
    save(path, indices, bits)
    assert pixfuse("run", "flip vertical", path, "--in-place", "--quiet").stderr == ""
    assert np.array_equal(pf.read(path, palette="indices"), indices[::-1])


def test_in_place_each_page_has_its_own_used_entries():
    pages = [np.full((4, 5), index, np.uint8) for index in (1, 0, 1)]
    first, *others = (pillow_image(page, 8) for page in pages)
    first.save("a.tif", save_all=True, append_images=others)
    pixfuse("run", "flip vertical", "a.tif", "--in-place")
    assert np.array_equal(tifffile.imread("a.tif"), pages)
