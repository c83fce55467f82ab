"""In place keeps the metadata that still holds, and the way that the pixels were stored."""

import hashlib
import re
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageSequence, JpegImagePlugin

import pixfuse as pf
from exiftool import set_tags, tags_of, tags_of_each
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
    raw_profile,
    segment,
    xmp,
)
from program import noise, pixfuse, public_files

MASK = noise(48, 64) > 127


def coding_of(path):
    with Image.open(path) as picture:
        restarts = re.findall(rb"\xff\xdd\0\x04(..)", Path(path).read_bytes())
        sampling = JpegImagePlugin.get_sampling(picture)
        return picture.quantization, sampling, picture.info.get("progressive"), restarts


@pytest.mark.parametrize(
    "options",
    [
        {"quality": 100, "subsampling": 0},
        {"qtables": [list(range(1, 65)), [7] * 64], "subsampling": 1, "progressive": True},
        {"quality": 40, "restart_marker_blocks": 3, "optimize": True},
        {"keep_rgb": True},
    ],
)
def test_a_jpeg_keeps_its_coding_and_what_it_says(options):
    content = encoded(
        photo(), "JPEG", xmp=xmp("<xmp:Rating>5</xmp:Rating>"), comment=b"keep me", **options
    )
    own = segment(0xE9, b"Own\0data")
    path = put("a.jpg", content[:2] + own + content[2:])
    coding, tags = coding_of(path), tags_of(path)
    assert in_place(path) == ""
    assert (coding_of(path), tags_of(path)) == (coding, tags)
    assert (tags["XMP-xmp:Rating"], tags["File:Comment"]) == (5, "keep me")
    assert own in path.read_bytes()
    assert np.abs(np.asarray(Image.open(path), int) - photo()[:, ::-1]).mean() < 6


def test_options_come_before_the_source():
    path = put("a.jpg", jpeg(quality=100, subsampling=0))
    in_place(path, FLIP, "--save", "quality=50,subsampling=420")
    assert coding_of(path) == coding_of(put("b.jpg", jpeg(quality=50)))
    tifffile.imwrite("a.tif", photo(), compression="lzw")
    in_place("a.tif", FLIP, "--save", "compression=packbits")
    assert Image.open("a.tif").info["compression"] == "packbits"


def test_extended_xmp_is_kept_under_its_digest():
    path, words = put("a.jpg", jpeg()), " ".join(map(str, range(20_000)))
    set_tags(path, f"XMP:Description={words}", "XMP:Rating=4", "XMP:GPSLatitude=12")
    in_place(path, FLIP, "--strip", "gps")
    tags = tags_of(path)
    assert (tags["XMP-dc:Description"], tags["XMP-xmp:Rating"]) == (words, 4)
    with Image.open(path) as picture:
        parts = [data[75:] for _, data in picture.applist if b"/xmp/extension/" in data[:40]]
    assert tags["XMP-xmpNote:HasExtendedXMP"] == hashlib.md5(b"".join(parts)).hexdigest().upper()


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_what_no_longer_holds_is_brought_up_to_date(name):
    Image.fromarray(photo()).save(name, dpi=(300, 300))
    region = "{RegionList=[{Area={X=0.2,Y=0.5,W=0.1,H=0.1,Unit=normalized},Name=Ann,Type=Face}]}"
    sizes = [
        f"{group}:ExifImage{side}"
        for group in ("EXIF", "XMP")
        for side in ("Width=64", "Height=48")
    ]
    set_tags(
        name,
        "EXIF:Orientation#=6",
        "XMP:Orientation#=6",
        f"RegionInfo={region}",
        "EXIF:SubjectArea=3 4",
        "XMP:Rating=3",
        *sizes,
    )
    stays = put("stays-" + name, Path(name).read_bytes())
    in_place(name, "resize scale=0.5")
    in_place(stays, "invert", "--orient=false")
    turned, unturned = tags_of_each(name, stays)
    for group in ("ExifIFD", "XMP-exif"):
        assert (turned[f"{group}:ExifImageWidth"], turned[f"{group}:ExifImageHeight"]) == (24, 32)
    assert (
        turned["IFD0:Orientation"],
        turned["XMP-tiff:Orientation"],
        turned["XMP-xmp:Rating"],
    ) == (1, 1, 3)
    assert not {"XMP-mwg-rs:RegionName", "ExifIFD:SubjectArea"} & set(turned)
    assert (unturned["IFD0:Orientation"], unturned["XMP-tiff:Orientation"]) == (6, 6)
    assert (unturned["XMP-mwg-rs:RegionName"], unturned["ExifIFD:SubjectArea"]) == ("Ann", "3 4")
    if name != "a.webp":
        assert Image.open(name).info["dpi"] == pytest.approx((150, 150), abs=0.1)


