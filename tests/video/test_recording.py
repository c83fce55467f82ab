"""A camera cannot be replayed, so its recording survives whatever ends the program."""

import resource
import signal
import subprocess
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from clips import distance, frames_of, needs_ffmpeg, probe, y4m
from live import live, until
from program import noise, pixfuse

pytestmark = needs_ffmpeg

CONTAINERS = ["mkv", "webm", "mp4", "mov", "ts", "avi", "y4m"]
SIDE = 16


@contextmanager
def recording(name, rate, *options, **more):
    """Its camera is a pipe, so that seconds of it pass in no time."""
    arguments = ("stats", "-", "--no-window", "--json", "--record", name, *options)
    with live(*arguments, stdin=subprocess.PIPE, bufsize=0, **more) as process:
        process.stdin.write(y4m(f"W{SIDE} H{SIDE} F{rate} Cmono"))
        yield process


def film(process, frames):
    """Each frame is waited for, so none is dropped. Gives how many were taken."""
    for count, frame in enumerate(frames):
        try:
            process.stdin.write(b"FRAME\n" + frame.tobytes())
        except BrokenPipeError:
            return count
        if not process.stdout.readline():
            return count
    return len(frames)


def ramp(count):
    return np.arange(40, 40 + 2 * count, 2, np.uint8)[:, None, None].repeat(SIDE, 1).repeat(SIDE, 2)


def played(path):
    """The frames that FFmpeg gets from a file, whatever it thinks of the file's end."""
    command = f"ffmpeg -v quiet -i {path} -vsync passthrough -pix_fmt gray -f rawvideo -"
    pixels = subprocess.run(command.split(), capture_output=True).stdout
    return np.frombuffer(pixels, np.uint8).reshape(-1, SIDE, SIDE)


@pytest.mark.parametrize(
    ("extension", "rate", "count", "options"),
    [
        *((extension, "25:1", 70, "") for extension in CONTAINERS),
        *((extension, "1:5", 14, "") for extension in CONTAINERS),
        ("mkv", "25:1", 70, "--save codec=ffv1"),
        ("mp4", "25:1", 70, "--save codec=hevc"),
        ("mov", "25:1", 70, "--save tune=film,bf=2"),
    ],
)
def test_all_but_the_last_second_plays_after_a_kill(extension, rate, count, options):
    unfinished = f"r.unfinished.{extension}"
    least = count - 25 if rate == "25:1" else count
    with recording(f"r.{extension}", rate, *options.split()) as process:
        film(process, ramp(count))
        assert unfinished in process.stderr.readline().decode()
        until(lambda: len(played(unfinished)) >= least)
        process.kill()
        process.wait()
    frames = played(unfinished)
    assert len(frames) >= least
    assert distance(frames, ramp(len(frames))).max() <= 4
    assert not Path(f"r.{extension}").exists()
    pixfuse("run", "", unfinished, "--frames", f":{least}", "-o", "saved.npy")


@pytest.mark.parametrize("extension", CONTAINERS)
def test_a_closed_terminal_leaves_an_ordinary_clip(extension):
    name = f"r.{extension}"
    # The tests may themselves run under `nohup`, which the program would obey.
    heed = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)
    with recording(name, "25:1", preexec_fn=heed) as process:
        film(process, ramp(100))
        process.send_signal(signal.SIGHUP)
        process.wait(60)
    assert [path.name for path in Path().iterdir()] == [name]
    assert distance(frames_of(name, "gray")[..., 0], ramp(100)).max() <= 4
    duration = f"ffprobe -v error -show_entries format=duration -of csv=p=0 {name}"
    assert float(subprocess.check_output(duration.split())) == pytest.approx(4, abs=0.05)
    keys = [at for at, packet in enumerate(probe(name, "packet=flags")) if "K" in packet["flags"]]
    assert max(np.diff([*keys, 100])) <= 50
    if extension in ("mp4", "mov"):  # only a whole index gives a count
        assert probe(name)[0]["nb_frames"] == "100"


@pytest.mark.parametrize("extension", ["mkv", "mp4"])
def test_two_quick_interrupts(extension):
    with recording(f"r.{extension}", "25:1") as process:
        film(process, ramp(100))
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGINT)
        process.wait(60)
    (path,) = Path().iterdir()
    assert len(played(path)) >= 75


@pytest.mark.parametrize("extension", CONTAINERS)
def test_a_full_disk_leaves_what_fitted(extension):
    limit = 40_000
    quota = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))}
    with recording(f"r.{extension}", "25:1", **quota) as process:
        taken = film(process, noise(2000, SIDE, SIDE))
        assert process.wait(60) == 1
        assert f"what was recorded is in r.unfinished.{extension}" in process.stderr.read().decode()
    assert 50 < taken < 2000
    assert len(played(f"r.unfinished.{extension}")) >= taken - 25


def test_an_mp4_with_no_room_for_its_index_still_plays():
    with recording("whole.mp4", "25:1") as process:
        film(process, ramp(50))
        process.stdin.close()
        assert process.wait(60) == 0
    limit = Path("whole.mp4").stat().st_size - 100
    quota = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))}
    with recording("r.mp4", "25:1", **quota) as process:
        film(process, ramp(50))
        process.stdin.close()
        assert process.wait(60) == 1
    assert len(played("r.unfinished.mp4")) == 50
