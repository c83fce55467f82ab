"""Clips go out with their times, sound and colours, as FFmpeg reads them."""

import resource
from pathlib import Path

import numpy as np
import pytest

from clips import (
    FAST,
    clapperboard,
    distance,
    ffmpeg,
    frames_of,
    make,
    needs_ffmpeg,
    probe,
    times_of,
    tone_after_flash,
)
from program import apply, noise, pixfuse, public_files, refusal

pytestmark = needs_ffmpeg

TAGS = ("color_space", "color_range", "color_primaries", "color_transfer", "sample_aspect_ratio")


def tags_of(path):
    return [probe(path)[0].get(tag) for tag in TAGS]


@pytest.mark.parametrize("extension", ["mp4", "mkv", "webm"])
def test_variable_times_are_kept(extension):
    make("a.mkv", "-vf settb=1/1000,setpts=N*N*7 -vsync passthrough -enc_time_base 1/1000")
    pixfuse("run", "invert", "a.mkv", "-o", f"out.{extension}")
    assert (
        times_of(f"out.{extension}") == times_of("a.mkv") == [n * n * 7 / 1000 for n in range(10)]
    )


@pytest.mark.parametrize(
    ("source", "options", "output", "frames"),
    [
        ("a.mp4", "", "out.mp4", ":"),
        ("a.mp4", "", "out.mkv", "7:15"),
        ("a.mp4", "", "out.mp4", "7:15"),
        ("a.mp4", "", "out.webm", "7:"),
        ("a.mp4", "", "out.ts", ":"),
        ("a.avi", "-c:a pcm_u8", "out.mp4", "3:"),
        ("a.avi", "-c:a pcm_s16le", "out.avi", ":"),
        ("a.ts", "", "out.mov", ":"),
        ("a.mkv", "-vf setpts=PTS+0.3/TB -c:a flac", "out.mp4", ":"),
        ("a.mkv", "-af asetpts=PTS+0.3/TB -c:a flac", "out.webm", ":"),
    ],
)
def test_sound_stays_in_step(source, options, output, frames):
    clapperboard(source, options)
    pixfuse("run", "gray", source, "-o", output, "--frames", frames)
    assert tone_after_flash(output) == pytest.approx(tone_after_flash(source), abs=0.01)
    if frames == "7:15":
        assert times_of(output) == pytest.approx(np.arange(8) / 10, abs=0.04)
        assert float(probe(output, "packet=pts_time", "a")[-1]["pts_time"]) < 0.85


def test_sound_that_changes_its_channels_and_rate_stays_in_step():
    quiet = "-f lavfi -i color=black:s=32x32:r=10:d=2 -f lavfi -i anullsrc=r=48000:cl=stereo:d=2"
    ffmpeg(f"{quiet} -c:a mp2 -bf 0 first.ts")
    clapperboard("second.ts", "-c:a mp2 -bf 0 -output_ts_offset 2.1")
    Path("both.ts").write_bytes(Path("first.ts").read_bytes() + Path("second.ts").read_bytes())
    pixfuse("run", "gray", "both.ts", "-o", "out.webm")
    assert tone_after_flash("out.webm") == pytest.approx(tone_after_flash("second.ts"), abs=0.01)


def test_every_track_is_copied_bit_for_bit_or_left_out_on_request():
    tracks = "-map 0 -map 1 -map 2 -metadata:s:a:1 language=fra"
    make("a.mp4", f"-f lavfi -i sine=300:d=1 -f lavfi -i sine=500:d=3 {tracks}")
    assert pixfuse("run", "gray", "a.mp4", "-o", "out.mp4").stderr == ""
    for track in (0, 1):
        packets = f"-map 0:a:{track} -c copy -f data -"
        assert ffmpeg(f"-i out.mp4 {packets}") == ffmpeg(f"-i a.mp4 {packets}")
    assert probe("out.mp4", select="a")[1]["tags"]["language"] == "fra"
    pixfuse("run", "gray", "a.mp4", "-o", "out.mp4", "--save", "sound=false")
    assert probe("out.mp4", select="a") == []
    assert "sound is left out" in pixfuse("run", "", "a.mp4", "-o", "out.mp4", "--fps", 5).stderr
    assert times_of("out.mp4") == pytest.approx(np.arange(10) / 5)


