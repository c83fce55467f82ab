"""`pixfuse run` with pipelines that give images."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from folders import JOURNAL
from program import PROGRAM, apply, noise, npy_bytes, pixfuse, refusal

IMAGE = noise(20, 30, 3)
MASK = np.where(IMAGE >= 128, 255, 0)


@pytest.fixture(autouse=True)
def _inputs(_in_empty_folder):
    np.save("a.npy", IMAGE)
    np.save("b.npy", 255 - IMAGE)


def listing(folder="."):
    return sorted(set(os.listdir(folder)) - {JOURNAL})


@pytest.mark.parametrize("device", ["auto", "cpu", "reference"])
def test_writes_the_result_and_prints_nothing(device):
    result = pixfuse(
        "run", "threshold 128", "a.npy", "-o", "out.npy", "--device", device, "--threads", 2
    )
    assert (result.stdout, result.stderr) == (b"", "")
    assert_array_equal(np.load("out.npy"), MASK)


def test_no_steps_changes_only_the_format():
    pixfuse("run", "", "a.npy", "-o", "a.PNG")
    pixfuse("run", "", "a.PNG", "-o", "a.ppm")
    assert Path("a.PNG").read_bytes().startswith(b"\x89PNG")
    assert Path("a.ppm").read_bytes() == b"P6\n30 20\n255\n" + IMAGE.tobytes()


def test_several_inputs_keep_their_names_in_a_new_folder():
    pixfuse("run", "threshold 128", "a.npy", Path("b.npy").resolve(), "-o", "new/masks/")
    assert_array_equal(np.load("new/masks/a.npy"), MASK)
    assert_array_equal(np.load("new/masks/b.npy"), 255 - MASK)
    pixfuse("run", "", "a.npy", "b.npy", "-o", "new", "--format", "jpg")
    assert listing("new") == ["a.jpg", "b.jpg", "masks"]


def test_one_bad_file_spoils_no_other():
    Path("cut.npy").write_bytes(npy_bytes(IMAGE)[:-1])
    message = refusal("run", "gray", "a.npy", "cut.npy", "gone.png", "b.npy", "-o", "o/", status=1)
    assert "cut.npy: the file is truncated" in message
    assert "gone.png: No such file" in message
    assert "2 of 4 inputs were done" in message
    assert listing("o") == ["a.npy", "b.npy"]


def test_standard_streams_and_named_pipes():
    png = pixfuse("run", "", "a.npy", "-o", "-", "--format", "png").stdout
    for source in ("-", "/dev/stdin"):
        pixfuse("run", "threshold 128", source, "-o", "out.npy", stdin=png)
        assert_array_equal(np.load("out.npy"), MASK)
    assert pixfuse("run", "", "a.npy", "-o", "-").stdout == npy_bytes(IMAGE)
    assert "standard input: the file is empty" in refusal("run", "", "-", "-o", "o.png", status=1)


@pytest.mark.parametrize("name", ["steps", "a b.npy", "[1].npy", "é\n.npy", "-x.npy", "@x.npy"])
def test_any_file_name(name):
    os.rename("a.npy", name)
    pixfuse("run", "-o", "out.npy", "--", "", name)
    assert_array_equal(np.load("out.npy"), IMAGE)


@pytest.mark.parametrize("output", ["a.npy", "./a.npy", ".", "soft.npy", "hard.npy"])
def test_an_input_is_not_overwritten_under_any_name(output):
    os.symlink("a.npy", "soft.npy")
    os.link("a.npy", "hard.npy")
    assert "--in-place" in refusal("run", "gray", "a.npy", "-o", output)
    assert_array_equal(np.load("a.npy"), IMAGE)


def test_in_place_replaces_each_input_once():
    assert "would both become" in refusal("run", "box 3", "a.npy", "./a.npy", "--in-place")
    pixfuse("run", "threshold 128", "a.npy", "b.npy", "--in-place")
    assert_array_equal(np.load("a.npy"), MASK)
    assert_array_equal(np.load("b.npy"), 255 - MASK)
    assert listing() == ["a.npy", "b.npy"]


def test_in_place_never_replaces_another_input():
    os.mkdir("o")
    os.symlink("../b.npy", "o/a.npy")
    assert "the input b.npy" in refusal("run", "", "a.npy", "b.npy", "-o", "o", "--in-place")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("a.npy", "-o FILE"),
        ("a.npy b.npy -o out.png", "need a folder"),
        ("a.npy b.npy -o -", "need a folder"),
        ("a.npy -o out.xyz", "one of jpg, jpeg, png"),
        ("a.npy -o o/ --format gif", "one of jpg, jpeg, png"),
        ("a.npy -o out.png --format jpg", "contradicts"),
        ("a.jpg a.png -o o/ --format npy", "a.jpg and a.png would both become o/a.npy"),
        ("- -o -", "--format"),
        ("- -o o/", "no name"),
        ("- - -o o/", "only once"),
        ("a.npy -o out.png --json", "measurement"),
        ("a.npy -o out.png --device gpu", "use auto, cpu, cuda"),
        ("a.npy -o out.png --threads two", "whole number from 0 up"),
        ("a.npy -o out.png --layout cwh", "chw|nchw|nhw"),
        ("a.npy -o out.png --fast", "--fast"),
        ("-o out.png", "INPUT is required"),
    ],
)
def test_a_wrong_command_is_refused_before_any_work(arguments, advice):
    assert advice in refusal("run", "gray", *arguments.split())
    assert listing() == ["a.npy", "b.npy"]


def test_a_wrong_pipeline_is_shown_in_place():
    assert refusal("run", "gray | guassian 2", "a.npy", "-o", "out.png") == (
        "pixfuse: unknown step 'guassian'; did you mean 'gaussian'?\n"
        "  gray | guassian 2\n"
        "         ^~~~~~~~\n"
    )


def test_a_pipeline_that_does_not_suit_an_image_names_it():
    message = refusal("run", "translate 1,1 fill=1,2", "a.npy", "-o", "out.png")
    assert "a.npy: the fill has 2 numbers" in message


def test_the_pixel_limit_covers_inputs_and_results():
    for pipeline, limit in (("", 599), ("resize scale=2 filter=floor", 600)):
        message = refusal("run", pipeline, "a.npy", "-o", "o.png", "--max-pixels", limit, status=1)
        assert f"limit of {limit} pixels; --max-pixels" in message


def test_a_missing_gpu_is_reported_once_and_never_replaced_by_the_cpu():
    message = refusal("run", "gray", "a.npy", "b.npy", "-o", "o/", "--device=cuda:99", status=1)
    cause, summary = message.splitlines()
    assert "GPU" in cause
    assert "0 of 2" in summary
    assert listing("o") == []


@pytest.mark.parametrize("extension", ["jpg", "png", "ppm", "npy"])
def test_running_out_of_space_stops_the_run_and_leaves_nothing(extension):
    np.save("a.npy", noise(200, 200, 3))
    message = refusal(
        *("run", "", "a.npy", "b.npy", "-o", "o/", "--format", extension, "--threads", 1),
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
    )
    assert f"cannot write o/a.{extension}: File too large" in message
    assert listing("o") == []  # b would have fitted


def test_a_failing_standard_output_is_an_error_but_a_closed_pipe_is_quiet():
    command = [PROGRAM, "run", "", "a.npy", "-o", "-"]
    with open("b.npy", "rb") as read_only:
        failed = subprocess.run(command, stdout=read_only, stderr=subprocess.PIPE)
    assert (failed.returncode, failed.stderr) == (1, b"pixfuse: cannot write to standard output\n")

    reader, writer = os.pipe()
    os.close(reader)
    closed = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (closed.returncode, closed.stderr) == (-signal.SIGPIPE, b"")


@pytest.mark.parametrize("order", ["C", "F"])
def test_layouts_name_the_axes_of_inputs_and_outputs(order):
    batch = noise(2, 6, 7, 3)

    def copied(array, *options):
        return apply("", np.array(array, order=order), *options)

    assert_array_equal(copied(batch), batch)
    for layout, array in [
        ("nchw", batch.transpose(0, 3, 1, 2)),
        ("chw", batch[0].transpose(2, 0, 1)),
        ("nhw", batch[..., 0]),
    ]:
        assert_array_equal(copied(array, "--layout", layout), array)
        flipped = apply("flip horizontal", np.array(array, order=order), "--layout", layout)
        assert_array_equal(flipped, array[..., ::-1])


def test_a_result_that_outgrows_nhw_gets_a_channel_axis():
    stack = noise(2, 6, 7)
    assert_array_equal(apply("rgb", stack, "--layout", "nhw"), np.stack([stack] * 3, -1))
    assert_array_equal(apply("planar", stack, "--layout", "nhw"), stack[:, None])


def test_planar_results_are_saved_as_they_lie():
    batch = noise(2, 6, 7, 3)
    assert_array_equal(apply("planar", batch), batch.transpose(0, 3, 1, 2))
    assert_array_equal(apply("planar", batch[0]), batch[0].transpose(2, 0, 1))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", ["u2", "f4", "f2"])
def test_arrays_of_other_types(order, kind):
    bits = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    array = (bits if kind == "u2" else bits.view(np.float16)).astype(order + kind)
    result = apply("", array)
    assert result.dtype == (np.uint16 if kind == "u2" else np.float32)
    assert_array_equal(result, array)


@pytest.mark.parametrize(
    ("pipeline", "output", "remedy"),
    [
        ("convert f32", "out.png", "convert u8"),
        ("convert bf16", "out.npy", "convert f16"),
        ("planar", "out.png", "drop the step 'planar'"),
    ],
)
def test_a_format_that_cannot_hold_the_result_names_the_remedy(pipeline, output, remedy):
    assert remedy in refusal("run", pipeline, "a.npy", "-o", output, status=1)
    assert listing() == ["a.npy", "b.npy"]
