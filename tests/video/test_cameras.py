"""Cameras, through FFmpeg's real capture code and a stand-in for the kernel's driver."""

import json
import os
from pathlib import Path

import pytest
from PIL import Image

from clips import needs_ffmpeg, times_of
from live import summary
from program import PROGRAM, pixfuse, refusal

DRIVER = PROGRAM.parent / "tests" / "libfake_camera.so"

pytestmark = [needs_ffmpeg, pytest.mark.skipif(not DRIVER.exists(), reason=f"no {DRIVER.name}")]


def camera(state="working"):
    fake = {"LD_PRELOAD": str(DRIVER), "FAKE_CAMERA": state, "FAKE_CAMERA_JPEG": "frame.jpg"}
    return {"env": os.environ | fake}


def measure(*arguments, state="working", status=0):
    command = ("live", "stats", *arguments, "--no-window", "--json")
    result = pixfuse(*command, status=status, **camera(state))
    return [json.loads(line) for line in result.text.splitlines()], result.stderr


def test_devices_lists_cameras_with_their_modes():
    text = pixfuse("devices", **camera()).text
    assert [line.split() for line in text[text.index("camera ") :].splitlines()] == [
        ["camera", "/dev/video0:", "Fake", "Camera"],
        ["--size", "64x48", "--fps", "30,", "15"],
        ["--size", "128x96", "--fps", "30,", "5"],
    ]
    assert "camera   none found" in pixfuse("devices", **camera("absent")).text
    assert "not usable: this user may not" in pixfuse("devices", **camera("forbidden")).text


@pytest.mark.parametrize(("source", "fps"), [("0", 30), ("/dev/video0", 15)])
def test_frames_have_their_pixels_and_times(source, fps):
    rows, _ = measure(source, "--fps", fps, "--frames", 4)
    assert len(rows) == 4
    for row in rows:
        assert row["mean"] == [round(row["frame"] * 255 / 219)] * 3
        assert row["time"] == pytest.approx(row["frame"] / fps, abs=1e-5)


def test_a_size_that_is_slow_when_raw_is_taken_as_jpeg():
    Image.new("RGB", (128, 96), (200, 100, 50)).save("frame.jpg", quality=100)
    rows, _ = measure("0", "--size", "128x96", "--frames", 1)
    assert rows[0]["mean"] == pytest.approx([200, 100, 50], abs=1)
    rows, _ = measure("0", "--size", "128x96", "--fps", 5, "--frames", 1)
    assert len(set(rows[0]["mean"])) == 1


@pytest.mark.parametrize(
    ("state", "arguments", "words"),
    [
        ("absent", ["0"], "/dev/video0: there is no such camera; `pixfuse devices`"),
        ("working", ["1"], "it is not a camera"),
        ("forbidden", ["0"], "group `video`"),
        ("busy", ["0"], "the camera is busy; close the program"),
        ("working", ["0", "--size", "99x99"], "it offers 64x48 at 30 or 15, 128x96 at 30 or 5"),
        ("working", ["0", "--size", "64x48", "--fps", 60], "no mode of 64x48 at 60 frames"),
    ],
)
def test_a_camera_that_cannot_start(state, arguments, words):
    assert words in refusal("live", "", *arguments, "--no-window", status=1, **camera(state))


@pytest.mark.parametrize(
    ("state", "words"), [("unplugged", "has been unplugged"), ("stalled", "gave no frame for 2 s")]
)
def test_a_camera_that_fails_scores_no_stale_frame_and_keeps_the_recording(state, words):
    rows, stderr = measure("0", "--timeout", 2, "--record", "out.mp4", state=state, status=1)
    assert words in stderr
    frames = [row["frame"] for row in rows]
    assert frames == sorted(set(frames))
    assert frames[-1] == 4
    assert len(times_of(Path("out.mp4"))) == len(rows) == summary(stderr)[0]
