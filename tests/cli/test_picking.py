"""Picking from stacks that tifffile wrote, against slices of the arrays that it was given."""

import csv
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageSequence
from scipy.ndimage import gaussian_filter

import pixfuse as pf
from program import noise, pixfuse, refusal

NAMES = ["DAPI", "GFP", "488"]
SCALE = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25, "PhysicalSizeZ": 2.0, "TimeIncrement": 30.0}


def write_ome(path, *arrays, axes="TZCYX", names=NAMES):
    with tifffile.TiffWriter(path, ome=True) as file:
        for index, array in enumerate(arrays):
            channels = {"Name": names[: array.shape[axes.index("C")]]} if "C" in axes else {}
            described = {"axes": axes, "Name": f"field {index}", "Channel": channels, **SCALE}
            file.write(array, photometric="minisblack", metadata=described)


def write_imagej(path, array, axes):
    tifffile.imwrite(path, array, imagej=True, metadata={"axes": axes})


def series_of(path):
    with tifffile.TiffFile(path) as file:
        return [(series.axes, series.asarray().tolist()) for series in file.series]


def pixels_element(path):
    with tifffile.TiffFile(path) as file:
        return tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]


def rows(*arguments, **more):
    return list(csv.DictReader(pixfuse(*arguments, "--csv", **more).text.splitlines()))


def objects(*arguments):
    return list(map(json.loads, pixfuse(*arguments, "--json").text.splitlines()))


@pytest.fixture
def stack():
    array = noise(2, 4, 3, 6, 5)
    write_ome("a.ome.tif", array)
    return array


@pytest.fixture
def fields():
    arrays = noise(2, 3, 6, 5), noise(3, 2, 7, 8)
    write_ome("two.ome.tif", *arrays, axes="ZCYX")
    return arrays


@pytest.mark.parametrize("seed", range(16))
def test_any_pick_from_any_order_is_that_slice(seed):
    random = np.random.default_rng(seed)
    axes = "".join(random.permutation(list("CZT")))
    array = random.integers(0, 65536, (*random.integers(2, 4, 3), 6, 5), dtype=np.uint16)
    write_ome("a.ome.tif", array, axes=axes + "YX")
    options = {"C": "channel", "Z": "plane", "T": "time"}
    picks = {
        a: int(random.integers(array.shape[axes.index(a)])) for a in axes if random.random() < 0.5
    }
    expected = array[tuple(picks.get(axis, slice(None)) for axis in axes)]
    left = "".join(axis for axis in axes if axis not in picks) + "YX"

    pixfuse(
        "run",
        "",
        "a.ome.tif",
        "-o",
        "shell.tif",
        *(f"--{options[a]}={i}" for a, i in picks.items()),
    )
    assert series_of("shell.tif") == [(left, expected.tolist())]
    image, meta = pf.read("a.ome.tif", meta=True, **{options[a]: i for a, i in picks.items()})
    assert np.array_equal(image.reshape(*meta.stack.shape, 6, 5).squeeze(), expected)
    pf.write("python.tif", image, meta=meta)
    assert Path("python.tif").read_bytes() == Path("shell.tif").read_bytes()


@pytest.mark.parametrize(("key", "index"), [("GFP", 1), ("gfp", 1), ("0", 0), ("488", 2)])
def test_a_channel_keeps_its_name_and_the_scale(stack, key, index):
    pixfuse("run", "", "a.ome.tif", "--channel", key, "-o", "out.ome.tif")
    assert series_of("out.ome.tif") == [("TZYX", stack[:, :, index].tolist())]
    pixels = pixels_element("out.ome.tif")
    assert str(pixels["Channel"]["Name"]) == NAMES[index]
    assert {name: pixels[name] for name in SCALE} == pytest.approx(SCALE)
    assert np.array_equal(pf.read("out.ome.tif", channel=NAMES[index]), pf.read("out.ome.tif"))


