"""`pixfuse info` and `pf.info`, on files that Pillow, tifffile and FFmpeg wrote."""

import json
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

import pixfuse as pf
from clips import needs_ffmpeg
from program import noise, pixfuse, public_files, refusal


def info(*arguments, **more):
    return json.loads(pixfuse("info", *arguments, "--json", **more).text)


def write_slide(names):
    scale = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25, "PhysicalSizeZ": 2, "TimeIncrement": 30}
    described = {"axes": "TZCYX", "Name": "tissue", "Channel": {"Name": names}, **scale}
    cells = np.zeros((3, 5, 2, 32, 48), np.uint16)
    with tifffile.TiffWriter("slide.ome.tif") as file:
        file.write(cells, subifds=1, metadata=described)
        file.write(cells[..., ::2, ::2], subfiletype=1)
        file.write(noise(8, 9, 3), metadata={"Name": "label"})


def test_a_slide():
    write_slide(["DAPI", "GFP"])
    assert pixfuse("info", "slide.ome.tif").text == (
        "slide.ome.tif\n"
        "  format    OME-TIFF, 2 series, 31 pages\n"
        "  series 0\n"
        "    name      tissue\n"
        "    image     48x32, 1 channel, u16\n"
        "    white     65535\n"
        "    levels    1 is 24x16\n"
        "    axes      3 time points of 5 planes of 2 channels\n"
        "    channels  0 DAPI, 1 GFP\n"
        "    scale     0.5 by 0.25 µm a pixel, 2 µm a plane, 30 s a time point\n"
        "    metadata  tags\n"
        "  series 1\n"
        "    name      label\n"
        "    image     9x8, 3 channels, u8\n"
        "    white     255\n"
        "    metadata  tags\n"
    )
    tissue, label = info("slide.ome.tif")["series"]
    assert tissue["axes"] == {"c": 2, "z": 5, "t": 3}
    assert tissue["levels"] == [[48, 32], [24, 16]]
    assert tissue["pixel_size"] == pytest.approx([0.5, 0.25])
    assert (tissue["channel_names"], tissue["spacing"], tissue["interval"]) == (
        ["DAPI", "GFP"],
        2,
        30,
    )
    assert (label["name"], label["channels"], label["spacing"]) == ("label", 3, None)
    about = pf.info("slide.ome.tif")
    assert (about.format, about.size, about.type, about.pages) == ("TIFF", (48, 32), "u16", 31)
    assert [each.stack.shape for each in about.series] == [(3, 5, 2), (1, 1, 1)]
    assert about.series[0].levels == ((48, 32), (24, 16))


def test_a_photo():
    exif = Image.Exif()
    exif[274] = 6
    exif.get_ifd(0x8825).update({1: "N", 2: (48.0, 8.0, 0.0)})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    name = ImageCms.getProfileDescription(profile).strip()
    saving = {"exif": exif, "icc_profile": profile.tobytes(), "dpi": (300, 150), "comment": "hi"}
    Image.fromarray(noise(20, 30, 3)).save("a.jpg", **saving)
    (series,) = info("-", stdin=Path("a.jpg").read_bytes())["series"]
    assert (series["width"], series["height"], series["dpi"]) == (20, 30, [150, 300])
    assert (series["profile"], series["metadata"]) == (name, ["EXIF", "comments", "location"])
    assert info("a.jpg", "--orient=false")["width"] == 30
    assert pf.info(Path("a.jpg").read_bytes()).series[0].profile == name
    with pytest.raises(pf.Error, match="accepted formats"):
        pf.info("a.jpg", formats=["png"])


def test_the_white_level():
    Path("a.pgm").write_bytes(b"P5 1 1 255 x")
    tifffile.imwrite("floats.tif", np.zeros((2, 2), np.float32))
    tifffile.imwrite("signed.tif", np.zeros((2, 2), np.int16))
    tifffile.imwrite("12.tif", np.zeros((2, 2), np.uint16), byteorder="<")
    with tifffile.TiffFile("12.tif", mode="r+b") as file:
        file.pages[0].tags["BitsPerSample"].overwrite(12)
    whites = [
        info(path)["series"][0]["white"] for path in ("a.pgm", "floats.tif", "signed.tif", "12.tif")
    ]
    assert whites == [255, None, None, 4095]


def test_a_calibration_is_named():
    described = {"cf": 0, "c0": -32768.0, "c1": 1.0, "vunit": "HU"}
    tifffile.imwrite("a.tif", np.zeros((2, 2), np.uint16), imagej=True, metadata=described)
    assert "calibrated, as HU" in pixfuse("info", "a.tif").text


