import json
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import frame, lines, scene

from program import PROGRAM, pixfuse, refusal

STAGE = shlex.quote(str(PROGRAM.parent / "examples" / "stage"))
RANGE = "--range=-50:50"
LOG_MOVE = "sh -c 'echo $0 >> moves' {z}"


@pytest.fixture(autouse=True)
def _leaves_no_frames_behind(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("with space")
    monkeypatch.setenv("TMPDIR", str(folder))
    yield
    assert list(folder.iterdir()) == []


def moves():
    return Path("moves").read_text().split()


def autofocus(*arguments, **more):
    (result,) = lines("autofocus", *arguments, **more)
    return result


def blank():
    Image.fromarray(np.full((20, 20), 9, np.uint8)).save("blank.png")
    return "cp blank.png {file}"


def test_the_example_stage_ends_in_focus():
    commands = ("--move", f"{STAGE} move {{z}}", "--grab", f"{STAGE} snap {{file}}")
    result = autofocus(RANGE, "--backlash", 2, *commands, "--plot", "search.svg")
    assert result["status"] == "ok"
    assert result["frames"] == len(result["scores"]) == len(result["positions"]) <= 16
    lens = float(Path("simulated-stage.txt").read_text().split()[0])
    assert lens == pytest.approx(result["position"])
    assert lens == pytest.approx(12.3, abs=0.5)
    assert Path("search.svg").read_text().count("<circle") == result["frames"]


def test_whole_positions_and_a_frame_on_standard_output():
    subject = scene()
    for z in range(41):
        np.save(f"{z}.npy", frame(0.4 * (z - 27), subject))
    flags = ("--range=40:0", "--resolution", 1, "--backlash", 2.5, "--move", LOG_MOVE)
    text = pixfuse("autofocus", *flags, "--grab", "cat {z}.npy").text
    assert text.startswith("position  27\n")
    assert moves()[-1] == "27"
    assert int(moves()[-2]) < 27, "it is reached from below"
    assert all(0 <= int(z) <= 40 for z in moves())


def test_flat_returns_to_the_start_and_exits_with_1():
    flags = ("--range=1e-7:3.3e-7", "--move", LOG_MOVE, "--grab", blank(), "--max-frames", 20)
    result = autofocus(*flags, "--start", "2e-7", status=1)
    assert (result["status"], result["position"]) == ("flat", 2e-7)
    assert result["frames"] <= 20
    assert moves()[-1] == "0.0000002"
    assert all(1e-7 <= float(z) <= 3.3e-7 for z in moves())


def test_commands_are_words_and_meet_no_shell():
    Path("my stage").write_text('#!/bin/sh\nprintf "%s\\n" "$@" > words; echo chatter\n')
    Path("my stage").chmod(0o755)
    move = r"""'./my stage' z={z} "a \"b\"" c\ d '' $HOME ; touch oops > oops"""
    grab = """sh -c 'echo "$0" >> files; cp blank.png "$0"' {file}"""
    blank()
    flags = (RANGE, "--move", move, "--grab", grab, "--max-frames", 4, "--start", 0)
    assert json.loads(pixfuse("autofocus", *flags, "--json", status=1).text)["status"] == "flat"
    words = Path("words").read_text().splitlines()
    assert words == ["z=0", 'a "b"', "c d", "", "$HOME", ";", "touch", "oops", ">", "oops"]
    assert not Path("oops").exists()

    pixfuse("autofocus", *flags, "--format", "png", status=1)
    files = Path("files").read_text().splitlines()
    assert len(set(files)) == len(files)
    assert [Path(file).suffix for file in files] == [".tif"] * 3 + [".png"] * 3


def test_a_stage_that_fails_gives_its_last_position():
    move = "sh -c 'test $0 != 0 || exit 7' {z}"
    message = refusal("autofocus", "--range=-30:30", "--move", move, "--grab", blank(), status=1)
    assert "exit status 7" in message
    assert "last position was -10, and it was being sent to 0" in message
    missing = refusal("autofocus", RANGE, "--move", "./none {z}", "--grab", blank(), status=1)
    assert "cannot run ./none" in missing


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


HANG = """sh -c 'trap "" TERM; sleep 100 & echo $! > pid.new; mv pid.new pid; wait' {z}"""


@pytest.mark.parametrize(
    ("move", "grab", "words"),
    [(HANG, "true", "being sent to -50"), ("true {z}", HANG, "last position was -50")],
)
def test_a_command_that_hangs_is_stopped_with_its_children(move, grab, words):
    flags = (RANGE, "--move", move, "--grab", grab, "--timeout", 1)
    message = refusal("autofocus", *flags, status=1)
    assert "timed out after 1 s" in message
    assert words in message
    eventually(lambda: not is_running(int(Path("pid").read_text())))


def test_an_interrupt_stops_the_command_and_gives_the_position():
    command = [PROGRAM, "autofocus", RANGE, "--move", LOG_MOVE, "--grab", HANG]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        eventually(Path("pid").exists)
        process.send_signal(signal.SIGINT)
        assert "last position was -50" in process.communicate(timeout=30)[1]
    assert process.returncode == 130
    assert moves() == ["-50"]
    eventually(lambda: not is_running(int(Path("pid").read_text())))


@pytest.mark.parametrize(
    ("later", "words"),
    [("true", "wrote no image"), ("exit 3", "exit status 3"), ('echo junk > "$0"', "frame-1.tif")],
)
def test_a_grab_that_stops_working_leaves_no_stale_frame(later, words):
    blank()
    grab = (
        f"""sh -c 'if [ -e done ]; then {later}; else touch done; cp blank.png "$0"; fi' {{file}}"""
    )
    message = refusal("autofocus", "--range=0:60", "--move", LOG_MOVE, "--grab", grab, status=1)
    assert words in message
    assert "last position was 10" in message
    assert moves() == ["0", "10"]


def film(process, unplug_after=None):
    """Plays a camera at 100 frames a second, each of which shows the stage of a frame ago."""
    subject, position = scene(), 0.0
    process.stdin.write(b"YUV4MPEG2 W128 H96 F100:1 Cmono XCOLORRANGE=FULL\n")
    try:
        while process.poll() is None:
            process.stdin.write(
                b"FRAME\n" + (frame(0.3 * (position - 17), subject) >> 8).astype("u1").tobytes()
            )
            seen = moves() if os.path.exists("moves") else []
            if len(seen) == unplug_after:
                return
            position = float(seen[-1]) if seen else 0.0
            time.sleep(0.01)
    except BrokenPipeError:
        pass


def with_camera(*flags):
    command = [PROGRAM, "autofocus", RANGE, "--move", LOG_MOVE, "--camera", "-", "--json", *flags]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, bufsize=0, **pipes)


