"""`--frames` with a step or in seconds, and `--sample`, on clips and on pages."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageSequence

from clips import clapperboard, make, needs_ffmpeg, probe, times_of, tone_after_flash, y4m
from program import pixfuse, refusal

# Of 40 frames, at 10 a second.
PICKS = {
    "--frames 3:20:4": [3, 7, 11, 15, 19],
    "--frames ::15": [0, 15, 30],
    "--frames 38::9223372036854775807": [38],
    "--sample 3": [6, 20, 33],
    "--sample 2 --frames 10:30": [15, 25],
    "--frames 10::10 --sample 6": [10, 10, 20, 20, 30, 30],
}
TIMED_PICKS = {
    "--frames 1.5s:1.8s": [15, 16, 17],
    "--frames 1.51s:1.81s": [16, 17, 18],
    "--frames 3.7s:": [37, 38, 39],
    "--frames :0.2s": [0, 1],
    "--frames 25:3s:2": [25, 27, 29],
    "--frames 2s:99s --sample 4": [22, 27, 32, 37],
}


def levels_clip(name="a.y4m"):
    """Each frame's level is its index."""
    Path(name).write_bytes(y4m("W2 H2 F10:1 Cmono", *(bytes([n] * 4) for n in range(40))))
    return name


def rows_of(*arguments, **options):
    lines = pixfuse("run", "stats", *arguments, "--json", **options).text.splitlines()
    return [json.loads(line) for line in lines]


def levels_in(path):
    return [int(np.ravel(row["mean"])[0]) for row in rows_of(path)]


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", "-g 8"), ("a.h264", "-g 8"), ("a.y4m", "")]
)
def test_the_rows_are_those_of_a_whole_run(name, options):
    rows = rows_of(make(name, options, frames=40))
    for flags, indices in (PICKS | TIMED_PICKS).items():
        assert rows_of(name, *flags.split()) == [rows[index] for index in indices], flags


def test_a_pipe_takes_all_but_a_sample():
    data = Path(levels_clip()).read_bytes()
    for flags, indices in (PICKS | TIMED_PICKS).items():
        if "--sample" in flags:
            assert "not a pipe" in refusal(
                "run", "stats", "-", *flags.split(), stdin=data, status=1
            )
        else:
            assert [row["frame"] for row in rows_of("-", *flags.split(), stdin=data)] == indices


@pytest.mark.parametrize("flags", PICKS)
def test_pages_and_the_images_of_a_film(flags):
    pages = np.arange(40, dtype=np.uint8).repeat(4).reshape(40, 2, 2, 1)
    np.save("a.npy", pages)
    pixfuse("run", "", "a.npy", "-o", "b.tif", *flags.split())
    assert tifffile.imread("b.tif").reshape(-1, 4)[:, 0].tolist() == PICKS[flags]
    assert [row["frame"] for row in rows_of("a.npy", *flags.split())] == PICKS[flags]
    Path("in").mkdir()
    for number, part in enumerate(np.split(pages, [1, 17, 20])):
        np.save(f"in/{number}.npy", part)
    pixfuse("run", "", "in", "-o", "film.y4m", *flags.split())
    assert levels_in("film.y4m") == PICKS[flags]


def test_an_animation_keeps_its_pace():
    frames = [Image.new("RGB", (4, 4), (20 * n,) * 3) for n in range(9)]
    frames[0].save("a.webp", save_all=True, append_images=frames[1:], duration=40, lossless=True)
    pixfuse("run", "", "a.webp", "-o", "b.webp", "--frames", "1::3", "--save", "lossless=true")
    shown = ImageSequence.Iterator(Image.open("b.webp"))
    assert [(each.getpixel((0, 0))[0], each.info["duration"]) for each in shown] == [
        (20, 120),
        (80, 120),
        (140, 120),
    ]


def test_a_sample_repeats_frames_only_where_they_have_no_name_or_time():
    flags = (levels_clip(), "--frames", "4:6", "--sample", 4)
    pixfuse("run", "", *flags, "-o", "b.npy")
    assert levels_in("b.npy") == [4, 4, 5, 5]
    pixfuse("run", "", *flags, "-o", "b.y4m", "--fps", 5)
    assert levels_in("b.y4m") == [4, 4, 5, 5]
    pixfuse("run", "", *flags, "-o", "c.y4m")
    assert levels_in("c.y4m") == [4, 5]
    pixfuse("run", "", *flags, "-o", "f/%d.png")
    assert sorted(path.name for path in Path("f").glob("*.png")) == ["4.png", "5.png"]


