"""What ExifTool, which shares no code with pixfuse, finds in files."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

Tags = dict[str, object]


def exiftool(*arguments: object) -> bytes:
    if shutil.which("exiftool") is None:
        pytest.skip("ExifTool (libimage-exiftool-perl) is not installed")
    return subprocess.run(["exiftool", *map(str, arguments)], capture_output=True).stdout


def tags_of_each(*files: Path | str) -> list[Tags]:
    """Such as `{"IFD0:Make": "Casio"}`, without what the file system says or ExifTool derives."""
    found = json.loads(exiftool("-json", "-a", "-u", "-n", "-G1", "-e", "--System:all", *files))
    assert [each.pop("SourceFile") for each in found] == list(map(str, files))
    return found


def tags_of(file: Path | str) -> Tags:
    return tags_of_each(file)[0]


def set_tags(file: Path | str, *assignments: str) -> None:
    report = exiftool("-overwrite_original", "-m", *(f"-{each}" for each in assignments), file)
    assert b"1 image files updated" in report
