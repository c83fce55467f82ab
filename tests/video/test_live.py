"""`pixfuse live` with no window: pace, drops, recordings, and a stream on loopback."""

import itertools
import json
import signal
import socket
import time
from pathlib import Path

import numpy as np
import pytest

from clips import distance, ffmpeg, frames_of, make, needs_ffmpeg, probe, times_of, y4m
from live import free_port, live, summary
from program import pixfuse, refusal


def row_of(process):
    return json.loads(process.stdout.readline())


def test_a_file_plays_at_its_own_pace():
    Path("a.y4m").write_bytes(y4m("W1 H1 F10:1 Cmono", *(bytes([i]) for i in range(6))))
    start = time.monotonic()
    result = pixfuse("live", "stats", "a.y4m", "--no-window", "--json")
    assert time.monotonic() - start >= 0.5
    rows = [json.loads(line) for line in result.text.splitlines()]
    assert all(row["mean"] == [row["frame"]] == [round(row["time"] * 10)] for row in rows)
    assert rows[-1]["frame"] == 5
    assert summary(result.stderr) == (len(rows), 6 - len(rows))


def test_a_slow_pipeline_gets_the_newest_frame_and_drops_are_counted():
    slow = ("median 9 | count", "test", "--size", "96x64", "--device", "reference")
    result = pixfuse("live", *slow, "--fps", 1000, "--frames", 5, "--no-window", "--json")
    last = json.loads(result.text.splitlines()[-1])["frame"]
    done, dropped = summary(result.stderr)
    assert done == 5
    assert dropped >= last - 4 > 0


def test_a_file_that_the_pipeline_names_is_watched_too():
    Path("steps.txt").write_text("gray | @level.txt | count")
    Path("level.txt").write_text("threshold 0")
    with live("@steps.txt", "test", "--size", "16x8", "--no-window", "--json") as process:
        assert row_of(process)["count"] == 128
        Path("level.txt").write_text("channels 2")  # it parses, but does not suit a gray image
        assert b"channel" in process.stderr.readline()
        assert row_of(process)["count"] == 128
        Path("level.txt").write_text("threshold 0 invert=true")
        assert any(row_of(process)["count"] == 0 for _ in range(2000))


@needs_ffmpeg
@pytest.mark.parametrize("ending", ["interrupt", "closed pipe"])
def test_a_recording_is_finished_however_it_ends(ending):
    Path("steps.txt").write_text("count")
    options = ("--size", "64x48", "--no-window", "--json", "--record", "out.mp4")
    with live("@steps.txt", "test", *options) as process:
        rows = [row_of(process) for _ in range(3)]
        Path("steps.txt").write_text("gray | resize 20x20 | stats")  # is fitted to the first size
        while "mean" not in rows[-1]:
            rows.append(row_of(process))
        assert not Path("out.mp4").exists()
        if ending == "interrupt":
            process.send_signal(signal.SIGINT)
        else:
            process.stdout.close()
        assert process.wait(60) == (130 if ending == "interrupt" else -signal.SIGPIPE)
        done, _ = summary(process.stderr.read().decode())
    assert frames_of("out.mp4").shape == (done, 48, 64, 3)
    assert times_of("out.mp4")[: len(rows)] == pytest.approx([r["time"] for r in rows], abs=1e-3)


@needs_ffmpeg
def test_a_recording_of_a_clip_has_its_sound():
    make("a.mp4", "-f lavfi -i sine=d=0.3", frames=3)
    pixfuse("live", "gray", "a.mp4", "--no-window", "--record", "out.mp4")
    assert float(probe("out.mp4", select="a")[0]["duration"]) == pytest.approx(0.3, abs=0.03)


@needs_ffmpeg
def test_a_stream_on_loopback_that_is_joined_between_key_frames():
    sent = make("a.ts", "-g 10 -bf 0", frames=40).read_bytes()
    starts = [int(packet["pos"]) for packet in probe("a.ts", "packet=pos")] + [len(sent)]
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        address = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        options = ("--no-window", "--json", "--record", "out.mkv", "--save", "codec=ffv1")
        with live("invert | count", address, *options) as process:
            with server.accept()[0] as connection:
                for begin, end in itertools.pairwise(starts[3:]):
                    connection.sendall(sent[begin:end])
                    time.sleep(0.02)
            output, _ = process.communicate(timeout=60)
            assert process.returncode == 0
    frames = [json.loads(line)["frame"] for line in output.splitlines()]
    assert frames[-1] == 29
    assert distance(frames_of("out.mkv"), 255 - frames_of("a.ts")[10:][frames]).max() <= 1


@needs_ffmpeg
def test_a_stream_that_is_absent_or_silent():
    address = f"http://me:secret@127.0.0.1:{free_port()}/video"
    message = refusal("live", "", address, "--no-window", status=1)
    assert "refused" in message
    assert "secret" not in message
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        message = refusal("live", "", address, "--no-window", "--timeout", 0.3, status=1)
    assert "gave no frame for 0.3 s" in message


@needs_ffmpeg
def test_a_recording_can_be_piped():
    options = ("--size", "64x48", "--frames", 1, "--no-window", "--record", "-")
    piped = pixfuse("live", "gray", "test", *options).stdout
    bars = np.frombuffer(ffmpeg("-i - -f rawvideo -", stdin=piped), np.uint8)[:64:8]
    assert sorted(bars) == [0, 29, 76, 105, 150, 179, 226, 255]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["", "a.y4m", "--record", "./a.y4m"], "would overwrite the source"),
        (["", "a.y4m", "--size", "8x8"], "only a camera or `test`"),
        (["", "test", "--fps", "0"], "--fps takes"),
        (["", "test", "--record", "a.png"], ".mp4"),
        (["", "test", "--save", "crf=1"], "--record"),
        (["gray", "test", "--json"], "print measurements"),
    ],
)
def test_a_wrong_command(arguments, words):
    Path("a.y4m").write_bytes(y4m("W1 H1 Cmono", b"a"))
    assert words in refusal("live", *arguments, "--no-window", "--frames", 1)
