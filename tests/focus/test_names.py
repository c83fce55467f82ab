"""The order of a sweep whose files are named for their positions."""

import csv
import io
import random
from pathlib import Path

import pytest
from PIL import Image
from scenes import focus, lines, sweep

from program import pixfuse, refusal


def save(names, frames=None):
    paths = [Path("frames", f"{name}.png") for name in names]
    for i, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        picture = Image.new("L", (8, 8)) if frames is None else Image.fromarray(frames[i])
        picture.save(path)
    return [str(path) for path in paths]


def order(*arguments):
    text = pixfuse("focus", "--csv", *arguments).text
    return [row["file"] for row in csv.DictReader(io.StringIO(text))]


def test_signed_names_peak_where_they_say():
    paths = save([f"z_{z}" for z in range(-5, 6)], sweep(3))
    axis = ("--start", -5, "--step", 1)
    in_a_locale = sorted(paths, key=lambda path: path.replace("-", ""))
    for inputs in (["frames"], sorted(paths), in_a_locale):
        result = focus(*inputs, *axis)
        assert (result["file"], result["status"]) == ("frames/z_-2.png", "ok")
        assert result["peak"] == pytest.approx(-2, abs=0.01)
    assert [each["best"] for each in lines("focus", "frames", "--each")] == [3]


@pytest.mark.parametrize(
    "names",
    [
        "z-2 z-1 z0 z1 z2",
        "z-02 z-01 z+00 z+01",
        "z--2 z--1 z-0 z-1 z-10",
        "z_-10 z_-9 z_-2 z_-1",
        "z_-1.0 z_-0.5 z_-0.0",
        "-3 -2 -1",
        "z0 z0.25 z0.5 z0.75 z1 z1.25",
        "z0.05 z0.1 z0.15 z0.2",
        "A1_z-1.5um_c2 A1_z-0.5um_c2 A1_z0.5um_c2 A1_z10.5um_c2",
        "z0,25 z0,5 z0,75",
        "z-1e-05 z-5e-06 z0.0 z5e-06 z1e-05",
        "z-2/a z-1/a z0/a z1/a",
        # In these, no hyphen is a sign and no point is a decimal one.
        "img-1 img-2 img-10",
        "img_-0 img_-1 img_-2",
        "2024-05-01-9 2024-05-01-10 2024-05-01-11",
        "scan1.1 scan1.2 scan1.9 scan1.10 scan1.11",
        "1_z3 2_z-1 3_z-5",
    ],
)
def test_a_folder_is_in_the_order_of_its_numbers(names):
    paths = save(names.split())
    assert order("frames") == paths


@pytest.mark.parametrize("seed", range(12))
def test_positions_in_any_format_come_back_in_order(seed):
    rng = random.Random(seed)
    start, step = rng.randint(-12, 3), rng.choice([0.25, 0.5, 1, 2.5, 10])
    style = rng.choice(["g", "+g", ".2f", "+07.2f", ""])
    prefix, suffix = rng.choice(["z_", "z=", "t3_z_", ""]), rng.choice(["", "um", "_ch0"])
    paths = save([f"{prefix}{(start + i) * step:{style}}{suffix}" for i in range(11)])
    assert order("frames") == order(*sorted(paths)) == paths


def test_an_order_that_the_user_chose_stands():
    paths = save(["z_-1", "z_-2", "z_-3"])
    assert order(*paths, "--start", -1, "--step", -1) == paths
    assert order(paths[1], paths[0], paths[2]) == [paths[1], paths[0], paths[2]]


def test_a_hyphen_that_may_be_a_sign_is_refused_and_the_remedy_works():
    paths = save(["z-3", "z-2", "z-1"])
    assert "may be a minus sign" in refusal("focus", "frames", "--start", -3)
    assert order(*paths, "--start", -3) == paths


def test_two_names_for_one_position_are_refused():
    save(["z_-1", "z_-0", "z_0", "z_1"])
    assert "have the same number" in refusal("focus", "frames")
