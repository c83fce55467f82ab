"""A clip that has lost data fails, even where FFmpeg would carry on. Only `live` tolerates loss."""

from pathlib import Path

import numpy as np
import pytest

from clips import ffmpeg, make, needs_ffmpeg, probe
from program import pixfuse

pytestmark = needs_ffmpeg

TONE = "-f lavfi -i sine=d=3"


def outcome(name, data, piped=False):
    """The rows of the frames that were read, and the message. The status must agree."""
    Path(name).write_bytes(data)
    source = ["-"] if piped else [name]
    done = pixfuse("run", "stats", *source, "--json", status=None, stdin=data if piped else b"")
    assert done.status == (1 if "damaged" in done.stderr else 0), done.stderr
    return [row for row in done.text.splitlines() if '"mean"' in row], done.stderr


def packets_in(path):
    return [(int(each["pos"]), int(each["size"])) for each in probe(path, "packet=pos,size")]


def zeroed(data, start, count):
    return data[:start] + bytes(count) + data[start + count :]


@pytest.mark.parametrize(
    ("name", "options"), [("a.mkv", "-c ffv1 -level 3"), ("a.avi", "-c mjpeg -q 2")]
)
def test_zeros_in_a_frame(name, options):
    whole = make(name, options, size="320x240", frames=5).read_bytes()
    rows, message = outcome(name, whole)
    assert (len(rows), message) == (5, "")
    start, size = packets_in(name)[2]
    for tenth in (2, 4, 6, 8):
        read, message = outcome(name, zeroed(whole, start + size * tenth // 10, 256))
        assert "the first 2 frames" in message
        assert read == rows[:2]
    pixfuse("live", "stats", "-", "--no-window", stdin=Path(name).read_bytes())


def test_zeros_that_code_a_flat_picture_are_no_damage():
    ffmpeg("-f lavfi -i color=gray:s=640x480:d=0.08,drawbox=y=400:c=red -c mjpeg a.avi")
    start, size = packets_in("a.avi")[0]
    data = Path("a.avi").read_bytes()
    assert bytes(256) in data[start : start + size]
    assert len(outcome("a.avi", data)[0]) == 2


@pytest.mark.parametrize("options", ["-c mjpeg", f"{TONE} -c:v rawvideo -c:a pcm_s16le"])
def test_an_avi_that_is_cut_between_chunks_or_zeroed(options):
    whole = make("a.avi", options, frames=30).read_bytes()
    rows, _ = outcome("a.avi", whole)
    packets = packets_in("a.avi")
    edge = packets[15][0] - 8
    hole = zeroed(whole, edge - 100, packets[18][0] - edge)
    for data, good in ((whole[:edge], 15), (hole, 14)):
        read, message = outcome("a.avi", data)
        assert "damaged" in message
        assert good <= len(read) <= 15
        assert read[:good] == rows[:good]
        assert "damaged" in outcome("a.avi", data, piped=True)[1]
    assert outcome("a.avi", whole[: whole.rindex(b"idx1")]) == (rows, ""), "only the index is cut"


def test_an_avi_with_dropped_frames_or_without_sizes_is_whole():
    make("a.mkv", "-vf select=not(between(n\\,3\\,5)) -vsync passthrough -c mjpeg")
    ffmpeg("-i a.mkv -c copy a.avi")  # its last chunks are empty
    assert int(probe("a.avi")[0]["nb_frames"]) > 10
    for data in (Path("a.avi").read_bytes(), ffmpeg("-i a.mkv -c copy -f avi -")):
        for piped in (False, True):
            rows, message = outcome("b.avi", data, piped)
            assert (len(rows), message) == (7, "")


@pytest.mark.parametrize(
    ("options", "stride"),
    [(f"{TONE} -c:v libx264 -g 10", 188), ("-c mpeg2video -mpegts_m2ts_mode 1", 192)],
)
def test_a_transport_stream_that_lacks_packets(options, stride):
    whole = make("a.ts", options, frames=30).read_bytes()
    rows, message = outcome("a.ts", whole)
    assert (len(rows), message) == (30, "")
    starts = [start // stride * stride for start, _ in packets_in("a.ts")]
    for frame in [9, *np.random.default_rng(stride).integers(2, 27, 3)]:
        start, end = starts[frame], starts[frame + 1]
        for data in (whole[:start] + whole[end:], zeroed(whole, start, end - start)):
            assert "damaged" in outcome("a.ts", data)[1], frame
    assert "damaged" in outcome("a.ts", data, piped=True)[1]
    pixfuse("live", "stats", "-", "--no-window", stdin=data)


def test_joined_broadcasts_and_one_that_starts_between_key_frames_are_whole():
    first = make("a.ts", "-f lavfi -i sine=d=2 -c:v libx264 -g 10", frames=20).read_bytes()
    for later in (0, 2, 5, 100):  # in seconds; the first lasts 2
        second = ffmpeg(f"-i a.ts -c copy -output_ts_offset {later} -f mpegts -")
        rows, message = outcome("b.ts", first + second)
        assert (len(rows), message) == (40, ""), later
    rows, message = outcome("b.ts", first[packets_in("a.ts")[4][0] :])
    assert (len(rows), message) == (10, "")
