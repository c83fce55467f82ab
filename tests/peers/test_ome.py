"""OME-TIFF, against tifffile."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from program import noise, pixfuse, refusal
from stacks import (
    assert_same_series,
    copy,
    ome_elements,
    ome_image,
    ome_xml,
    series_of,
    tifffile,
    write_pages,
)


def placed(directory, z=0, c=0, t=0, inside=""):
    place = f'IFD="{directory}" FirstZ="{z}" FirstC="{c}" FirstT="{t}" PlaneCount="1"'
    return f"<TiffData {place}>{inside}</TiffData>"


def corners(path):
    return [array[..., 0, 0].tolist() for _, array in series_of(path)]


def two_positions():
    """A plane's value is 100 * series + 10 * channel + z."""
    planes = list(product(range(3), range(2)))
    images = (
        ome_image("".join(placed(6 * s + 2 * z + c, z, c) for z, c in planes)) for s in (0, 1)
    )
    values = [100 * s + 10 * c + z for s in (0, 1) for z, c in planes]
    write_pages("in.ome.tif", ome_xml("".join(images)), values)


def fields_in_turn():
    """As Micro-Manager stores them. A frame's value is 100 * field + time."""
    images = (
        ome_image(
            "".join(placed(2 * t + field, t=t) for t in range(4)),
            "XYCZT",
            *(1, 1, 4),
            f'PhysicalSizeX="{size}" PhysicalSizeY="{size}"',
            f"Pos{field}",
        )
        for field, size in enumerate([0.5, 0.125])
    )
    values = [100 * field + t for t in range(4) for field in (0, 1)]
    write_pages("in.ome.tif", ome_xml("".join(images)), values)


def test_each_position_is_a_series_with_its_planes_in_their_places():
    two_positions()
    copy("in.ome.tif")
    assert corners("out.tif") == [[[0, 1, 2], [10, 11, 12]], [[100, 101, 102], [110, 111, 112]]]
    assert_same_series("out.tif", "in.ome.tif")
    assert [each["Name"] for each in ome_elements("out.tif", "Channel")] == 2 * ["DAPI", "GFP"]


@pytest.mark.parametrize(
    "places",
    [
        '<TiffData IFD="0" FirstC="1" PlaneCount="3"/><TiffData IFD="3" PlaneCount="3"/>',
        "<TiffData FirstC='1' NumPlanes='3'/><!-- <TiffData/> --><TiffData IFD='3' NumPlanes='3'/>",
    ],
)
def test_blocks_of_planes_go_where_tiffdata_puts_them(places):
    write_pages("in.ome.tif", ome_xml(ome_image(places)), [10, 11, 12, 0, 1, 2])
    copy("in.ome.tif")
    assert corners("out.tif") == [[[0, 1, 2], [10, 11, 12]]]
    assert_same_series("out.tif", "in.ome.tif")


def test_fields_that_were_filmed_in_turn_keep_their_own_scales():
    fields_in_turn()
    copy("in.ome.tif", steps="resize 4x4")
    assert corners("out.tif") == [[0, 1, 2, 3], [100, 101, 102, 103]]
    assert [each["Name"] for each in ome_elements("out.tif", "Image")] == ["Pos0", "Pos1"]
    sizes = [float(each["PhysicalSizeX"]) for each in ome_elements("out.tif", "Pixels")]
    assert sizes == pytest.approx([1, 0.25])
    copy("in.ome.tif", "one.tif", "--series", 1)
    assert corners("one.tif") == [[100, 101, 102, 103]]


@pytest.mark.parametrize("make", [two_positions, fields_in_turn])
def test_in_place_each_plane_stays_in_its_directory(make):
    make()
    text, before = tifffile.tiffcomment("in.ome.tif"), corners("in.ome.tif")
    pixfuse("run", "add 1", "in.ome.tif", "--in-place")
    assert tifffile.tiffcomment("in.ome.tif") == text
    assert corners("in.ome.tif") == (np.array(before) + 1).tolist()


