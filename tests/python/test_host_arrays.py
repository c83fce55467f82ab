"""Shapes, strides and tags of arrays in host memory."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import pixfuse as pf
from libraries import Foreign, reference, same
from program import noise

FRINGE = np.array([[[255, 255, 255, 255], [0, 0, 0, 0]]], np.uint8)


@pytest.mark.parametrize(
    ("shape", "layout", "text", "result"),
    [
        ((5, 6), None, "", (5, 6)),
        ((5, 6), None, "rgb", (5, 6, 3)),
        ((5, 6), None, "planar", (1, 5, 6)),
        ((5, 6, 1), None, "", (5, 6, 1)),
        ((5, 6, 3), None, "gray", (5, 6)),
        ((2, 5, 6, 3), None, "gray", (2, 5, 6, 1)),
        ((1, 5, 6, 3), None, "planar", (1, 3, 5, 6)),
        ((2, 5, 6), "nhw", "", (2, 5, 6)),
        ((2, 5, 6), "nhw", "rgb", (2, 5, 6, 3)),
        ((3, 5, 6), "chw", "gray", (1, 5, 6)),
        ((1, 5, 6), "chw", "rgb | planar", (3, 5, 6)),
    ],
)
def test_the_shape_of_a_result(shape, layout, text, result):
    pipeline = pf.Pipeline(text)
    assert pipeline(noise(*shape), layout=layout).shape == result
    assert pipeline.explain(noise(*shape), layout=layout).shape == result


def random_view(random, shape, dtype):
    """Of a larger array, whose axes lie in any order, with any steps and margins."""
    order = random.permutation(len(shape)) if random.random() < 0.5 else np.arange(len(shape))
    steps = random.choice([1, 1, 1, 1, -1, 2], len(shape))
    spare = random.choice([0, 0, 3], len(shape))
    whole = random.integers(0, 256, (np.array(shape) * abs(steps) + spare)[order]).astype(dtype)
    view = whole.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]
    return view[tuple(slice(size) for size in shape)]


def test_any_strides_in_and_out():
    random = np.random.default_rng(1)
    for _ in range(1500):
        layout = str(random.choice(["hw", "hwc", "nhwc", "nhw", "chw", "nchw"]))
        shape = tuple(int(random.integers(1, 5 if axis in "nc" else 7)) for axis in layout)
        dtype = random.choice(["uint8", "uint16", "float32"])
        image, out = (random_view(random, shape, dtype) for _ in range(2))
        if random.random() < 0.1:
            image = np.broadcast_to(image[:1], shape)
        expected = np.flip(image, layout.index("w"))
        same(pf.flip(image, "horizontal", layout=layout), expected)
        same(pf.flip(image, "horizontal", layout=layout, out=out), expected)
        pf.count(image, layout=layout, out=out)
        same(out, image)


@pytest.mark.parametrize(
    ("view", "layout", "copies"),
    [
        (lambda a: a[0], None, False),
        (lambda a: a[::-1, ::-2, 9:-9], None, False),
        (lambda a: a.transpose(0, 3, 1, 2), "nchw", False),
        (lambda a: a.reshape(2, 3, 400, 400).transpose(0, 2, 3, 1), None, False),
        (lambda a: Foreign(a[:, 5:]), None, False),
        (lambda a: a[:, :, ::-1], None, True),
    ],
)
def test_an_input_is_copied_only_if_it_must_be(view, layout, copies):
    image = view(noise(2, 400, 400, 3))
    tracemalloc.start()
    pf.count(image, layout=layout)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (peak > 100_000) == copies


def test_read_only_unaligned_and_big_endian_arrays():
    image = noise(9, 11).astype(np.uint16) * 200
    unaligned = np.frombuffer(b"\0" + image.tobytes(), np.uint16, offset=1).reshape(9, 11)
    assert not unaligned.flags.writeable
    for given in (unaligned, image.astype(">u2"), memoryview(image)):
        same(pf.invert(given), 65535 - image)
    for out in (unaligned, image.astype(">u2")):
        with pytest.raises(ValueError, match="out cannot be written to"):
            pf.invert(image, out=out)


def test_a_dlpack_array_comes_back_through_its_namespace():
    class WithNamespace(Foreign):
        def __array_namespace__(self):
            return SimpleNamespace(from_dlpack=lambda array: WithNamespace(np.from_dlpack(array)))

    image = noise(9, 11)
    same(pf.invert(WithNamespace(image)).inner, 255 - image)
    same(pf.invert(Foreign(image)), 255 - image)
    out = Foreign(np.zeros_like(image))
    pf.invert(image, out=out)
    same(out.inner, 255 - image)


def test_bgr_serves_opencv():
    primaries = np.array([[[0, 0, 255], [0, 255, 0], [255, 0, 0]]], np.uint8)
    assert pf.gray(primaries, order="bgr").tolist() == [[76, 150, 29]]
    assert pf.pad(primaries, 1, fill="#ff0000", order="bgr")[0, 0].tolist() == [0, 0, 255]
    assert not pf.subtract(primaries, primaries, order="bgr").any()


def test_alpha_is_known_from_the_caller_or_the_class():
    assert pf.resize(FRINGE, (1, 1)).tolist() == [[[128, 128, 128, 128]]]
    assert pf.resize(FRINGE, (1, 1), alpha=True).tolist() == [[[255, 255, 255, 128]]]
    tagged = FRINGE.view(pf.AlphaArray)
    assert pf.resize(pf.pad(tagged[:, ::-1], 0), (1, 1)).tolist() == [[[255, 255, 255, 128]]]
    assert pf.resize(tagged, (1, 1), alpha=False).tolist() == [[[128, 128, 128, 128]]]
    assert type(pf.flatten(tagged)) is np.ndarray
    assert type(tagged // 2) is pf.AlphaArray
    assert type(tagged.max()) is np.uint8
    same(pf.invert(tagged[..., :3]), 255 - FRINGE[..., :3])


@pytest.mark.parametrize(
    ("mode", "result"),
    [(mode, mode) for mode in ("L", "LA", "RGB", "RGBA", "I;16", "F")]
    + [("1", "L"), ("P", "RGB"), ("PA", "RGBA"), ("CMYK", "RGB"), ("YCbCr", "RGB")],
)
def test_pillow_images_come_back_as_such(mode, result):
    source = Image.fromarray(noise(9, 11, 3))
    image = source.convert({"I;16": "L", "PA": "P"}.get(mode, "RGB")).convert(mode)
    flipped = pf.flip(image, "vertical")
    assert flipped.mode == result
    same(np.asarray(flipped), np.asarray(image.convert(result))[::-1])


def test_pillow_knows_its_alpha_and_gives_way_to_arrays():
    assert pf.resize(Image.fromarray(FRINGE), (1, 1)).getpixel((0, 0)) == (255, 255, 255, 128)
    image = noise(9, 11, 3)
    same(pf.planar(Image.fromarray(image)), image.transpose(2, 0, 1))
    same(pf.invert([Image.fromarray(image)] * 2), np.stack([255 - image] * 2))
    sizes = [each.size for each in pf.invert([Image.fromarray(image), Image.new("L", (2, 3))])]
    assert sizes == [(11, 9), (2, 3)]


def test_bfloat16_needs_a_library_that_has_it():
    image = noise(9, 11)
    if "bfloat16" not in np.sctypeDict:
        with pytest.raises(ValueError, match="NumPy has no bfloat16"):
            pf.convert(image, "bf16")
    torch = pytest.importorskip("torch")
    expected = torch.from_numpy(reference("convert f32", image)).bfloat16()
    assert torch.equal(pf.convert(torch.from_numpy(image), torch.bfloat16), expected)


def test_a_gradient_is_not_dropped_in_silence():
    torch = pytest.importorskip("torch")
    tensor = torch.ones(4, 4, requires_grad=True)
    with pytest.raises(ValueError, match="detach"):
        pf.invert(tensor)
    with torch.no_grad():
        assert not pf.invert(tensor).any()


@pytest.mark.parametrize(
    ("image", "options", "words"),
    [
        (noise(3, 8, 8), {}, "layout='chw' for channels first, or 'nhw'"),
        (noise(2, 3, 8, 8), {}, "layout='nchw'"),
        (noise(8), {}, "is no image"),
        (noise(0, 8), {}, "at least 1x1"),
        (noise(2, 3, 8, 8), {"layout": "chw"}, "has 3 axes"),
        (noise(8, 8), {"layout": "whc"}, "unknown layout"),
        (noise(8, 8), {"order": "grb"}, "unknown order"),
        (noise(8, 8), {"alpha": True}, "needs another channel"),
        (noise(8, 8), {"device": "gpu"}, "unknown device 'gpu'"),
        (noise(8, 8), {"max_pixels": 63}, "over the limit of 63"),
        (noise(8, 8), {"out": noise(8, 9)}, r"out is \(8, 9\) uint8, but the result is \(8, 8\)"),
        (noise(8, 8), {"regions": [1, 2, 3, 4]}, r"regions are \(N, 4\)"),
        (noise(8, 8), {"regions": [[9, 0, 3, 4]]}, "region 0 .* has no pixel inside"),
        (noise(8, 8), {"regions": [[np.nan, 0, 3, 4]]}, "must be finite"),
        ([noise(8, 8), np.ones((8, 8))], {}, "input 1: the array is float64"),
        ([noise(2, 8, 8, 3)], {}, "input 0: .* is a batch"),
        ([noise(8, 8), noise(9, 9)], {"out": noise(2, 8, 8)}, "out must be a list"),
        ([noise(8, 8)], {"out": []}, "1 inputs, but out has 0"),
    ],
)
def test_wrong_arguments_are_explained(image, options, words):
    with pytest.raises(ValueError, match=words):
        pf.invert(image, **options)


def test_work_in_place_and_file_names_are_refused():
    image = noise(8, 8)
    with pytest.raises(ValueError, match="overlap"):
        pf.invert(image, out=image)
    with pytest.raises(TypeError, match=r"pixfuse\.read\(\) reads a file"):
        pf.invert("photo.png")


def test_out_may_be_thousands_of_views_side_by_side():
    tiles = noise(16_000, 3, 2, 3)
    sheet = np.zeros((3, 32_000, 3), np.uint8)
    views = np.split(sheet, 16_000, axis=1)
    pf.Pipeline("invert")(list(tiles), out=views)
    same(sheet, 255 - np.hstack(tiles))
    views[9_000] = sheet[:, 101:103]
    with pytest.raises(ValueError, match="overlaps"):
        pf.Pipeline("invert")(list(tiles), out=views)
