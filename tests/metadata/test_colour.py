"""A result looks as its source did, however that stated its colours and its orientation."""

import io
import itertools
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms, ImageOps

import pixfuse as pf
from making import chunk, directory, encoded, in_place, jpeg, photo, png, put, xmp
from program import noise, pixfuse, public_files

SRGB = ImageCms.createProfile("sRGB")
# From linear light to sRGB's, as the standards' chromaticities give them.
FROM_ADOBE = [[1.39836, -0.39836, 0], [0, 1, 0], [0, -0.04293, 1.04293]]
FROM_P3 = [[1.22494, -0.22494, 0], [-0.04206, 1.04206, 0], [-0.01964, -0.07864, 1.09827]]
LINEAR = chunk(b"gAMA", struct.pack(">I", 100_000))
P3 = chunk(b"cHRM", struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000))


def srgb_light(level):
    return np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)


def assert_shows(levels, light):
    """Compares light, since near black a tiny difference is many levels."""
    assert_allclose(srgb_light(np.asarray(levels) / 255), np.clip(light, 0, 1), atol=0.012)


def through(picture, profile):
    return np.asarray(ImageCms.profileToProfile(picture, io.BytesIO(profile), SRGB, 0, "RGB"))


def as_shown(path):
    with Image.open(path) as picture:
        profile = picture.info.get("icc_profile")
        return through(picture, profile) if profile else np.asarray(picture)


@pytest.mark.parametrize(
    ("chunks", "light_of"),
    [
        ([LINEAR], lambda level: level),
        ([P3], lambda level: srgb_light(level) @ np.transpose(FROM_P3)),
        ([P3, chunk(b"gAMA", b"\0\0\xd9\x04")], lambda level: level**1.8 @ np.transpose(FROM_P3)),
        ([chunk(b"cICP", b"\x0c\x08\0\1")], lambda level: level @ np.transpose(FROM_P3)),
    ],
)
def test_a_pngs_colour_chunks(chunks, light_of):
    path = put("a.png", png(*chunks))
    for name in "b.tif", "b.ppm":
        pixfuse("run", "", path, "-o", name)
        assert_shows(as_shown(name), light_of(photo() / 255))
    pixfuse("run", "resize 32x24", path, "-o", "b.png")
    pixfuse("run", "", "b.tif", "-o", "c.png")
    in_place(path)
    for content in (Path(name).read_bytes() for name in ("a.png", "b.png", "c.png")):
        assert [content.count(each) for each in chunks] == [1] * len(chunks)
        assert b"iCCP" not in content


def test_gray_keeps_its_gamma_and_its_values():
    path = put("a.png", png(LINEAR, P3))
    for name in "b.png", "b.tif", "b.pgm", "b.npy":
        pixfuse("run", "gray", path, "-o", name)
    assert Image.open("b.png").info == {"gamma": 1}
    assert_shows(as_shown("b.tif")[..., 0], np.load("b.npy") / 255)
    assert_array_equal(Image.open("b.pgm"), np.load("b.npy"))


@pytest.mark.parametrize(("transfer", "level", "nits"), [(16, 130, 102), (18, 128, 51)])
def test_hdr_stays_marked(transfer, level, nits):
    codes = chunk(b"cICP", bytes([9, transfer, 0, 1]))
    profile = ImageCms.ImageCmsProfile(SRGB).tobytes()
    content = encoded(np.full((4, 4, 3), level, "u1"), "PNG", icc_profile=profile)
    path = put("a.png", content[:33] + codes + content[33:])
    pixfuse("run", "resize 2x2", path, "-o", "b.png")
    assert codes in Path("b.png").read_bytes()
    pixfuse("run", "", path, "-o", "b.tif")
    assert_shows(as_shown("b.tif"), nits / 203)
    in_place(path)
    assert codes in path.read_bytes()
    assert Image.open(path).info["icc_profile"] == profile


