"""How `run` pairs clips with images, folders and pipes. All of it is Y4M, with no video module."""

import io
import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from clips import y4m
from live import running
from program import PROGRAM, apply, noise, pixfuse, refusal

FRAMES = noise(12, 6, 8, 1)


@pytest.fixture(autouse=True)
def _without_the_module(monkeypatch):
    monkeypatch.setenv("PIXFUSE_VIDEO_MODULE", "/nowhere/pixfuse-video.so")


def clip_of(frames, rate="10:1"):
    header = f"W8 H6 F{rate} Ip A0:0 Cmono XCOLORRANGE=FULL"
    return y4m(header, *(frame.tobytes() for frame in frames))


def put(name, content=None):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(clip_of(FRAMES) if content is None else content)
    return name


def put_images(folder):
    Path(folder).mkdir(exist_ok=True)
    for index, frame in enumerate(FRAMES):
        Image.fromarray(frame[..., 0]).save(f"{folder}/{index}.png")


def names_in(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("[!.]*.*"))


def test_other_video_says_what_to_install():
    message = refusal("run", "", put("a.y4m"), "-o", "out.mp4", status=1)
    assert "apt install" in message
    assert not Path("out.mp4").exists()


def test_a_pipe_in_and_a_pipe_out():
    result = pixfuse("run", "box 3", "-", "-o", "-", stdin=clip_of(FRAMES))
    assert result.stdout == clip_of(apply("box 3", FRAMES))


def test_a_pipe_is_streamed_and_ctrl_c_discards_the_output():
    command = (PROGRAM, "run", "count", "-", "-o", "out.y4m", "--json")
    with running(*command, stdin=subprocess.PIPE) as process:
        for index, part in enumerate([clip_of(FRAMES[:1]), b"FRAME\n" + bytes(48)]):
            process.stdin.write(part)
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["frame"] == index
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert os.listdir() == []


def test_a_closed_pipe_ends_quietly():
    put("a.y4m", clip_of([FRAMES[0]] * 5000))
    with running(PROGRAM, "run", "", "a.y4m", "-o", "-") as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    ("header", "planes", "pixel"),
    [
        ("C420jpeg", [16, 128, 128], [0, 0, 0]),
        ("C420 XCOLORRANGE=FULL", [16, 128, 128], [16, 16, 16]),
        ("C444", [81, 90, 240], [254, 0, 0]),
        ("C422p10", [940 % 256, 940 // 256, 0, 2, 0, 2], [65535] * 3),
    ],
)
def test_headers(header, planes, pixel):
    piped = y4m(f"W1 H1 {header}", bytes(planes))
    result = pixfuse("run", "", "-", "-o", "-", "--format", "npy", stdin=piped)
    assert np.load(io.BytesIO(result.stdout)).ravel().tolist() == pixel


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (y4m("W8", b""), "a width and a height"),
        (y4m("W8 H6 C444alpha", b""), "sampling"),
        (y4m("W2000000000 H1", b""), "side"),
        (y4m("W90000 H90000", b"few"), "truncated"),
        (clip_of(FRAMES) + b"FROME\n", "the first 12 frames"),
    ],
)
def test_bad_files(content, words):
    assert words in refusal("run", "", put("a.y4m", content), "-o", "out.npy", status=1)
    assert not Path("out.npy").exists()


def test_a_clip_becomes_an_array_a_stack_or_numbered_images():
    put("a.y4m")
    pixfuse("run", "invert", "a.y4m", "-o", "out.npy", "--frames", "2:5")
    assert np.array_equal(np.load("out.npy"), 255 - FRAMES[2:5])
    pixfuse("run", "", "a.y4m", "-o", "out.tif")
    assert Image.open("out.tif").n_frames == 12
    pixfuse("run", "", "out.tif", "-o", "again.y4m", "--fps", 10, "--frames", "4:")
    assert Path("again.y4m").read_bytes() == clip_of(FRAMES[4:])
    pixfuse("run", "", "a.y4m", "-o", "100%d/f%03d.png", "--frames", "9:")
    assert names_in("100%d") == ["f009.png", "f010.png", "f011.png"]
    assert np.array_equal(Image.open("100%d/f010.png"), FRAMES[10, ..., 0])
    pixfuse("run", "", "a.y4m", "-o", "some/", "--format", "png", "--frames", ":2")
    assert names_in("some") == ["a-000000.png", "a-000001.png"]
    assert "%04d" in refusal("run", "", "a.y4m", "-o", "one.png")
    assert not Path("one.png").exists()
    pixfuse("run", "", "a.y4m", "-o", "one.png", "--frames", "7:8")
    assert np.array_equal(Image.open("one.png"), FRAMES[7, ..., 0])


def test_images_become_a_clip_in_natural_order():
    put_images("in")
    pixfuse("run", "invert", "in", "-o", "out.y4m", "--fps", 29.97)
    assert Path("out.y4m").read_bytes() == clip_of(255 - FRAMES, "30000:1001")
    result = pixfuse("run", "count", "in", "-o", "out.y4m", "--frames", "9:11", "--json")
    assert Path("out.y4m").read_bytes() == clip_of(FRAMES[9:11], "25:1")
    rows = [json.loads(line) for line in result.text.splitlines()]
    assert [(row["file"], row["time"]) for row in rows] == [("in/9.png", 0), ("in/10.png", 0.04)]