@pytest.mark.parametrize("name", ["camera-mjpeg.avi", "keyboard-h264-rotated.mp4"])
def test_public_clips(name):
    (path,) = public_files(f"video/{name}")
    pixfuse("run", "resize long=160", path, "-o", "out.mp4", "--save", FAST)
    assert times_of("out.mp4") == pytest.approx(times_of(path), abs=1e-5)
    sound = [
        float(probe(each, "packet=pts_time", "a")[-1]["pts_time"]) for each in (path, "out.mp4")
    ]
    assert sound[1] >= sound[0]
    assert probe("out.mp4")[0]["width"] == (90 if "rotated" in name else 160)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-colorspace bt709 -color_primaries bt709 -color_trc bt709 -color_range pc -vf setsar=4/3",
        "-colorspace bt2020nc -color_primaries bt2020 -color_trc smpte2084 -pix_fmt yuv420p10",
    ],
)
def test_tags_depth_and_levels_are_kept(options):
    gentle = "-vf hue=s=0.4 " if "-vf" not in options else ""
    make("a.mp4", gentle + options.replace("-vf ", "-vf hue=s=0.4,"), frames=2)
    pixfuse("run", "", "a.mp4", "-o", "out.mp4", "--save", "qp=0")
    assert tags_of("out.mp4") == tags_of("a.mp4")
    assert probe("out.mp4")[0]["pix_fmt"] == probe("a.mp4")[0]["pix_fmt"]
    assert distance(frames_of("out.mp4"), frames_of("a.mp4")).mean() < 0.2


@pytest.mark.parametrize(
    ("extension", "save"),
    [
        *(
            (extension, "")
            for extension in ("mp4", "m4v", "mov", "mkv", "webm", "avi", "ts", "y4m")
        ),
        ("avi", "codec=mjpeg"),
        ("mov", "codec=prores"),
        ("mp4", "codec=mpeg4"),
        ("mp4", "codec=hevc"),
        ("mp4", "pix_fmt=nv12"),
    ],
)
def test_colours_survive_every_container(extension, save):
    colours = np.array([[200, 30, 40], [20, 180, 60], [30, 40, 220], [128, 128, 128]], np.uint8)
    np.save("a.npy", np.broadcast_to(colours[:, None, None], (4, 64, 64, 3)))
    assert pixfuse("run", "", "a.npy", "-o", f"out.{extension}", "--save", save).stderr == ""
    assert distance(frames_of(f"out.{extension}"), np.load("a.npy")).max() <= 4


