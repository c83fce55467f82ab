"""A clip that is replaced keeps all that still holds, or is refused untouched."""

import shutil
import struct
from pathlib import Path

import numpy as np
import pytest

from clips import distance, ffmpeg, frames_of, make, needs_ffmpeg, probe, times_of, y4m
from kept import exiftool, flip, listed, lost, needs_exiftool, packets_of, refused
from program import pixfuse, public_files

pytestmark = [needs_ffmpeg, needs_exiftool]

TONE = "-f lavfi -i sine=d=1"
X265 = "-c:v libx265 -x265-params log-level=error"
PLACE = "+48.8577+002.2950/"
CHAPTERS = """;FFMETADATA1
title=Holiday
[CHAPTER]
TIMEBASE=1/1000
START=0
END=400
title=Before
[CHAPTER]
TIMEBASE=1/1000
START=400
END=1000
title=After
"""


def rich(name, options="", caption="Hello"):
    """A clip with sound, subtitles, chapters, a date and a location."""
    Path("chapters.txt").write_text(CHAPTERS)
    Path("words.srt").write_text(f"1\n00:00:00,200 --> 00:00:00,700\n{caption}\n")
    subtitles = {".mkv": "srt", ".webm": "webvtt"}.get(Path(name).suffix, "mov_text")
    return make(
        name,
        f"{TONE} -i words.srt -i chapters.txt -map 1 -map 0 -map 2 -map_metadata 3 "
        f"-c:s {subtitles} -metadata creation_time=2020-05-01T12:30:00Z "
        f"-metadata location={PLACE} -metadata:s:a language=fra -metadata:s:v title=Wide "
        f"-disposition:s forced {options}",
    )


def box(kind, content):
    return struct.pack(">I4s", len(content) + 8, kind) + content


def add_user_data(path, child):
    """FFmpeg ends an MP4 with `moov`, and that with `udta`."""
    data = bytearray(path.read_bytes() + child)
    for kind in (b"moov", b"udta"):
        start = data.rindex(kind) - 4
        struct.pack_into(">I", data, start, len(data) - start)
    path.write_bytes(data)