def test_a_png_keeps_its_chunks_and_gray_drops_the_primaries():
    colour = [chunk(b"cHRM", bytes(range(32))), chunk(b"cICP", b"\x0c\x0d\0\1")]
    others = [
        chunk(b"gAMA", struct.pack(">I", 100_000)),
        chunk(b"tIME", b"\x07\xd0\1\2\3\4\5"),
        chunk(b"tEXt", b"Title\0caf\xe9"),
        chunk(b"iTXt", b"Comment\0\0\0de\0Kommentar\0sch\xc3\xb6n"),
        chunk(b"owNs", b"private"),
    ]
    path = put(
        "a.png", png(*colour, *others, raw_profile("xmp", xmp("<xmp:Rating>2</xmp:Rating>")))
    )
    in_place(path)
    assert all(each in path.read_bytes() for each in colour + others)
    in_place(path, "gray")
    assert [each in path.read_bytes() for each in colour + others] == [False] * 2 + [True] * 5
    assert tags_of(path)["XMP-xmp:Rating"] == 2


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.bmp"])
def test_a_palette_is_kept_made_anew_or_given_up(name):
    labels = Image.fromarray(noise(48, 64) % 3, "P")
    labels.putpalette([250, 0, 0, 0, 0, 0, 0, 99, 200])
    labels.save(name)
    in_place(name)
    assert np.array_equal(Image.open(name), np.asarray(labels)[:, ::-1])
    in_place(name, FLIP + " | invert")
    assert Image.open(name).mode == "P"
    assert np.array_equal(Image.open(name).convert("RGB"), 255 - np.asarray(labels.convert("RGB")))
    pixfuse("run", "gaussian 1", name, "-o", "expected.npy")
    assert "no longer fits a palette" in in_place(name, "gaussian 1")
    assert np.array_equal(Image.open(name), np.load("expected.npy"))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.png", {}),
        ("a.tif", {"compression": "group4"}),
        ("a.tif", {"compression": "group3"}),
        ("a.pbm", {}),
        ("a.bmp", {}),
    ],
)
def test_one_bit_is_kept_while_it_holds_the_result(name, options):
    Image.fromarray(MASK).save(name, **options)
    assert in_place(name) == ""
    with Image.open(name) as picture:
        assert np.array_equal(picture, MASK[:, ::-1])
        assert picture.info.get("compression") == options.get(
            "compression", picture.info.get("compression")
        )
    pixfuse("run", "gaussian 1", name, "-o", "expected.npy")
    assert "no longer fits" in in_place(name, "gaussian 1")
    assert np.array_equal(Image.open(name), np.load("expected.npy"))


