"""ImageJ itself opens the TIFFs that pixfuse writes by default."""

import json
import shutil
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from program import pixfuse
from stacks import RAMP, tifffile

JAR = Path("/usr/share/java/ij.jar")
if not JAR.exists() or not shutil.which("javac"):
    pytest.skip("needs the packages imagej and default-jdk-headless", allow_module_level=True)


def shown_after_copying():
    """What ImageJ shows of the copy of each file in the folder `in`; None if it refuses one."""
    pixfuse("run", "", "in", "-o", "out/")
    paths = sorted(Path("out").glob("*.tif"))
    program = Path(__file__).with_name("OpenInImageJ.java")
    command = ["java", "-Djava.awt.headless=true", "-cp", JAR, program, *paths]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    shown = [json.loads(line[6:]) for line in lines if line.startswith("shown:")]
    return {path.stem: each for path, each in zip(paths, shown, strict=True)}


def as_slices(array):
    """ImageJ packs 8-bit colour into one number, and gives each deeper sample a slice."""
    if array.dtype == np.uint8 and array.shape[-1] >= 3:
        return (array[..., :3] @ [1 << 16, 1 << 8, 1]).reshape(len(array), -1)
    return array.transpose(0, 3, 1, 2).reshape(len(array) * array.shape[-1], -1)


def test_every_type_shows_its_values():
    Path("in").mkdir()
    arrays = {}
    random = np.random.default_rng(1)
    shapes = [(1, 5, 6), (3, 5, 6), (2, 90, 1000)]  # the last has several strips to a page
    for dtype, samples, shape in product(["u1", "u2", "f4"], [1, 2, 3, 4], shapes):
        # ImageJ miscounts the bytes of these pages, in any file.
        if (dtype, samples) == ("u2", 4) and shape[0] > 1:
            continue
        if shape[1] > 5 and (dtype, samples) not in [("u1", 3), ("u2", 3)]:
            continue
        array = random.integers(0, 256 if dtype == "u1" else 60_000, (*shape, samples)).astype(
            dtype
        )
        name = f"{dtype}-{samples}-{shape[0]}"
        arrays[name] = array
        tifffile.imwrite(
            f"in/{name}.tif",
            array if samples > 1 else array[..., 0],
            photometric="rgb" if samples > 2 else "minisblack",
            extrasamples=[2] if samples % 2 == 0 else None,
            metadata=None,
        )
    for dtype in ("i2", "i4"):
        arrays[dtype] = random.integers(-30_000, 30_000, (2, 5, 6, 1)).astype(dtype)
        tifffile.imwrite(f"in/{dtype}.tif", arrays[dtype][..., 0])
    for dtype, pages in [("u1", 1), ("u1", 2), ("u2", 1)]:
        name = f"planes-{dtype}-{pages}"
        arrays[name] = random.integers(0, 256, (pages, 5, 6, 3)).astype(dtype)
        planes = arrays[name].transpose(0, 3, 1, 2)
        tifffile.imwrite(f"in/{name}.tif", planes, photometric="rgb", planarconfig="separate")
    for name, shown in shown_after_copying().items():
        array = arrays[name]
        samples = array.shape[-1]
        # It has no gray with alpha, and no colour of floats.
        if samples == 2 or (samples > 1 and array.dtype == np.float32):
            assert shown is None, name
        else:
            assert_array_equal(shown["slices"], as_slices(array), name)


def test_axes_scales_tables_and_calibrations_show():
    Path("in").mkdir()
    stack = np.arange(4 * 3 * 2 * 30, dtype="u2").reshape(4, 3, 2, 5, 6) * 10 + 1000
    tables = [np.outer(colour, range(256)).astype("u1") for colour in [(0, 0, 1), (1, 0, 1)]]
    metadata = {"axes": "TZCYX", "unit": "Å", "spacing": 7, "finterval": 1.5}
    metadata |= {"mode": "composite", "LUTs": tables, "Ranges": (10, 5000, 0, 9000)}
    tifffile.imwrite("in/hyper.tif", stack, imagej=True, resolution=(4, 4), metadata=metadata)
    calibration = "ImageJ=1.54f\ncf=0\nc0=-32768.0\nc1=1.0\nvunit=HU\nmin=32700\nmax=33000\n"
    counts = RAMP.astype("u2") + 32768
    tifffile.imwrite("in/calibrated.tif", counts, description=calibration, metadata=None)
    for dtype in ("u1", "u2"):
        colour_map = tables[1].astype("u2") * 256
        tifffile.imwrite(f"in/{dtype}.tif", RAMP.astype(dtype), imagej=True, colormap=colour_map)
    shown = shown_after_copying()

    hyper = shown["hyper"]
    assert_array_equal(hyper["slices"], stack.reshape(24, 30))
    assert (hyper["axes"], hyper["steps"]) == ([6, 5, 2, 3, 4], [0.25, 7, 1.5])
    assert (hyper["unit"], hyper["range"]) == ([ord("Å")], [10, 5000])
    assert hyper["tops"] == [0x0000FF, 0xFF00FF]
    assert shown["calibrated"]["range"] == [32700, 33000]
    for name in ("calibrated", "u1", "u2"):
        assert_array_equal(shown[name]["slices"], RAMP.reshape(1, -1))
    assert shown["u1"]["tops"] == shown["u2"]["tops"] == [0xFF00FF]