def test_units_channels_and_planes_are_kept():
    metadata = {
        "axes": "TCZYX",
        "Name": "well A1",
        **{f"PhysicalSize{axis}": size for axis, size in zip("XYZ", [2.5, 3, 40], strict=True)},
        **{f"PhysicalSize{axis}Unit": unit for axis, unit in zip("XYZ", "ÅÅm", strict=True)},
        "TimeIncrement": 250,
        "TimeIncrementUnit": "ms",
        "Channel": {
            "Name": ["β-tubulin", "DAPI"],
            "Color": [-16776961, 65535],
            "EmissionWavelength": [610.5, 461],
        },
        "Plane": {
            "DeltaT": [10.5 * i for i in range(8)],
            "DeltaTUnit": ["ms"] * 8,
            "PositionX": [-1.25] * 8,
            "PositionXUnit": ["mm"] * 8,
        },
    }
    tifffile.imwrite(
        "in.ome.tif", noise(2, 2, 2, 6, 7), metadata=metadata, photometric="minisblack"
    )
    copy("in.ome.tif", steps="gaussian 1")
    for name in ("Image", "Pixels", "Channel", "Plane"):
        pairs = zip(ome_elements("out.tif", name), ome_elements("in.ome.tif", name), strict=True)
        for ours, theirs in pairs:
            for key in theirs.keys() - {"ID"}:
                assert ours[key] == theirs[key] or float(ours[key]) == float(theirs[key]), key


def test_a_picked_channel_keeps_its_name_and_its_times():
    planes = "".join(
        f'<Plane TheZ="{z}" TheC="{c}" TheT="0" DeltaT="{10 * c + z}"/>'
        for z, c in product(range(3), range(2))
    )
    image = ome_image("<TiffData/>" + planes, name="a &amp; &quot;b&quot;")
    write_pages("in.ome.tif", ome_xml(image), range(6))
    copy("in.ome.tif", "out.tif", "--channel", "GFP")
    assert [each["Name"] for each in ome_elements("out.tif", "Channel")] == ["GFP"]
    assert [each["DeltaT"] for each in ome_elements("out.tif", "Plane")] == ["10", "11", "12"]
    assert ome_elements("out.tif", "Image")[0]["Name"] == 'a & "b"'


@pytest.mark.parametrize("target", ["x.ome.tif", "X.OME.TIFF"])
@pytest.mark.parametrize("source", ["a.png", "pages.tif", "imagej.tif", "mixed.tif"])
def test_a_file_named_ome_always_gets_ome_xml(source, target):
    np.save("a.npy", noise(5, 6, 3))
    copy("a.npy", "a.png")
    tifffile.imwrite("pages.tif", noise(5, 6, 7), metadata=None)
    tifffile.imwrite("imagej.tif", noise(5, 2, 6, 7), imagej=True)
    for shape in [(4, 5), (4, 5), (6, 7)]:
        tifffile.imwrite("mixed.tif", noise(*shape), append=True, metadata=None)
    copy(source, target)
    with tifffile.TiffFile(target) as file:
        assert {series.kind for series in file.series} == {"ome"}
    expected = [("", noise(5, 6, 3))] if source == "a.png" else series_of(source)
    for (_, ours), (_, theirs) in zip(series_of(target), expected, strict=True):
        assert_array_equal(ours, theirs)


def write_set(names_itself, images_for):
    """Two files of three pages. Micro-Manager's do not name their own UUID."""
    files = [f'<UUID FileName="part{i}.ome.tif">urn:uuid:{i}</UUID>' for i in (0, 1)]
    for i in (0, 1):
        xml = ome_xml(images_for(files), f'UUID="urn:uuid:{i}"' * names_itself)
        write_pages(f"part{i}.ome.tif", xml, [10 * i + z for z in range(3)])


@pytest.mark.parametrize("names_itself", [True, False])
def test_a_stack_that_spans_files_is_refused_with_a_remedy(names_itself):
    planes = list(product(range(3), range(2)))
    write_set(
        names_itself,
        lambda files: ome_image("".join(placed(z, z, c, 0, files[c]) for z, c in planes)),
    )
    message = refusal("run", "", "part1.ome.tif", "-o", "out.tif", status=1)
    assert "part0.ome.tif, part1.ome.tif" in message
    assert "--series 0" in message
    copy("part1.ome.tif", "out.tif", "--series", 0)
    assert corners("out.tif") == [[10, 11, 12]]
    assert [each["Name"] for each in ome_elements("out.tif", "Channel")] == ["GFP"]


@pytest.mark.parametrize("names_itself", [True, False])
def test_a_file_for_each_position_is_read_as_that_position(names_itself):
    def images(files):
        stacks = ("".join(placed(z, z, 0, 0, file) for z in range(3)) for file in files)
        return "".join(ome_image(each, c=1, name=f"Pos{i}") for i, each in enumerate(stacks))

    write_set(names_itself, images)
    assert "part0.ome.tif, part1.ome.tif" in copy("part1.ome.tif").stderr
    assert corners("out.tif") == [[10, 11, 12]]
    assert [each["Name"] for each in ome_elements("out.tif", "Image")] == ["Pos1"]


