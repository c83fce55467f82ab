"""Runs beside each other, and files that change under a run or between two."""

import os
import random
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from folders import JOURNAL, levels, put, start, tree
from program import pixfuse, refusal


def finish(*programs):
    return [
        (program.communicate(timeout=120)[1].decode(), program.returncode) for program in programs
    ]


def put_as_pixfuse(folder, numbers):
    """With the very bytes that a result of that level would have."""
    for number in numbers:
        put(f"seed/{number}.npy", number)
    pixfuse("run", "", "seed", "-o", f"{folder}/")
    shutil.rmtree("seed")
    os.remove(f"{folder}/{JOURNAL}")


def test_two_resumed_runs_at_once_do_each_file_once():
    os.mkdir("t")
    for index in range(100):
        Image.new("L", (8, 8)).save(f"t/{index}.png")
    for _, status in finish(*(start("add 1", "t", "--in-place", "--resume") for _ in range(2))):
        assert status == 0
    assert {np.array(Image.open(f"t/{name}")).max() for name in tree("t")} == {1}


@pytest.mark.parametrize("seed", range(3))
def test_any_runs_at_once_do_each_file_once(seed):
    """Each original is also the result of its neighbour."""
    put_as_pixfuse("t", range(60))
    draw = random.Random(seed)
    extras = [["--threads=1"], ["--threads=5"], ["--shard=0/2"], ["--shard=1/2"]]
    runs = [start("add 1", "t", "--in-place", "--resume", *draw.choice(extras)) for _ in range(3)]
    runs.append(start("add 1", Path("t").resolve(), "--in-place", "--resume"))
    assert [status for _, status in finish(*runs)] == [0] * 4
    assert levels("t") == {f"{number}.npy": number + 1 for number in range(60)}


def stopped_before_the_rename(with_fault, *arguments):
    """A run in place on t/a.npy, whose result is whole and recorded."""
    environment = with_fault(FAULT_STOP=JOURNAL)
    program = start(*arguments, "t/a.npy", "--in-place", env=environment)
    assert os.WIFSTOPPED(os.waitpid(program.pid, os.WUNTRACED)[1])
    return program


def replace_with(level):
    put("new.npy", level)
    os.replace("new.npy", "t/a.npy")


def edit_keeping_the_time(level):
    before = os.stat("t/a.npy")
    while os.stat("t/a.npy").st_ctime_ns == before.st_ctime_ns:
        put("t/a.npy", level)
        os.utime("t/a.npy", ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("change", "left", "words"),
    [
        (lambda: replace_with(50), {"a.npy": 50}, "it was changed while"),
        (lambda: edit_keeping_the_time(50), {"a.npy": 50}, "it was changed while"),
        (lambda: os.rename("t/a.npy", "t/b.npy"), {"b.npy": 10}, "it was moved or deleted"),
        (lambda: pixfuse("run", "add 5", "t", "--in-place"), {"a.npy": 15}, "it was changed while"),
    ],
    ids=["replaced", "edited", "renamed", "another pipeline"],
)
def test_a_file_that_changes_meanwhile_is_not_overwritten(with_fault, change, left, words):
    put("t/a.npy", 10)
    program = stopped_before_the_rename(with_fault, "add 1")
    change()
    program.send_signal(signal.SIGCONT)
    [(message, status)] = finish(program)
    assert (status, levels("t"), tree("t")) == (1, left, list(left))
    assert words in message


def test_the_loser_of_a_race_counts_the_file_as_done(with_fault):
    put("t/a.npy", 10)
    program = stopped_before_the_rename(with_fault, "add 1")
    pixfuse("run", "add 1", "t", "--in-place")
    program.send_signal(signal.SIGCONT)
    [(message, status)] = finish(program)
    assert (status, levels("t")) == (0, {"a.npy": 11})
    assert "1 done before" in message


def test_hard_links_each_get_their_result():
    put("t/a.npy", 10)
    for name in "bcdefg":
        os.link("t/a.npy", f"t/{name}.npy")
    pixfuse("run", "add 1", "t", "--in-place")
    assert set(levels("t").values()) == {11}


def swap(a, b):
    os.rename(a, "t/x")
    os.rename(b, a)
    os.rename("t/x", b)


