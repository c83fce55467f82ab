"""No picture of the original survives in metadata, and `--strip gps` leaves no location."""

import base64
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from exiftool import set_tags, tags_of, tags_of_each
from making import (
    NOTE_AT,
    XMP_PREFIX,
    chunk,
    directory,
    encoded,
    exif_with_note,
    in_place,
    jpeg,
    photo,
    png,
    put,
    raw_profile,
    resource,
    segment,
    xmp,
)
from program import noise, pixfuse, public_files

PREVIEW = encoded(noise(24, 32, 3), "JPEG")
PIXELS = photo(40, 30).tobytes()
IN_BASE64 = base64.b64encode(PREVIEW).decode()
SECRETS = [PREVIEW[-60:-30], PIXELS[1800:1830], IN_BASE64[-80:-40].encode()]
KEPT = b"kept by the maker"


def unpacked(path):
    """The bytes of a file, and of whatever it holds compressed and in hexadecimal."""
    content = found = Path(path).read_bytes()
    for part in content.split(b"Raw profile type ")[1:]:
        text = zlib.decompressobj().decompress(part.split(b"\0\0", 1)[1])
        found += bytes.fromhex(text.split(maxsplit=2)[2].decode())
    return found


def with_exif(exif):
    return jpeg(segment(0xE1, b"Exif\0\0" + exif))


def with_note(make, header, entries, base=NOTE_AT, after=b""):
    """`base` is where the note's offsets take the note to start."""
    note = header + directory({0x0001: KEPT, **entries}, base + len(header)) + after
    return with_exif(exif_with_note(make, note))


def with_xmp(properties):
    return jpeg(segment(0xE1, XMP_PREFIX + xmp(properties)))


THUMBNAIL = b"II*\0\x08\0\0\0" + directory({0x0112: 1}, 8, link=26)
AFTER_NOTE = NOTE_AT + 6 + 3 * 12 + len(KEPT)
PREVIEWS = {
    "thumbnail.jpg": with_exif(
        THUMBNAIL + directory({0x0201: 56, 0x0202: len(PREVIEW)}, 26) + PREVIEW
    ),
    "strips.jpg": with_exif(THUMBNAIL + directory({0x0111: 56, 0x0117: len(PIXELS)}, 26) + PIXELS),
    "unreferenced.jpg": with_exif(exif_with_note(b"Any", KEPT) + PIXELS),
    "note-value.jpg": with_note(b"Unknown", b"", {0x0777: PREVIEW}),
    "note-spoilt.jpg": with_note(b"Minolta", b"", {0x0777: b"\0\0" + PREVIEW[2:]}),
    "note-relative.jpg": with_note(b"FUJIFILM", b"FUJIFILM\x0c\0\0\0", {0x0777: PIXELS}, base=0),
    "note-pointer.jpg": with_note(
        b"Unknown", b"", {0x0010: AFTER_NOTE, 0x0011: 99 + 256}, after=SECRETS[0].ljust(355, b"x")
    ),
    "note-gap.jpg": with_note(b"Unknown", b"MAKER\0", {}, after=PIXELS),
    "note-opaque.jpg": with_exif(exif_with_note(b"Unknown", KEPT + PREVIEW + KEPT)),
    "note-trailer.jpg": with_note(b"SONY", b"SONY DSC \0\0\0", {}) + bytes(32) + PREVIEW,
    "jfif.jpg": b"\xff\xd8" + segment(0xE0, b"JFIF\0\1\2\0\0\1\0\1\x28\x1e" + PIXELS) + jpeg()[20:],
    "jfxx.jpg": jpeg(segment(0xE0, b"JFXX\0\x10" + PREVIEW)),
    "spread.jpg": jpeg(segment(0xE3, PREVIEW[:700]), segment(0xE4, PREVIEW[700:])),
    "flashpix.jpg": jpeg(segment(0xE2, b"FPXR\0\0\2" + bytes(6) + PREVIEW)),
    "photoshop.jpg": jpeg(
        segment(0xED, b"Photoshop 3.0\0" + resource(0x040C, bytes(28) + PREVIEW))
    ),
    "iptc.jpg": jpeg(
        segment(
            0xED,
            b"Photoshop 3.0\0"
            + resource(0x0404, b"\x1c\2\xca" + struct.pack(">H", len(PIXELS)) + PIXELS),
        )
    ),
    "xmp.jpg": with_xmp(
        f"<xmp:Thumbnails><rdf:Alt><rdf:li><xmpGImg:image>{IN_BASE64}</xmpGImg:image></rdf:li></rdf:Alt></xmp:Thumbnails>"
    ),
    "exif.png": png(chunk(b"eXIf", exif_with_note(b"Any", KEPT + PREVIEW))),
    "raw-exif.png": png(raw_profile("exif", b"Exif\0\0" + exif_with_note(b"Any", KEPT + PREVIEW))),
    "raw-8bim.png": png(
        raw_profile("8bim", resource(0x040C, bytes(28) + PREVIEW) + resource(0x040B, KEPT))
    ),
    "exif.webp": encoded(photo(), "WEBP", exif=exif_with_note(b"Any", KEPT + PREVIEW)),
}
CONTENTS = {
    "original.jpg": with_xmp(f"<GImage:Data>{IN_BASE64}</GImage:Data>"),
    "own.jpg": with_xmp(f"<own:Picture>{IN_BASE64}</own:Picture>"),
    "comment.jpg": jpeg(segment(0xFE, PREVIEW)),
    "raw.jpg": jpeg(segment(0xE5, b"Own\0" + PIXELS)),
    "raw-note.jpg": with_exif(exif_with_note(b"Unknown", PIXELS)),
    "text.png": png(chunk(b"tEXt", b"workflow\0data:image/jpeg;base64," + IN_BASE64.encode())),
    "chunk.png": png(chunk(b"owNs", PREVIEW)),
}


