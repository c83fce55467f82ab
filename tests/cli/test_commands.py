"""The commands that take no files: explain, bench, steps, devices, --help and --version."""

import json
import re

import numpy as np
import pytest

from program import noise, pixfuse, refusal

COMMANDS = ["run", "live", "explain", "bench", "steps", "devices"]


def test_version():
    assert re.fullmatch(r"pixfuse \d+\.\d+\.\d+\n", pixfuse("--version").text)


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command):
    assert f"\n  {command} " in pixfuse("--help").text
    assert f"Usage: pixfuse {command}" in pixfuse(command, "--help").text


def test_a_missing_or_unknown_command():
    assert "a command is needed" in refusal()
    assert "unknown command 'rnu'" in refusal("rnu", "gray")


def test_explain_as_json():
    arguments = ("--size", "640x480", "--channels", 4, "--device", "reference", "--json")
    plan = json.loads(pixfuse("explain", "GRAY|resize scale=2 filter=floor", *arguments).text)
    assert plan["pipeline"] == "gray | resize scale=2 filter=floor"
    assert plan["device"] == "reference"
    assert plan["input"] == {"width": 640, "height": 480, "channels": 4, "type": "u8"}
    assert plan["output"] == {"width": 1280, "height": 960, "channels": 1, "type": "u8"}
    assert plan["kernels"] == len(plan["passes"]) == 2


def test_explain_plans_for_a_gpu_that_is_not_there():
    mask = "gray | gaussian size=5 | threshold 128 | open 3"
    plan = json.loads(pixfuse("explain", mask, "--device", "cuda:99", "--json").text)
    assert (plan["device"], plan["kernels"]) == ("cuda:99", 1)


def test_explain_as_text():
    text = pixfuse("explain", "gray | box 11", "--device", "reference").text
    assert "output    3840x2160, 1 channel, u8\nkernels   2\n" in text
    assert "pass 2: " in text


@pytest.mark.parametrize("pipeline", ["threshold 128", "focus gradient"])
def test_bench_as_json(pipeline):
    arguments = ("--size", "64x48", "--channels", 1, "--type", "u8", "--batch", 3, "--device=cpu")
    timing = json.loads(pixfuse("bench", pipeline, *arguments, "--json").text)
    assert (timing["device"], timing["kernels"], timing["batch"]) == ("cpu", 1, 3)
    assert timing["ms"] > 0
    assert timing["floor_ms"] > 0


def test_bench_as_text():
    text = pixfuse("bench", "gray", "--size", "64x48", "--device", "cpu").text
    assert re.search(r"^ratio +\d+\.\d\d times the floor$", text, re.MULTILINE)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("--size 640", 2, "WxH"),
        ("--size 0x4", 2, "WxH"),
        ("--size 4x4x4", 2, "WxH"),
        ("--channels 5", 2, "from 1 to 4"),
        ("--batch 0", 2, "from 1 up"),
        ("--type i8", 2, "f32|u16|u8"),
        ("--size 100000x100000", 1, "--max-pixels"),
    ],
)
def test_a_workload_that_cannot_run(arguments, status, cause):
    assert cause in refusal("bench", "gray", "--device=cpu", *arguments.split(), status=status)


def test_steps_describes_one_or_all():
    one = pixfuse("steps", "Box").text
    assert one.startswith("box SIZE [border=] [fill=]\n")
    assert "Formula:" in one
    assert one in pixfuse("steps").text
    assert "did you mean 'gaussian'" in refusal("steps", "gauss")


def test_every_example_of_a_step_is_a_pipeline():
    examples = re.findall(r"Example: +(.+(?:\n {4,}.+)*)", pixfuse("steps").text)
    assert len(examples) >= 42
    np.save("image.npy", noise(48, 64))
    for example in examples:
        pipeline = re.sub(r"\$\w+", "@image.npy", " ".join(example.split()))
        for device in ("cpu", "cuda"):
            assert (
                "kernels" in pixfuse("explain", pipeline, "--size=64x48", "--device", device).text
            )


def test_devices_lists_the_cpu_then_a_gpu_or_why_there_is_none():
    cpu, gpu, *_ = pixfuse("devices").text.splitlines()
    assert re.match(r"cpu +\w", cpu)
    assert re.match(r"cuda:0 +(not usable: \w|.*sm_\d+)", gpu)
