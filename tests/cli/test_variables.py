"""`$name`, `--set`, and images named in pipeline text."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from program import apply, noise, pixfuse, refusal

IMAGE = noise(6, 7, 3)
DARK = noise(6, 7) // 4
CORRECTED = np.maximum(IMAGE.astype(int) - DARK[..., None], 0)


@pytest.fixture(autouse=True)
def _files():
    np.save("in.npy", IMAGE)
    np.save("dark.npy", DARK)


def test_numbers_may_stand_anywhere_that_a_number_does():
    settings = ("--set", "dx=-2", "--set", "Level=+99.5", "--set=$n=3")
    result = apply("translate $dx,1 | box $n | threshold $LEVEL", IMAGE, *settings)
    assert_array_equal(result, apply("translate -2,1 | box 3 | threshold 99.5", IMAGE))


def test_a_setting_may_be_a_list_or_a_table():
    result = apply("subtract $m | convolve $k", IMAGE, "--set=m=1,2,3", "--set=k=1,2,1/0,4,0")
    assert_array_equal(result, apply("subtract 1,2,3 | convolve 1,2,1/0,4,0", IMAGE))


def test_a_setting_takes_no_input_for_its_value():
    pixfuse("run", "subtract $dark", "--set", "dark=@dark.npy", "in.npy", "-o", "out.npy")
    assert_array_equal(np.load("out.npy"), CORRECTED)


def test_an_image_may_be_named_in_the_pipeline():
    assert_array_equal(apply("subtract @dark.npy", IMAGE), CORRECTED)
    Path("steps.txt").write_text("subtract @dark.npy")
    assert_array_equal(apply("absdiff (@steps.txt)", IMAGE), IMAGE - CORRECTED)


def test_one_frame_serves_a_stack_in_any_layout():
    stack = noise(4, 6, 7)
    result = apply("subtract $d", stack, "--set", "d=@dark.npy", "--layout", "nhw")
    assert_array_equal(result, np.maximum(stack.astype(int) - DARK, 0))


@pytest.mark.parametrize("command", ["explain", "bench"])
def test_workloads_take_settings_and_any_type(command):
    options = ("--size", "7x6", "--type", "f32", "--device", "reference", "--json")
    result = pixfuse(command, "subtract $d | add $n", "--set=d=@dark.npy", "--set=n=2", *options)
    assert json.loads(result.text)["input"]["type"] == "f32"


@pytest.mark.parametrize(
    ("pipeline", "settings", "advice"),
    [
        ("subtract $dark", "", "--set dark=@FILE"),
        ("gray", "dark=1", "the pipeline has no $dark"),
        ("add $a", "a", "NAME=NUMBER"),
        ("add $a", "a=dark.npy", "put @ before"),
        ("add $a", "a=nan", "is not a number"),
        ("add $a", "a=1 A=2", "twice"),
        ("convolve $a", "a=1,2/3", "differ in length"),
        ("box $a", "a=2.5", "from 1 to 65535, not '2.5'"),
        ("box $a", "a=@dark.npy", "must be a number here"),
        ("flatfield $a", "a=3", "must be an image"),
        ("crop 4 | add $a", "a=@dark.npy", "resize or crop one of them"),
        ("gray | add $a", "a=@in.npy", "with gray or rgb"),
        ("gray | normalize mean=0.1,0.2,0.3", "", "put the step rgb before"),
        ("affine 1,2,0,2,4,0", "", "no inverse"),
    ],
)
def test_nonsense_is_refused_with_the_remedy(pipeline, settings, advice):
    options = [f"--set={setting}" for setting in settings.split()]
    assert advice in refusal("run", pipeline, "in.npy", "-o", "out.npy", *options)
    assert not Path("out.npy").exists()


def test_a_missing_operand_is_named():
    assert "gone.png" in refusal("run", "add @gone.png", "in.npy", "-o", "out.npy", status=1)


def test_an_operand_is_never_overwritten():
    arguments = ("run", "subtract $d", "in.npy", "dark.npy", "--set=d=@dark.npy", "--in-place")
    assert "would overwrite the operand" in refusal(*arguments)
    assert_array_equal(np.load("dark.npy"), DARK)