@pytest.mark.parametrize("name", [*PREVIEWS, *CONTENTS])
def test_no_picture_survives(name):
    path = put(name, (PREVIEWS | CONTENTS)[name])
    has_note = KEPT in unpacked(path)
    assert any(secret in unpacked(path) for secret in SECRETS)
    outputs = {"exif" + path.suffix: "exif", "all" + path.suffix: "all", "all.tif": "all"}
    for output, kept in outputs.items():
        pixfuse("run", "crop 16", path, "-o", "out-" + output, "--keep", kept)
    in_place(path, "crop 16", *["--allow-loss"] * (name in CONTENTS))
    for result in (path, *("out-" + output for output in outputs)):
        assert not any(secret in unpacked(result) for secret in SECRETS), result
    assert (KEPT in unpacked(path)) == has_note


@pytest.mark.parametrize("camera", ["casio", "olympus", "nokia", "samsung"])
def test_a_cameras_previews_go_and_its_notes_stay(camera):
    source = public_files(f"jpeg/camera/{camera}*")[0]
    pixfuse("run", "crop 16", source, "-o", "a.jpg", "--keep", "exif")
    assert (
        source.read_bytes().count(b"\xff\xd8\xff")
        > 1
        == Path("a.jpg").read_bytes().count(b"\xff\xd8\xff")
    )
    before, after = tags_of_each(source, "a.jpg")
    assert not [name for name in after if name.endswith(("PreviewImage", "ThumbnailImage"))]
    notes = {name for name in before if name.lower().startswith(camera) and "Preview" not in name}
    assert {name: after[name] for name in notes} == {name: before[name] for name in notes}


