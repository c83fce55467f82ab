"""`--max-memory` covers weights, tables and row buffers, before they are made."""

import os
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from clips import make, needs_ffmpeg
from program import PROGRAM, apply, noise

needs_time = pytest.mark.skipif(not shutil.which("time"), reason="GNU time is not installed")


def outcome(*arguments):
    """The exit status, the message, and the peak resident memory in MiB."""

    def cap():  # so that a fault here cannot exhaust the machine
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))

    command = ["time", "-q", "-f", "%M", "-o", "peak", PROGRAM, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, check=False)
    return done.returncode, done.stderr, int(Path("peak").read_text()) / 1024


def peak_at_rest():
    np.save("dot.npy", noise(1, 1))
    return outcome("run", "", "dot.npy", "-o", "dot-copy.npy")[2]


def within(limit, *arguments):
    """Whether the command was done. If not, it was refused by name. Either way it kept within."""
    status, message, peak = outcome(*arguments, "--device", "cpu", "--max-memory", f"{limit}M")
    assert peak - peak_at_rest() <= limit
    assert status == 0 or "--max-memory" in message, message
    return status == 0


@needs_time
def test_the_weights_for_a_very_tall_image_count():
    Image.new("L", (1, 49_000_000)).save("tall.png", compress_level=1)
    assert within(500, "run", "resize long=256", "tall.png", "-o", "small.png", "--threads", 1)
    assert not within(300, "run", "resize long=256", "tall.png", "-o", "smaller.png")
    assert not os.path.exists("smaller.png")


@needs_time
@pytest.mark.parametrize("step", ["gaussian 10000", "subtract (box 60001)"])
def test_the_weights_of_a_long_chain_count(step):
    np.save("a.npy", noise(8, 8))
    assert not within(50, "run", "|".join([step] * 100), "a.npy", "-o", "out.npy")
    assert within(50, "run", "|".join([step] * 5), "a.npy", "-o", "out.npy")


@needs_time
@pytest.mark.parametrize(
    ("pipeline", "shape"),
    [
        ("resize long=256 filter=lanczos", (1, 4_000_000)),
        ("resize 1x1", (4_000_000, 2)),
        ("resize 3x5000000", (4, 4)),
        ("flip vertical | box 3 border=wrap", (4_000_000, 1)),
        ("invert | erode 3x9001", (9000, 2000)),
        ("median 1001x3", (3, 20_000, 4)),
        ("focus gradient grid=1024", (1024, 1024)),
    ],
)
def test_extreme_shapes_keep_within_the_limit(pipeline, shape):
    np.save("a.npy", np.full(shape, 7, np.uint8))
    output = () if pipeline.startswith("focus") else ("-o", "out.npy")
    within(32, "run", pipeline, "a.npy", *output)
    assert within(600, "run", pipeline, "a.npy", *output)


@needs_time
def test_the_plans_for_a_folder_of_many_sizes_do_not_pile_up():
    os.mkdir("in")
    for index in range(20):
        np.save(f"in/{index}.npy", np.zeros((1, 1_000_000 + index), np.uint8))
    assert within(40, "run", "resize long=256", "in", "-o", "out", "--threads", 1)


@needs_time
@pytest.mark.parametrize("command", ["sharpness", "focus"])
def test_the_focus_commands_count_their_tables(command):
    np.save("a.npy", np.zeros((3, 1, 4_000_000, 1), np.uint8))
    more = ("--pre", "resize long=256 filter=lanczos") if command == "focus" else ()
    assert not within(50, command, "a.npy", *more)


@pytest.mark.parametrize("width", [1, 2, 3])
def test_a_narrow_frame_gives_what_pillow_does(width):
    image = noise(5000, width, 3)
    # In two calls, since Pillow takes the columns of a very tall image first.
    rows_done = Image.fromarray(image).resize((2, 5000), Image.Resampling.BILINEAR)
    expected = rows_done.resize((2, 777), Image.Resampling.BILINEAR)
    np.testing.assert_array_equal(apply("resize 2x777", image), expected)


@needs_time
@needs_ffmpeg
@pytest.mark.parametrize("extension", ["mp4", "ts"])  # only the first has the size in its header
def test_a_clip_is_refused_before_a_frame_is_decoded(extension):
    def peak_of_refusal(side):
        options = f"-vf scale={side}:{side}:flags=neighbor -c libx264 -preset ultrafast"
        path = make(f"a.{extension}", options, frames=1)
        status, message, peak = outcome("run", "stats", path, "--max-memory", "1M")
        assert (status, "--max-memory" in message) == (1, True), message
        return peak

    assert peak_of_refusal(4000) - peak_of_refusal(400) < 12  # one such frame has 23 MiB