@pytest.mark.parametrize("keep", [[], ["--keep", "all"]])
def test_a_pick_keeps_what_imagej_says_of_its_pages(keep):
    array = noise(3, 2, 6, 5)
    labels = [f"z{z} c{c}" for z in range(3) for c in range(2)]
    described = {
        "axes": "ZCYX",
        "Labels": labels,
        "Ranges": (1.0, 100.0, 2.0, 200.0),
        "mode": "composite",
        "spacing": 3,
        "unit": "um",
    }
    tifffile.imwrite("a.tif", array, imagej=True, metadata=described)
    for channel in (0, 1):
        pixfuse("run", "", "a.tif", "--channel", channel, "-o", "out.tif", *keep)
        assert series_of("out.tif") == [("ZYX", array[:, channel].tolist())]
        with tifffile.TiffFile("out.tif") as file:
            said = file.imagej_metadata
        assert (said["Labels"], said["spacing"]) == (labels[channel::2], 3)
        assert (said["min"], said["max"]) == (1 + channel, 100 + 100 * channel)


@pytest.mark.parametrize(
    ("flags", "offer"),
    [
        (["--channel", "RFP"], "no channel RFP: it has 3 channels (0 DAPI, 1 GFP, 2 488)"),
        (["--channel", 3], "pick one with --channel, from 0 to 2"),
        (["--plane", 4], "no plane 4: it has 4 planes; pick one with --plane, from 0 to 3"),
        (["--time", 2], "no time point 2: it has 2 time points"),
        (["--series", 1], "no series 1: it has 1 series (0 field 0)"),
        (["--level", 1], "no level 1: it has 1 level"),
        (["--plane", -1], "--plane takes a whole number from 0 up"),
    ],
)
@pytest.mark.parametrize("command", [["run", "stats"], ["sharpness"], ["focus", "--channel", 0]])
def test_what_a_file_lacks_is_refused_with_what_it_has(stack, command, flags, offer):
    if flags[0] in command:
        command = command[:1]
    if flags[0] == "--time" and command[0] == "focus":
        offer = "has 2 time points; pick one with --time, from 0 to 1"
    assert offer in refusal(*command, "a.ome.tif", *flags)


def test_a_name_that_two_channels_have_is_refused():
    write_ome("a.ome.tif", noise(2, 6, 5), axes="CYX", names=["GFP", "GFP"])
    assert "several channels are named GFP" in refusal(
        "run", "stats", "a.ome.tif", "--channel", "GFP"
    )


def test_plain_pages_are_planes_and_an_animation_has_time_points():
    frames = noise(3, 6, 5, 3)
    first, *others = map(Image.fromarray, frames)
    first.save("a.tif", save_all=True, append_images=others)
    first.save("a.png", save_all=True, append_images=others)
    for path, flag in (("a.tif", "--plane"), ("a.png", "--time")):
        pixfuse("run", "", path, flag, 2, "-o", "out.png")
        with Image.open("out.png") as still:
            assert np.array_equal(still, frames[2])
            assert "duration" not in still.info
    assert "it has 1 time point" in refusal("run", "stats", "a.tif", "--time", 1)
    assert "it has 1 plane" in refusal("run", "stats", "a.png", "--plane", 1)


@pytest.mark.parametrize("path", ["a.png", "a.tif", "a.webp"])
def test_where_channels_are_samples_a_sample_is_picked(path):
    image = noise(6, 5, 4) | 1
    turned = Image.Exif()
    turned[274] = 6
    Image.fromarray(image).save(path, lossless=True, exif=turned)
    for key, index in ((1, 1), ("blue", 2), ("alpha", 3)):
        assert np.array_equal(pf.read(path, channel=key), np.rot90(image[..., index], -1))
    assert "(0 red, 1 green, 2 blue, 3 alpha)" in refusal("run", "stats", path, "--channel", "DAPI")


def test_a_sample_of_a_draft_and_of_an_array_with_planes():
    Image.fromarray(noise(64, 64, 3)).save("a.jpg")
    draft = {"decode": "draft", "draft_size": (16, 16)}
    assert np.array_equal(pf.read("a.jpg", channel=1, **draft), pf.read("a.jpg", **draft)[..., 1])
    np.save("a.npy", noise(3, 6, 5))
    assert np.array_equal(pf.read("a.npy", channel=2, layout="chw"), noise(3, 6, 5)[2:])


