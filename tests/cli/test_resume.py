"""`--resume` and `--in-place`, also after `kill -9` and on a full disk."""

import itertools
import os
import shutil
import signal
from pathlib import Path

import pytest

from folders import JOURNAL, levels, put, rows, start, tree
from program import pixfuse, refusal

LEVELS = {"a.npy": 10, "b.npy": 20, "sub/c.npy": 30}


@pytest.fixture(autouse=True)
def _inputs(_in_empty_folder):
    fill()


def fill():
    for name, level in LEVELS.items():
        put(f"in/{name}", level)


def raised(by):
    return {name: level + by for name, level in LEVELS.items()}


def stale(*arguments):
    """What a resumed run would do."""
    return [row["file"] for row in rows(*arguments, "--resume", "--dry-run")]


def test_only_what_is_missing_or_stale_is_done_again():
    command = ("add 1", "in", "-o", "out")
    pixfuse("run", *command)
    assert stale(*command) == []
    put("in/a.npy", 50)
    put("in/d.npy", 60)
    os.remove("out/sub/c.npy")
    untouched = os.stat("out/b.npy")
    summary = pixfuse("run", *command, "--resume").stderr
    assert "3 of 3 inputs were done" in summary
    assert "1 done before" in summary
    assert os.stat("out/b.npy").st_ino == untouched.st_ino
    assert levels("out") == {**raised(1), "a.npy": 51, "d.npy": 61}
    os.truncate("out/b.npy", 10)
    assert "out/b.npy is in the way" in refusal("run", *command, "--resume")
    assert stale(*command, "--overwrite") == ["in/b.npy"]


