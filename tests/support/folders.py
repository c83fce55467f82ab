"""Makes and inspects the folders that tests of `pixfuse run` work on."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np

from program import PROGRAM, npy_bytes, pixfuse

JOURNAL = ".pixfuse-journal"


def put(name: object, content: np.ndarray | bytes | int) -> None:
    """Writes a file, with its folders. A number stands for a small image of that level."""
    path = Path(str(name))
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, int):
        content = np.full((4, 6), content, np.uint8)
    path.write_bytes(content if isinstance(content, bytes) else npy_bytes(content))


def tree(folder: str) -> list[str]:
    """Every file below a folder, apart from journals."""
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != JOURNAL)
    return sorted(str(path.relative_to(folder)) for path in files)


def levels(folder: str) -> dict[str, int]:
    """The level of each image that `put` made, or that was made of one."""
    names = (name for name in tree(folder) if name.endswith(".npy"))
    return {name: int(np.load(Path(folder, name)).max()) for name in names}


def rows(*arguments: object, **more) -> list[dict]:
    """What `run` prints with --json."""
    return list(map(json.loads, pixfuse("run", *arguments, "--json", **more).stdout.splitlines()))


def start(*arguments: object, **more) -> subprocess.Popen:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([PROGRAM, "run", *map(str, arguments)], **{**pipes, **more})


def open_when_read(pipe: str) -> int:
    """Returns once the program has opened this named pipe, on which it then waits."""
    return os.open(pipe, os.O_WRONLY)