def test_a_level_of_a_pyramid():
    image = noise(2, 32, 48)
    with tifffile.TiffWriter("a.ome.tif") as file:
        file.write(image, subifds=1, metadata={"axes": "CYX", **SCALE})
        file.write(image[:, ::2, ::2], subfiletype=1)
    pixfuse("run", "", "a.ome.tif", "--level", 1, "--channel", 1, "-o", "out.ome.tif")
    assert series_of("out.ome.tif") == [("YX", image[1, ::2, ::2].tolist())]
    assert pixels_element("out.ome.tif")["PhysicalSizeX"] == pytest.approx(1)
    pixfuse("run", "absdiff @a.ome.tif", "a.ome.tif", "--level", 1, "-o", "out.npy")
    assert np.array_equal(np.load("out.npy"), np.zeros((2, 16, 24, 1)))


def test_clips_name_their_own_ways():
    Path("a.y4m").write_bytes(b"YUV4MPEG2 W2 H2 F25:1 Cmono\nFRAME\n" + bytes(4))
    assert "'channels 0'" in refusal("run", "stats", "a.y4m", "--channel", 0)
    assert "--frames" in refusal("run", "stats", "a.y4m", "--time", 0)
    assert "is a clip" in refusal("focus", "a.y4m", "--series", 1)


@pytest.mark.parametrize(
    "flag", ["--series=0", "--level=1", "--channel=0", "--plane=0", "--time=0"]
)
def test_no_pick_is_made_in_place(stack, flag):
    assert "would be lost" in refusal(
        "run", "invert", "a.ome.tif", flag, "--in-place", "--allow-loss"
    )
    assert series_of("a.ome.tif") == [("TZCYX", stack.tolist())]


def test_resuming_tells_the_picks_apart(stack):
    def is_skipped(*flags):
        return (
            "done before"
            in pixfuse("run", "", "a.ome.tif", "-o", "out/", "--resume", *flags).stderr
        )

    picks = [
        "--channel=0",
        "--channel=1",
        "--channel=DAPI",
        "--channel=GFP",
        "--plane=0",
        "--time=0",
    ]
    for pick in [
        *picks,
        "--series=0",
        "--palette=indices",
        "--type=f32",
        "--nodata=0",
        "--nodata=1",
        "--level=0",
    ]:
        assert [is_skipped(pick), is_skipped(pick)] == [False, True]


# Several series.


def test_run_does_every_series(fields):
    pixfuse("run", "invert", "two.ome.tif", "-o", "out.tif")
    assert series_of("out.tif") == [("ZCYX", (255 - each).tolist()) for each in fields]
    pixfuse("run", "", "two.ome.tif", "--channel", "GFP", "-o", "out.tif")
    assert series_of("out.tif") == [("ZYX", each[:, 1].tolist()) for each in fields]
    pixfuse("run", "", "two.ome.tif", "--series", 1, "--plane", 2, "-o", "out.tif")
    assert series_of("out.tif") == [("CYX", fields[1][2].tolist())]
    Path("copy.ome.tif").write_bytes(Path("two.ome.tif").read_bytes())
    pixfuse("run", "invert", "copy.ome.tif", "--in-place")
    assert series_of("copy.ome.tif") == [("ZCYX", (255 - each).tolist()) for each in fields]
    assert "series 0 has 2 planes" in refusal("run", "stats", "two.ome.tif", "--plane", 2)
    assert "from one series to the next" in pixfuse("run", "", "two.ome.tif", "-o", "%d.png").stderr
    assert np.array_equal(Image.open("6.png"), fields[1][0, 0])


@pytest.mark.parametrize(
    "command",
    [["run", "", "-o", name] for name in ("out.npy", "out.y4m", "out.png")]
    + [["focus", "--channel", 0], ["run", "add @two.ome.tif | stats"]],
)
def test_what_holds_one_series_refuses_several(fields, command):
    assert "2 series (0 field 0, 1 field 1); pick one with --series" in refusal(
        *command, "two.ome.tif"
    )
    assert not list(Path().glob("out.*"))