@pytest.mark.parametrize("chunks", [[chunk(b"gAMA", b"\0\0\xb1\x8f")], [chunk(b"sRGB", b"\0"), P3]])
def test_chunks_that_mean_srgb_give_no_profile(chunks):
    pixfuse("run", "", put("a.png", png(*chunks)), "-o", "b.tif")
    assert "icc_profile" not in Image.open("b.tif").info


def test_a_profile_of_srgb_changes_no_value():
    content = encoded(noise(32, 32, 3), "PNG", icc_profile=ImageCms.ImageCmsProfile(SRGB).tobytes())
    pixfuse("run", "", put("a.png", content), "-o", "b.ppm")
    assert_array_equal(Image.open("b.ppm"), noise(32, 32, 3))


def jpeg_of_space(space, index):
    exif = b"Exif\0\0II*\0\x08\0\0\0" + directory({0x8769: 26}, 8)
    exif += directory({0xA001: space, 0xA005: 56}, 26) + directory({1: index + bytes(2)}, 56)
    return put("a.jpg", jpeg(exif=exif))


@pytest.mark.parametrize("source", ["camera", (0xFFFF, b"R03"), (2, b"R98")])
def test_adobe_rgb_that_only_exif_names(source):
    camera = "jpeg/camera/olympus-ep3-422-restart.jpg"
    path = public_files(camera)[0] if source == "camera" else jpeg_of_space(*source)
    for name in "b.npy", "b.png", "b.ppm":
        pixfuse("run", "crop 48", path, "-o", name)
    assert_array_equal(Image.open("b.png"), np.load("b.npy"))
    for name in "b.png", "b.ppm":
        assert_shows(as_shown(name), (np.load("b.npy") / 255) ** 2.2 @ np.transpose(FROM_ADOBE))
    in_place(put("c.jpg", path.read_bytes()))
    assert "icc_profile" not in Image.open("c.jpg").info  # its EXIF still says so


def test_uncalibrated_alone_is_not_adobe_rgb():
    pixfuse("run", "", jpeg_of_space(0xFFFF, b"R98"), "-o", "b.png")
    assert "icc_profile" not in Image.open("b.png").info


def press_profile():
    """A table of Lab for each of the 16 mixtures of full inks, which are duller than ideal ones.

    All four make a neutral black, since releases of Little CMS differ about a tinted one.
    """
    inks = np.array([[-70, -25, -35], [-80, 50, -5], [-15, -25, 40], [-85, 0, 0]])
    table = np.array(list(itertools.product((0, 1), repeat=4))) @ inks + [255, 128, 128]
    ramp, identity = bytes(range(256)), (np.eye(3) * 65536).astype(">u4").tobytes()
    tag = b"mft1\0\0\0\0\4\3\2\0" + identity + ramp * 4 + table.astype("u1").tobytes() + ramp * 3
    header = struct.pack(">I4xI12s12x4s", 144 + len(tag), 0x02100000, b"prtrCMYKLab ", b"acsp")
    return header.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(tag)) + tag


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_cmyk_is_converted_through_its_profile(name):
    inks = Image.fromarray(noise(70, 24, 4), "CMYK")
    inks.save(name, icc_profile=press_profile())
    assert_allclose(pf.read(name), as_shown(name).astype(int), atol=1)
    assert np.abs(as_shown(name) - np.asarray(inks.convert("RGB"), int)).mean() > 20
    inks.save(name, icc_profile=press_profile()[:200])  # a damaged one counts as none
    assert_array_equal(pf.read(name), Image.open(name).convert("RGB"))


def test_deep_cmyk_with_alpha():
    inks = noise(8, 8, 5)
    options = {"photometric": "separated", "extrasamples": [2], "iccprofile": press_profile()}
    tifffile.imwrite("a.tif", inks.astype("u2") * 257, planarconfig="contig", **options)
    expected = through(Image.fromarray(inks[..., :4], "CMYK"), press_profile())
    assert_allclose(np.asarray(pf.read("a.tif")) / 257, np.dstack([expected, inks[..., 4]]), atol=2)