def corners(*shape):
    """Four colours, so that swapped channels and a turned picture both show."""
    colours = np.array([[[200, 30, 40], [20, 180, 60]], [[30, 40, 220], [128, 128, 128]]], np.uint8)
    return np.stack([colours.repeat(shape[0] // 2, 0).repeat(shape[1] // 2, 1)] * 2)


@pytest.mark.parametrize(
    ("extension", "save", "tag"),
    [
        ("avi", "codec=utvideo", "ULRG"),
        ("avi", "codec=utvideo,pix_fmt=yuv422p", "ULY2"),
        ("mkv", "codec=magicyuv", "M8RG"),
        ("avi", "codec=rawvideo", "[0][0][0][0]"),
        ("avi", "codec=rawvideo,pix_fmt=yuv420p", "I420"),
        ("avi", "codec=r210", "r210"),
        ("mov", "codec=rawvideo", "raw "),
        ("mov", "codec=prores_ks,profile=4444", "ap4h"),
        ("mov", "codec=prores_ks,profile=lt", "apcs"),
        ("mkv", "codec=prores,pix_fmt=yuv444p10", "ap4h"),
    ],
)
def test_the_encoders_own_tag_is_kept(extension, save, tag):
    np.save("a.npy", corners(64, 64))
    pixfuse("run", "", "a.npy", "-o", f"out.{extension}", "--save", save)
    assert probe(f"out.{extension}")[0]["codec_tag_string"] == tag
    assert distance(frames_of(f"out.{extension}"), corners(64, 64)).max() <= 4


@pytest.mark.parametrize(
    ("extension", "pixels"), [("avi", "rgb24"), ("avi", "gbrp"), ("mov", "yuv444p")]
)
def test_a_layout_that_the_container_cannot_name_is_refused(extension, pixels):
    np.save("a.npy", corners(64, 64))
    save = f"codec=rawvideo,pix_fmt={pixels}"
    message = refusal("run", "", "a.npy", "-o", f"out.{extension}", "--save", save)
    assert "would not read back rightly" in message
    assert not Path(f"out.{extension}").exists()


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("kind", ["u8", "u16"])
def test_ffv1_loses_nothing(channels, kind):
    frames = apply(f"convert {kind} | add 1", noise(3, 17, 19, channels))
    np.save("a.npy", frames)
    pixfuse("run", "", "a.npy", "-o", "out.mkv", "--save", "codec=ffv1")
    pixfuse("run", "", "out.mkv", "-o", "back.npy")
    assert np.array_equal(np.load("back.npy"), frames)
    pixels = {1: ("gray", "gray16be"), 3: ("rgb24", "rgb48be")}[channels][kind == "u16"]
    assert np.array_equal(frames_of("out.mkv", pixels), frames)


def test_alpha_is_kept_where_the_codec_can():
    make("a.mkv", "-c ffv1 -vf format=rgba,colorchannelmixer=aa=0.5,format=bgra", frames=2)
    pixfuse("run", "", "a.mkv", "-o", "out.mkv", "--save", "codec=ffv1")
    assert np.array_equal(frames_of("out.mkv", "rgba"), frames_of("a.mkv", "rgba"))
    assert "over white" in pixfuse("run", "", "a.mkv", "-o", "out.mp4").stderr
    assert frames_of("out.mp4").mean() > frames_of("a.mkv").mean() + 40


def test_odd_sizes_go_into_h264_with_a_note():
    make("a.mp4", frames=2)
    note = pixfuse("run", "crop 33x21 at=0,0", "a.mp4", "-o", "out.mp4", "--save", "qp=0").stderr
    assert "33x21 is stored as 4:4:4" in note
    assert probe("out.mp4")[0]["codec_name"] == "h264"
    assert distance(frames_of("out.mp4"), frames_of("a.mp4")[:, :21, :33]).max() <= 3


@pytest.mark.parametrize("extension", ["mp4", "mkv"])
def test_containers_go_through_pipes(extension):
    piped = make("a.mkv").read_bytes()
    result = pixfuse("run", "invert", "-", "-o", "-", "--format", extension, stdin=piped)
    Path("out").write_bytes(result.stdout)
    assert distance(frames_of("out"), 255 - frames_of("a.mkv")).mean() < 8


@pytest.mark.parametrize(
    ("pipeline", "save", "words", "status"),
    [
        ("", "codec=h265x", "no video encoder 'h265x'", 2),
        ("", "codec=ffv1", "use .mkv", 2),
        ("", "quality=3", "no setting 'quality'", 2),
        ("", "crf=many", "crf", 2),
        ("", "pix_fmt=rgba", "it takes yuv420p", 2),
        ("", "sound=no", "sound=false", 2),
        ("convert f32", "", "convert u8", 1),
        ("planar", "", "leave `planar` out", 1),
    ],
)
def test_what_cannot_be_written(pipeline, save, words, status):
    np.save("a.npy", noise(16, 16, 3))
    arguments = ("run", pipeline, "a.npy", "-o", "out.mp4", "--save", save)
    assert words in refusal(*arguments, status=status)
    assert not Path("out.mp4").exists()


@pytest.mark.parametrize("extension", ["mp4", "y4m"])
def test_a_full_disk_leaves_the_older_file(extension):
    np.save("a.npy", noise(20, 64, 64, 3))
    output = Path(f"out.{extension}")
    output.write_text("older")
    quota = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))}
    assert "too large" in refusal("run", "", "a.npy", "-o", output, status=1, **quota)
    assert output.read_text() == "older"
    assert sorted(path.name for path in Path().iterdir()) == ["a.npy", output.name]