def test_python_reads_one_series_or_each_page(fields):
    for source in ("two.ome.tif", ["two.ome.tif"]):
        with pytest.raises(ValueError, match="--series"):
            pf.read(source)
    assert np.array_equal(pf.read("two.ome.tif", series=1, channel=0)[..., 0], fields[1][:, 0])
    names = [meta.stack.name for _, meta in pf.pages("two.ome.tif", meta=True, plane=0, channel=1)]
    assert names == ["field 0", "field 1"]
    with pytest.raises(ValueError, match="plane= takes one whole number"):
        pf.read("two.ome.tif", series=0, plane=[0, 1])


# Measurements.


def test_each_row_says_where_its_frame_lies(fields, stack):
    np.save("plain.npy", noise(6, 5))
    table = rows("run", "stats", "plain.npy", "two.ome.tif", "a.ome.tif")
    assert list(table[0])[:7] == ["file", "frame", "series", "c", "z", "t", "channel"]
    assert [table[0][axis] for axis in ("series", "c", "z", "t")] == [""] * 4
    assert len(table) == 1 + 12 + 24
    for row in table[1:]:
        whole = fields[int(row["series"])] if row["series"] else stack[int(row["t"])]
        assert float(row["mean"]) == pytest.approx(whole[int(row["z"]), int(row["c"])].mean())


@pytest.mark.parametrize("command", [["run", "focus"], ["sharpness"]])
def test_a_picked_frame_keeps_its_place(command):
    write_ome("a.ome.tif", noise(2, 4, 3, 64, 64))
    picks = ("a.ome.tif", "--channel", "GFP", "--time", 1)
    expected = [(z, 1, z, 1) for z in range(4)]
    for found in (objects(*command, *picks), rows(*command, *picks)):
        assert (
            sorted(tuple(int(row[key]) for key in ("frame", "c", "z", "t")) for row in found)
            == expected
        )


def test_plain_pages_and_a_pipe(stack):
    tifffile.imwrite("plain.tif", noise(5, 6, 7))
    assert list(rows("run", "count", "plain.tif")[0]) == ["file", "frame", "count"]
    assert rows("run", "count", "plain.tif", "--plane", 3)[0]["z"] == "3"
    assert rows("run", "count", "-", stdin=Path("a.ome.tif").read_bytes())[-1]["z"] == "3"


def sweep(best):
    scene = noise(64, 64).astype(float)
    return np.uint8([gaussian_filter(scene, 0.7 + abs(z - best)) for z in range(7)])


def test_focus_keeps_channels_and_series_apart():
    bests = [(1, 4), (5, 2)]
    arrays = [np.stack([sweep(best) for best in each], axis=1) for each in bests]
    write_ome("two.ome.tif", *arrays, axes="ZCYX")
    assert "(0 DAPI, 1 GFP)" in refusal("focus", "two.ome.tif", "--series", 0)
    found = objects("focus", "two.ome.tif", "--each", "--channel", "GFP", "--best", "{name}.png")
    assert [(each["series"], each["best"]) for each in found] == [(0, 4), (1, 2)]
    assert np.array_equal(Image.open("two.ome-s1.png"), arrays[1][2, 1])
    assert objects("focus", "two.ome.tif", "--series", 1, "--channel", 0)[0]["best"] == 5

    tifffile.imwrite("shaped.tif", arrays[0], metadata={"axes": "ZCYX"})
    assert "--channel" in refusal("focus", "shaped.tif")
    assert objects("focus", "shaped.tif", "--channel", 1)[0]["best"] == 4
    write_imagej("lapse.tif", arrays[0], "TZYX")
    assert objects("focus", "lapse.tif", "--plane", 1, "--time", "all")[0]["best"] == 4


def test_autofocus_picks_from_what_is_grabbed():
    for z, channels in enumerate(zip(sweep(1), sweep(4), strict=True)):
        write_ome(f"z{z}.ome.tif", np.stack(channels), axes="CYX")
    rig = ("autofocus", "--range=0:6", "--resolution=1", "--move=true {z}")
    rig += ("--grab=cp z{z}.ome.tif {file}",)
    assert objects(*rig, "--channel", "GFP")[0]["position"] == 4
    assert "--channel" in refusal(*rig, status=1)


