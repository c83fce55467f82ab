"""Closed descriptors, terminals, and lists and pipeline files that never end."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest

from folders import put, rows, start
from program import PROGRAM, pixfuse, refusal

CLIP = b"YUV4MPEG2 W4 H4 F25:1 Cmono\n" + (b"FRAME\n" + bytes(16)) * 300


@pytest.mark.parametrize("closed", ["<&- >&-", ">&-", "<&- >&- 2>&-", "<&- 2>&- >/dev/null"])
@pytest.mark.parametrize("name", ["a.y4m", "a.npy"])
def test_nothing_is_printed_into_a_file(closed, name):
    put("a.y4m", CLIP)
    put("a.npy", 1)
    command = f"run stats {name} --csv -o"
    pixfuse(*command.split(), f"right-{name}")
    status = subprocess.run(f"'{PROGRAM}' {command} o-{name} {closed}", shell=True).returncode
    assert status == (0 if "/dev/null" in closed else 1)
    if status == 0 or os.path.exists(f"o-{name}"):
        assert Path(f"o-{name}").read_bytes() == Path(f"right-{name}").read_bytes()


CONTROLS = ["\x1b", "\u009b", "\u202e", "\u2066", "\x07", "\udc9b"]


@pytest.mark.parametrize(
    "command",
    [
        "run count in --csv",
        "run count in --json",
        "run count in",
        "run invert in -o out/ --dry-run --csv",
        "focus in --csv",
        "sharpness in --csv",
        "run count in --max-pixels 1",
    ],
)
def test_a_terminal_gets_names_as_text(command):
    for index, control in enumerate(CONTROLS):
        put(f"in/{index}é{control}[2J.npy", index)
    terminal, device = pty.openpty()
    subprocess.run([PROGRAM, *command.split()], stdout=device, stderr=device, timeout=60)
    os.write(device, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(terminal, 4096)
    os.close(device)
    os.close(terminal)
    text = os.fsdecode(shown).replace("\r\x1b[K", "")  # the progress bar's own
    assert text.count("[2J.npy") >= len(CONTROLS)
    assert "0é" in text
    assert not set(text) & set(CONTROLS)


def test_a_program_gets_them_as_they_are():
    name = "a\x1b\u009b\u202e.npy"
    put(name, 1)
    assert name in pixfuse("run", "count", name, "--csv").text
    assert json.loads(pixfuse("run", "count", name, "--json").text)["file"] == name


@pytest.mark.parametrize(
    ("start_of_list", "piece", "words"),
    [
        (b"", b"x", "over the limit of 4096 bytes"),
        (b"a.npy\n", b"x", "over the limit of 4096 bytes"),
        (b"\xff\xfe", b"x\0", "over the limit of 4096 bytes"),
        (b"", b"\0", "only empty names"),
        (b"", b"a.npy\n", "split the list"),
    ],
)
def test_an_endless_list_is_refused(start_of_list, piece, words):
    program = start("count", "--from", "-", "--max-memory", "50M", stdin=subprocess.PIPE, bufsize=0)
    program.stdin.write(start_of_list)
    with pytest.raises(BrokenPipeError):
        program.stdin.writelines([piece * 50_000] * 200)
    assert words in program.communicate(timeout=60)[1].decode()
    assert program.returncode == 1


@pytest.mark.parametrize(
    "text",
    [
        b"a.npy  \n   \n\tb c.npy\t\r\n",
        b"a.npy\rb c.npy\r",
        "a.npy\r\nb c.npy \r\n".encode("utf-16"),
        b"a.npy\0b c.npy\0",
    ],
)
def test_a_list_as_people_save_it(text):
    put("a.npy", 1)
    put("b c.npy", 1)
    put("list.txt", text)
    for found in (rows("count", "--from", "list.txt"), rows("count", "--from", "-", stdin=text)):
        assert [row["file"] for row in found] == ["a.npy", "b c.npy"]


def test_a_name_that_really_ends_in_a_space():
    put("a.npy", 1)
    put("a.npy ", 1)
    assert rows("count", "--from", "-", stdin=b"a.npy \n")[0]["file"] == "a.npy "


@pytest.mark.parametrize(("depth", "width"), [(15, 4), (3, 40)])
def test_pipeline_files_that_multiply_are_refused(depth, width):
    for index in range(depth):
        put(f"{index}.txt", f"@{index + 1}.txt\n".encode() * width)
    put(f"{depth}.txt", b"# no steps\n")
    assert "reads at most 1024 files" in refusal("explain", "@0.txt")
