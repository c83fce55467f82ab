"""What the README and the page on architecture say of the tree itself."""

import re

import numpy as np
import pytest
from PIL import Image

from program import ROOT, apply

# What each folder of src may include, besides itself and the public headers.
LAYERS = {
    "core": set(),
    "primitives": {"core"},
    "steps": {"core", "primitives"},
    "plan": {"core", "primitives"},
    "reference": {"core", "primitives"},
    "cpu": {"core", "primitives", "plan"},
    "cuda": {"core", "primitives", "plan"},
    "engine": {"core", "primitives", "steps", "reference", "cpu", "cuda"},
    "io": {"core", "primitives", "cuda"},
    "video": {"core", "cpu", "engine", "io"},
    "focus": {"core", "engine"},
    "jobs": {"core", "steps", "cuda", "engine", "io", "video"},
}


def includes_in(folder):
    """Pairs of a file and what it includes, with the opening bracket or quote."""
    found = [
        (path, name)
        for path in (ROOT / folder).rglob("*.[ch]pp")
        for name in re.findall(r'^#include ([<"][^>"]+)', path.read_text(), re.M)
    ]
    assert found
    return found


def test_each_folder_of_the_library_has_its_layer():
    assert {path.name for path in (ROOT / "src").iterdir() if path.is_dir()} == LAYERS.keys()


@pytest.mark.parametrize("folder", LAYERS)
def test_includes_point_down(folder):
    allowed = LAYERS[folder] | {folder, "pixfuse"}
    for path, name in includes_in(f"src/{folder}"):
        assert name[0] == "<" or name[1:].split("/")[0] in allowed, path


@pytest.mark.parametrize("folder", ["include", "cli", "python/src", "examples"])
def test_front_ends_see_only_the_public_api(folder):
    for path, name in includes_in(folder):
        is_own = any((base / name[1:]).is_file() for base in (ROOT / folder, ROOT / "include"))
        assert is_own or not (ROOT / "src" / name[1:]).exists(), path


@pytest.mark.parametrize("folder", ["src/cuda/kernels", "src/primitives/scalar"])
def test_kernels_include_nothing_that_nvrtc_lacks(folder):
    for path, name in includes_in(folder):
        assert name.startswith(('"cuda/kernels/', '"primitives/scalar/')), path


def test_the_readmes_picture_is_what_its_command_makes():
    pipeline = re.search(r"pixfuse run '(.*?)'", (ROOT / "README.md").read_text())[1]
    before, after = (
        np.array(Image.open(ROOT / f"docs/{name}.png")) for name in ("before", "after")
    )
    np.testing.assert_array_equal(apply(pipeline, before), after)
