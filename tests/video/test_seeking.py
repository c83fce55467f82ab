"""Seeking gives the bytes of reading every frame, and really passes over the frames before."""

import io
import os
import struct
from pathlib import Path

import numpy as np
import pytest

from clips import distance, ffmpeg, frames_of, make, needs_ffmpeg, probe, y4m
from program import public_files

pf = pytest.importorskip("pixfuse")
pytestmark = needs_ffmpeg

FRAMES = 60
X264 = "-c:v libx264 -x264-params keyint=12:scenecut=0:b-adapt=0:bframes=3"
X265 = "-c:v libx265 -x265-params log-level=none:pools=none:keyint=12:min-keyint=12:b-adapt=0"
TONE = "-f lavfi -i sine=d=6"
UNEVEN = "-vf settb=1/1000,setpts=N*20+N*N -vsync passthrough -enc_time_base 1/1000"
TWO_PASSES = "-auto-alt-ref 1 -lag-in-frames 16 -g 24 -cpu-used 4 -pass 2"

# Decoding can start at their key frames.
SOUGHT = {
    "b-frames.mp4": f"{TONE} {X264}",
    "open.mp4": f"{X264}:open-gop=1",
    "fragments.mp4": f"{X264} -movflags frag_keyframe+empty_moov",
    "negative-offsets.mp4": f"{X264}:open-gop=1 -movflags negative_cts_offsets",
    "uneven.mp4": f"{UNEVEN} {X264}",
    "interlaced.mov": f"{X264}:interlaced=1",
    "open.mkv": f"{TONE} {X264}:open-gop=1",
    "uneven.mkv": f"{UNEVEN} {X264}:open-gop=1",
    "no-cues.mkv": f"{X264} -live 1",
    "deep.mkv": f"{X264} -pix_fmt yuv420p10",
    "open.ts": f"{TONE} {X264}:open-gop=1",
    "b-frames.flv": X264,
    "b-frames.avi": f"{TONE} {X264}",
    "hevc-open.mp4": X265,
    "hevc-closed.mkv": f"{X265}:open-gop=0:radl=2",
    "hevc-layers.mp4": f"{X265}:temporal-layers=1",
    "hevc-open.ts": X265,
    "mpeg2.ts": "-c mpeg2video -bf 2 -g 12",
    "mpeg4.mp4": "-c mpeg4 -bf 2 -g 12",
    "mpeg4.avi": "-c mpeg4 -bf 2 -g 12",
    "mpeg4-plain.avi": "-c mpeg4 -g 12",
    "vp8.webm": f"-c libvpx {TWO_PASSES}",
    "vp9.webm": f"-c libvpx-vp9 {TWO_PASSES}",
    "av1.mkv": "-c libaom-av1 -cpu-used 8 -g 12",
    "ffv1.mkv": "-c ffv1 -level 3 -g 12",
    "mjpeg.avi": "-c mjpeg",
}
OTHERS = {
    "refresh.mp4": f"{X264}:intra-refresh=1",
    "open.avi": f"{X264}:open-gop=1",
    "hevc.avi": f"{X265} -tag:v HEVC",
    "packed.avi": "-c libxvid -bf 2 -g 12",
    "bare.h264": X264,
    "mpeg2.mpg": "-c mpeg2video -bf 2 -g 12",
    "alpha.webm": "-c libvpx-vp9 -pix_fmt yuva420p -g 12 -cpu-used 8",
    "theora.ogv": "-g 12",
    "windows.wmv": "-g 12",
    "animation.gif": "",
    "gray.mkv": "-c ffv1 -pix_fmt gray",
    "raw.y4m": "",
}


def clip_of(name, options):
    if "-pass 2" in options:
        make(name, options.replace("-pass 2", "-pass 1"), frames=FRAMES)
    return make(name, options, frames=FRAMES)