@pytest.mark.parametrize("name", ["camera-mjpeg.avi", "keyboard-h264-rotated.mp4", "sea-h264.mp4"])
def test_public_clips_keep_what_is_listed(name):
    (original,) = public_files(f"video/{name}")
    shutil.copyfile(original, name)
    before = listed(name)
    for _ in range(2):
        flip(name, *(["--save", "preset=superfast"] if name.endswith("mp4") else []))
    assert lost(before, listed(name), turned="rotated" in name) == {}
    assert times_of(name) == times_of(original)
    assert distance(frames_of(name), frames_of(original)).mean() < 3
    assert 0.7 < Path(name).stat().st_size / original.stat().st_size < 1.3
    assert exiftool("-ThumbnailImage", name) == ""
    if probe(name, select="a"):
        assert packets_of(name, "a") == packets_of(original, "a")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", "-timecode 01:02:03:04"),
        ("a.mov", "-timecode 01:02:03:04 -movflags faststart -c:a pcm_s16le"),
        ("a.m4v", "-movflags use_metadata_tags -metadata com.android.version=14"),
        ("a.mkv", "-attach words.srt -metadata:s:t mimetype=text/plain -metadata MOOD=calm"),
        ("a.webm", ""),
    ],
)
def test_tags_chapters_and_tracks_are_kept(name, options):
    rich(name, options)
    before = listed(name), packets_of(name, "a"), ffmpeg(f"-i {name} -f srt -")
    assert "--strip gps" in flip(name)
    flip(name)
    assert lost(before[0], listed(name)) == {}
    assert (packets_of(name, "a"), ffmpeg(f"-i {name} -f srt -")) == before[1:]
    assert len(before[0]["chapters"]) == 2


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", "-profile:v baseline -crf 12"),
        ("a.mp4", "-profile:v main -qp 10 -movflags frag_keyframe+empty_moov"),
        ("a.mp4", "-pix_fmt yuv422p10 -crf 8 -colorspace bt709 -color_trc bt709"),
        ("a.mp4", "-vf setfield=tff -flags +ildct+ilme -crf 12"),
        ("a.mp4", f"{X265} -tag:v hvc1 -crf 10"),
        ("a.mp4", "-crf 20 -bsf:v filter_units=remove_types=6"),  # as a phone's, with no options
        ("a.mp4", "-c:v mpeg4 -q:v 1 -qmin 1 -bf 2"),
        ("a.webm", "-crf 8 -b:v 0"),
        ("a.webm", "-c:v libvpx -b:v 1M"),
        ("a.mkv", "-c:v libaom-av1 -cpu-used 8 -crf 8"),
        ("a.mov", "-c:v prores_ks -profile:v 3"),
        ("a.mov", "-c:v prores_ks -profile:v 4 -pix_fmt yuv444p10"),
        ("a.mov", "-vf scale=256:128 -c:v dnxhd -profile:v dnxhr_hq -pix_fmt yuv422p"),
        ("a.avi", f"{TONE} -c:v mjpeg -q:v 2 -pix_fmt yuvj444p -metadata artist=Ann"),
        ("a.avi", "-c:v mpeg4 -q:v 2 -vtag XVID"),
        ("a.ts", f"{TONE} -q:v 2 -metadata service_name=News -mpegts_service_id 7"),
        ("a.ts", f"{TONE} -c:v libx264 -c:a aac -crf 30"),
    ],
)
def test_a_lossy_codec_keeps_its_kind_and_about_its_quality(name, options):
    gentle = "-filter_complex [0]hue=s=0.5" if "-vf" not in options else ""
    original = make(name, f"{options} {gentle}").rename(f"original-{name}")
    shutil.copy(original, name)
    assert flip(name) == ""
    changed = lost(listed(original), listed(name))
    changed.pop("SourceFile")
    if "empty_moov" in options:  # it is in one piece now, and says so
        changed = {key for key in changed if "rand" not in key and "Duration" not in key}
    assert not changed
    assert distance(frames_of(name)[:, :, ::-1], frames_of(original)).mean() < (
        6 if "crf 30" in options else 2.5
    )
    sizes = [sum(int(each["size"]) for each in probe(p, "packet=size")) for p in (name, original)]
    assert 0.6 < sizes[0] / sizes[1] < 1.6


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mkv", "-c:v ffv1 -pix_fmt bgr0"),
        ("a.mkv", "-c:v ffv1 -pix_fmt yuv420p -level 3 -g 1"),
        ("a.mkv", "-c:v ffv1 -pix_fmt yuv422p10"),
        ("a.mkv", "-c:v ffv1 -pix_fmt gbrp10"),
        ("a.mkv", "-c:v ffv1 -pix_fmt gray16"),
        ("a.avi", "-c:v ffv1 -pix_fmt bgra"),
        ("a.avi", "-c:v utvideo -pix_fmt gbrp"),
        ("a.avi", "-c:v huffyuv -pix_fmt rgb24"),
        ("a.avi", "-c:v rawvideo -pix_fmt bgr24"),
        ("a.avi", "-c:v rawvideo -pix_fmt uyvy422"),
        ("a.mov", "-c:v png"),
        ("a.mov", "-c:v qtrle"),
        ("a.mp4", "-qp 0 -pix_fmt yuv420p"),
        ("a.mp4", "-qp 0 -bsf:v filter_units=remove_types=6"),
        ("a.mp4", "-c:v libx264rgb -crf 0"),
        ("a.mp4", f"{X265}:lossless=1"),
        ("a.webm", "-lossless 1"),
        ("a.mkv", "-c:v libaom-av1 -cpu-used 8 -aom-params lossless=1"),
        ("a.y4m", "-pix_fmt yuv444p"),
    ],
)
def test_a_lossless_codec_stays_exact(name, options):
    make(name, options, frames=3)
    samples = ffmpeg(f"-i {name} -f rawvideo -")
    before = listed(name) if name != "a.y4m" else {}
    assert flip(name) == ""
    assert ffmpeg(f"-i {name} -f rawvideo -") != samples
    flip(name)
    assert ffmpeg(f"-i {name} -f rawvideo -") == samples
    assert not before or lost(before, listed(name)) == {}


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_hdr_data_is_kept(name):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    tags = "-colorspace bt2020nc -color_primaries bt2020 -color_trc smpte2084 -pix_fmt yuv420p10"
    make(name, f"{X265}:master-display={display}:max-cll=1000,400 {tags}", frames=2)

    def hdr_data():
        sides = probe(name, "frame")[0]["side_data_list"]
        return [side for side in sides if "max_luminance" in side or "max_content" in side]

    before = listed(name), hdr_data()
    flip(name)
    assert lost(before[0], listed(name)) == {}
    assert hdr_data() == before[1]
    assert len(before[1]) == 2