def test_focus_takes_a_colour_by_name():
    np.save("a.npy", np.stack([sweep(1), sweep(3), sweep(5)], axis=-1))
    assert objects("focus", "a.npy", "--channel", "blue", "--best", "best.npy")[0]["best"] == 5
    assert np.load("best.npy").shape == (64, 64, 3)
    assert "no channel DAPI" in refusal("focus", "a.npy", "--channel", "DAPI")


# Steps and operands.


@pytest.mark.parametrize("steps", ["channels 0", "channels 1", "gaussian 1 | channels 0,0,0"])
@pytest.mark.parametrize("output", ["out.tif", "out.y4m"])
def test_the_step_channels_does_not_pass_for_a_pick(stack, steps, output):
    write_imagej("b.tif", noise(2, 6, 5), "CYX")
    for path in ("a.ome.tif", "b.tif"):
        assert "pick one with --channel" in refusal("run", steps, path, "-o", output)


def test_other_steps_take_each_channel(stack):
    pixfuse("run", "rgb | gray", "a.ome.tif", "-o", "out.tif")
    assert series_of("out.tif") == [("TZCYX", stack.tolist())]
    pixfuse("run", "channels 0", "a.ome.tif", "--channel", 1, "-o", "out.tif")
    assert series_of("out.tif") == [("TZYX", stack[:, :, 1].tolist())]


def difference(a, b):
    return np.abs(a.astype(int) - b)


@pytest.mark.parametrize("axes", ["C", "Z", "T", "CZ", "CZT"])
def test_an_operand_meets_the_input_axis_by_axis(stack, axes):
    operand = noise(*(stack.shape["TZC".index(axis)] for axis in axes), 6, 5)
    write_ome("dark.ome.tif", operand, axes=axes + "YX")
    spread = np.einsum(f"{axes}YX,TZC->TZCYX", operand, np.ones(stack.shape[:3], int))
    expected = difference(stack, spread)
    pixfuse("run", "absdiff @dark.ome.tif", "a.ome.tif", "-o", "out.tif")
    assert series_of("out.tif") == [("TZCYX", expected.tolist())]
    pixfuse(
        "run", "absdiff @dark.ome.tif", "a.ome.tif", "--channel=1", "--plane=2", "-o", "out.tif"
    )
    assert series_of("out.tif") == [("TYX", expected[:, 2, 1].tolist())]


def test_channels_of_an_operand_go_by_name(fields):
    write_ome("a.ome.tif", fields[0], axes="ZCYX")
    dark = noise(3, 6, 5)
    write_ome("dark.ome.tif", dark[::-1], axes="CYX", names=NAMES[::-1])
    pixfuse("run", "absdiff @dark.ome.tif", "a.ome.tif", "-o", "out.tif")
    assert series_of("out.tif") == [("ZCYX", difference(fields[0], dark).tolist())]

    dask = pytest.importorskip("pixfuse.dask")
    variables = {"dark": pf.read("dark.ome.tif", meta=True)}
    bag = dask.map_files(
        "absdiff $dark", ["a.ome.tif"], ["gfp.tif"], variables=variables, channel="GFP"
    )
    assert bag.compute(scheduler="sync")[0].error is None
    assert series_of("gfp.tif") == [("ZYX", difference(fields[0], dark)[:, 1].tolist())]
    values = dask.map_files("", ["two.ome.tif"], series=1, plane=2, channel=1).compute(
        scheduler="sync"
    )
    assert np.array_equal(values[0].value, fields[1][2, 1])


def test_an_operand_of_plain_pages_goes_page_by_page(stack):
    pages = noise(24, 6, 5)
    tifffile.imwrite("pages.tif", pages, metadata=None)
    pixfuse("run", "absdiff @pages.tif", "a.ome.tif", "--channel", 2, "-o", "out.tif")
    expected = difference(stack, pages.reshape(stack.shape))[:, :, 2]
    assert series_of("out.tif") == [("TZYX", expected.tolist())]