def read_all(source, **options):
    reader = pf.VideoReader(source, **options)
    rows = [(frame, reader.time, reader.duration) for frame in reader]
    frames, times, durations = (np.array(column) for column in zip(*rows, strict=True))
    return frames.reshape(*frames.shape[:3], -1), times, durations


def assert_seeks_exactly(source, every=1):
    frames, times, durations = read_all(source)
    count = len(frames)
    assert len({frame.tobytes() for frame in frames}) > count / 3, "a wrong frame would show"
    reader = pf.VideoReader(source)
    for index in range(count - 1, -1, -every):  # backwards, so that each is reached from afar
        assert np.array_equal(reader.get([index]), frames[[index]]), index
    dice = np.random.default_rng(count)
    for threads in (1, 3):
        reader = pf.VideoReader(source, threads=threads)
        for size in (3, 9):
            indices = dice.integers(-count, count, size)
            assert np.array_equal(reader.get(indices), frames[indices]), indices
    reader = pf.VideoReader(source)
    assert (reader.count(), reader.total_duration) == (count, times[-1] + durations[-1])
    indices = dice.integers(0, count - 1, 4)
    for moments in (times[indices], (times[indices] + times[indices + 1]) / 2):
        assert np.array_equal(pf.VideoReader(source).at(moments), frames[indices]), moments
    first = int(dice.integers(count // 3, count))
    rest = read_all(source, first=first)
    for part, whole in zip(rest, (frames, times, durations), strict=True):
        assert np.array_equal(part, whole[first:]), first
    return frames


@pytest.mark.parametrize("name", SOUGHT | OTHERS)
def test_any_frame_is_that_of_reading_all(name):
    frames = assert_seeks_exactly(clip_of(name, (SOUGHT | OTHERS)[name]), every=5)
    assert len(frames) >= FRAMES - 3


@pytest.mark.parametrize("seed", range(int(os.environ.get("PIXFUSE_TEST_CLIPS", "6"))))
def test_random_codings_and_cuts(seed):
    dice = np.random.default_rng(seed)
    settings = (
        f"keyint={dice.integers(2, 25)}:bframes={dice.integers(0, 8)}:ref={dice.integers(1, 6)}"
        f":open-gop={dice.integers(2)}:b-pyramid={dice.integers(2)}:b-adapt={dice.integers(3)}"
    )
    cut = f"b.{dice.choice(['mp4', 'mov', 'mkv', 'ts'])}"
    if cut == "b.ts" or dice.integers(2):  # a broadcast has no other place for them
        settings += ":repeat-headers=1"
    codec = dice.choice(["x264", "x265"])
    settings += ":log-level=none:pools=none" if codec == "x265" else ":slices=2"
    scenes = f"-vf noise=alls=20:allf=t,negate=enable='lt(mod(n,{dice.integers(9, 40)}),7)'"
    whole = f"a.{dice.choice(['mp4', 'mkv'])}"
    make(whole, f"{scenes} -c lib{codec} -{codec}-params {settings}", frames=FRAMES)
    ffmpeg(f"-ss {dice.uniform(0, 2):.2f} -i {whole} -t {dice.uniform(3, 5):.2f} -c copy {cut}")
    assert_seeks_exactly(cut, every=3)


def with_edits(path, *edits):
    """Each is a start and a length in seconds. The index must lie at the file's end."""
    data = bytearray(Path(path).read_bytes())
    scale = int(probe(path)[0]["time_base"].split("/")[1])
    at = data.rindex(b"elst")
    (delay,) = struct.unpack_from(">i", data, at + 16)
    table = b"".join(
        struct.pack(">IiI", round(length * 1000), delay + round(start * scale), 1 << 16)
        for start, length in edits
    )
    for box in (b"moov", b"trak", b"edts", b"elst"):
        place = data.rindex(box) - 4
        struct.pack_into(
            ">I", data, place, struct.unpack_from(">I", data, place)[0] + len(table) - 12
        )
    data[at + 8 : at + 24] = struct.pack(">I", len(edits)) + table
    return bytes(data)


@pytest.mark.parametrize("options", [X264, f"{X264}:open-gop=1", f"{X265}:open-gop=0"])
@pytest.mark.parametrize(
    "edits", [[(1.5, 3)], [(0.2, 1.5), (3.1, 2.5)], [(3, 2.5), (0.5, 2), (3, 2.5)]], ids=str
)
def test_edit_lists(options, edits):
    plain = read_all(clip_of("a.mp4", options))[0]
    frames = assert_seeks_exactly(with_edits("a.mp4", *edits), every=2)
    shown = [round(start * 10) + i for start, length in edits for i in range(round(length * 10))]
    assert np.array_equal(frames, plain[shown])


def test_broadcasts_that_start_midway_or_are_joined():
    first = clip_of("a.ts", f"{X264}:open-gop=1").read_bytes()
    other = make("b.ts", f"-vf negate {X264}:cabac=0", size="32x24", frames=30).read_bytes()
    midway = first[int(probe("a.ts", "packet=pos")[5]["pos"]) :]
    for data in (midway, first + first, first + other + first):
        assert_seeks_exactly(data, every=7)


def test_parameter_sets_that_change_once_within_the_stream():
    """The second part's come only with its first frame, so no later key frame can do without it."""
    parts = [
        ffmpeg(
            "-f lavfi -i testsrc2=s=64x48:r=10:d=3 -flags global_header -c libx264 -bf 0 -g 6 "
            f"-qp {level} -bsf dump_extra=all -f h264 -"
        )
        for level in (20, 35)
    ]
    headers = [part[: part.index(b"\0\0\1\6")].rstrip(b"\0") for part in parts]
    assert headers[0] != headers[1]
    stream = b"".join(h + part.replace(h, b"") for h, part in zip(headers, parts, strict=True))
    ffmpeg("-r 10 -f h264 -i - -c copy a.mp4", stdin=stream)
    assert len(assert_seeks_exactly("a.mp4", every=4)) == 60


@pytest.mark.parametrize("name", ["camera-mjpeg.avi", "keyboard-h264-rotated.mp4", "sea-h264.mp4"])
def test_public_clips(name):
    (path,) = public_files(f"video/{name}")
    frames = read_all(path)[0]
    indices = [len(frames) - 1, 0, 17, 18, 29]
    assert np.array_equal(pf.VideoReader(path).get(indices), frames[indices])
    assert pf.VideoReader(path).count() == len(frames)


def test_the_frames_and_times_are_those_of_ffmpeg():
    clip_of("a.mp4", f"{UNEVEN} {X264}:open-gop=1")
    ffmpeg("-i a.mp4 -c copy -metadata:s:v rotate=90 turned.mp4")
    reader, theirs = pf.VideoReader("turned.mp4"), frames_of("turned.mp4")
    assert theirs.shape[1:3] == (64, 48)
    assert distance(reader.get([47, 11, 23]), theirs[[47, 11, 23]]).max() <= 1
    # Frame n starts after 20 n + n² milliseconds.
    assert (
        distance(reader.at([0, 0.0209, 1.4989, 1.5, 1.58]), theirs[[0, 0, 29, 30, 30]]).max() <= 1
    )


def test_times_that_the_container_has_rounded():
    ffmpeg("-f lavfi -i testsrc2=s=64x48:r=30:d=1 a.mkv")
    assert np.array_equal(pf.VideoReader("a.mkv").at(np.arange(30) / 30), read_all("a.mkv")[0])


@pytest.mark.parametrize(
    "name", ["b-frames.mp4", "open.mkv", "open.ts", "b-frames.avi", "mpeg4.avi", "ffv1.mkv"]
)
def test_damage_fails_only_the_frames_that_need_it(name):
    """This also shows that earlier groups are not decoded."""
    frames = read_all(make(name, SOUGHT[name], size="160x120", frames=FRAMES))[0]
    data = bytearray(Path(name).read_bytes())
    packets = probe(name, "packet=pos,size,flags")
    key = [packet for packet in packets if "K" in packet["flags"]][2]
    start = int(key["pos"]) + (188 * 3 + 20 if name.endswith("ts") else int(key["size"]) // 2)
    data[start : start + 160] = bytes(160)
    with pytest.raises(pf.Error, match="damaged") as in_order:
        read_all(bytes(data))
    reader = pf.VideoReader(bytes(data))
    for _ in range(2):
        assert np.array_equal(reader.get([55, 3, 40]), frames[[55, 3, 40]])
        with pytest.raises(pf.Error) as sought:
            reader.get([26])
        assert str(sought.value) == str(in_order.value)


@pytest.mark.parametrize("name", ["open.mkv", "mjpeg.avi", "raw.y4m"])
def test_a_clip_that_is_cut_short(name):
    frames = read_all(clip_of(name, (SOUGHT | OTHERS)[name]))[0]
    data = Path(name).read_bytes()
    reader = pf.VideoReader(data[: len(data) * 2 // 3])
    for call in (reader.count, lambda: reader.get([58]), lambda: reader.at([5.8])):
        with pytest.raises(pf.Error, match=r"the first \d+ frames could be read"):
            call()
        assert np.array_equal(reader.get([25, 2]), frames[[25, 2]])


def test_y4m_whose_frames_have_fields():
    data = y4m("W2 H2 F10:1 Cmono", *(bytes([level] * 4) for level in range(9)))
    data = data.replace(b"FRAME\n\1", b"FRAME Xabcdefgh\n\1")  # as long as one more frame
    reader = pf.VideoReader(data)
    assert reader.get([7, 1, -1])[:, 0, 0, 0].tolist() == [7, 1, 8]
    assert reader.get([4]).shape == (1, 2, 2, 1)
    assert (reader.frames, reader.count()) == (10, 9)


def test_seeking_and_iterating_leave_each_other_alone():
    frames = read_all(clip_of("a.mp4", X264))[0]
    reader = pf.VideoReader("a.mp4", first=20, end=30)
    assert reader.duration == pytest.approx(6)
    for index in range(20, 30):
        assert np.array_equal(reader.get([59 - 2 * index])[0], frames[59 - 2 * index])
        assert np.array_equal(next(reader), frames[index])
    assert next(reader, None) is None
    assert (reader.duration, reader.total_duration) == pytest.approx((0.1, 6))


def test_bytes_and_binary_files_serve_as_a_path_does():
    data = clip_of("a.mp4", f"{TONE} {X264}").read_bytes()
    frames = read_all("a.mp4")[0]
    for source in (data, bytearray(data), io.BytesIO(data)):
        assert np.array_equal(read_all(source)[0], frames)
    with pf.VideoWriter("b.mp4", source=pf.VideoReader(data)) as writer:
        writer.write(frames)
    assert probe("b.mp4", select="a")[0]["codec_name"] == "aac"
    for junk in (b"", b"no video" * 99):
        with pytest.raises(pf.Error, match="the clip in memory"):
            pf.VideoReader(junk)


def test_what_cannot_be_had_is_named():
    reader = pf.VideoReader(make("a.mp4"), max_memory="1M")
    for call, places, words in (
        (reader.get, [10], "a.mp4: it has 10 frames, so there is no frame 10"),
        (reader.get, [-11], "no frame -11"),
        (reader.get, [], "one frame or more"),
        (reader.get, [0] * 200, "max.memory"),
        (reader.at, [1], "it ends at 1 s"),
        (reader.at, [-0.1], "0 s or later"),
        (reader.at, [np.nan], "0 s or later"),
    ):
        with pytest.raises(pf.Error, match=words):
            call(places)
    with pytest.raises(TypeError):
        reader.get([1.5])
    live = pf.VideoReader("test", live=True)
    assert live.duration == 0
    with pytest.raises(pf.Error, match="not a live source"):
        live.get([0])
