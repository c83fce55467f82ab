"""YUV has colours that RGB lacks. A lossless clip keeps them in place, or is refused untouched."""

from pathlib import Path

import numpy as np
import pytest

from clips import distance, ffmpeg, make, needs_ffmpeg, probe
from kept import flip
from program import pixfuse, refusal

pytestmark = needs_ffmpeg

OUTSIDE = "its exact samples, of which some lie outside RGB"
AVERAGED = "its exact chroma"


def noise(name, layout, options, size="32x24"):
    """Random samples, most of which lie outside RGB."""
    source = f"-f lavfi -i color=s={size}:r=10:d=0.2,format={layout}"
    count = len(ffmpeg(f"{source} -f rawvideo -"))
    random = np.random.default_rng(count)
    samples = random.integers(1024, size=count // 2, dtype="<u2") if "10" in layout else None
    data = random.bytes(count) if samples is None else samples.tobytes()
    ffmpeg(f"-f rawvideo -pix_fmt {layout} -s {size} -i - -strict -1 {options} {name}", stdin=data)
    return name


def samples_of(name, filters="null"):
    layout = probe(name)[0]["pix_fmt"]
    return ffmpeg(f"-i {name} -vf {filters} -pix_fmt {layout} -f rawvideo -")


def refused(pipeline, name, *options):
    """A dry run must say the same."""
    before = Path(name).read_bytes()
    command = "run", pipeline, name, "--in-place", *options
    message = refusal(*command, status=1)
    assert Path(name).read_bytes() == before
    assert message.strip() in pixfuse(*command, "--dry-run", status=1).stderr
    return message


CLIPS = [
    ("a.mkv", "yuv420p", "-c ffv1"),
    ("a.mkv", "yuv444p10", "-c ffv1"),
    ("a.y4m", "yuv420p10", ""),
    ("a.y4m", "yuv411p", ""),
    ("a.avi", "uyvy422", "-c rawvideo"),
    ("a.mp4", "yuv420p", "-qp 0 -bsf:v filter_units=remove_types=6"),
    ("a.webm", "yuv420p", "-lossless 1"),
]


@pytest.mark.parametrize(("name", "layout", "options"), CLIPS)
def test_a_move_keeps_every_sample_and_other_steps_are_refused(name, layout, options):
    noise(name, layout, options)
    assert OUTSIDE in refused("invert", name)
    flipped = samples_of(name, "hflip")
    assert flip(name, "--dry-run").count("lose") == 0
    assert flip(name) == ""
    assert samples_of(name) == flipped
    (note,) = pixfuse("run", "invert", name, "--in-place", "--allow-loss").stderr.splitlines()
    assert note.endswith(OUTSIDE)
    assert samples_of(name) != flipped


MOVES = [
    ("flip horizontal", "hflip"),
    ("flip vertical", "vflip"),
    ("rotate 90", "transpose=clock"),
    ("rotate 270", "transpose=cclock"),
    ("crop 12x8 at=2,4", "crop=12:8:2:4"),
    ("pad 2", "pad=iw+4:ih+4:2:2"),
]


@pytest.mark.parametrize("seed", range(4))
def test_random_moves_give_what_ffmpeg_gives(seed):
    random = np.random.default_rng(seed)
    noise("a.y4m", "yuv420p", "", size="32x24")
    steps, filters = zip(*(MOVES[i] for i in random.permutation(len(MOVES))[:4]), strict=True)
    expected = samples_of("a.y4m", ",".join(filters))
    pixfuse("run", " | ".join(steps), "a.y4m", "--in-place")
    assert samples_of("a.y4m") == expected


def test_a_move_starts_from_the_frame_as_it_is_shown():
    noise("upright.mp4", "yuv420p", "-qp 0")
    ffmpeg("-i upright.mp4 -c copy -metadata:s:v rotate=90 a.mp4")
    expected = samples_of("a.mp4", "hflip")
    flip("a.mp4")
    assert samples_of("a.mp4") == expected


@pytest.mark.parametrize(
    ("pipeline", "layout", "size"),
    [
        ("crop 16x16 at=1,0", "yuv420p", "32x24"),
        ("rotate 90", "yuv422p", "32x24"),
        ("flip horizontal", "yuv420p", "31x24"),
    ],
)
def test_a_move_off_the_grid_of_chroma_is_refused_with_a_remedy(pipeline, layout, size):
    noise("a.mkv", layout, "-c ffv1", size)
    assert AVERAGED in refused(pipeline, "a.mkv")
    pixfuse("run", pipeline, "a.mkv", "-o", "expected.npy")
    assert pixfuse("run", pipeline, "a.mkv", "--in-place", "--save", "pix_fmt=yuv444p").stderr == ""
    pixfuse("run", "", "a.mkv", "-o", "result.npy")
    assert np.array_equal(np.load("result.npy"), np.load("expected.npy"))


def test_one_late_sample_is_enough_and_a_clip_within_rgb_passes():
    planes = np.full((5, 3, 4, 4), 128, np.uint8)

    def write():
        frames = b"".join(b"FRAME\n" + frame.tobytes() for frame in planes)
        Path("a.y4m").write_bytes(b"YUV4MPEG2 W4 H4 F25:1 C444\n" + frames)

    write()
    assert pixfuse("run", "invert", "a.y4m", "--in-place").stderr == ""
    assert samples_of("a.y4m")[:16] == bytes([16 + 235 - 128]) * 16
    planes[4, 0, 3, 3] = 236
    write()
    assert OUTSIDE in refused("invert", "a.y4m")


def test_a_lossy_clip_is_not_refused_and_a_flip_keeps_its_highlights():
    ffmpeg("-f lavfi -i color=s=32x32:d=0.08,lutyuv=y=250 -crf 10 a.mp4")
    assert flip("a.mp4") == ""
    assert (
        distance(np.frombuffer(samples_of("a.mp4")[:1024], np.uint8), np.full(1024, 250)).max() < 2
    )
    assert pixfuse("run", "invert", "a.mp4", "--in-place").stderr == ""
    noise("b.mkv", "yuv420p", "-c ffv1")
    assert pixfuse("run", "invert", "b.mkv", "--in-place", "--save", "codec=h264").stderr == ""
    assert probe("b.mkv")[0]["codec_name"] == "h264"


def test_frames_of_another_size_are_a_loss():
    parts = [make(f"{size}.ts", "-c libx264", size, 3) for size in ("32x24", "64x48")]
    ffmpeg("-f mpegts -i - -c copy a.ts", stdin=b"".join(part.read_bytes() for part in parts))
    before = Path("a.ts").read_bytes()
    assert (
        "differ from the first" in pixfuse("run", "invert", "a.ts", "--in-place", status=1).stderr
    )
    assert Path("a.ts").read_bytes() == before


def test_what_only_a_later_frame_holds_is_a_loss():
    maker = "-bsf h264_metadata=sei_user_data=17ee8c60-f84d-11d9-8cd6-0800200c9a66+MDPM"
    parts = [make(f"{i}.h264", options).read_bytes() for i, options in enumerate(["", maker])]
    ffmpeg("-f h264 -i - -c copy a.mp4", stdin=b"".join(parts))
    assert "the maker's data" in refusal("run", "invert", "a.mp4", "--in-place", status=1)

    pixels = np.zeros((40, 4, 5, 4), np.uint8)
    pixels[1, 3, 4] = 200
    ffmpeg("-f rawvideo -pix_fmt bgra -s 5x4 -i - -c rawvideo a.avi", stdin=pixels.tobytes())
    assert "the alpha of a few frames" in refused("invert", "a.avi")
