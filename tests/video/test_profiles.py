"""A clip made from stills looks as they do, whatever their profiles."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin

from clips import distance, ffmpeg, frames_of, make, needs_ffmpeg, probe
from program import pixfuse

pytestmark = needs_ffmpeg

COLOUR = (200, 90, 60)
NOTE = "converted to sRGB"


def rotated_profile():
    """sRGB, with its red called green, its green blue, and its blue red."""
    data = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for old, new in [
        (b"rXYZ", b"tXYZ"),
        (b"bXYZ", b"rXYZ"),
        (b"gXYZ", b"bXYZ"),
        (b"tXYZ", b"gXYZ"),
    ]:
        data = data.replace(old, new)
    return data


def shown(profile):
    picture = Image.new("RGB", (1, 1), COLOUR)
    srgb = ImageCms.createProfile("sRGB")
    return ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb).getpixel((0, 0))


def linear_png(name, pixels):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100_000))
    Image.fromarray(pixels).save(name, pnginfo=chunks)


@pytest.mark.parametrize(("name", "save"), [("a.mp4", "crf=5"), ("a.mkv", "codec=ffv1")])
def test_each_still_is_converted_through_its_own_profile(name, save):
    profile = rotated_profile()
    Path("stills").mkdir()
    still = Image.new("RGB", (32, 32), COLOUR)
    still.save("stills/0.png")
    still.save("stills/1.jpg", icc_profile=profile, quality=100)
    still.save("stills/2.tif", icc_profile=profile)
    still.save("stills/3.png")
    notes = pixfuse("run", "flip vertical", "stills", "-o", name, "--save", save).stderr
    assert notes.count(NOTE) == 1
    expected = np.array([COLOUR, shown(profile), shown(profile), COLOUR])
    assert distance(expected[0], expected[1]).min() > 20
    assert distance(frames_of(name)[:, 9, 9], expected).max() <= 3


@pytest.mark.parametrize(
    ("pixel", "kind", "layout"),
    [
        ([55], np.uint8, "gray"),
        ([55 * 257], np.uint16, "gray16"),
        ([55, 55, 55], np.uint8, "gray"),
        ([55, 200], np.uint8, "bgra"),
        ([55, 55, 55, 200], np.uint8, "bgra"),
    ],
)
def test_linear_light_gets_the_curve_of_srgb(pixel, kind, layout):
    linear_png("a.png", np.full((8, 8, len(pixel)), pixel, kind).squeeze())
    pixfuse("run", "", "a.png", "-o", "a.mkv", "--save", f"codec=ffv1,pix_fmt={layout}")
    level = 255 * (1.055 * (55 / 255) ** (1 / 2.4) - 0.055)
    alpha = 200 if layout == "bgra" else 255
    assert frames_of("a.mkv", "rgba")[0, 0, 0] == pytest.approx([level] * 3 + [alpha], abs=1.2)


def test_srgb_changes_nothing():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    pixels = np.random.default_rng(1).integers(256, size=(8, 8, 3), dtype=np.uint8)
    Image.fromarray(pixels).save("a.png", icc_profile=profile)
    assert pixfuse("run", "", "a.png", "-o", "a.mkv", "--save", "codec=ffv1").stderr == ""
    assert np.array_equal(frames_of("a.mkv")[0], pixels)


def test_hdr_frames_become_an_hdr_clip_again():
    tags = "-colorspace bt2020nc -color_primaries bt2020 -color_trc smpte2084"
    make("a.mkv", f"-vf eq=saturation=0.3 -c ffv1 -pix_fmt yuv444p10 {tags}", frames=2)
    pixfuse("run", "", "a.mkv", "-o", "stills/%d.png")
    command = "run", "", "stills", "-o", "b.mkv", "--save", "codec=ffv1,pix_fmt=yuv444p10"
    assert NOTE not in pixfuse(*command).stderr
    stream = probe("b.mkv")[0]
    stated = [stream[key] for key in ("color_primaries", "color_transfer", "color_space")]
    assert stated == ["bt2020", "smpte2084", "bt2020nc"]
    assert distance(frames_of("b.mkv", "rgb48be"), frames_of("a.mkv", "rgb48be")).mean() < 30
    make("stills/2.png", "-pix_fmt rgb48be -frames 1")
    assert "the clip is HDR" in pixfuse(*command, status=1).stderr


def test_python_takes_the_profile_from_each_frame():
    pf = pytest.importorskip("pixfuse")
    profile = rotated_profile()
    Image.new("RGB", (8, 8), COLOUR).save("a.png", icc_profile=profile)
    photo = pf.read("a.png")
    clip = pf.VideoWriter("a.mkv", codec="ffv1")
    for frame in (np.asarray(photo), photo, Image.open("a.png")):
        clip.write(frame)
    with pytest.warns(UserWarning, match=NOTE):
        clip.close()
    expected = np.array([COLOUR, shown(profile), shown(profile)])
    assert distance(frames_of("a.mkv")[:, 0, 0], expected).max() <= 1


def test_a_still_of_a_wide_gamut_clip_gets_a_profile():
    ffmpeg("-f lavfi -i color=0xC85A3C:s=16x16:d=0.04,format=bgr0 -c ffv1 "
           "-color_primaries smpte432 -color_trc iec61966-2-1 a.mkv")  # fmt: skip
    assert pixfuse("run", "flip vertical", "a.mkv", "-o", "a.jpg").stderr == ""
    # Display P3 to sRGB, in linear light.
    matrix = [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]
    light = np.dot(matrix, ((np.array(COLOUR) / 255 + 0.055) / 1.055) ** 2.4)
    expected = 255 * (1.055 * light ** (1 / 2.4) - 0.055)
    assert shown(Image.open("a.jpg").info["icc_profile"]) == pytest.approx(expected, abs=1.5)
    pf = pytest.importorskip("pixfuse")
    with pf.VideoReader("a.mkv") as clip, pf.VideoWriter("b.mkv", source=clip, codec="ffv1") as out:
        frame = next(clip)
        out.write(frame)
    assert shown(frame.profile) == pytest.approx(expected, abs=1.5)
    assert np.array_equal(frames_of("b.mkv"), frames_of("a.mkv"))
    assert probe("b.mkv")[0]["color_primaries"] == "smpte432"
