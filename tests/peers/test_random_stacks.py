"""Seeded random stacks come back from pixfuse as tifffile reads the originals."""

import random
from pathlib import Path

import numpy as np
import pytest

from program import pixfuse
from stacks import assert_same_series, imagej_of, ome_elements, tifffile

FILES_OF_A_KIND = 60
LENGTHS = ["µm", "nm", "Å", "mm", "pm", "m"]


def random_array(chance, leading, own, dtype):
    sides = {"Y": chance.randint(5, 9), "X": chance.randint(5, 9), "S": 3}
    shape = [chance.choice([1, 2, 2, 3]) for _ in leading] + [sides[axis] for axis in own]
    return np.random.default_rng(chance.getrandbits(32)).integers(0, 250, shape).astype(dtype)


def storage(chance, own):
    options = {"photometric": "rgb" if "S" in own else "minisblack"}
    if "S" in own:
        options["planarconfig"] = "separate" if own[0] == "S" else "contig"
    return options | {"compression": chance.choice([None, "zlib"])}


def step(chance):
    return round(chance.uniform(0.01, 50), 3)


def write_imagej(path, chance):
    leading = "".join(axis for axis in "TZC" if chance.random() < 0.7)
    own = chance.choice(["YX", "YX", "YXS"])
    array = random_array(chance, leading, own, "u1" if "S" in own else chance.choice("BHf"))
    metadata = {
        "axes": leading + own,
        "unit": chance.choice(["micron", "um", "nm", "mm", "Å", "inch", "degree"]),
        "spacing": step(chance),
        "finterval": step(chance),
        "tunit": chance.choice(["ms", "min", "hr", "µs"]),
    }
    options = storage(chance, own) | {"byteorder": chance.choice("<>")}
    resolution = (step(chance), step(chance))
    tifffile.imwrite(path, array, imagej=True, resolution=resolution, metadata=metadata, **options)


def write_series(path, chance, letters, metadata_for, **options):
    with tifffile.TiffWriter(path, byteorder=chance.choice("<>"), **options) as file:
        for index in range(chance.choice([1, 1, 2, 3])):
            leading = letters()
            own = chance.choice(["YX", "YX", "YXS", "SYX"])
            array = random_array(chance, leading, own, chance.choice("BHfh"))
            metadata = {"axes": leading + own} | metadata_for(index)
            file.write(array, metadata=metadata, **storage(chance, own))


def write_ome(path, chance):
    def letters():
        axes = chance.sample("TZC", chance.randint(0, 3))
        if axes and chance.random() < 0.3:
            axes.insert(chance.randint(1, len(axes)), chance.choice("APRHE"))
        return "".join(axes)

    def metadata_for(index):
        across, deep = chance.choices(LENGTHS, k=2)
        metadata = {"Name": f"field {index}", "TimeIncrement": step(chance)}
        metadata["TimeIncrementUnit"] = chance.choice(["s", "ms", "min", "h"])
        for axis, unit in zip("XYZ", [across, across, deep], strict=True):
            metadata |= {f"PhysicalSize{axis}": step(chance), f"PhysicalSize{axis}Unit": unit}
        return metadata

    write_series(path, chance, letters, metadata_for, ome=True)


def write_shaped(path, chance):
    def letters():
        return "".join(chance.sample("TZCQQPRI", chance.randint(0, 5)))

    write_series(path, chance, letters, lambda index: {"name": f"array {index}"})


def scales_of_imagej(path):
    with tifffile.TiffFile(path) as file:
        across, down = file.pages.first.resolution
    keys = ("unit", "spacing", "finterval", "tunit")
    return {key: imagej_of(path)[key] for key in keys} | {"x": across, "y": down}


def scales_of_ome(path):
    found = {}
    for index, pixels in enumerate(ome_elements(path, "Pixels")):
        for key in ("PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeZ", "TimeIncrement"):
            found[index, key] = float(pixels[key])
            found[index, key + "Unit"] = pixels.get(key + "Unit", "s" if key[0] == "T" else "µm")
    return found


def kinds_and_names(path):
    with tifffile.TiffFile(path) as file:
        return [(series.kind, series.name) for series in file.series]


@pytest.mark.parametrize(
    ("write", "scales_of"),
    [(write_imagej, scales_of_imagej), (write_ome, scales_of_ome), (write_shaped, None)],
    ids=["imagej", "ome", "tifffile"],
)
def test_random_stacks_come_back_the_same(write, scales_of):
    names = [f"{seed}.tif" for seed in range(FILES_OF_A_KIND)]
    for folder in ("in", "replaced"):
        Path(folder).mkdir()
        for seed, name in enumerate(names):
            write(Path(folder, name), random.Random(seed))
    pixfuse("run", "flip vertical | flip vertical", "in", "-o", "new/")
    pixfuse("run", "flip vertical | flip vertical", "replaced", "--in-place")
    for ours in (Path(folder, name) for folder in ("new", "replaced") for name in names):
        theirs = Path("in", ours.name)
        print(ours)  # shown on a failure
        assert_same_series(ours, theirs)
        assert kinds_and_names(ours) == kinds_and_names(theirs)
        if scales_of:
            assert scales_of(ours) == pytest.approx(scales_of(theirs))