def test_an_animation_has_its_own_times_which_y4m_cannot_keep():
    first, *rest = (Image.fromarray(frame[..., 0]) for frame in FRAMES[:3])
    first.save("a.png", save_all=True, append_images=rest, duration=[100, 300, 50])
    result = pixfuse("run", "count", "a.png", "-o", "out.y4m", "--json")
    assert [json.loads(line)["time"] for line in result.text.splitlines()] == [0, 0.1, 0.4]
    assert "every frame is kept, but not its time" in result.stderr


def test_images_of_other_sizes_need_a_resize():
    put_images("in")
    Image.new("L", (16, 12)).save("in/5.png")
    assert "in/5.png: it gives 16x12" in refusal("run", "", "in", "-o", "out.y4m", status=1)
    assert not Path("out.y4m").exists()
    pixfuse("run", "resize 8x6", "in", "-o", "out.y4m")
    assert Path("out.y4m").read_bytes().count(b"FRAME\n") == 12


def test_an_operand_may_have_a_frame_for_each():
    np.save("same.npy", FRAMES)
    pixfuse("run", "absdiff @same.npy", put("a.y4m"), "-o", "out.npy", "--frames", "3:")
    assert not np.load("out.npy").any()
    np.save("few.npy", FRAMES[:2])
    assert "only 2 frames" in refusal("run", "absdiff @few.npy", "a.y4m", "-o", "out.npy")


def test_a_folder_of_clips_and_images():
    put("in/a.y4m")
    put("in/deep/b.Y4M")
    put("in/bad.y4m", clip_of(FRAMES)[:-9])
    put("in/notes.ts", b"let a = 1;")
    Image.new("L", (4, 4)).save("in/c.png")
    assert "bad.y4m" in pixfuse("run", "invert", "in", "-o", "out", status=1).stderr
    assert names_in("out") == ["a.y4m", "c.png", "deep/b.Y4M"]
    assert Path("out/deep/b.Y4M").read_bytes() == clip_of(255 - FRAMES)
    Path("in/bad.y4m").unlink()
    assert "3 done before" in pixfuse("run", "invert", "in", "-o", "out", "--resume").stderr
    pixfuse("run", "invert", "in", "-o", "out", "--resume", "--frames", ":1")
    assert Path("out/a.y4m").read_bytes() == clip_of(255 - FRAMES[:1])

    pixfuse("run", "", "in", "-o", "photos", "--format", "jpg")
    assert names_in("photos") == ["c.jpg"]
    pixfuse("run", "", "in/deep", "-o", "arrays", "--format", "npy")
    assert np.array_equal(np.load("arrays/b.npy"), FRAMES)
    rows = pixfuse("run", "count", "in", "--csv").text.splitlines()
    assert [row.split(",")[2] for row in (rows[0], rows[2], rows[13])] == ["time", "0.1", ""]


@pytest.mark.parametrize("decoding", ["draft", "gpu"])
def test_faster_decoding_leaves_clips_as_they_are(decoding):
    put("in/a.y4m")
    Image.new("L", (8, 6)).save("in/b.png")
    options = ("-o", "out/", "--decode", decoding)
    assert "nothing" not in pixfuse("run", "resize 8x6", "in", *options).stderr
    assert names_in("out") == ["a.y4m", "b.png"]
    assert Path("out/a.y4m").read_bytes() == clip_of(FRAMES)
    assert "does nothing for clips" in pixfuse("run", "resize 8x6", "in/a.y4m", *options).stderr


def test_long_clips_print_in_order():
    for name in "ab":
        put(f"{name}.y4m", clip_of([FRAMES[0]] * 400))
    # More values than may wait to be printed.
    rows = pixfuse("run", "histogram", "a.y4m", "b.y4m", "--json").text.splitlines()
    order = [(row["file"], row["frame"]) for row in map(json.loads, rows)]
    assert order == [(f"{name}.y4m", frame) for name in "ab" for frame in range(400)]


def test_no_input_is_overwritten():
    put("a.y4m")
    put_images("in")
    Path("link.y4m").symlink_to("in/7.png")
    assert "--in-place" in refusal("run", "invert", "a.y4m", "-o", "./a.y4m")
    assert "overwrite the input in/7.png" in refusal("run", "", "in", "-o", "link.y4m")
    assert "overwrite" in refusal("run", "add @in/3.png", "a.y4m", "-o", "in/%d.png")
    assert "both become" in refusal(
        "run", "", "a.y4m", put("b/a.y4m"), "-o", "c/", "--format", "png"
    )
    pixfuse("run", "invert", "a.y4m", "--in-place")
    assert Path("a.y4m").read_bytes() == clip_of(255 - FRAMES)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["a.y4m", "-o", "b.y4m", "--frames", "5"], "--frames takes A:B"),
        (["a.y4m", "-o", "b.y4m", "--frames", "5:5"], "--frames takes A:B"),
        (["a.y4m", "-o", "b.npy", "--fps", "5"], "a clip that is written"),
        (["one.npy", "-o", "b.npy", "--frames", ":5"], "--frames is for"),
        (["a.y4m", "a.npy", "-o", "b.y4m"], "a.y4m is a clip itself"),
    ],
)
def test_a_wrong_command(arguments, words):
    put("a.y4m")
    np.save("a.npy", FRAMES)
    np.save("one.npy", FRAMES[0])
    assert words in refusal("run", "", *arguments)
