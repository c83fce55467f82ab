"""Pipelines with `output` steps, against a call for each result."""

import pickle

import numpy as np
import pytest
from PIL import Image

import pixfuse as pf
from libraries import reference, same
from program import noise

IMAGE = noise(40, 50, 3)
STEPS = {
    "preview": "resize 10x8",
    "tensor": "resize 16x16 fit=pad | convert f32 | planar",
    "mask": "gray | threshold 128",
    "area": "gray | threshold 128 | count",
    "levels": "stats",
}
ALL = pf.Pipeline(
    "name frame | "
    + " | ".join(f"use frame | {steps} | output {name}" for name, steps in STEPS.items())
)


def on_host(library, result):
    if isinstance(result, dict):
        return {name: on_host(library, each) for name, each in result.items()}
    if isinstance(result, list):
        return [on_host(library, each) for each in result]
    return library.host(result)


def expect_each_alone(results, image, **options):
    assert list(results) == list(STEPS)
    for name, steps in STEPS.items():
        expected = pf.Pipeline(steps)(image, device="reference", **options)
        np.testing.assert_equal(results[name], expected)
        assert type(results[name]) is type(expected) or np.ndim(expected) == 0
        assert getattr(results[name], "shape", None) == getattr(expected, "shape", None)


@pytest.mark.parametrize("image", [IMAGE, noise(2, 40, 50, 3), noise(0, 40, 50, 3)], ids=np.shape)
def test_a_call_gives_a_dict(library, image):
    expect_each_alone(on_host(library, ALL(library.make(image))), image)


def test_a_prepared_run_does_too(library):
    ready = ALL.prepare(library.make(IMAGE))
    assert ready.shape["tensor"] == (3, 16, 16)
    assert ready.dtype["tensor"] == "float32"
    for image in (IMAGE, noise(3, 40, 50, 3)):
        expect_each_alone(on_host(library, ready(library.make(image))), image)


def test_a_list_stacks_the_results_that_match(library):
    images = [IMAGE, noise(21, 30, 3)]
    results = on_host(library, ALL([library.make(each) for each in images]))
    expect_each_alone(results, images)
    assert results["tensor"].shape == (2, 3, 16, 16)
    assert [each.shape for each in results["mask"]] == [(40, 50), (21, 30)]


@pytest.mark.parametrize("boxes", [[[0, 0, 20, 20], [5, 9, 30, 12]], []])
def test_regions(boxes):
    expect_each_alone(ALL(IMAGE, regions=boxes), IMAGE, regions=boxes)


def test_an_empty_list():
    assert ALL([]) == {name: [] for name in STEPS}


def test_channels_first():
    image = IMAGE.transpose(2, 0, 1)
    expect_each_alone(ALL(image, layout="chw"), image, layout="chw")
    same(pf.Pipeline("output a | invert | output b")(image, layout="chw")["b"], 255 - image)


def test_one_output_is_still_a_dict():
    assert pf.Pipeline().invert().output("Dark")(IMAGE).keys() == {"dark"}
    assert pf.Pipeline("count | output n")(np.eye(3, dtype="u1")) == {"n": 3}


@pytest.mark.parametrize("prepared", [False, True])
def test_out_takes_some_of_the_images(library, prepared):
    image = library.make(IMAGE)
    canvas = library.make(np.zeros((50, 100), "u1"))
    out = {"Mask": canvas[5:45, ::2]}
    results = (ALL.prepare(image) if prepared else ALL)(image, out=out)
    assert results["mask"] is out["Mask"]
    expect_each_alone(on_host(library, results), IMAGE)
    assert library.host(canvas).sum() == reference(STEPS["mask"], IMAGE).sum()


def test_out_for_a_list():
    images = [IMAGE, noise(21, 30, 3)]
    out = {
        "preview": np.empty((2, 8, 10, 3), "u1"),
        "mask": [np.empty(each.shape[:2], "u1") for each in images],
    }
    results = ALL(images, out=out)
    assert all(results[name] is out[name] for name in out)
    expect_each_alone(results, images)


@pytest.mark.parametrize(
    ("out", "words"),
    [
        (np.empty((40, 50), "u1"), "out is a dict"),
        ({"msak": np.empty((40, 50), "u1")}, "its images are preview, tensor, mask"),
        ({"area": np.empty(())}, "no image of the pipeline"),
        ({"mask": np.empty((4, 5), "u1")}, r"mask: out is \(4, 5\)"),
        ({"mask": np.empty((40, 50), "u1"), "MASK": None}, "one name twice"),
    ],
)
def test_a_wrong_out_is_refused(out, words):
    with pytest.raises(ValueError, match=words):
        ALL(IMAGE, out=out)


def test_two_results_cannot_share_memory():
    room = np.zeros_like(IMAGE)
    with pytest.raises(ValueError, match="overlaps"):
        pf.Pipeline("output a | invert | output b")(IMAGE, out={"a": room, "b": room})
    assert not room.any()


def test_values_of_a_list_must_stack():
    with pytest.raises(ValueError, match="inputs 0 and 1 give different values as levels"):
        ALL([IMAGE, IMAGE[..., 0]])


def test_pillow_images_stay_such():
    results = pf.Pipeline("output a | gray | output b")(Image.fromarray(IMAGE))
    assert [each.mode for each in results.values()] == ["RGB", "L"]


def test_one_result_can_be_picked():
    assert ALL.output_names == list(STEPS)
    assert pickle.loads(pickle.dumps(ALL)) == ALL
    assert ALL.explain((50, 40)).shape["preview"] == (8, 10, 3)
    with pytest.raises(ValueError, match="has 5 outputs"):
        ALL.transform(IMAGE)
    assert ALL.only("preview").transform(IMAGE)[0, 0] == 0.2
    assert ALL.only("area", "mask")(IMAGE).keys() == {"mask", "area"}


def test_dask_gives_the_dict_of_each_file():
    da = pytest.importorskip("dask.array")
    from pixfuse.dask import map_chunks, map_files

    pf.write("a.png", IMAGE)
    (result,) = map_files(ALL, ["a.png"]).compute(scheduler="sync")
    expect_each_alone(result.value, IMAGE)
    with pytest.raises(ValueError, match="gives 2 images"):
        map_files("output a | invert | output b", ["a.png"], ["b.png"])
    with pytest.raises(ValueError, match="take the output steps out"):
        map_chunks("invert | output a", da.from_array(IMAGE))
