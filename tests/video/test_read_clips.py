"""`read_clips` gives what reading each clip whole, picking and running the pipeline would."""

import math
from pathlib import Path

import numpy as np
import pytest

from clips import make, needs_ffmpeg

pf = pytest.importorskip("pixfuse")
pytestmark = needs_ffmpeg


def whole(path):
    return np.stack(list(pf.VideoReader(path)))


def sampled(path, count):
    frames = whole(path)
    return frames[[math.floor((i + 0.5) * len(frames) / count) for i in range(count)]]


@pytest.mark.parametrize("threads", [0, 1])
def test_count_spreads_over_long_clips_and_repeats_in_short_ones(threads):
    paths = [make("a.mp4", "-g 9", frames=50), make("b.mkv", frames=3), make("c.ogv", frames=21)]
    files = [paths[0], paths[1].read_bytes(), str(paths[2])]
    clips = pf.read_clips(files, count=8, threads=threads)
    assert clips.shape == (3, 8, 48, 64, 3)
    assert np.array_equal(clips, [sampled(path, 8) for path in paths])
    assert pf.read_clips(paths[:1], count=1, pipeline="gray").shape == (1, 1, 48, 64, 1)
    assert pf.read_clips([], count=8) == []


def test_a_pipeline_makes_clips_alike():
    paths = [make("a.mp4"), make("b.mp4", size="96x32")]
    apart = pf.read_clips(paths, count=3)
    assert [clip.shape for clip in apart] == [(3, 48, 64, 3), (3, 32, 96, 3)]
    prepare = pf.Pipeline("resize 24x20 | normalize imagenet")
    clips = pf.read_clips(paths, count=3, pipeline=prepare)
    assert clips.dtype == np.float32
    assert np.array_equal(clips, [prepare(sampled(path, 3)) for path in paths])
    planes = pf.read_clips(paths, count=3, pipeline=prepare.planar())
    assert np.array_equal(planes, np.moveaxis(clips, 4, 2))


def test_fps_takes_the_frames_that_are_on_show():
    long, short = make("a.mp4", "-g 7", frames=30), make("b.mkv", frames=11)
    clips = pf.read_clips([long, short], fps=2)
    assert np.array_equal(clips[0], whole(long)[::5])
    assert np.array_equal(clips[1], whole(short)[::5])
    assert np.array_equal(pf.read_clips([short], fps=20)[0], whole(short).repeat(2, axis=0))
    assert np.array_equal(pf.read_clips([long, short], fps=0.01)[:, 0], [c[0] for c in clips])


def test_the_first_bad_file_is_named():
    good = make("a.mp4")
    Path("bad.mp4").write_bytes(good.read_bytes()[:900])
    with pytest.raises(pf.Error, match=r"bad\.mp4: it is damaged"):
        pf.read_clips([good, "bad.mp4", "absent.mp4"], count=2)
    with pytest.raises(pf.Error, match="clip 1: "):
        pf.read_clips([good, b"no video"], count=2)
    with pytest.raises(FileNotFoundError):
        pf.read_clips(["absent.mp4"], count=2)


def test_the_memory_limit_covers_all_clips_and_lets_decoders_take_turns():
    paths = [make("a.mp4")] * 4
    frame = 64 * 48 * 3
    enough = (4 * 8 + 12) * frame  # a decoder counts for twelve
    assert len(pf.read_clips(paths, count=8, max_memory=enough)) == 4
    for options in ({"count": 8, "max_memory": enough - 1}, {"count": 10**9}, {"fps": 1e8}):
        with pytest.raises(pf.Error, match=r"max.memory"):
            pf.read_clips(paths, **options)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "either count"),
        ({"count": 2, "fps": 2}, "either count"),
        ({"count": -1}, "not -1"),
        ({"fps": math.nan}, "above 0"),
        ({"count": 2, "pipeline": "stats"}, "one image"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(ValueError, match=words):
        pf.read_clips(["a.mp4"], **options)
    with pytest.raises(TypeError, match="a list"):
        pf.read_clips("a.mp4", **options)