def test_a_camera_gives_frames_taken_after_each_move():
    with with_camera("--settle", "0.05") as process:
        film(process)
        result = json.loads(process.stdout.read())
    assert result["status"] == "ok"
    assert result["position"] == pytest.approx(17, abs=0.5)


@pytest.mark.parametrize(("closes", "words"), [(True, "no more frames"), (False, " 1 s")])
def test_a_camera_that_is_unplugged_or_falls_silent(closes, words):
    with with_camera("--timeout", "1", "--settle", "0.2") as process:
        film(process, unplug_after=2)
        if closes:
            process.stdin.close()
        message = process.stderr.read().decode()
    assert process.returncode == 1
    assert words in message
    assert f"last position was {moves()[-1]}" in message
    assert len(moves()) == 2


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--range=5", "--grab", "true"], "two numbers"),
        (["--range=5:5", "--grab", "true"], "no room"),
        ([RANGE], "--grab COMMAND or --camera"),
        ([RANGE, "--grab", "'open"], "never closed"),
        ([RANGE, "--grab", "true", "--start", "51"], "outside the range"),
        ([RANGE, "--grab", "true", "--tolerance", "0"], "more than 0"),
        ([RANGE, "--grab", "true", "--backlash", "-1"], "backlash"),
        ([RANGE, "--grab", "true", "--timeout", "0"], "--timeout"),
        ([RANGE, "--grab", "true", "--measure", "none"], "none"),
        ([RANGE, "--grab", "true", "--format", "../x"], "extension"),
    ],
)
def test_mistakes_are_refused_before_anything_moves(flags, words):
    assert words in refusal("autofocus", "--move", LOG_MOVE, *flags)
    assert not Path("moves").exists()


def test_a_move_needs_its_position():
    assert "{z}" in refusal("autofocus", RANGE, "--move", "true", "--grab", "true")