@pytest.mark.parametrize(
    "pipeline",
    ["gray", "rgb | invert", "resize 21x13", "rotate 90 | median 3", "gray | threshold 99"],
)
@pytest.mark.parametrize(
    "pattern",
    [
        "png/valid/*",
        "bmp/*",
        "pnm/*.ppm",
        "tiff/flower/*[ke]-0*",
        "tiff/libtiff/*[!g].tif*",
        "tiff/shapes/*lzw*",
    ],
)
def test_any_pipeline_gives_in_place_what_it_gives_in_a_new_file(pattern, pipeline):
    files = [put(path.name, path.read_bytes()) for path in public_files(pattern)]
    expected = [pf.Pipeline(pipeline)(pf.read(path)) for path in files]
    pixfuse("run", pipeline, *files, "--in-place")
    for path, wanted in zip(files, expected, strict=True):
        found = pf.read(path)
        if found.ndim != wanted.ndim:  # PPM has only colour, and a gray palette reads as gray
            found, wanted = (
                np.dstack([each] * 3) if each.ndim == 2 else each for each in (found, wanted)
            )
        if "alpha.tiff" in path.name:  # its colours are stored times alpha
            found, wanted = (each[..., :1] * (each[..., -1:] / 255) for each in (found, wanted))
        # Files of fewer levels than their type has are rounded to those.
        most = 1 if path.suffix != ".png" else 0
        assert np.abs(found.astype(float) - wanted).max() <= most, path


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("u2", {"compression": "lzw", "predictor": True, "tile": (32, 16)}),
        ("u2", {"compression": "zstd", "planarconfig": "separate", "rowsperstrip": 7}),
        ("i2", {"compression": "zlib", "predictor": True, "bigtiff": True}),
        ("i1", {}),
        ("f2", {}),
        ("f4", {"compression": "zlib", "predictor": True}),
    ],
)
def test_a_tiff_keeps_its_form_and_the_tags_of_each_page(byteorder, dtype, options):
    if (byteorder, dtype) == (">", "f4"):
        options = {"compression": "lzma"}  # libtiff and tifffile disagree on that predictor here
    image = (photo(50, 40) // 2).astype(dtype)
    stored = np.moveaxis(image, 2, 0) if "planarconfig" in options else image
    writing = {name: value for name, value in options.items() if name != "bigtiff"}
    with tifffile.TiffWriter("a.tif", byteorder=byteorder, bigtiff="bigtiff" in options) as tiff:
        for page in range(2):
            extra = [(65_000, "d", 2, (page, 0.5), False), (285, "s", 0, f"page {page}", False)]
            tiff.write(
                stored,
                photometric="rgb",
                extratags=extra,
                metadata=None,
                resolution=(40, 30),
                resolutionunit=3,
                **writing,
            )

    def contents():
        with tifffile.TiffFile("a.tif") as tiff:
            tags = [
                {
                    tag.name: tag.value
                    for tag in page.tags
                    if not re.search("Offsets|Counts", tag.name)
                }
                for page in tiff.pages
            ]
            return (tiff.byteorder, tiff.is_bigtiff, tags), tiff.pages[1].asarray()

    before, _ = contents()
    assert in_place("a.tif") == ""
    after, pixels = contents()
    assert after == before
    assert pixels.dtype == dtype
    assert np.array_equal(pixels, np.flip(stored, 2 if "planarconfig" in options else 1))


@pytest.mark.parametrize("options", [{"rowsperstrip": 16}, {"tile": (32, 32)}])
def test_a_scan_in_jpeg_strips_keeps_its_tables(options):
    tifffile.imwrite(
        "a.tif", photo(70, 50), compression="jpeg", compressionargs={"level": 60}, **options
    )
    table = re.search(rb"\xff\xdb\0\x43\0.{64}", Path("a.tif").read_bytes(), re.DOTALL)[0]
    in_place("a.tif")
    with tifffile.TiffFile("a.tif") as tiff:
        assert (tiff.pages[0].compression, tiff.pages[0].photometric) == (7, 6)
        assert table in tiff.pages[0].jpegtables
    for pixels in (tifffile.imread("a.tif"), np.asarray(Image.open("a.tif"))):
        assert np.abs(pixels.astype(int) - photo(70, 50)[:, ::-1]).mean() < 5


def test_the_descriptions_of_stacks_are_kept_and_mended():
    stack = noise(3, 2, 20, 30)
    labels = list("abcdef")
    tifffile.imwrite(
        "j.tif",
        stack,
        imagej=True,
        byteorder=">",
        resolution=(4, 4),
        metadata={"axes": "ZCYX", "unit": "nm", "Labels": labels},
    )
    ome = {
        "axes": "ZCYX",
        "PhysicalSizeX": 0.25,
        "PhysicalSizeY": 0.25,
        "Channel": {"Name": ["DAPI", "GFP"]},
    }
    tifffile.imwrite("o.ome.tif", stack, metadata=ome)
    tifffile.imwrite(
        "s.tif", stack, photometric="minisblack", metadata={"axes": "ZCYX", "who": "me"}
    )
    pixfuse("run", "resize scale=0.5", "j.tif", "o.ome.tif", "s.tif", "--in-place")
    for name in ("j.tif", "o.ome.tif", "s.tif"):
        with tifffile.TiffFile(name) as tiff:
            assert (tiff.series[0].shape, tiff.series[0].axes) == ((3, 2, 10, 15), "ZCYX")
    with tifffile.TiffFile("j.tif") as tiff:
        assert (tiff.imagej_metadata["unit"], tiff.imagej_metadata["Labels"]) == ("nm", labels)
        assert tiff.pages[0].resolution == (2, 2)
    assert re.search('PhysicalSizeX="0.5".*Name="GFP"', tifffile.tiffcomment("o.ome.tif"))
    assert '"who": "me"' in tifffile.tiffcomment("s.tif")


def test_ome_planes_stay_in_the_directories_that_the_description_names():
    places = "".join(f'<TiffData IFD="{2 - z}" FirstZ="{z}" PlaneCount="1"/>' for z in range(3))
    axes = 'DimensionOrder="XYZCT" SizeX="9" SizeY="8" SizeZ="3"'
    text = f"<OME><Image><Pixels {axes}>{places}</Pixels></Image></OME>"
    stack = noise(3, 8, 9)
    tifffile.imwrite("a.tif", stack, description=text, photometric="minisblack", metadata=None)
    in_place("a.tif", "invert")
    assert tifffile.tiffcomment("a.tif") == text
    assert np.array_equal(tifffile.imread("a.tif", key=range(3), is_ome=False), 255 - stack)


@pytest.mark.parametrize(
    ("pattern", "maker"),
    [
        ("jpeg/camera/casio*", "Casio"),
        ("jpeg/camera/olympus*", "Olympus"),
        ("jpeg/camera/samsung*", "Samsung"),
        ("webp/*exif*", "Nikon"),
    ],
)
def test_a_maker_note_that_moves_keeps_its_values(pattern, maker):
    source = put("source", public_files(pattern)[0].read_bytes())
    pixfuse("run", "", source, "-o", "a.tif", "--keep", "all")
    in_place("a.tif", "crop 16")
    before, after = tags_of_each(source, "a.tif")
    notes = [name for name in before if name.startswith(maker + ":") and "Preview" not in name]
    assert len(notes) > 5
    assert [after.get(name) for name in notes] == [before[name] for name in notes]


def test_webp_stays_lossless_or_keeps_its_quality():
    path = put(
        "a.webp",
        encoded(noise(48, 64, 3), "WEBP", lossless=True, xmp=xmp("<xmp:Rating>5</xmp:Rating>")),
    )
    in_place(path)
    assert np.array_equal(Image.open(path), noise(48, 64, 3)[:, ::-1])
    assert tags_of(path)["XMP-xmp:Rating"] == 5
    for quality in (30, 75, 98):
        size = len(
            put(
                "b.webp",
                encoded(photo(256, 256) ^ noise(256, 256, 3) % 32, "WEBP", quality=quality),
            ).read_bytes()
        )
        in_place("b.webp")
        assert 0.7 < Path("b.webp").stat().st_size / size < 1.2


@pytest.mark.parametrize(("name", "options"), [("a.webp", {"lossless": True}), ("a.png", {})])
def test_an_animation_keeps_its_frames_and_times(name, options):
    frames = [Image.fromarray(frame) for frame in noise(3, 8, 9, 3)]
    exif = Image.Exif()
    exif[0x013B] = "me"
    frames[0].save(
        name,
        save_all=True,
        append_images=frames[1:],
        duration=[30, 50, 70],
        loop=4,
        exif=exif,
        **options,
    )
    in_place(name)
    with Image.open(name) as picture:
        assert (picture.info["loop"], picture.getexif()[0x013B]) == (4, "me")
        found = [
            (np.asarray(page.convert("RGB")), page.info["duration"])
            for page in ImageSequence.Iterator(picture)
        ]
    assert [time for _, time in found] == [30, 50, 70]
    assert np.array_equal([pixels for pixels, _ in found], noise(3, 8, 9, 3)[:, :, ::-1])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"P2\n# by hand\n3 1\n15\n0 7 15\n", b"P2\n# by hand\n3 1\n15\n15 7 0\n"),
        (b"P5\n# ten bits\n2 1\n1023\n\3\xff\0\5", b"P5\n# ten bits\n2 1\n1023\n\0\5\3\xff"),
    ],
)
def test_a_pnm_keeps_its_comments_and_maximum(before, after):
    in_place(put("a.pgm", before))
    assert Path("a.pgm").read_bytes() == after