def test_a_phones_keys_xmp_and_timed_metadata_are_kept():
    path = make("a.mov", "-timecode 00:00:01:00")
    # The timecode track stands in for a kind of data that FFmpeg does not know.
    data = path.read_bytes()
    entry = data.index(b"tmcd", data.rindex(b"stsd"))
    path.write_bytes(data[:entry] + b"mebx" + data[entry + 4 :])
    tags = ["-Keys:Make=Apple", "-Keys:GPSCoordinates=48.8577,2.295", "-XMP:Rating=4"]
    exiftool("-overwrite_original", *tags, path)
    before = listed(path), packets_of(path, "d")
    flip(path)
    assert lost(before[0], listed(path)) == {}
    assert packets_of(path, "d") == before[1]
    assert before[0]["1:codec_tag_string"] == "mebx"
    assert flip(path, "--strip", "gps") == ""
    assert set(lost(before[0], listed(path))) == {
        "Keys:GPSCoordinates",
        "com.apple.quicktime.location.ISO6709",
    }


def test_xmp_loses_its_thumbnail_and_on_request_its_location():
    path = make("a.mp4")
    thumbnail()
    tags = ["-XMP:Rating=4", "-XMP:GPSLatitude=48.85", "-XMP-xmp:ThumbnailImage<=thumbnail.jpg"]
    exiftool("-overwrite_original", *tags, path)
    asked = ("-s3", "-n", "-Rating", "-XMP:GPSLatitude", "-ThumbnailImage", path)
    assert "Binary data" in exiftool(*asked)
    assert "--strip gps" in flip(path)
    assert exiftool(*asked).split() == ["4", "48.85"]
    assert flip(path, "--strip", "gps") == ""
    assert exiftool(*asked).split() == ["4"]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_cover_goes_and_is_no_loss(name):
    cover = make("cover.jpg", "-frames 1", size="128x96").read_bytes()
    attach = "-i cover.jpg -map 0 -map 1 -c:v:1 copy -disposition:v:1 attached_pic"
    make(name, attach if name == "a.mp4" else "-attach cover.jpg -metadata:s:t mimetype=image/jpeg")
    assert cover in Path(name).read_bytes()
    assert flip(name) == ""
    assert cover not in Path(name).read_bytes()
    assert frames_of(name).shape == (10, 48, 64, 3)


def thumbnail():
    return make("thumbnail.jpg", "-frames 1").read_bytes()


def appended(name, more):
    path = make(name)
    path.write_bytes(path.read_bytes() + more)


def with_avi_chunk():
    path = make("a.avi")
    data = bytearray(path.read_bytes() + b"ncdt\4\0\0\0Nikn")
    struct.pack_into("<I", data, 4, len(data) - 8)
    path.write_bytes(data)


def patched(name, options, old, new):
    path = make(name, options)
    path.write_bytes(path.read_bytes().replace(old, new))


