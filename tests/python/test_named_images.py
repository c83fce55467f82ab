"""`name` and `use`, against the same steps run one call at a time."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

import pixfuse as pf
from program import noise

IMAGE = noise(40, 50, 3)
OTHER = IMAGE[::-1].copy()


def test_a_named_image_is_an_operand():
    expected = np.abs(pf.box(IMAGE, 5).astype(int) - IMAGE)
    for text in ("absdiff $a", 'expr "abs(v - $A)"', "absdiff (use a)"):
        pipeline = pf.Pipeline(f"name A | box 5 | {text}")
        assert pipeline.variable_names == []
        assert_array_equal(pipeline(IMAGE), expected)


def test_use_brings_back_the_size_and_type():
    pipeline = pf.Pipeline("name a | gray | convert f32 | resize 9x9 | use a")
    assert_array_equal(pipeline(IMAGE), IMAGE, strict=True)
    assert_array_equal(pipeline.transform(IMAGE), np.eye(3))


@pytest.mark.parametrize("seed", range(40))
def test_random_branches_equal_their_steps_one_by_one(seed):
    random = np.random.default_rng(seed)
    steps, images = ["name n0"], [IMAGE]
    for _ in range(8):
        other = random.integers(len(images))
        step = random.choice(
            ["box 3", "dilate 5x3", "flip vertical", "translate 3,-2", "use", "absdiff", "add"]
        )
        if step == "use":
            steps.append(f"use n{other}")
            images.append(images[other])
        else:
            text = f"{step} $n{other}" if step in ("absdiff", "add") else str(step)
            given = {f"n{other}": images[other]} if "$" in text else {}
            steps.append(text)
            images.append(pf.Pipeline(text)(images[-1], variables=given))
        steps.append(f"name n{len(images) - 1}")
    pipeline = pf.Pipeline(" | ".join(steps))
    assert pf.Pipeline(str(pipeline)) == pipeline
    assert_array_equal(pipeline(IMAGE), images[-1])


def test_steps_prepare_the_callers_image():
    pipeline = pf.Pipeline("subtract (use dark | median 3)")
    assert pipeline.variable_names == ["dark"]
    expected = (IMAGE.astype(int) - pf.median(OTHER, 3)).clip(0)
    assert_array_equal(pipeline(IMAGE, variables={"dark": OTHER}), expected)


def test_the_callers_image_may_have_its_own_size():
    small = noise(7, 9, 3)
    result = pf.Pipeline("add (use b | resize 50x40)")(IMAGE, variables={"b": small})
    assert_array_equal(result, pf.add(IMAGE, pf.resize(small, (50, 40))))


def test_the_transform_follows_the_input_and_not_the_callers_image():
    pipeline = pf.Pipeline("translate 3,0 | name a | use b | translate 0,5 | subtract $a")
    matrix = pipeline.transform(IMAGE, variables={"b": OTHER})
    assert_array_equal(matrix[:2, 2], [3, 0])


def test_a_name_hides_a_variable_from_there_on_and_ends_with_its_brackets():
    given = {"x": OTHER}
    hiding = pf.Pipeline("absdiff $x | name x | invert | add $x")
    assert hiding.variable_names == ["x"]
    assert (hiding(IMAGE, variables=given) == 255).all()
    within = pf.Pipeline("subtract (name x | invert | add $x) | add $x")
    assert_array_equal(within(IMAGE, variables=given), OTHER)


def test_use_brings_back_the_white_level():
    twelve = pf.Pipeline("convert u16 bits=12 | name a | convert u8 | use a | invert")
    assert_array_equal(twelve(np.zeros((2, 2), np.uint8)), np.full((2, 2), 4095))


def test_each_call_takes_the_white_of_the_callers_image():
    pipeline = pf.Pipeline("add (use b | invert)")
    black = np.zeros((2, 2), np.uint16)
    twelve = pf.Pipeline("convert u16 bits=12")(np.zeros((2, 2), np.uint8))
    for operand, white in ((black, 65535), (twelve, 4095), (black, 65535)):
        assert (np.asarray(pipeline(black, variables={"b": operand})) == white).all()
    trunk = pf.Pipeline("name a | use b | add $a")
    for operand, white in ((black, 65535), (twelve, 4095), (black, 65535)):
        assert (np.asarray(pf.invert(trunk(black, variables={"b": operand}))) == white).all()
    ready = pipeline.prepare(black, variables={"b": black})
    with pytest.raises(ValueError, match="another white level"):
        ready(black, variables={"b": twelve})


@pytest.mark.parametrize("step", ["add $a", "add (use a)", 'expr "v + $a"'])
def test_missing_samples_of_a_named_image_are_not_taken_for_values(step):
    heights = np.where(np.eye(8), -9999, 100).astype("f4")
    tifffile.imwrite("in.tif", heights, extratags=[(42113, "s", 0, "-9999", True)])
    marked = pf.read("in.tif")
    assert pf.Pipeline("name a | flip vertical | use a")(marked).no_data == -9999
    with pytest.raises(pf.Error, match="missing samples"):
        pf.Pipeline(f"name a | use b | {step}")(marked, variables={"b": np.ones((8, 8), "f4")})


def test_chunks_have_the_halo_of_the_longest_way():
    da = pytest.importorskip("dask.array")
    from pixfuse.dask import map_chunks

    text = "name a | box 7 | name b | use a | dilate 3 | absdiff $b | erode 5 | add $a"
    gray = IMAGE[..., 0]
    assert_array_equal(map_chunks(text, da.from_array(gray, chunks=13)), pf.Pipeline(text)(gray))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("use nothing", "no image is named nothing"),
        ("use number", "is a number, but must be an image"),
        ("name a | box $a", "is an image, but must be a number"),
        ("name $a", "letters, digits and _"),
        ("name a-b", "letters, digits and _"),
        ("use (gray)", "letters, digits and _"),
        ("use b | box 3", "nothing of the input is left"),
        ("use b | stats", "nothing of the input is left"),
        ("name a | resize 9x9 | add $a", "sizes are equal"),
        ("name a | convert f32 | subtract $a", "units differ"),
        ("convert f32 | subtract (use b | box 3)", "units differ"),
    ],
)
def test_refusals(text, cause):
    def run():
        pipeline = pf.Pipeline(text)
        given = {"b": OTHER, "number": 3}
        pipeline(IMAGE, variables={k: v for k, v in given.items() if k in pipeline.variable_names})

    with pytest.raises(pf.Error, match=cause):
        run()
