"""Runs the Python examples of the docs, and the rows of the page of equivalents."""

import importlib
import re

import cv2
import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps

import pixfuse as pf
from libraries import torch_on_gpu
from pages import make_stacks_and_labels
from program import ROOT, noise

EXAMPLES = {
    page.name: blocks
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if (blocks := re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S))
}
ROWS = [
    re.split(r" \| ", line[2:-2])
    for line in (ROOT / "docs/equivalents.md").read_text().splitlines()
    if line.startswith("| `")
]


def scene():
    return pf.add(pf.resize(noise(30, 44, 3), (440, 300), filter="cubic"), noise(300, 440) // 8)


@pytest.fixture
def _users_files():
    photo = scene()
    pf.write("photo.jpg", photo)
    pf.write("page.png", pf.gray(photo))
    pf.write("logo.png", noise(64, 64, 4), alpha=True)
    pf.write("stack.tif", [pf.gaussian(photo[:64, :64, 0], 0.5 + abs(z - 4)) for z in range(9)])
    make_stacks_and_labels()


def need_of(block):
    signs = {"gpu": "# Needs a GPU", "dask": "dask", "video": "pf.Video"}
    return next((need for need, sign in signs.items() if sign in block), "nothing")


@pytest.mark.usefixtures("_users_files")
@pytest.mark.parametrize(
    ("page", "need"),
    sorted({(page, need_of(each)) for page in EXAMPLES for each in EXAMPLES[page]}),
)
def test_the_examples_of_a_page_run_in_order(page, need):
    """Those that need a GPU, Dask or FFmpeg run in a pass of their own, among the plain ones."""
    if need == "gpu":
        torch_on_gpu()
    if need == "dask":
        pytest.importorskip("dask")
    if need == "video":
        with pf.VideoWriter("clip.mp4") as clip:
            clip.write(noise(3, 48, 64, 3))
    names = {}
    for number, block in enumerate(EXAMPLES[page], 1):
        if need_of(block) in (need, "nothing"):
            exec(compile(block, f"{page}, example {number}", "exec"), names)


@pytest.mark.parametrize(("theirs", "ours", "claim"), ROWS, ids=[row[0][:40] for row in ROWS])
def test_an_equivalent_gives_the_result_that_it_claims(theirs, ours, claim):
    rgb = scene()
    Image.fromarray(rgb).save("photo.jpg")
    names = {"pf": pf, "np": np, "cv2": cv2, "Image": Image, "ImageOps": ImageOps}
    names |= {
        "ImageFilter": ImageFilter,
        "photo": Image.fromarray(rgb),
        "bgr": rgb,
        "gray": pf.gray(rgb),
    }
    names["kernel"] = np.array([[0, -0.25, 0], [-0.25, 2.1, -0.25], [0, -0.25, 0]])
    names["matrix"] = cv2.getRotationMatrix2D((100, 80), 20, 0.9)
    if theirs.startswith("`F."):
        names["F"] = pytest.importorskip("torchvision.transforms.v2.functional")
        names["tensor"] = importlib.import_module("torch").from_numpy(rgb).permute(2, 0, 1)

    results = [eval(code.strip("`").replace(r"\|", "|"), names) for code in (theirs, ours)]
    expected, actual = (np.asarray(result).astype(float) for result in results)
    assert actual.shape == expected.shape
    distance = abs(actual - expected).max()
    if claim.startswith("differs"):
        assert distance > 1
    else:
        assert distance <= float(re.match(r"same|within (\d(?:e-\d)?)", claim)[1] or 0)