def test_an_operand_with_other_axes_is_refused(stack):
    write_imagej("dark.tif", noise(3, 6, 5), "ZYX")
    message = refusal("run", "absdiff @dark.tif", "a.ome.tif", "-o", "out.tif")
    assert "c=1 z=3 t=1, but the input has c=3 z=4 t=2" in message


# Python's metadata.


def test_metadata_with_a_stack_serves_any_result(stack):
    image, meta = pf.read("a.ome.tif", meta=True)
    assert [channel.name for channel in meta.stack.channel_list] == NAMES
    assert pickle.loads(pickle.dumps(meta)) == meta != meta._replace(stack=None)
    half = pf.Pipeline("resize 10x12")
    pf.write("half.ome.tif", half(image), meta=meta.after(half, image))
    assert series_of("half.ome.tif")[0][0] == "TZCYX"
    assert pixels_element("half.ome.tif")["PhysicalSizeX"] == pytest.approx(0.25)
    pf.write("brightest.png", image.max(axis=0), meta=meta)
    pf.write("streamed.tif", iter(image), meta=meta)
    assert series_of("streamed.tif") == [("TZCYX", stack.tolist())]


def test_an_animation_keeps_its_delays():
    first, *others = map(Image.fromarray, noise(3, 6, 5, 3))
    first.save("a.png", save_all=True, append_images=others, duration=[20, 50, 70], loop=4)
    frames, meta = pf.read("a.png", meta=True)
    pf.write("b.png", frames, meta=meta)
    with Image.open("b.png") as again:
        delays = [frame.info["duration"] for frame in ImageSequence.Iterator(again)]
        assert (delays, again.info["loop"]) == ([20, 50, 70], 4)


def test_rounding_to_f32_is_asked_for():
    tifffile.imwrite("a.tif", np.array([[2**24 + 1, 5]], np.int32))
    assert "--type f32" in refusal("run", "stats", "a.tif", status=1)
    assert objects("run", "absdiff @a.tif | stats", "a.tif", "--type", "f32")[0]["max"] == [0]
    assert pf.read("a.tif", type="f32").tolist() == [[2**24, 5]]


def test_missing_samples_can_be_given_a_value():
    tifffile.imwrite(
        "a.tif", np.array([[-9999, 6]], np.float32), extratags=[(42113, "s", 0, "-9999")]
    )
    assert objects("run", "stats", "a.tif", "--nodata", 2)[0]["mean"] == [4]
    pixfuse("run", "", "a.tif", "--nodata", "nan", "-o", "out.npy")
    assert np.array_equal(np.load("out.npy"), [[np.nan, 6]], equal_nan=True)
    assert objects("run", "stats", "a.tif", "--nodata", -2)[0]["mean"] == [2]
    assert pf.read("a.tif", nodata=2).tolist() == [[2, 6]]


@pytest.mark.parametrize("command", [["run", "stats"], ["focus"], ["sharpness"]])
def test_every_command_says_when_a_description_is_untrue(command):
    described = "ImageJ=1.53t\nimages=9\nchannels=3\nslices=3\n"
    planes = np.random.default_rng(1).integers(0, 256, (5, 64, 64), dtype=np.uint8)
    tifffile.imwrite("a.tif", planes, description=described, metadata=None, compression="zlib")
    (note,) = pf.info("a.tif").notes
    assert pixfuse(*command, "a.tif", status=None).stderr.count(f"a.tif: {note}") == 1


@pytest.mark.parametrize("saving", [{}, {"imagej": True}, {"bigtiff": True, "byteorder": ">"}])
@pytest.mark.parametrize("has_one_directory", [False, True])
def test_a_table_has_one_header_though_only_its_last_input_has_axes(has_one_directory, saving):
    tifffile.imwrite("a.tif", noise(64, 64), **saving)
    tifffile.imwrite("b.tif", noise(64, 64), compression="zlib", **saving)
    pair = {"metadata": {"axes": "CYX"}, "truncate": has_one_directory}
    tifffile.imwrite("c.tif", noise(2, 64, 64), **pair, **saving)
    table = pixfuse("run", "count", "a.tif", "b.tif", "c.tif", "--csv").text
    assert [row["c"] for row in csv.DictReader(table.splitlines())] == ["", "", "0", "1"]