@pytest.mark.parametrize("dtype", ["bool", "i1", ">i2", ">u2", "f2", ">f4"])
@pytest.mark.parametrize("shape", [(4, 5), (4, 5, 1), (1, 4, 5, 3), (2, 4, 5, 1)])
def test_an_array_keeps_its_type_and_shape(dtype, shape):
    array = (noise(*shape) % 100 // 9).astype(dtype)
    np.save("a.npy", array)
    in_place("a.npy")
    assert np.load("a.npy").dtype == array.dtype
    assert np.array_equal(np.load("a.npy"), np.flip(array, shape.index(5)))


@pytest.mark.parametrize("trailer", [bytes(300), b"\xff" * 7, b"\r\n"])
def test_padding_is_no_loss(trailer):
    files = (
        put("a.jpg", jpeg(segment(0xE1, XMP_PREFIX + xmp("") + b"\0")) + trailer),
        put("a.png", png() + trailer),
    )
    pixfuse("run", FLIP, *files, "--in-place")
    assert files[0].read_bytes().endswith(b"\xff\xd9")
    assert files[1].read_bytes().endswith(chunk(b"IEND", b""))


def test_samsungs_notes_after_the_picture_are_kept():
    note = b"\0\0\1\n\x0e\0\0\0Image_UTC_Data1500000000000"
    index = b"SEFH" + struct.pack("<IIHHII", 106, 1, 0, 0x0A01, len(note), len(note))
    path = put("a.jpg", jpeg() + note + index + struct.pack("<I", len(index)) + b"SEFT")
    before = tags_of(path)["Samsung:TimeStamp"]
    in_place(path)
    assert tags_of(path)["Samsung:TimeStamp"] == before


def test_a_profile_for_other_colours_is_kept_until_they_change():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    path = put("a.jpg", encoded(photo()[..., 0], "JPEG", icc_profile=profile))
    in_place(path)
    assert Image.open(path).info["icc_profile"] == profile
    in_place(path, "rgb")
    assert "icc_profile" not in Image.open(path).info
