"""Runs the shell commands of the manual, and follows its links."""

import os
import re
import subprocess

import pytest

from clips import needs_ffmpeg
from pages import PAGES, blocks, pages_with
from program import PROGRAM, ROOT

# CI runs these in steps of its own.
SETTING_UP = re.compile(r"^(sudo )?(make|cmake|pip|apt|git|cd)\b.*", re.M)
# These take minutes, or a GPU.
MEASURING = re.compile(r"bench/|build/tests/|scripts/|\.ci/")

# `live` gets the stand-in for a camera, a window that shows nothing, and an end.
PRELUDE = """
set -eu -o pipefail
SLURM_ARRAY_TASK_ID=3
pixfuse() {
  [ "$1" = live ] || { command pixfuse "$@"; return; }
  LD_PRELOAD=$PWD/build/tests/libfake_camera.so FAKE_CAMERA=working FAKE_CAMERA_JPEG=frame.jpg \\
    SDL_VIDEODRIVER=dummy command pixfuse "$@" --frames 2
}
"""
STAND_INS = {"0 --size 1280x720": "0 --size 128x96", "rtsp://camera.local/main": "test"}


def bash(script):
    for real, stand_in in STAND_INS.items():
        script = script.replace(real, stand_in)
    assert "://" not in script, "an address needs a stand-in"
    done = subprocess.run(
        ["bash", "-c", PRELUDE + script],
        env=os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, script + done.stderr
    return done.stdout


@needs_ffmpeg
@pytest.mark.usefixtures("users_files")
@pytest.mark.parametrize("page", pages_with("sh"), ids=lambda page: page.name)
def test_the_commands_of_a_page_run_in_order(page):
    for block in blocks(page, "sh"):
        if MEASURING.search(block):
            subprocess.run(["bash", "-n", "-c", block], check=True)
            for path in re.findall(r"(?<![\w/])(?:bench|scripts|\.ci)/[\w./-]+", block):
                assert (ROOT / path).exists()
        else:
            bash(SETTING_UP.sub("", block))


@needs_ffmpeg
@pytest.mark.usefixtures("users_files")
@pytest.mark.parametrize("page", pages_with("console"), ids=lambda page: page.name)
def test_a_transcript_is_what_the_program_prints(page):
    for block in blocks(page, "console"):
        for exchange in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, printed = exchange.split("\n", 1)
            stream = "2>&1 || true" if printed.startswith("pixfuse: ") else ""
            assert bash(f"{command} {stream}") == printed


def anchors_of(page):
    text = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", text, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