@pytest.mark.parametrize("photometric", ["cielab", "icclab"])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_lab(photometric, dtype):
    lab = np.array([[100, 0, 0], [50, 0, 0], [0, 0, 0], [60, 40, -30], [80, -20, 50]])
    unit = 256 if dtype == "u2" else 1
    scale, offset = (257 if unit > 1 else 1, 0) if photometric == "cielab" else (unit, 128)
    stored = np.column_stack([np.round(lab[:, 0] * 2.55 * scale), (lab[:, 1:] + offset) * unit])
    tifffile.imwrite("a.tif", stored.astype(int).astype(dtype)[None], photometric=photometric)
    ours = np.asarray(pf.read("a.tif"))[0] / (np.iinfo(dtype).max / 255)
    assert_allclose(ours[:3], [[255] * 3, [119] * 3, [0] * 3], atol=0.6 if unit > 1 else 1)
    assert np.ptp(ours[:3], axis=1).max() < 0.01
    signed = np.column_stack([np.round(lab[:, 0] * 2.55), lab[:, 1:]]).astype(int).astype("u1")
    tifffile.imwrite("b.tif", signed[None], photometric="cielab")
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes()
    assert_allclose(ours[3:], through(Image.open("b.tif"), profile)[0, 3:], atol=2)


def with_xmp(format, packet, **options):
    if format == "PNG":
        return png(chunk(b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + packet))
    options |= {"tiffinfo": {700: packet}} if format == "TIFF" else {"xmp": packet}
    return encoded(photo(), format, **options)


def turned_by(orientation):
    return xmp(
        f'<t:Orientation xmlns:t="http://ns.adobe.com/tiff/1.0/">{orientation}</t:Orientation>'
    )


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP", "TIFF"])
def test_an_orientation_that_only_xmp_states(format):
    path = put(f"a.{format.lower()}", with_xmp(format, turned_by(6)))
    assert_array_equal(pf.read(path), np.rot90(np.asarray(pf.read(path, orient=False)), -1))
    in_place(path)
    assert pf.read(path).shape == pf.read(path, orient=False).shape == (64, 48, 3)


def exif_turning(orientation):
    exif = Image.Exif()
    exif.update({0x0112: orientation, 0x013B: "Somebody"})
    return exif


def test_xmps_orientation_stays_beside_exif_that_has_none():
    exif = b"Exif\0\0II*\0\x08\0\0\0" + directory({0x010F: b"Maker\0"}, 8)
    path = put("a.jpg", with_xmp("JPEG", turned_by(6), exif=exif))
    pixfuse("run", "", path, "-o", "b.jpg", "--orient=false", "--keep", "exif")
    assert Image.open("b.jpg").getexif()[0x0112] == 6


def test_the_best_frame_is_copied_though_it_lacks_its_end_marker():
    Path("sweep").mkdir()
    for index, contrast in enumerate((16, 4, 1, 4, 16)):
        put(f"sweep/{index}.jpg", encoded(noise(48, 64) // contrast, "JPEG")[:-2])
    pixfuse("focus", "sweep", "--best", "best.jpg", status=None)
    assert_array_equal(Image.open("best.jpg"), pf.read("sweep/2.jpg").squeeze())


def test_exif_comes_before_xmp():
    assert pf.read(with_xmp("JPEG", turned_by(6), exif=exif_turning(1))).shape == (48, 64, 3)


@pytest.mark.parametrize("name", ["b.jpg", "b.png", "b.webp", "b.tif"])
def test_a_picture_that_is_not_turned_keeps_its_tag_and_no_other(name):
    pixfuse("run", "", put("a.jpg", jpeg(exif=exif_turning(8))), "-o", name, "--orient=false")
    assert pf.read(name, orient=False).shape == (48, 64, 3)
    with Image.open(name) as picture:
        assert picture.getexif()[0x0112] == 8
        assert 0x013B not in picture.getexif()
        assert ImageOps.exif_transpose(picture).size == (48, 64)
