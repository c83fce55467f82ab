"""The window of `pixfuse live`, by screenshots and key presses under Xvfb."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from clips import needs_ffmpeg, times_of, y4m
from live import SCREEN, Window, live, running, until
from program import PROGRAM, apply, noise, refusal

pytestmark = needs_ffmpeg

WIDTH, HEIGHT = 320, 200
PICTURE = noise(HEIGHT, WIDTH)
ALARM = (150, 20, 20)
TRACE = (80, 220, 120)


@pytest.fixture(scope="module")
def server():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("Xvfb or xdotool is absent")
    screen = f"{SCREEN[0]}x{SCREEN[1]}x24"
    options = ("-displayfd", 1, "-nolisten", "tcp", "-noreset", "-screen", 0, screen)
    with running("Xvfb", *options) as process:
        yield ":" + process.stdout.readline().decode().strip()
        process.terminate()  # so that it removes its socket
        process.wait()


@pytest.fixture
def display(server, monkeypatch):
    monkeypatch.setenv("DISPLAY", server)
    monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
    return server


@pytest.fixture
def still():
    """A clip that shows one picture for minutes."""
    Path("still.y4m").write_bytes(y4m(f"W{WIDTH} H{HEIGHT} F1:1 Cmono", *[PICTURE.tobytes()] * 200))
    return "still.y4m"


def shows(window, result):
    expected = np.hstack([PICTURE, result])[..., None]
    return (window.screenshot()[:HEIGHT] == expected).all()


def count(pixels, colour):
    return (pixels == colour).all(axis=-1).sum()


@pytest.mark.parametrize("key", ["q", "Escape"])
def test_the_original_and_the_result_are_side_by_side_and_a_key_quits(display, still, key):
    with live("box 11", still) as process:
        window = Window(display)
        until(lambda: shows(window, apply("box 11", PICTURE)))
        assert count(window.screenshot()[HEIGHT:], (235, 235, 235)) > 500, "the status is written"
        window.press(key)
        assert process.wait(60) == 0


def test_space_pauses_and_s_saves_what_is_shown(display):
    with live("invert", "test", "--size", f"{WIDTH}x{HEIGHT}", "--record", "out.mkv") as process:
        window = Window(display)
        until(lambda: window.screenshot().any())
        window.press("space")
        assert b"recording to out.unfinished.mkv" in process.stderr.readline()
        names = []
        for _ in range(2):
            window.press("s")
            names.append(process.stderr.readline().split()[-1].decode())
        assert names[1] == names[0].replace(".png", "-2.png"), "it stands still, and keeps both"
        saved = np.asarray(Image.open(names[0]))
        until(lambda: (window.screenshot()[:HEIGHT] == np.hstack([255 - saved, saved])).all())
        window.press("space")
        until(lambda: (window.screenshot()[:HEIGHT, WIDTH:] != saved).any())
        window.press("q")
        assert process.wait(60) == 0
    assert len(times_of("out.mkv")) >= 2


def test_a_saved_pipeline_is_reloaded_and_a_mistake_keeps_the_old_one(display, still):
    Path("steps.txt").write_text("invert")
    with live("@steps.txt", still) as process:
        window = Window(display)
        until(lambda: shows(window, 255 - PICTURE))
        Path("steps.txt").write_text("flip vertcal")
        assert b"vertcal" in process.stderr.readline()
        until(lambda: count(window.screenshot(), ALARM) > 5000)
        assert (window.screenshot()[HEIGHT - 20 : HEIGHT, WIDTH:, 0] == 255 - PICTURE[-20:]).all()
        Path("new.txt").write_text("flip vertical")
        Path("new.txt").replace("steps.txt")
        until(lambda: shows(window, PICTURE[::-1]))


def test_a_measurement_has_a_trace_that_follows_it(display):
    dark, bright = (bytes([level]) * WIDTH * HEIGHT for level in (10, 240))
    with live("stats", "-", stdin=subprocess.PIPE) as process:
        process.stdin.write(y4m(f"W{WIDTH} H{HEIGHT} Cmono", dark))
        process.stdin.flush()
        window = Window(display)
        for frame in (dark, bright):
            process.stdin.write(b"FRAME\n" + frame)
            process.stdin.flush()
            until(lambda level=frame[0]: window.screenshot()[0, 0, 0] == level)
        plot = (window.screenshot()[HEIGHT + 28 : HEIGHT + 120] == TRACE).all(axis=-1)
        newest, older = np.flatnonzero(plot[:, -1]), np.flatnonzero(plot[:, -3])
        assert newest.min() < 10
        assert older.min() > 70
        window.press("q")  # while the pipe is silent
        assert process.wait(60) == 0


def test_a_larger_window_enlarges_the_pixels(display, still):
    with live("", still):
        window = Window(display)
        bar = window.screenshot().shape[0] - HEIGHT
        window.resize(4 * WIDTH, 2 * HEIGHT + bar)
        doubled = np.tile(PICTURE.repeat(2, 0).repeat(2, 1), 2)
        until(lambda: np.array_equal(window.screenshot()[: 2 * HEIGHT, :, 0], doubled))


def test_the_example_of_a_camera_loop(display, still):
    with running(PROGRAM.parent / "examples" / "camera_loop", still) as process:
        window = Window(display, "camera loop")
        until(lambda: shows(window, apply("box 11", PICTURE)))
        window.press("q")
        assert process.wait(60) == 0


def test_no_display():
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    message = refusal("live", "gray", "test", "--frames", 1, status=1, env=environment)
    assert "no display" in message
    assert "--no-window" in message