ALPHA = "-vf format=rgba,colorchannelmixer=aa=0.5,format=yuva420p"
MDPM = "-bsf h264_metadata=sei_user_data=17ee8c60-f84d-11d9-8cd6-0800200c9a66+MDPM"
LOSSES = [
    ("a.mkv", "a second video track", lambda: make("a.mkv", "-map 0 -map 0")),
    ("a.mp4", "a second video track", lambda: make("a.mp4", "-map 0 -map 0")),
    ("a.webm", "exact samples", lambda: make("a.webm", f"{ALPHA} -lossless 1")),
    ("a.mkv", "exact samples", lambda: make("a.mkv", f"{ALPHA} -c:v ffv1")),
    ("a.mov", "exact samples", lambda: make("a.mov", "-c:v qtrle -pix_fmt rgb555be")),
    ("a.flv", "its container", lambda: make("a.flv")),
    ("a.ts", "its container", lambda: make("a.ts", "-mpegts_m2ts_mode 1")),
    ("a.mov", "pal8", lambda: make("a.mov", "-c:v png -pix_fmt pal8")),
    ("a.avi", "its codec, mjpeg", lambda: make("a.avi", "-c:v ljpeg -pix_fmt yuvj420p")),
    ("a.avi", "its codec, sp5x", lambda: patched("a.avi", "-c:v mjpeg", b"MJPG", b"SP54")),
    ("a.mp4", "Dolby Vision", lambda: patched("a.mp4", "", b"btrt", b"dvvC")),
    ("a.mkv", "Stereo 3D", lambda: make("a.mkv", "-metadata:s:v stereo_mode=left_right")),
    ("a.ts", "maker's data", lambda: make("a.ts", f"-c h264 {MDPM}")),
    ("a.mp4", "'sefd'", lambda: appended("a.mp4", box(b"sefd", b"a maker's notes"))),
    ("a.mp4", "'CNTH'", lambda: add_user_data(make("a.mp4"), box(b"CNTH", thumbnail()))),
    ("a.avi", "'ncdt'", with_avi_chunk),
    ("a.mkv", "0x7BA8", lambda: patched("a.mkv", "-metadata title=x", b"{\xa9\x81", b"{\xa8\x81")),
    *(
        (name, "after its", lambda name=name: appended(name, b"a trailer of some maker"))
        for name in ("a.mp4", "a.mkv", "a.avi", "a.ts")
    ),
]  # fmt: skip


@pytest.mark.parametrize(("name", "words", "prepare"), LOSSES)
def test_what_would_be_lost_is_named_and_can_be_accepted(name, words, prepare):
    prepare()
    assert words in refused(name)
    flip(name, "--allow-loss")
    assert len(times_of(name) if name != "a.avi" else frames_of(name)) == 10


def test_an_accepted_loss_is_noted_once_and_a_new_container_is_named():
    (note,) = flip(make("a.mkv", "-map 0 -map 0"), "--allow-loss").splitlines()
    assert note.endswith("this goes with the original: a second video track")
    (note,) = flip(make("a.mp4", TONE), "--allow-loss", "--fps", 5).splitlines()
    assert "its sound" in note
    (note,) = flip(make("a.wmv"), "--allow-loss").splitlines()
    assert "MP4 in its place under the old name" in note
    assert Path("a.wmv").read_bytes()[4:8] == b"ftyp"


@pytest.mark.parametrize(("name", "container"), [("a.mp4", "matroska"), ("a.mp4", "mov")])
def test_a_misnamed_clip_keeps_its_container(name, container):
    before = listed(make(name, f"-f {container}"))
    flip(name)
    assert lost(before, listed(name)) == {}


def test_sound_is_a_loss_unless_it_is_dropped_by_request():
    make("a.mp4", TONE)
    assert "its sound" in refused("a.mp4", "--fps", 5)
    assert flip("a.mp4", "--save", "sound=false") == ""
    assert probe("a.mp4", select="a") == []