def test_an_input_is_stale_even_if_its_size_and_time_are_the_same():
    shutil.copytree("in", "other")
    pixfuse("run", "", "in", "-o", "out")
    assert len(stale("", "other", "-o", "out")) == 3
    before = os.stat("in/a.npy")
    while os.stat("in/a.npy").st_ctime_ns == before.st_ctime_ns:
        put("in/a.npy", 11)
        os.utime("in/a.npy", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert stale("", "in", "-o", "out") == ["in/a.npy"]


@pytest.mark.parametrize(
    ("change", "is_stale"),
    [
        ("add $x|invert --set x=1", True),
        ("add $x --set x=2", True),
        ("add $x --set x=1 --save quality=50", True),
        ("add $x --set x=1 --keep exif", True),
        ("add $x --set x=1 --orient=false", True),
        ("add $x --set x=1 --decode draft", True),
        ("ADD $x --set x=1.0 --threads 3 --device reference --max-memory 1G -q", False),
    ],
)
def test_only_what_changes_the_result_makes_it_stale(change, is_stale):
    places = ("in", "-o", "out", "--format", "jpg")
    pixfuse("run", "add $x", *places, "--set", "x=1")
    step, operand, *options = change.split()
    assert len(stale(f"{step} {operand}", *places, *options)) == (3 if is_stale else 0)


def test_a_changed_operand_or_kernel_file_makes_it_stale():
    command = ("convolve @k.csv | add @dark.npy", "in", "-o", "out")
    for name, content in [("k.csv", b"1\n1\n1"), ("dark.npy", 2)]:
        put("k.csv", b"1\n2\n1")
        put("dark.npy", 1)
        pixfuse("run", *command)
        assert stale(*command) == []
        put(name, content)
        assert len(stale(*command)) == 3


def test_a_resumed_measurement_is_printed_whole():
    first = rows("add 1 | stats", "in", "-o", "out")
    written = os.stat("out/a.npy")
    assert rows("add 1 | stats", "in", "-o", "out", "--resume") == first
    assert os.stat("out/a.npy").st_ino == written.st_ino
    assert "writes none" in refusal("run", "stats", "in", "--resume")


def test_a_single_output_has_a_journal_only_with_resume():
    pixfuse("run", "", "in/a.npy", "-o", "a.png")
    assert not Path(JOURNAL).exists()
    pixfuse("run", "", "in/a.npy", "-o", "a.png", "--resume")
    assert stale("", "in/a.npy", "-o", "a.png") == []


def test_a_journal_may_be_torn_anywhere():
    command = ("", "in", "-o", "out", "--threads", 1)
    for kept in (0, 9, 40, -200, -30, -1):
        shutil.rmtree("out", ignore_errors=True)
        pixfuse("run", *command)
        put(f"out/{JOURNAL}", Path("out", JOURNAL).read_bytes()[:kept])
        # Without its record, an output cannot be told from a file of the user's.
        assert "in the way" in refusal("run", *command, "--resume")
        left = stale(*command, "--overwrite")
        assert left[-1] == "in/sub/c.npy"
        assert len(left) == {-200: 2, -30: 1, -1: 1}.get(kept, 3)
        pixfuse("run", *command, "--resume", "--overwrite")
        assert stale(*command) == []


def test_a_journal_of_a_later_version_is_not_misread():
    put(f"in/{JOURNAL}", b"pixfuse journal 3\n")
    assert "later version" in refusal("run", "add 1", "in", "--in-place", "--resume", status=1)
    assert levels("in") == LEVELS


def test_a_long_journal_is_compacted():
    pixfuse("run", "", "in", "-o", "out")
    header, _, records = Path("out", JOURNAL).read_bytes().partition(b"\n")
    put(f"out/{JOURNAL}", header + (b"\n" + records) * 6000)
    pixfuse("run", "", "in", "-o", "out", "--resume")
    assert len(Path("out", JOURNAL).read_bytes().splitlines()) == 4
    assert stale("", "in", "-o", "out") == []


def test_in_place_is_not_applied_twice_under_any_name():
    pixfuse("run", "add 1", "in", "--in-place")
    shutil.copytree("in", "copy", copy_function=shutil.copy)  # with new times
    os.symlink("in/sub/c.npy", "link.npy")
    for inputs in (["in"], ["in/sub", "in/a.npy"], ["link.npy"], ["in", "-o", "in"], ["copy"]):
        pixfuse("run", "add 1", *inputs, "--in-place", "--resume")
    assert levels("in") == levels("copy") == raised(1)


def test_in_place_does_a_file_that_was_put_back():
    pixfuse("run", "add 1", "in", "--in-place")
    put("in/a.npy", 10)
    put("in/new.npy", 70)
    assert "add --resume" in refusal("run", "add 1", "in", "--in-place")
    pixfuse("run", "add 1", "in", "--in-place", "--resume")
    assert levels("in") == {**raised(1), "new.npy": 71}


def test_in_place_is_not_resumed_with_another_pipeline():
    pixfuse("run", "add 1", "in/a.npy", "--in-place")
    assert "original is gone" in refusal("run", "add 2", "in", "--in-place", "--resume")
    assert levels("in") == {**LEVELS, "a.npy": 11}


@pytest.mark.parametrize("step", [1, 2])
def test_a_second_run_in_place_is_meant_and_can_be_resumed(with_fault, step):
    pixfuse("run", "add 1", "in", "--in-place")
    command = ("run", f"add {step}", "in", "--in-place", "--threads", 1)
    pixfuse(*command, env=with_fault(FAULT_FULL="b.npy"), status=1)
    assert levels("in") == {**raised(1), "a.npy": 11 + step}
    pixfuse(*command, "--resume")
    assert levels("in") == raised(1 + step)


@pytest.mark.parametrize(("output", "options"), [("in", "--in-place"), ("out", "-o out")])
def test_kill_9_at_every_moment(with_fault, output, options):
    command = ("run", "add 1", "in", *options.split(), "--threads", 2)
    for moment in itertools.count(1):
        shutil.rmtree(output, ignore_errors=True)
        fill()
        killed = pixfuse(*command, env=with_fault(FAULT_KILL=str(moment)), status=None)
        if killed.status == 0:
            break
        assert killed.status == -signal.SIGKILL
        # Loading fails for a partial file.
        assert all(level - LEVELS[name] in (0, 1) for name, level in levels(output).items())
        pixfuse(*command, "--resume", env=with_fault(FAULT_KILL=str(moment // 2)), status=None)
        pixfuse(*command, "--resume")
        assert levels(output) == raised(1), f"killed at moment {moment}"
    assert moment > 6 * len(LEVELS)


def test_shards_work_in_place_at_once():
    for index in range(40):
        put(f"in/{index}.npy", index)
    expected = {name: level + 1 for name, level in levels("in").items()}
    for _ in range(2):
        shards = [
            start("add 1", "in", "--in-place", "--resume", f"--shard={i}/4") for i in range(4)
        ]
        assert [(shard.communicate()[0], shard.returncode) for shard in shards] == [(b"", 0)] * 4
        assert levels("in") == expected


def test_the_record_and_the_data_are_synced_before_an_input_is_replaced(with_fault):
    os.chmod("in/a.npy", 0o640)
    pixfuse("run", "add 1", "in/a.npy", "--in-place", env=with_fault(FAULT_LOG="calls"))
    calls = [call for call in Path("calls").read_text().splitlines() if "flock" not in call]
    *earlier, last = calls[: calls.index("rename a.npy")]
    assert f"fsync {JOURNAL}" in earlier
    assert last.startswith(("fsync #", "fsync .pixfuse-"))  # a nameless file, or a hidden one
    assert JOURNAL not in last
    assert os.stat("in/a.npy").st_mode & 0o777 == 0o640


def test_a_full_disk_stops_the_run(with_fault):
    command = ("run", "", "in", "-o", "out", "--threads", 1)
    cause, summary = refusal(*command, env=with_fault(FAULT_FULL="b.npy"), status=1).splitlines()
    assert cause == "pixfuse: cannot write out/b.npy: No space left on device"
    assert "1 of 3" in summary
    assert tree("out") == ["a.npy"]
    pixfuse(*command, "--resume")
    assert levels("out") == LEVELS
