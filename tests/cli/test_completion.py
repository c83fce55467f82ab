"""What the program offers to shells, and the scripts that ask for it."""

import os
import pty
import re
import select
import shutil
import subprocess
from pathlib import Path

import pytest

from program import PROGRAM, ROOT, pixfuse

SCRIPTS = ROOT / "cli" / "completions"


def offers(*words):
    return [line.split("\t")[0] for line in pixfuse("complete", "--", *words).text.splitlines()]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["s"], ["sharpness", "steps"]),
        (["run", "--de"], ["--decode", "--device"]),
        (["run", "--decode", ""], ["cpu", "draft", "exact", "gpu"]),
        (["run", "--decode", "=", "d"], ["draft"]),
        (["run", "--device=c"], ["--device=cpu", "--device=cuda"]),
        (["run", "--format", "web"], ["webp", "webm"]),
        (["run", "--format", "mask=web"], ["mask=webp", "mask=webm"]),
        (["run", "-q", "-o", "out/", "ga"], ["gaussian"]),
        (["live", "gray |  sau"], ["gray |  sauvola"]),
        (["focus", "--pre", "med"], ["median"]),
        (["focus", "--time", ""], ["all"]),
        (["steps", "er"], ["erode"]),
        (["run", "gray", ""], []),
        (["run", "gray", "-o", ""], []),
        (["focus", "--plot", ""], []),
        (["nonsense", "-"], []),
    ],
)
def test_offers(words, expected):
    assert offers(*words) == expected


def test_every_command_and_flag_of_the_help_is_offered():
    commands = offers("")
    assert commands == re.findall(r"^  ([a-z]+)  ", pixfuse("--help").text, re.M)
    for command in commands:
        flags = re.findall(r"^  (?:-\w,\s*)?(--[a-z-]+)", pixfuse(command, "--help").text, re.M)
        assert sorted(offers(command, "--")) == sorted(flags)


SHELLS = {
    "bash": (["--norc", "-i"], f"source {SCRIPTS}/pixfuse.bash"),
    "zsh": (["-f", "-i"], f"fpath=({SCRIPTS} $fpath); autoload compinit; compinit -u -D"),
    "fish": (["--no-config", "--private", "-i"], f"source {SCRIPTS}/pixfuse.fish"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key_in_a_real_shell(shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is absent")
    options, setup = SHELLS[shell]
    Path("my photo.pgm").write_bytes(b"P5 1 1 255 \x05")
    typed = "pixfuse ru\t 'gray | inve\t my\t --dry\t --decode=exa\t --output out.png > printed"
    keyboard, terminal = pty.openpty()
    path = f"{PROGRAM.parent}:{os.environ['PATH']}"
    with subprocess.Popen(
        ["setsid", "--ctty", shell, *options],
        **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
        env={"PATH": path, "HOME": os.getcwd(), "TERM": "dumb"},
    ) as process:
        os.close(terminal)
        os.write(keyboard, f"{setup}\n{typed}\nexit\n".encode())
        screen = b""
        try:
            while select.select([keyboard], [], [], 60)[0]:
                screen += os.read(keyboard, 4096)
        except OSError:
            pass  # the shell has closed its terminal
        process.kill()
    os.close(keyboard)
    assert Path("printed").exists(), screen.decode()
    assert Path("printed").read_text() == "my photo.pgm -> out.png\n", screen.decode()
