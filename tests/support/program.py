"""Drives the built program, as a user's shell would."""

import io
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("PIXFUSE_PROGRAM", ROOT / "build" / "pixfuse")).resolve()
PUBLIC_DATA = ROOT.parent / "shared" / "data"


@dataclass
class Result:
    status: int
    stdout: bytes
    stderr: str

    @property
    def text(self) -> str:
        return self.stdout.decode()


def pixfuse(*arguments: object, status: int | None = 0, stdin: bytes = b"", **more: Any) -> Result:
    """Runs the program, and checks its exit status unless that is None."""
    command = [PROGRAM, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=120, **more)
    result = Result(done.returncode, done.stdout, done.stderr.decode(errors="replace"))
    assert status in (None, result.status), f"status {result.status}: {result.stderr}"
    return result


def refusal(*arguments: object, status: int = 2, **more: Any) -> str:
    """The message of a command that must fail and print no result."""
    result = pixfuse(*arguments, status=status, **more)
    assert result.stdout == b""
    assert result.stderr.startswith("pixfuse: ")
    return result.stderr


def npy_bytes(array: np.ndarray) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def apply(pipeline: str, image: np.ndarray, *options: str) -> np.ndarray:
    arguments = ("run", pipeline, "-", "-o", "-", "--format", "npy", *options)
    return np.load(io.BytesIO(pixfuse(*arguments, stdin=npy_bytes(image)).stdout))


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).integers(0, 256, shape, dtype=np.uint8)


def public_files(pattern: str) -> list[Path]:
    """Files of the public test data, which is kept outside the project."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public test data is not in ../shared/data")
    files = sorted(PUBLIC_DATA.glob(pattern))
    assert files, f"no file matches {pattern}"
    return files