def in_a_copy(change, copy=shutil.copy):
    def copied():
        os.rename("t", "old")
        shutil.copytree("old", "t", copy_function=copy)
        change()

    return copied


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda: os.rename("t/a.npy", "t/z.npy"), {"z.npy": 11, "b.npy": 21, "s/c.npy": 31}),
        (lambda: os.rename("t/s/c.npy", "t/c.npy"), {"a.npy": 11, "b.npy": 21, "c.npy": 31}),
        (lambda: swap("t/a.npy", "t/b.npy"), {"a.npy": 21, "b.npy": 11, "s/c.npy": 31}),
        (
            lambda: shutil.copy("t/a.npy", "t/s/copy.npy"),
            {"a.npy": 11, "b.npy": 21, "s/c.npy": 31, "s/copy.npy": 11},
        ),
        (
            in_a_copy(lambda: os.rename("t/a.npy", "t/z.npy")),
            {"z.npy": 11, "b.npy": 21, "s/c.npy": 31},
        ),
        (
            in_a_copy(lambda: shutil.copy("t/a.npy", "t/z.npy")),
            {"a.npy": 11, "z.npy": 11, "b.npy": 21, "s/c.npy": 31},
        ),
    ],
    ids=[
        "renamed",
        "moved up",
        "swapped with an original",
        "copied",
        "renamed in a copy",
        "copied in a copy",
    ],
)
def test_a_result_is_known_by_its_content(change, expected):
    for name, level in {"a": 10, "b": 20, "s/c": 30}.items():
        put(f"t/{name}.npy", level)
    pixfuse("run", "add 1", "t/a.npy", "t/s", "--in-place")
    change()
    assert "add --resume" in refusal("run", "add 1", "t", "--in-place")
    for _ in range(2):
        pixfuse("run", "add 1", "t", "--in-place", "--resume")
        assert levels("t") == expected


def test_a_result_is_known_in_any_folder_of_the_inputs():
    for name, level in {"a/0": 10, "b/0": 20, "b/1": 30}.items():
        put(f"t/{name}.npy", level)
    pixfuse("run", "add 1", "t", "--in-place")
    os.rename("t/b/1.npy", "t/a/1.npy")
    said = pixfuse(
        "run", "add 1", *sorted(Path("t").glob("*/*.npy")), "--in-place", "--resume"
    ).stderr
    assert levels("t") == {"a/0.npy": 11, "a/1.npy": 31, "b/0.npy": 21}
    assert "t/a/1.npy: it has the bytes of a result under another name" in said


def test_a_command_that_does_nothing_leaves_results_what_they_are():
    put("t/a.npy", 10)
    pixfuse("run", "add 1", "t", "--in-place")
    refusal("run", "channels 2", "t", "--in-place")
    pixfuse("run", "add 1", "t", "--in-place", "--resume")
    assert levels("t") == {"a.npy": 11}


def test_a_file_that_is_replaced_before_it_is_read_is_not_done_twice(with_fault):
    """The trial of its group holds the run up between its look at the file and its hash of it."""
    if os.geteuid() != 0:
        pytest.skip("only root can give a file to any group")
    put("t/a.npy", 10)
    os.chown("t/a.npy", -1, 61100)
    program = start("add 1", "t", "--in-place", env=with_fault(FAULT_STOP="fchown"))
    assert os.WIFSTOPPED(os.waitpid(program.pid, os.WUNTRACED)[1])
    pixfuse("run", "add 1", "t", "--in-place")
    program.send_signal(signal.SIGCONT)
    assert (finish(program)[0][1], levels("t")) == (0, {"a.npy": 11})


def test_a_renamed_result_stays_known_when_its_old_name_is_used_again():
    put("t/a.npy", 10)
    pixfuse("run", "add 1", "t", "--in-place")
    os.rename("t/a.npy", "t/z.npy")
    for level in range(50, 100, 10):
        put("t/a.npy", level)
        pixfuse("run", "add 1", "t", "--in-place", "--resume")
        assert levels("t") == {"a.npy": level + 1, "z.npy": 11}


@pytest.mark.parametrize(
    "change", [lambda: None, in_a_copy(lambda: None, shutil.copy2)], ids=["", "in a copy"]
)
def test_an_original_that_equals_a_result_is_still_done(change):
    put_as_pixfuse("t", [1, 2])
    pixfuse("run", "add 1", "t/1.npy", "--in-place")
    assert Path("t/1.npy").read_bytes() == Path("t/2.npy").read_bytes()
    change()
    pixfuse("run", "add 1", "t", "--in-place", "--resume")
    assert levels("t") == {"1.npy": 2, "2.npy": 3}