def test_settings_and_the_pipeline_override_the_original():
    make("a.mkv", "-c:v ffv1 -pix_fmt gray")
    pixfuse("run", "rgb | multiply 1,0.5,0", "a.mkv", "--in-place")
    assert [probe("a.mkv")[0][key] for key in ("codec_name", "pix_fmt")] == ["ffv1", "bgr0"]
    flip("a.mkv", "--save", "codec=libx264")
    assert probe("a.mkv")[0]["codec_name"] == "h264"
    flip("a.mkv", "--save", "crf=40")
    assert b"crf=40.0" in Path("a.mkv").read_bytes()
    pixfuse("run", "crop 33x21", "a.mkv", "--in-place")
    assert frames_of("a.mkv").shape == (10, 21, 33, 3)


def test_y4m_keeps_its_header():
    header = "W4 H2 F30:1 It A4:3 C422 XCAMERA=7 XCOLORRANGE=FULL"
    Path("a.y4m").write_bytes(y4m(header, bytes(range(100, 108)) + b"\x80" * 8))
    flip("a.y4m")
    flipped = bytes([103, 102, 101, 100, 107, 106, 105, 104])
    assert Path("a.y4m").read_bytes() == y4m(header, flipped + b"\x80" * 8)
    Path("a.y4m").write_bytes(y4m(header) + b"FRAME XT=1\n" + bytes(16))
    assert "between or after its frames" in refused("a.y4m")


@pytest.mark.parametrize("source", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("output", ["b.mov", "b.mp4", "b.mkv"])
def test_a_new_clip_gets_metadata_only_on_request(source, output):
    rich(source)

    def copy(*options):
        notes = pixfuse("run", "gray", source, "-o", output, *options).stderr
        tags = {name.lower(): value for name, value in listed(output).items()}
        found = "48.857" in str(tags) or b"48.857" in Path(output).read_bytes()
        assert found == ("--strip gps" in notes)
        return tags.get("creation_time", "")[:10], len(tags["chapters"]), found

    assert copy() == ("", 0, False)
    assert copy("--keep", "all") == ("2020-05-01", 2, True)
    assert copy("--keep", "all", "--strip", "gps") == ("2020-05-01", 2, False)
    assert copy("--keep", "all", "--frames", "3:") == ("2020-05-01", 0, True)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_strip_gps_leaves_out_a_drones_subtitles(name):
    rich(name, caption="F/2.8, GPS (2.2950, 48.8577, 19), H 30m")
    assert "may hold a location" in refused(name, "--strip", "gps")
    flip(name, "--strip", "gps", "--allow-loss")
    assert b"48.857" not in Path(name).read_bytes()
    assert "48.857" not in str(listed(name))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_damaged_header_never_crashes_or_harms_the_file(name):
    whole = (rich(name) if name != "a.avi" else make(name)).read_bytes()
    random = np.random.default_rng(len(name))
    start = whole.rindex(b"moov") if name == "a.mp4" else 0
    for _ in range(8):
        data = bytearray(whole)
        for place in random.integers(start, min(start + 3000, len(data)), 3):
            data[place] = random.integers(256)
        Path(name).write_bytes(data)
        status = pixfuse("run", "invert", name, "--in-place", status=None).status
        assert status in (0, 1)
        assert (Path(name).read_bytes() == data) == (status == 1)


def test_python_keeps_and_strips_on_request():
    pf = pytest.importorskip("pixfuse")
    rich("a.mkv")
    for name, strip in (("kept.mkv", False), ("stripped.mkv", True)):
        with (
            pf.VideoReader("a.mkv") as clip,
            pf.VideoWriter(name, source=clip, keep_all=True, strip_gps=strip) as writer,
        ):
            for frame in clip:
                writer.write(frame)
        assert len(listed(name)["chapters"]) == 2
        assert (PLACE.encode() in Path(name).read_bytes()) != strip