def test_a_file_whose_description_lies_elsewhere_is_refused():
    write_pages("a.ome.tif", ome_xml('<BinaryOnly MetadataFile="a.companion.ome"/>'), [1, 2])
    assert "a.companion.ome" in refusal("run", "", "a.ome.tif", "-o", "out.tif", status=1)
    copy("a.ome.tif", "out.tif", "--series", 0)
    assert corners("out.tif") == [[1, 2]]


def test_a_renamed_file_is_no_set():
    inside = '<TiffData PlaneCount="6"><UUID FileName="old.ome.tif">urn:uuid:1</UUID></TiffData>'
    write_pages("new.ome.tif", ome_xml(ome_image(inside)), range(6))
    assert copy("new.ome.tif").stderr == ""
    assert corners("out.tif") == [[[0, 1, 2], [3, 4, 5]]]


def test_an_acquisition_that_was_stopped_keeps_its_axes():
    inside = "".join(placed(i, c=i % 2, t=i // 2) for i in range(5))
    write_pages("in.ome.tif", ome_xml(ome_image(inside, "XYCZT", 1, 2, 1000)), [1, 2, 3, 4, 5])
    notes = copy("in.ome.tif").stderr
    assert "ends after 6 of the 2000" in notes
    assert "lacks 1 of its planes" in notes
    assert corners("out.tif") == [[[1, 2], [3, 4], [5, 0]]]
    pixfuse("run", "add 1", "in.ome.tif", "--in-place")
    with tifffile.TiffFile("in.ome.tif") as file:
        assert [page.asarray()[0, 0] for page in file.pages] == [2, 3, 4, 5, 6]


def test_pages_that_the_description_leaves_out_are_not_lost():
    write_pages("in.ome.tif", ome_xml(ome_image('<TiffData PlaneCount="6"/>')), range(8))
    assert "leaves out 2" in copy("in.ome.tif").stderr
    assert corners("out.tif") == [[[0, 1, 2], [3, 4, 5]], [6, 7]]


def test_a_description_cannot_invent_series():
    write_pages("in.ome.tif", ome_xml(50 * ome_image(placed(0), z=1, c=1)), [1, 2])
    assert "more images" in refusal("run", "", "in.ome.tif", "-o", "out.tif", status=1)


def test_a_description_cannot_invent_a_billion_planes():
    image = ome_image(placed(0) + placed(1, t=10**9 - 1), z=1, c=1, t=10**9)
    write_pages("in.ome.tif", ome_xml(image), [1, 2])
    assert "far more planes" in refusal("run", "", "in.ome.tif", "-o", "out.tif", status=1)
    assert not Path("out.tif").exists()


@pytest.mark.parametrize("layout", ["below each page", "after all pages", "after each page"])
def test_a_level_of_a_pyramid_can_be_picked(layout):
    levels = [noise(2, 65 // n, 48 // n) for n in (1, 2, 4)]
    plain = {"metadata": None, "resolution": (20_000, 20_000), "resolutionunit": "centimeter"}
    with tifffile.TiffWriter("in.tif", ome=layout == "below each page") as file:
        if layout == "below each page":
            sizes = {"axes": "CYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}
            file.write(levels[0], subifds=2, metadata=sizes, tile=(16, 16))
            for level in levels[1:]:
                file.write(level, subfiletype=1, tile=(16, 16))
        else:
            pages = product(range(3), range(2))
            for n, page in sorted(pages, key=lambda each: each[layout == "after each page"]):
                file.write(levels[n][page], subfiletype=int(n > 0), **plain)
    for n, level in enumerate(levels):
        copy("in.tif", "out.ome.tif", "--level", n)
        assert_array_equal(tifffile.imread("out.ome.tif"), level)
        pixels = ome_elements("out.ome.tif", "Pixels")[0]
        assert float(pixels["PhysicalSizeX"]) == pytest.approx(0.5 * 2**n)
        assert float(pixels["PhysicalSizeY"]) == pytest.approx(0.5 * 65 / level.shape[1])
    assert (
        "3 levels" in pixfuse("run", "", "in.tif", "-o", "x.tif", "--level", 3, status=None).stderr
    )
