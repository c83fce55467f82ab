"""`pixfuse run` with pipelines that end in a measurement."""

import csv
import io
import json
import os
from pathlib import Path

import numpy as np
import pytest

from program import npy_bytes, pixfuse, refusal

STEP = np.array([[0, 10], [0, 10]], np.uint8)  # its gradient is 20


def measure(name, style):
    Path(name).write_bytes(npy_bytes(STEP))
    return pixfuse("run", style, "--", "focus gradient", name).text


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            [],
            "file        frame           score\n"
            "single.npy      0              20\n"
            "two.npy         0              40\n"
            "two.npy         1               0\n",
        ),
        (["--csv"], "file,frame,score\nsingle.npy,0,20\ntwo.npy,0,40\ntwo.npy,1,0\n"),
        (
            ["--json"],
            '{"file": "single.npy", "frame": 0, "score": 20}\n'
            '{"file": "two.npy", "frame": 0, "score": 40}\n'
            '{"file": "two.npy", "frame": 1, "score": 0}\n',
        ),
    ],
)
def test_a_row_for_each_frame(options, expected):
    np.save("single.npy", STEP)
    np.save("two.npy", np.stack([2 * STEP, 0 * STEP])[..., None])
    assert pixfuse("run", "focus gradient", "single.npy", "two.npy", *options).text == expected


def test_a_large_score_is_printed_in_full():
    np.save("board.npy", np.tile(np.array([[0, 255], [255, 0]], np.uint8), (2048, 2048)))
    assert pixfuse("run", "focus gradient", "board.npy", "--csv").text.endswith(",8554291200\n")


def test_errors_stay_out_of_the_results():
    np.save("a.npy", STEP)
    result = pixfuse("run", "focus gradient", "gone.png", "a.npy", "--json", status=1)
    assert json.loads(result.text)["file"] == "a.npy"
    assert "gone.png" in result.stderr


@pytest.mark.parametrize("name", ['a "b", c.npy', "a\nb.npy", "a;=b.npy", "größe\\.npy", "001.npy"])
def test_names_come_back_unchanged(name):
    assert json.loads(measure(name, "--json"))["file"] == name
    assert list(csv.reader(io.StringIO(measure(name, "--csv"))))[1:] == [[name, "0", "20"]]


@pytest.mark.parametrize(
    "name", ["=1+1.npy", "+a.npy", "-a.npy", "@a.npy", " =a.npy", "\t=a", "0012", "2024-05-01"]
)
def test_a_spreadsheet_shows_names_as_text(name):
    assert list(csv.reader(io.StringIO(measure(name, "--csv"))))[1][0] == "'" + name


def test_a_semicolon_starts_no_cell_of_its_own():
    assert '"a;=b.npy"' in measure("a;=b.npy", "--csv")


def test_a_name_in_another_encoding_is_still_valid_json():
    assert json.loads(measure(os.fsdecode(b"caf\xe9.npy"), "--json"))["file"] == "caf\ufffd.npy"


def test_a_table_shows_no_control_characters():
    assert "a??[0m.npy" in measure("a\n\x1b[0m.npy", "--device=cpu")


def test_the_measured_image_is_stored_too():
    np.save("a.npy", STEP)
    result = pixfuse("run", "invert | focus gradient", "a.npy", "-o", "out.npy", "--json")
    assert json.loads(result.text)["score"] == 20
    assert np.load("out.npy").tolist() == [[255, 245], [255, 245]]


def test_gray_and_colour_share_their_columns():
    np.save("a.npy", STEP)
    np.save("b.npy", np.dstack([STEP, STEP + 1]))
    assert pixfuse("run", "stats", "a.npy", "b.npy", "--csv").text == (
        "file,frame,channel,min,max,mean,deviation\n"
        "a.npy,0,0,0,10,5,5\n"
        "b.npy,0,0,0,10,5,5\n"
        "b.npy,0,1,1,11,6,5\n"
    )
    assert pixfuse("run", "stats", "b.npy", "--json").text == (
        '{"file": "b.npy", "frame": 0, "min": [0, 1], "max": [10, 11], "mean": [5, 6], '
        '"deviation": [5, 5]}\n'
    )


def test_a_grid_and_a_histogram_have_two_axes():
    np.save("a.npy", STEP)
    assert pixfuse("run", "focus gradient grid=2x1", "a.npy").text == (
        "file   frame  row  column           score\n"
        "a.npy      0    0       0              20\n"
        "a.npy      0    0       1               0\n"
    )
    rows = pixfuse("run", "histogram", "a.npy", "--csv").text.splitlines()
    assert (len(rows), rows[0], rows[11]) == (
        257,
        "file,frame,channel,level,histogram",
        "a.npy,0,0,10,2",
    )


def test_nan_is_null():
    np.save("a.npy", np.array([[1, np.nan]], np.float32))
    assert json.loads(pixfuse("run", "focus", "a.npy", "--json").text)["score"] is None
    assert pixfuse("run", "stats", "a.npy", "--csv").text.endswith(",1,nan,nan,nan\n")


def test_options_that_do_not_apply_are_refused():
    assert "give it a file" in refusal("run", "focus gradient", "a.npy", "-o", "-")
    assert "say where they go" in refusal("run", "focus gradient", "a.npy", "--format", "png")
    assert "excludes" in refusal("run", "focus gradient", "a.npy", "--json", "--csv")