def test_a_tiffs_thumbnail_goes():
    with tifffile.TiffWriter("a.tif") as tiff:
        tiff.write(photo(400, 300) // 2, metadata=None)
        tiff.write(photo(40, 30), subfiletype=1, metadata=None)
    assert in_place("a.tif", "crop 16") == ""
    assert SECRETS[1] not in Path("a.tif").read_bytes()


def test_a_note_of_unknown_layout_is_kept_whole():
    note = noise(6000).tobytes() + bytes(range(256)) * 8
    path = put("a.jpg", with_exif(exif_with_note(b"Unknown", note)))
    in_place(path)
    assert note in path.read_bytes()


PLACES = {
    "EXIF": ["EXIF:GPSLatitude=48.25", "EXIF:GPSAreaInformation=Hidden Town"],
    "XMP": ["XMP:GPSLongitude=11.5", "XMP:City=Hidden Town", "XMP:LocationShownCity=Hidden Town"],
    "IPTC": ["IPTC:Sub-location=Hidden Town"],
}
CREDITS = ["EXIF:Artist=Ann", "EXIF:ISO=200", "XMP:Rating=5", "IPTC:By-line=Ann"]


@pytest.mark.parametrize("kind", PLACES)
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_a_location_is_noted_or_stripped(name, kind):
    Image.fromarray(photo()).save(name)
    set_tags(name, *PLACES[kind], *CREDITS)
    assert "--strip gps" in in_place(name)
    assert b"Hidden Town" in unpacked(name)
    assert in_place(name, "invert", "--strip", "gps") == ""
    tags = tags_of(name)
    assert not [each for each in tags if "GPS" in each]
    assert b"Hidden Town" not in unpacked(name)
    assert struct.pack(">4I", 48, 1, 15, 1) not in unpacked(name)
    assert [
        tags[each] for each in ("IFD0:Artist", "ExifIFD:ISO", "XMP-xmp:Rating", "IPTC:By-line")
    ] == ["Ann", 200, 5, "Ann"]


@pytest.mark.parametrize(
    "content",
    [
        with_note(b"Panasonic", b"Panasonic\0\0\0", {0x006D: b"48.2512 Town"}),
        jpeg(segment(0xFE, b"Lat: 48.2512, Lon: 11.5")),
        jpeg(segment(0xE6, b"$GPRMC,120000,A,48.2512,N")),
        png(chunk(b"tEXt", b"exif:GPSLatitude\00048.2512")),
        png(
            raw_profile(
                "exif",
                b"II*\0\x08\0\0\0"
                + directory({0x8825: 26}, 8)
                + directory({28: b"at 48.2512"}, 26),
            )
        ),
    ],
    ids=["maker note", "comment", "marker", "text", "raw profile"],
)
def test_a_location_elsewhere_is_stripped_too(content):
    path = put("a.png" if content.startswith(b"\x89") else "a.jpg", content)
    assert "--strip gps" in in_place(path)
    in_place(path, "invert", "--strip", "gps")
    assert b"48.2512" not in unpacked(path)


@pytest.mark.parametrize("target", ["b.jpg", "b.png", "b.tif", "b.webp", "b.bmp"])
@pytest.mark.parametrize("source", ["a.jpg", "a.png"])
def test_keep_all_crosses_formats_or_says_what_it_left(source, target):
    Image.fromarray(photo()).save(source)
    set_tags(source, *CREDITS, "Comment=hello")
    notes = pixfuse("run", "invert", source, "-o", target, "--keep", "all").stderr
    tags = tags_of(target)
    found = {
        "EXIF": tags.get("ExifIFD:ISO") == 200,
        "XMP": tags.get("XMP-xmp:Rating") == 5,
        "IPTC": tags.get("IPTC:By-line") == "Ann",
        "a comment": "hello" in tags.values(),
    }
    left = {"b.webp": ["IPTC", "a comment"], "b.bmp": list(found)}.get(target, [])
    assert [kind for kind in found if not found[kind]] == left
    assert [kind for kind in found if f"{kind} was left out" in notes] == left


def test_the_best_frame_is_copied_without_what_run_would_drop():
    Path("sweep").mkdir()
    for index, image in enumerate([photo(), noise(48, 64, 3), photo()]):
        put(f"sweep/{index}.jpg", encoded(image, "JPEG", progressive=True, dpi=(300, 300)))
    set_tags(
        "sweep/1.jpg",
        "Orientation#=6",
        *PLACES["EXIF"],
        *CREDITS,
        f"ThumbnailImage<={put('t.jpg', PREVIEW)}",
    )
    best = put("sweep/1.jpg", Path("sweep/1.jpg").read_bytes() + b"a trailer")
    for options, kept in (
        ([], set()),
        (["--keep", "all", "--strip", "gps"], {"IFD0:Artist", "XMP-xmp:Rating"}),
    ):
        pixfuse("focus", "sweep", "--best", "best.jpg", *options, status=None)
        content, tags = Path("best.jpg").read_bytes(), tags_of("best.jpg")
        assert np.array_equal(Image.open("best.jpg"), Image.open(best))
        assert (tags["IFD0:Orientation"], tags["JFIF:XResolution"]) == (6, 300)
        assert {"IFD0:Artist", "XMP-xmp:Rating", "GPS:GPSLatitude"} & set(tags) == kept
        assert not any(secret in content for secret in (*SECRETS, b"Hidden Town", b"a trailer"))


def test_the_best_frame_keeps_its_colours_if_they_are_stored_as_rgb():
    Path("sweep").mkdir()
    exif = Image.Exif()
    exif.update({0x011A: 300.0, 0x011B: 300.0, 0x013B: "Ann"})
    for index, image in enumerate([photo(), noise(48, 64, 3), photo()]):
        put(f"sweep/{index}.jpg", encoded(image, "JPEG", keep_rgb=True, exif=exif))
    pixfuse("focus", "sweep", "--best", "best.jpg", status=None)
    assert np.array_equal(Image.open("best.jpg"), Image.open("sweep/1.jpg"))
    assert dict(Image.open("best.jpg").getexif()) == {0x011A: 300, 0x011B: 300}
