"""ImageJ's TIFFs and tifffile's own, against tifffile."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from program import noise, pixfuse, refusal
from stacks import (
    RAMP,
    assert_same_series,
    copy,
    imagej_of,
    measure,
    ome_elements,
    series_of,
    tifffile,
    write_pages,
)

CALIBRATION = "ImageJ=1.54f\ncf=0\nc0=-32768.0\nc1=1.0\nvunit=HU\nmin=32000.0\nmax=34000.0\n"


def table(*colour):
    return (np.outer(colour, np.arange(256)) // 255).astype("u1")


def first_page(path, *names):
    with tifffile.TiffFile(path) as file:
        return [getattr(file.pages.first, name) for name in names]


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("colours", [table(0, 255, 0), noise(3, 256)], ids=["green", "labels"])
def test_a_table_is_only_for_display_and_is_kept(colours, dtype):
    colour_map = colours.astype("u2") * 256
    tifffile.imwrite("in.tif", RAMP.astype(dtype), imagej=True, colormap=colour_map)
    assert measure("gray | threshold 200 | count", "in.tif")["count"] == 672
    copy("in.tif", steps="flip horizontal")
    pixfuse("run", "flip horizontal", "in.tif", "--in-place")
    for name in ("out.tif", "in.tif"):
        assert_array_equal(tifffile.imread(name), RAMP[:, ::-1])
        assert_array_equal(first_page(name, "colormap")[0], colour_map)


@pytest.mark.parametrize(("values", "mean"), [(RAMP.astype("u2") * 4, 504), (RAMP, 126)])
def test_an_inverting_table_leaves_the_values_alone(values, mean):
    options = {"description": "ImageJ=1.54f\n", "metadata": None, "photometric": "miniswhite"}
    tifffile.imwrite("in.tif", values, **options)
    assert measure("stats", "in.tif")["mean"] == [mean]
    copy("in.tif")
    pixfuse("run", "", "in.tif", "--in-place")
    for name in ("out.tif", "in.tif"):
        assert_array_equal(tifffile.imread(name), values)
        assert first_page(name, "photometric") == [tifffile.PHOTOMETRIC.MINISWHITE]


def test_the_table_of_an_ome_channel_is_for_display_too():
    colour_map = table(255, 0, 255).astype("u2") * 257
    tifffile.imwrite("in.ome.tif", RAMP, colormap=colour_map, photometric="palette")
    copy("in.ome.tif")
    assert_array_equal(tifffile.imread("out.tif"), RAMP)
    assert int(ome_elements("out.tif", "Channel")[0]["Color"]) % 2**32 == 0xFF00FFFF


@pytest.mark.parametrize(
    ("steps", "holds"),
    [
        *((steps, True) for steps in ["", "gaussian 2", "gaussian 9", "median 3 | box 3"]),
        *((steps, True) for steps in ["resize 20x20 | rotate 10", "sharpen", "convolve 1,2,1"]),
        *((steps, False) for steps in ["invert", "subtract 100", "convert u8", "convert f32"]),
        *((steps, False) for steps in ["threshold 9", "sobel", "levels 0,999", "multiply 2"]),
    ],
)
def test_a_calibration_and_a_range_last_while_values_keep_their_units(steps, holds):
    tifffile.imwrite("in.tif", RAMP.astype("u2") + 32768, description=CALIBRATION, metadata=None)
    stated = {"cf": 0, "c0": -32768, "c1": 1, "vunit": "HU", "min": 32000, "max": 34000}
    copy("in.tif", steps=steps)
    pixfuse("run", steps, "in.tif", "--in-place")
    for name in ("out.tif", "in.tif"):
        kept = {key: value for key, value in imagej_of(name).items() if key in stated}
        assert kept == (stated if holds else {})


def test_a_calibration_that_ome_cannot_hold_is_named():
    tifffile.imwrite("in.tif", RAMP.astype("u2"), description=CALIBRATION, metadata=None)
    assert "calibration" in copy("in.tif", "out.ome.tif").stderr


@pytest.mark.parametrize("byteorder", "<>")
def test_channels_keep_their_tables_ranges_and_labels(byteorder):
    tables = [table(0, 0, 255), table(255, 128, 0)]
    metadata = {
        "axes": "ZCYX",
        "mode": "composite",
        "LUTs": tables,
        "Ranges": (1.5, 200, 10, 90),
        "Labels": 3 * ["DAPI\nPatient's Name: Ada", "β-actin 🔬"],
    }
    tifffile.imwrite(
        "in.tif", noise(3, 2, 6, 7), imagej=True, byteorder=byteorder, metadata=metadata
    )
    copy("in.tif", steps="median 3")
    kept = imagej_of("out.tif")
    assert (kept["mode"], tuple(kept["Ranges"])) == ("composite", metadata["Ranges"])
    assert kept["Labels"] == 3 * ["DAPI", "β-actin 🔬"]
    assert_array_equal(kept["LUTs"], tables)

    copy("in.tif", "second.tif", "--channel", 1)
    assert (imagej_of("second.tif")["min"], imagej_of("second.tif")["max"]) == (10, 90)
    assert_array_equal(first_page("second.tif", "colormap")[0] // 256, tables[1])
    copy("in.tif", "out.ome.tif")
    channels = [
        (c["Name"], int(c["Color"]) % 2**32) for c in ome_elements("out.ome.tif", "Channel")
    ]
    assert channels == [("DAPI", 0x0000FFFF), ("β-actin 🔬", 0xFF8000FF)]

    copy("in.tif", steps="invert")
    pixfuse("run", "invert", "in.tif", "--in-place")
    for name in ("out.tif", "in.tif"):
        assert "Ranges" not in imagej_of(name)
        assert_array_equal(imagej_of(name)["LUTs"], tables)


@pytest.mark.parametrize(("unit", "in_ome"), [("mm", "mm"), ("Å", "Å"), ("nanometers", "nm")])
def test_slices_without_a_spacing_are_one_unit_apart(unit, in_ome):
    metadata = {"axes": "ZYX", "unit": unit}
    tifffile.imwrite("in.tif", noise(5, 6, 7), imagej=True, resolution=(4, 4), metadata=metadata)
    copy("in.tif")
    assert (imagej_of("out.tif")["unit"], imagej_of("out.tif")["spacing"]) == (unit, 1)
    assert first_page("out.tif", "resolution") == [(4, 4)]
    copy("in.tif", "out.ome.tif")
    pixels = ome_elements("out.ome.tif", "Pixels")[0]
    assert [pixels[f"PhysicalSize{key}"] for key in ("X", "Z", "ZUnit")] == ["0.25", "1", in_ome]


def test_a_scale_that_is_no_length_follows_the_steps():
    metadata = {"unit": "1/nm", "xorigin": 8, "yorigin": 4}
    tifffile.imwrite("in.tif", RAMP, imagej=True, resolution=(50, 50), metadata=metadata)
    copy("in.tif", steps="resize scale=0.5")
    pixfuse("run", "resize scale=0.5", "in.tif", "--in-place")
    for name in ("out.tif", "in.tif"):
        assert [imagej_of(name)[key] for key in metadata] == ["1/nm", 4, 2]
        assert first_page(name, "resolution") == [(25, 25)]


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(
    "description",
    [
        "ImageJ=1.54f\nimages=14\nchannels=2\nslices=7\n",
        '{"shape": [7, 2, 48, 64], "axes": "ZCYX"}',
    ],
)
def test_a_page_that_was_split_from_its_stack_is_read_with_a_note(description, compression):
    tifffile.imwrite(
        "in.tif", RAMP, description=description, metadata=None, compression=compression
    )
    assert "one page of a stack of 14" in copy("in.tif").stderr
    assert_array_equal(tifffile.imread("out.tif"), RAMP)


def test_the_tags_after_a_small_page_are_not_taken_for_more_pages():
    write_pages("a.tif", "ImageJ=1.54f\nimages=2\nslices=2\n", [7])
    pixfuse("run", "", "a.tif", "--in-place")  # which puts the tags after the pixels
    assert "one page of a stack of 2" in copy("a.tif").stderr
    assert_array_equal(tifffile.imread("out.tif"), np.full((8, 8), 7))


@pytest.mark.parametrize(
    "metadata", [{"axes": "ZCYX"}, {}, {"axes": "ZCYX", "exposure": float("nan")}], ids=str
)
def test_the_axes_of_a_saved_array_are_read_and_kept(metadata):
    stack = noise(7, 2, 16, 16)
    tifffile.imwrite("in.tif", stack, photometric="minisblack", metadata=metadata)
    copy("in.tif")
    assert_same_series("out.tif", "in.tif")
    copy("in.tif", "out.tif", "--channel", 1)
    assert_array_equal(tifffile.imread("out.tif"), stack[:, 1])
    assert "--channel" in pixfuse("focus", "in.tif", status=None).stderr


@pytest.mark.parametrize(
    ("unit", "kept", "factor"),
    [("inch", 2, 1), ("centimeter", 3, 1), ("millimeter", 3, 10), ("micrometer", 3, 10_000)],
)
def test_a_saved_array_keeps_the_size_of_its_pixels(unit, kept, factor):
    tifffile.imwrite("in.tif", noise(2, 5, 6, 7), resolution=(4, 8), resolutionunit=unit)
    copy("in.tif")
    resolution, stated = first_page("out.tif", "resolution", "resolutionunit")
    assert (resolution, stated) == (pytest.approx((4 * factor, 8 * factor)), kept)


def test_saved_arrays_are_series_but_frames_saved_one_by_one_are_a_stack():
    with tifffile.TiffWriter("arrays.tif") as file:
        file.write(noise(5, 6, 7), metadata={"axes": "TYX"}, truncate=True)
        file.write(noise(2, 5, 8, 9), metadata={"axes": "CZYX"})
    with tifffile.TiffWriter("frames.tif") as file:
        for frame in noise(5, 6, 7):
            file.write(frame)
    for name in ("arrays.tif", "frames.tif"):
        copy(name)
        assert_same_series("out.tif", name)
    assert "--series" in refusal("run", "", "arrays.tif", "-o", "out.npy", status=None)
    copy("frames.tif", "out.npy")
    assert_array_equal(np.load("out.npy").squeeze(), noise(5, 6, 7))
    before = series_of("arrays.tif")
    pixfuse("run", "invert", "arrays.tif", "--in-place")
    for (_, after), (_, array) in zip(series_of("arrays.tif"), before, strict=True):
        assert_array_equal(after, 255 - array)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_rgb_with_a_fourth_band_stays_rgb(dtype):
    image = noise(6, 7, 4).astype(dtype)
    tifffile.imwrite("in.tif", image, photometric="rgb", extrasamples=[0])
    copy("in.tif")
    assert first_page("out.tif", "photometric", "extrasamples") == [tifffile.PHOTOMETRIC.RGB, (0,)]
    assert_array_equal(tifffile.imread("out.tif"), image)