@needs_ffmpeg
@pytest.mark.parametrize(
    ("flags", "count", "interval", "length"),
    [
        ("--frames ::3", 7, 0.3, 2.1),
        ("--frames 0.8s:1.8s:2", 5, 0.2, 1),
        ("--frames :16 --sample 2", 2, 0.8, 1.2),  # frames 4 and 12, until 16
    ],
)
def test_a_clip_keeps_its_pace_and_its_sound(flags, count, interval, length):
    flags = flags.split()
    clapperboard("a.mkv", "-c:a pcm_s16le -g 4")
    for output in ("b.mp4", "b.mkv", "b.avi"):
        pixfuse("run", "", "a.mkv", "-o", output, *flags)
        assert abs(tone_after_flash(output)) < 0.04, output
    assert times_of("b.mp4") == pytest.approx(np.arange(count) * interval)
    assert float(probe("b.mp4")[0]["duration"]) == pytest.approx(length)
    done = pixfuse("run", "", "a.mkv", "-o", "b.y4m", "--save", "sound=false", *flags)
    assert done.stderr == ""
    assert [row["time"] for row in rows_of("b.y4m")] == pytest.approx(times_of("b.mp4"))


@pytest.mark.parametrize("flags", ["--frames ::2", "--frames :1s", "--sample 4"])
def test_no_numbered_frame_is_removed_or_replaced_by_a_part(flags):
    pixfuse("run", "", levels_clip(), "-o", "f/%d.pgm")
    Path("f/39.pgm").write_text("mine")
    pixfuse("run", "", "a.y4m", "-o", "f/%d.pgm", *flags.split())
    assert len(list(Path("f").glob("*.pgm"))) == 40
    for reaching in ("--frames 1::2", "--frames 3s:", "--sample 40"):
        assert pixfuse("run", "", "a.y4m", "-o", "f/%d.pgm", *reaching.split(), status=None).status
        assert Path("f/39.pgm").read_text() == "mine"


def test_resume_tells_each_range_from_the_others():
    Path("in").mkdir()
    levels_clip("in/a.y4m")
    ranges = {":": 40, "::2": 20, "1s:": 30, "2s:": 20, ":2s": 20, ":1s": 10}
    runs = [(f"--frames {text}", count) for text, count in ranges.items()]
    for flags, count in (*runs, ("--sample 5", 5), ("--sample 4", 4)):
        stamps = []
        for _ in range(2):
            before = Path("out/a.y4m").read_bytes() if Path("out").exists() and not stamps else b""
            pixfuse("run", "", "in", "-o", "out", "--resume", *flags.split())
            assert Path("out/a.y4m").read_bytes() != before, flags
            stamps.append(Path("out/a.y4m").stat().st_mtime_ns)
        assert stamps[0] == stamps[1]
        assert len(levels_in("out/a.y4m")) == count


def test_in_place_the_frames_between_are_a_loss():
    data = Path(levels_clip()).read_bytes()
    for flags in ("--frames ::2", "--sample 4", "--sample 4 --dry-run"):
        message = refusal("run", "", "a.y4m", "--in-place", *flags.split(), status=1)
        assert "the frames between" in message
        assert Path("a.y4m").read_bytes() == data
    pixfuse("run", "", "a.y4m", "--in-place", "--frames", "1s:3s")
    pixfuse("run", "", "a.y4m", "--in-place", "--frames", "::5", "--allow-loss")
    assert levels_in("a.y4m") == [10, 15, 20, 25]
    np.save("a.npy", np.zeros((4, 2, 2, 1), np.uint8))
    assert "would be lost" in refusal("run", "", "a.npy", "--in-place", "--frames", ":2")


@pytest.mark.parametrize(
    "text",
    ["1s", "2s:1s", "1s:1s", ":0s", "-1s:", "1.5:3", "s:", "nans:", "::0", "::1s", "::", ":::"],
)
def test_a_range_that_makes_no_sense(text):
    assert "--frames takes" in refusal("run", "stats", levels_clip(), f"--frames={text}")


def test_what_has_no_such_frames():
    def message(*arguments):
        done = pixfuse("run", "", *arguments, status=None)
        assert done.status != 0
        assert not list(Path().glob("out.*"))
        return done.stderr

    np.save("a.npy", np.zeros((4, 2, 2, 1), np.uint8))
    Image.new("L", (2, 2)).save("a.png")
    tifffile.imwrite("a.tif", np.zeros((3, 2, 4, 5), np.uint8), imagej=True)
    assert "from 1 up" in message(levels_clip(), "-o", "out.npy", "--sample", 0)
    assert "starts within" in message("a.y4m", "-o", "out.npy", "--frames", "4s:")
    assert "starts within" in message("a.y4m", "-o", "out.npy", "--frames", "0.11s:0.12s")
    assert "ends before" in message("a.y4m", "-o", "out.npy", "--frames", "40:", "--sample", 2)
    assert "ends before" in message("a.npy", "-o", "out.npy", "--frames", "4:")
    assert "picked by time" in message("a.npy", "-o", "out.npy", "--frames", "1s:")
    assert "picked by time" in message("a.npy", "-o", "out.y4m", "--frames", "1s:")
    assert "--sample is for" in message("a.png", "-o", "out.npy", "--sample", 2)
    assert "--plane" in message("a.tif", "-o", "out.npy", "--frames", ":2")
