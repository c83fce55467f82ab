"""White levels, units and missing samples, from a file to the result."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from program import pixfuse, refusal

Y, X = np.mgrid[:48, :64]
COUNTS = np.where(X < 16, 1200, 300) + (X * 7 + Y * 13) % 39 - 19
NO_DATA = 42113


def run(pipeline, source, *options, output="out.tif"):
    pixfuse("run", pipeline, source, "-o", output, *options)
    if output.endswith(".npy"):
        return np.load(output)
    return tifffile.imread(output) if output.endswith(".tif") else np.array(Image.open(output))


def refused(pipeline, source, *options):
    result = pixfuse("run", pipeline, source, "-o", "never.tif", *options, status=None)
    assert result.status in (1, 2), result.stderr
    return result.stderr


def mean_of(pipeline, source, *options):
    text = pixfuse("run", f"{pipeline} | stats".lstrip(" |"), source, "--json", *options).text
    return np.ravel(json.loads(text)["mean"])[0]


@pytest.fixture(params=["i2", "i4", "u4", "f4", "f8", "npy"])
def counts(request):
    if request.param == "npy":
        np.save("counts.npy", COUNTS.astype("i2"))
        return "counts.npy"
    tifffile.imwrite("counts.tif", COUNTS.astype(request.param))
    return "counts.tif"


NEEDS_WHITE = ["convert u8", "convert u16 bits=12", "invert", "sauvola 15", "pad 2 fill=white"]


def test_counts_have_no_white_and_the_remedy_works(counts):
    for step in [*NEEDS_WHITE, "gaussian 1 | subtract 3 | invert", "rgb | normalize imagenet"]:
        assert "levels LOW,HIGH" in refused(step, counts)
    expected = np.floor(COUNTS / 2000 * 255 + 0.5)
    assert abs(run("levels 0,2000 | convert u8", counts) - expected).max() <= 1
    assert abs(run("divide 2000 | convert u8", counts) - expected).max() <= 1
    assert (run("convert u16 scale=1", counts) == COUNTS).all()
    assert (run("sauvola 15 range=600", counts)[:, :8] == 255).all()


def test_steps_that_need_no_white_take_counts(counts):
    assert (run("threshold 700", counts) == 255 * (X < 16)).all()
    assert (run("threshold 700 | invert", counts) == 255 * (X >= 16)).all()
    assert (run("pad 1 fill=black", counts) == np.pad(COUNTS, 1)).all()
    assert np.allclose(run("normalize mean=500 std=250", counts), (COUNTS - 500) / 250)
    assert (run("convert f16", counts, output="out.npy") == COUNTS).all()


def test_a_later_page_of_counts_stops_the_whole_file():
    tifffile.imwrite("s.tif", np.stack([COUNTS / 2000, COUNTS]).astype("f4"))
    assert "levels LOW,HIGH" in refused("convert u8", "s.tif")


@pytest.mark.parametrize("kind", ["tensor", "hdr", "large"])
def test_floats_near_the_usual_range_still_have_a_white(kind):
    random = np.random.default_rng(1)
    image = {
        "tensor": random.normal(0, 1.2, (48, 64)),
        "hdr": np.where(Y < 12, 900, random.random((48, 64))),
        # Only every other column is far out, and fewer than half of those.
        "large": np.where(np.arange(1024) % 2 + np.arange(300)[:, None] / 300 < 0.9, 50, 0.5),
    }[kind].astype("f4")
    tifffile.imwrite("in.tif", image)
    assert (run("invert", "in.tif") == 1 - image).all()


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "u4"])
def test_moving_and_picking_keeps_the_integer_type(dtype):
    least = max(np.iinfo(dtype).min, -(2**24))
    image = np.random.default_rng(2).integers(least, min(np.iinfo(dtype).max, 2**24), (9, 7), dtype)
    tifffile.imwrite("in.tif", image)
    for pipeline, expected in {
        "": image,
        "rotate 90 | flip horizontal": image.T,
        "crop 3x2 at=1,4": image[4:6, 1:4],
        "resize 14x18 filter=nearest": image.repeat(2, 0).repeat(2, 1),
        "dilate 99": np.full_like(image, image.max()),
    }.items():
        result = run(pipeline, "in.tif")
        assert result.dtype == dtype, pipeline
        assert (result == expected).all(), pipeline
    for pipeline in ("box 1x3", "add 0", "pad 1 fill=0.5"):
        assert run(pipeline, "in.tif").dtype == "f4"


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_a_tiff_of_few_bits_keeps_its_values_and_its_white(bits):
    pytest.importorskip("imagecodecs")
    white = 2**bits - 1
    image = np.where(X < 32, white, white // 5).astype("u2")
    tifffile.imwrite("in.tif", image, bitspersample=bits)
    assert (run("", "in.tif", output="out.jpg")[:, :24] == 255).all()
    assert (run("convert u8", "in.tif") == np.where(X < 32, 255, 51)).all()
    assert (run("pad 1 fill=white", "in.tif")[0] == white).all()
    assert np.allclose(run("normalize mean=0.5", "in.tif"), image / white - 0.5)
    assert (run("invert", "in.tif", output="negative.tif") == white - image).all()
    assert (run("invert", "negative.tif") == image).all(), "a new TIFF states the white level"

    assert "--save bits=16" in pixfuse("run", "", "in.tif", "-o", "deep.png").stderr
    assert (np.array(Image.open("deep.png")) == image).all()
    assert run("", "in.tif", "--save", "bits=16", output="deep.png").max() == 65535
    pixfuse("run", "", "in.tif", "-o", "deep.pgm")
    assert (
        Path("deep.pgm").read_bytes() == b"P5\n64 48\n%d\n" % white + image.astype(">u2").tobytes()
    )
    # Stretching by hand is a change of units, and brightening is not.
    assert run(f"multiply {2 ** (16 - bits)} | convert u8", "in.tif")[0, -1] == 51
    assert run("multiply 2 | convert u8", "in.tif")[0, -1] == 102
    assert run(f"levels 0,{white} | convert u8", "in.tif")[0, -1] == 51

    pixfuse("run", f"levels 0,{2**16 * 16}", "in.tif", "--in-place")
    assert run("convert u8", "in.tif").max() <= 4, "the few bits no longer say what is white"


def test_alpha_of_12_bits_is_opaque_at_4095():
    pytest.importorskip("imagecodecs")
    image = np.dstack([np.full(X.shape, 819)] * 3 + [np.where(X < 32, 4095, 0)]).astype("u2")
    tifffile.imwrite("in.tif", image, bitspersample=12, photometric="rgb", extrasamples=[2])
    assert (run("flatten", "in.tif")[..., 0] == np.where(X < 32, 819, 4095)).all()


@pytest.mark.parametrize(
    ("dtype", "value"),
    [("i4", 16777217), ("i4", -(2**31) + 1), ("u4", 2**32 - 1), ("f8", 1e300), ("f8", 16777217)],
)
def test_a_value_that_f32_cannot_hold_is_refused(dtype, value):
    image = np.ones((20, 30), dtype)
    image[13, 17] = value
    tifffile.imwrite("in.tif", image, tile=(16, 16))
    assert "--type f32" in refused("", "in.tif")
    with np.errstate(over="ignore"):
        assert (run("", "in.tif", "--type", "f32", output="out.npy") == image.astype("f4")).all()
    if dtype != "f8":
        np.save("in.npy", image)
        assert "--type f32" in refused("", "in.npy")


def test_large_values_that_f32_holds_are_read():
    tifffile.imwrite("whole.tif", np.array([[2**30, -(2**31), 2**24 + 2]], "i4"))
    assert run("", "whole.tif").tolist() == [[2**30, -(2**31), 2**24 + 2]]
    reals = np.array([[0.1, 1e30, 16777217.5, np.inf, 1e-60]])
    tifffile.imwrite("reals.tif", reals)
    assert (run("", "reals.tif") == reals.astype("f4")).all()


@pytest.mark.parametrize(
    ("dtype", "mark"),
    [
        ("f4", "-9999"),
        ("f4", "nan"),
        ("f4", "-3.4028234663852886e+38"),
        ("f8", "-1.7976931348623157e+308"),
        ("i2", "-32768"),
        ("i4", "-2147483647"),
        ("u2", "65535"),
        ("u1", "0"),
    ],
)
def test_missing_samples_stay_marked_or_are_refused(dtype, mark):
    image = np.where(X < 5, float(mark), 100).astype(dtype)
    tifffile.imwrite("in.tif", image, extratags=[(NO_DATA, "s", 0, mark, True)])
    for pipeline in ("focus", "resize 8x8", "median 3", "threshold 50", "rotate 10"):
        assert "--nodata VALUE" in refused(pipeline, "in.tif")
    assert mean_of("box 3", "in.tif", "--nodata", "100") == 100
    assert mean_of("flip vertical", "in.tif") == 100
    assert json.loads(pixfuse("run", "count", "in.tif", "--json").text)["count"] == 59 * 48

    moved = run("flip horizontal | resize 128x48 filter=nearest", "in.tif")
    with tifffile.TiffFile("out.tif") as file:
        written = np.array(float(file.pages[0].tags[NO_DATA].value), moved.dtype)
    np.testing.assert_array_equal(moved[:, -10:], written)
    assert (moved[:, :-10] == 100).all()
    assert "--nodata" in refused("box 3", "out.tif")
    assert "no mark" in pixfuse("run", "", "in.tif", "-o", "out.npy").stderr

    tifffile.imwrite("full.tif", image[:, 5:], extratags=[(NO_DATA, "s", 0, mark, True)])
    assert mean_of("box 3", "full.tif") == 100, "no sample is missing"


ADDING = [
    "pad 3",
    "crop 70x60",
    "translate 9,-4",
    "rotate 30 filter=nearest expand=true",
    "affine 1,0,5,0,1,5",
    "perspective 1,0,5,0,1,5,0.002,0,1 filter=nearest",
    "resize 32x32 fit=pad filter=nearest",
]


@pytest.mark.parametrize(
    ("dtype", "mark"), [("f4", "-9999"), ("f4", "nan"), ("i4", "2147483647"), ("u1", "255")]
)
def test_what_a_step_adds_around_missing_samples_is_missing(dtype, mark):
    image = np.where(X < 5, float(mark), 100).astype(dtype)
    tifffile.imwrite("in.tif", image, extratags=[(NO_DATA, "s", 0, mark, True)])
    for step in ADDING:
        np.testing.assert_array_equal(np.unique(run(step, "in.tif")), np.unique(image), step)
        assert mean_of(step, "in.tif") == mean_of("", "out.tif") == 100, step
    assert run("pad 1 fill=7", "in.tif")[0, 0] == 7
    assert run("pad 1 fill=black", "in.tif")[0, 0] == 0
    assert "fill=black" in refused("pad 1 fill=0", "in.tif")


def test_measurements_leave_out_only_the_marked_value():
    image = np.random.default_rng(3).integers(5, 10, (31, 47)).astype("u1")
    tifffile.imwrite("in.tif", image, extratags=[(NO_DATA, "s", 0, "7", True)])
    found = json.loads(pixfuse("run", "stats", "in.tif", "--json", "-o", "same.tif").text)
    valid = image[image != 7]
    assert np.allclose([found["mean"], found["deviation"]], [[valid.mean()], [valid.std()]])
    assert (tifffile.imread("same.tif") == image).all()
    counts = json.loads(pixfuse("run", "histogram", "same.tif", "--json").text)["histogram"]
    assert np.ravel(counts).tolist() == np.bincount(valid, minlength=256).tolist()
    tifffile.imwrite("rgb.tif", np.dstack([image] * 3), extratags=[(NO_DATA, "s", 0, "7", True)])
    assert "--nodata VALUE" in refused("stats", "rgb.tif")


def test_an_operand_with_missing_samples_is_refused():
    tifffile.imwrite("in.tif", COUNTS.astype("u2"))
    tifffile.imwrite("dark.tif", X.astype("u2"), extratags=[(NO_DATA, "s", 0, "0", True)])
    assert "missing samples" in refused("subtract @dark.tif", "in.tif")
    assert "whole number" in refused("", "dark.tif", "--nodata", "-1")


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_an_operand_in_the_inputs_units_does_not_meet_a_rescaled_image(dtype):
    image = (COUNTS // 8).astype(dtype)
    tifffile.imwrite("in.tif", image)
    tifffile.imwrite("dark.tif", np.full_like(image, 10))
    tifffile.imwrite("real.tif", np.full(image.shape, 10, "f4"))
    other = "u16" if dtype == "u1" else "u8"
    for pipeline in (
        "convert f32 | subtract @dark.tif",
        "convert f32 | gaussian 1 | add @dark.tif",
        f"convert {other} | absdiff @dark.tif",
        "normalize mean=0.1 | subtract @dark.tif",
        "convert f32 | flatfield @in.tif dark=@dark.tif",
    ):
        assert "convert f32 scale=1" in refused(pipeline, "in.tif")
    for pipeline in ("convert f32 scale=1 | subtract @dark.tif", "subtract @real.tif"):
        assert (run(pipeline, "in.tif") == image - 10).all()
    back = f"convert f32 | convert u{8 * image.itemsize} | subtract @dark.tif"
    assert (run(back, "in.tif") == image - 10).all()
    white = np.iinfo(dtype).max
    assert np.allclose(run("convert f32 | divide @dark.tif", "in.tif"), image / white / 10)
    assert (run("threshold 0 | subtract @dark.tif", "in.tif") == 245).all()


@pytest.mark.parametrize(
    "numbers", ["mean=123.675 std=58.4", "std=255", "mean=103.9,116.8,123.7", "mean=-128"]
)
def test_normalize_refuses_numbers_in_255ths(numbers):
    image = np.dstack([X, Y, X + Y]).astype("u1")
    np.save("in.npy", image)
    assert "255ths" in refusal("run", f"normalize {numbers}", "in.npy", "-o", "out.npy")
    result = run("convert f32 scale=1 | normalize mean=123.675 std=58.4", "in.npy")
    assert np.allclose(result, (image - 123.675) / 58.4, atol=1e-6)


@pytest.mark.parametrize("step", ["add", "multiply", "absdiff", "mask"])
def test_an_operand_does_not_show_the_colours_that_its_alpha_hides(step):
    Image.new("RGB", (64, 48), (10, 20, 30)).save("in.png")
    Image.new("RGBA", (64, 48), (255, 255, 255, 0)).save("clear.png")
    assert "flatten" in refused(f"{step} @clear.png", "in.png")
    assert (run("flatten black", "clear.png", output="flat.png") == 0).all()
    assert (run("add @flat.png", "in.png") == (10, 20, 30)).all()


@pytest.mark.parametrize("flags", [["-o", "out.tif"], ["--in-place", "--allow-loss"]])
@pytest.mark.parametrize("dtype", [np.uint32, np.int32])
def test_the_largest_integer_stays_the_mark_for_no_data(dtype, flags):
    mark = np.iinfo(dtype).max
    samples = np.array([[mark, 5], [7, 9]], dtype)
    tifffile.imwrite("a.tif", samples, extratags=[(42113, "s", 0, str(mark))])
    pixfuse("run", "flip vertical", "a.tif", *flags)
    with tifffile.TiffFile("out.tif" if "-o" in flags else "a.tif") as file:
        assert (file.pages[0].dtype, file.pages[0].tags[NO_DATA].value) == (dtype, str(mark))
        assert np.array_equal(file.asarray(), samples[::-1])


@pytest.mark.parametrize("stated", ["-3.402823e+38", "-3.40282e+38"])
@pytest.mark.parametrize("is_lowest", [True, False])
def test_the_lowest_float_is_the_mark_however_few_digits_state_it(stated, is_lowest):
    mark = np.finfo(np.float32).min if is_lowest else float(stated)
    samples = np.array([[mark, 5], [7, 9]], np.float32)
    tifffile.imwrite("a.tif", samples, extratags=[(42113, "s", 0, stated)])
    assert json.loads(pixfuse("run", "stats", "a.tif", "--json").text)["mean"] == [7]


@pytest.mark.parametrize("flags", [["-o", "out.tif", "--keep", "all"], ["--in-place"]])
@pytest.mark.parametrize(
    ("samples", "steps", "is_kept"),
    [
        ([[9, 255]], ["invert"], False),
        ([[0, 255]], ["invert", "--nodata", "0"], False),
        ([[9, 254]], ["invert"], True),
    ],
)
def test_a_kept_mark_never_hides_real_samples(samples, steps, is_kept, flags):
    tifffile.imwrite("a.tif", np.array(samples, np.uint8), extratags=[(NO_DATA, "s", 0, "0")])
    pixfuse("run", *steps, "a.tif", *flags)
    with tifffile.TiffFile("out.tif" if "-o" in flags else "a.tif") as file:
        assert (NO_DATA in file.pages[0].tags) == is_kept
        assert np.array_equal(file.asarray(), 255 - np.array(samples))


def test_a_map_of_classes_leaves_its_missing_index_out():
    classes = np.array([[250, 250], [2, 4]], np.uint8)
    table = np.tile(np.arange(256, dtype=np.uint16) * 257, (3, 1))
    tifffile.imwrite("a.tif", classes, colormap=table, extratags=[(NO_DATA, "s", 0, "250")])
    for flags in ([], ["--palette", "indices"]):
        pixfuse("run", "flip horizontal", "a.tif", "--in-place", *flags)
        result = pixfuse("run", "stats", "a.tif", "--palette", "indices", "--json")
        assert json.loads(result.text)["mean"] == [3]


def test_units_are_followed_past_a_conversion():
    Image.new("L", (2, 2), 120).save("a.png")
    Image.new("L", (2, 2), 20).save("dark.png")

    def mean_of(steps):
        return json.loads(pixfuse("run", f"{steps} | stats", "a.png", "--json").text)["mean"][0]

    assert mean_of("convert f32 | multiply 255 | subtract @dark.png") == pytest.approx(100)
    assert mean_of("convert f32 scale=1 | multiply 2 | subtract @dark.png") == 220
    assert "units" in refusal(
        "run", "convert f32 | multiply 2 | subtract @dark.png", "a.png", "-o", "b.tif"
    )
    centre = "normalize mean=100 std=10"
    assert "255ths" in refusal("run", f"convert f32 | box 3 | {centre} | stats", "a.png")
    assert mean_of(f"convert f32 scale=1 | {centre}") == 2
    assert mean_of(f"convert f32 | multiply 255 | {centre}") == pytest.approx(2)


@pytest.mark.parametrize("saving", [{}, {"imagej": True}, {"ome": True}, {"metadata": None}])
def test_the_first_page_of_a_described_stack_states_the_mark_for_all(saving):
    stack = np.full((5, 8, 8), 100, np.float32)
    stack[1, :4] = -100
    tifffile.imwrite("a.tif", stack, extratags=[(NO_DATA, "s", 0, "-100", True)], **saving)
    second = json.loads(pixfuse("run", "stats", "a.tif", "--json").text.splitlines()[1])
    assert second["mean"] == [0 if "metadata" in saving else 100]


def test_a_smaller_level_has_the_mark_of_its_page():
    heights = np.full((32, 32), 100, np.int16)
    heights[:8] = -9999
    with tifffile.TiffWriter("a.tif") as file:
        file.write(heights, metadata=None, extratags=[(NO_DATA, "s", 0, "-9999")])
        file.write(heights[::2, ::2], metadata=None, subfiletype=1)
    result = pixfuse("run", "stats", "a.tif", "--level", 1, "--json")
    assert json.loads(result.text)["mean"] == [100]


@pytest.mark.parametrize(("bits", "mark"), [(2, 3), (4, 9)])
def test_the_mark_stretches_with_samples_of_few_bits(bits, mark):
    pytest.importorskip("imagecodecs")
    samples = np.array([[mark, 1], [1, 1]], np.uint8)
    tifffile.imwrite("a.tif", samples, bitspersample=bits, extratags=[(NO_DATA, "s", 0, str(mark))])
    pixfuse("run", "flip vertical", "a.tif", "--in-place")
    with tifffile.TiffFile("a.tif") as file:
        assert (file.pages[0].nodata, file.asarray()[1, 0]) == (mark, mark)
    result = pixfuse("run", "stats", "a.tif", "--json")
    assert json.loads(result.text)["max"] == [255 // (2**bits - 1)]
