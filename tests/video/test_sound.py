"""Sound comes through whole and in step, for each pair of a common codec and a container."""

from pathlib import Path

import numpy as np
import pytest

from clips import clapperboard, ffmpeg, needs_ffmpeg, probe, times_of, tone_after_flash, tone_of
from program import pixfuse

pytestmark = needs_ffmpeg

CONTAINERS = ["mp4", "mov", "mkv", "webm", "avi", "ts"]


def samples_of(path):
    return np.frombuffer(ffmpeg(f"-i {path} -ac 1 -f s16le -"), np.int16)


def assert_in_step(source, extensions, *options):
    """Gives the tone of each result."""
    before, tones = tone_of(source), []
    for extension in extensions:
        output = f"out.{extension}"
        pixfuse("run", "gray", source, "-o", output, *options)
        # AVI has no times for sound, so it may be out by half a packet.
        slack = 0.03 if extension == "avi" else 0.012
        tones.append(tone_of(output))
        assert tones[-1].after_flash == pytest.approx(before.after_flash, abs=slack), extension
        assert tones[-1].length == pytest.approx(before.length, abs=0.005), extension
    return tones


@pytest.mark.parametrize(
    ("source", "codec"),
    [
        ("a.mp4", "aac"),
        ("a.mkv", "libmp3lame"),
        ("a.ts", "ac3"),
        ("a.webm", "libopus -ar 48000"),
        ("a.mkv", "libvorbis"),
        ("a.mkv", "flac"),
        ("a.mov", "alac"),
        ("a.mov", "pcm_s16le"),
        ("a.mov", "adpcm_ima_qt"),
        ("a.avi", "adpcm_ms"),
    ],
)
def test_each_codec_goes_into_each_container(source, codec):
    for tone in assert_in_step(clapperboard(source, f"-c:a {codec}"), CONTAINERS):
        assert 1.19 < tone.silence_before < 1.25  # an encoder's delay may add to it


@pytest.mark.parametrize("codec", ["aac", "ac3", "mp2", "libmp3lame"])
def test_sound_from_avi_stays_in_step_in_avi(codec):
    assert_in_step(clapperboard("a.avi", f"-c:a {codec}"), ["avi"])


def test_eac3_in_avi_is_timed_by_its_samples():
    assert_in_step(clapperboard("a.mkv", "-c:a eac3"), ["avi"])
    clapperboard("a.avi", "-c:a eac3")  # FFmpeg's own times for it are nonsense
    for output in ("b.mkv", "b.avi"):
        pixfuse("run", "gray", "a.avi", "-o", output)
        assert tone_of(output) == pytest.approx((0, 1.2, 0.8), abs=0.02)


@pytest.mark.parametrize("codec", ["pcm_s16le", "ac3"])
@pytest.mark.parametrize("kept", ["gte(t,0.7)", "not(between(t,0.3,0.9))"])
def test_sound_that_starts_late_or_has_a_gap(kept, codec):
    assert_in_step(
        clapperboard("a.mkv", f"-af aselect='{kept}' -c:a {codec}"), ["avi", "mov", "mp4"]
    )


def test_a_cut_falls_within_a_long_packet_of_pcm():
    clapperboard("a.mkv", "-af asetnsamples=16000 -c:a pcm_s16le")
    assert_in_step("a.mkv", ["avi", "mov"], "--frames", "7:")


@pytest.mark.parametrize("extension", CONTAINERS)
@pytest.mark.parametrize("codec", ["aac", "libmp3lame"])
def test_sound_that_an_edit_cuts_away_stays_cut(codec, extension):
    tone = "-f lavfi -i sine=d=1.8,apad=whole_dur=4"
    ffmpeg(f"-f lavfi -i testsrc=s=64x48:d=4 {tone} -g 25 -sc_threshold 0 -c:a {codec} whole.mp4")
    ffmpeg("-ss 1.9 -i whole.mp4 -c copy trimmed.mp4")
    pixfuse("run", "gray", "trimmed.mp4", "-o", f"out.{extension}")
    assert np.abs(samples_of(f"out.{extension}")).max() < 50
    starts = [float(probe(f"out.{extension}", select=kind)[0]["start_time"]) for kind in "va"]
    assert starts[0] - starts[1] < 0.07


@pytest.mark.parametrize("codec", ["truehd", "pcm_s16le -af asetnsamples=16"])
def test_packets_that_share_a_stamp_are_all_kept(codec):
    clapperboard(
        "a.mkv", f"-ar 48000 -ac 2 -strict -2 -c:a {codec}".replace("-af ", "-af aresample=48000,")
    )
    stamps = [packet["pts"] for packet in probe("a.mkv", "packet=pts", "a")]
    assert len(set(stamps)) < len(stamps)
    before = samples_of("a.mkv")
    pixfuse("run", "gray", "a.mkv", "--in-place")
    assert np.array_equal(samples_of("a.mkv"), before)


@pytest.mark.parametrize("name", ["a.webm", "a.mp4", "a.mkv", "a.ts"])
def test_sound_does_not_drift_in_place(name):
    clapperboard(name, "-ar 48000")
    before = tone_after_flash(name), np.diff(times_of(name)), samples_of(name)
    for _ in range(3):
        pixfuse("run", "flip horizontal", name, "--in-place")
    assert tone_after_flash(name) == pytest.approx(before[0], abs=0.002)
    assert np.diff(times_of(name)) == pytest.approx(before[1])
    assert np.array_equal(samples_of(name), before[2])


@pytest.mark.parametrize(("first", "options"), [(5, ""), (0, "-vf setpts=PTS+0.5/TB")])
def test_frames_that_are_given_no_times_stay_in_step(first, options):
    pf = pytest.importorskip("pixfuse")
    clapperboard("a.mkv", f"-c:a flac {options}")
    with (
        pf.VideoReader("a.mkv", first=first) as clip,
        pf.VideoWriter(Path("out.mkv"), source=clip) as writer,
    ):
        for frame in clip:
            writer.write(frame)
    assert tone_after_flash("out.mkv") == pytest.approx(tone_after_flash("a.mkv"), abs=0.01)
