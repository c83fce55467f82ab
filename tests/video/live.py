"""Runs `pixfuse live` in the background, on a real X server that has no screen."""

import os
import re
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from clips import ffmpeg
from program import PROGRAM

SCREEN = (1400, 800)


def until(condition: Callable[[], Any]) -> Any:
    """Its first true value. The limit is only there so that a failure is no hang."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


@contextmanager
def running(*command: object, **more: Any) -> Iterator[subprocess.Popen]:
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(list(map(str, command)), **(pipes | more)) as process:
        try:
            yield process
        finally:
            process.kill()


def live(*arguments: object, **more: Any):
    return running(PROGRAM, "live", *arguments, **more)


def summary(stderr: str) -> tuple[int, int]:
    """The frames that were done, and those that were dropped."""
    found = re.search(r"(\d+) frames?, [\d.]+ a second, (\d+) dropped", stderr)
    assert found, stderr
    return int(found[1]), int(found[2])


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Window:
    """The one window on a display."""

    def __init__(self, display: str, title: str = "pixfuse live"):
        self.display = display
        self.id = until(lambda: self._xdotool("search", "--onlyvisible", "--name", title).strip())
        self._xdotool("windowfocus", "--sync", self.id)

    def _xdotool(self, *arguments: str) -> str:
        environment = os.environ | {"DISPLAY": self.display}
        command = ["xdotool", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout

    def press(self, key: str) -> None:
        self._xdotool("key", key)

    def resize(self, width: int, height: int) -> None:
        self._xdotool(
            "windowmove", self.id, "0", "0", "windowsize", self.id, f"{width}", f"{height}"
        )

    def screenshot(self) -> np.ndarray:
        lines = self._xdotool("getwindowgeometry", "--shell", self.id).split()
        box = {name: int(value) for name, value in (line.split("=") for line in lines)}
        pixels = ffmpeg(
            f"-f x11grab -draw_mouse 0 -probesize 32 -video_size {box['WIDTH']}x{box['HEIGHT']} "
            f"-i {self.display}+{box['X']},{box['Y']} -frames 1 -f rawvideo -pix_fmt rgb24 -"
        )
        return np.frombuffer(pixels, np.uint8).reshape(box["HEIGHT"], box["WIDTH"], 3)