def test_no_pixel_is_decoded_and_no_image_is_too_large():
    Image.fromarray(noise(16, 16)).save("a.jpg")
    content = bytearray(Path("a.jpg").read_bytes())
    struct.pack_into(">HH", content, content.index(b"\xff\xc0") + 5, 300, 200)
    assert pf.info(content, max_memory=10_000).size == (200, 300)
    with pytest.raises(pf.Error):
        pf.read(content)


def test_text_from_a_file_commands_no_terminal():
    write_slide(["a\u202eb", "c\u009b2Jd"])
    Path("slide.ome.tif").rename("\x1b[2J.tif")
    text = pixfuse("info", "\x1b[2J.tif").text
    assert text.startswith("?[2J.tif\n")
    assert "0 a?b, 1 c?2Jd" in text
    line = pixfuse("info", "\x1b[2J.tif", "--json").text
    assert line.isascii()
    assert json.loads(line)["series"][0]["channel_names"] == ["a\u202eb", "c\u009b2Jd"]


@needs_ffmpeg
def test_a_folder_with_a_clip_and_a_bad_file():
    Path("in").mkdir()
    source = ["-f", "lavfi", "-i", "testsrc=size=64x48:rate=10:duration=0.7"]
    subprocess.run(["ffmpeg", "-v", "error", *source, "-c:v", "mpeg4", "in/b.mp4"], check=True)
    Path("in/a.png").write_bytes(b"no picture")
    result = pixfuse("info", "in", "--json", status=1)
    assert "in/a.png" in result.stderr
    clip = json.loads(result.text)
    assert [clip[key] for key in ("format", "width", "height", "pages", "fps")] == [
        "MP4",
        64,
        48,
        7,
        10,
    ]
    assert "MP4, 7 frames, 10 a second" in pixfuse("info", "in/b.mp4").text
    assert pf.info("in/b.mp4").fps == 10
    assert "absent.png" in refusal("info", "absent.png", status=1)


def test_public_files_are_what_pillow_says():
    for path in public_files("jpeg/camera/*.jpg"):
        with Image.open(path) as image:
            about = pf.info(path, orient=False)
            assert (about.size, about.channels) == (image.size, len(image.getbands()))


@pytest.mark.parametrize(
    ("dtype", "mark", "integers", "in_json"),
    [("int16", -9999, "i16", -9999), ("uint8", 0, None, 0), ("float32", np.nan, None, "nan")],
)
def test_the_mark_for_no_data_and_the_type_of_integer(dtype, mark, integers, in_json):
    tifffile.imwrite("a.tif", np.ones((2, 2), dtype), extratags=[(42113, "s", 0, str(mark))])
    (series,) = info("a.tif")["series"]
    assert (series["no_data"], series["integers"]) == (in_json, integers)
    (series,) = pf.info("a.tif").series
    assert series.integers == integers
    assert np.array_equal(series.no_data, mark, equal_nan=True)
    text = pixfuse("info", "a.tif").text
    assert f"no data   {mark}\n" in text
    assert ("stored as i16" in text) == bool(integers)


def test_a_tiff_has_exif_only_with_a_directory_of_it():
    exif = Image.Exif()
    exif[305] = "some software"
    Image.new("L", (2, 2)).save("tags.tif", exif=exif)
    exif.get_ifd(0x8769)[0x9003] = "2020:01:02 03:04:05"
    Image.new("L", (2, 2)).save("a.jpg", exif=exif)
    pixfuse("run", "", "a.jpg", "--keep", "exif", "-o", "exif.tif")
    (plain,), (photo,) = pf.info("tags.tif").series, pf.info("exif.tif").series
    assert (plain.metadata, plain.no_data, photo.metadata) == (("tags",), None, ("EXIF",))


def test_a_file_of_a_set_is_described_though_reading_it_is_refused():
    planes = "".join(
        f'<TiffData FirstC="{c}" IFD="0">'
        f'<UUID FileName="c{c}.ome.tif">urn:uuid:{c}</UUID></TiffData>'
        for c in (0, 1)
    )
    sizes = 'SizeX="3" SizeY="2" SizeC="2" SizeZ="1" SizeT="1" DimensionOrder="XYCZT" Type="uint8"'
    xml = f'<OME UUID="urn:uuid:1"><Image><Pixels {sizes}>{planes}</Pixels></Image></OME>'
    tifffile.imwrite("c1.ome.tif", noise(2, 3), description=xml, metadata=None, ome=False)
    assert "--series 0" in refusal("run", "stats", "c1.ome.tif", status=1)
    about = info("c1.ome.tif")
    assert (about["width"], about["height"], about["pages"]) == (3, 2, 1)
    assert "c0.ome.tif" in about["notes"][0]
