"""Shapes, strides and tags of arrays in host memory."""

import itertools
import os
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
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


def test_a_pillow_image_is_rgb_and_channels_last_whatever_the_arrays_are():
    rgb = noise(9, 11, 3)
    pillow, bgr = Image.fromarray(rgb), rgb[..., ::-1]
    assert not pf.absdiff(bgr, pillow, order="bgr").any()
    assert not np.any(pf.absdiff(pillow, bgr, order="bgr"))
    assert not pf.absdiff(bgr.transpose(2, 0, 1), pillow, order="bgr", layout="chw").any()
    assert pf.gray(Image.new("RGB", (1, 1), "red"), order="bgr").getpixel((0, 0)) == 76
    same(pf.read(pf.encode(pillow, "png", order="bgr")), rgb)
    same(pf.invert(pillow, layout="chw"), 255 - rgb.transpose(2, 0, 1))


def test_masked_samples_are_refused_with_remedies_that_work():
    heights = np.ma.masked_equal(np.array([[10, -9999], [20, 30]], np.float32), -9999)

    class Variable:  # as netCDF4's
        def __array__(self, dtype=None, copy=None):
            return heights

    for call in (
        lambda: pf.stats(heights),
        lambda: pf.resize([heights], (8, 8)),
        lambda: pf.add(heights.data, heights),
        lambda: pf.invert(heights.data.copy(), out=heights),
        lambda: pf.encode(heights, "tif"),
        lambda: pf.stats(Variable()),
    ):
        with pytest.raises(ValueError, match=r"masked samples.*\.filled\(value\).*\.mean\(\)"):
            call()
    assert pf.stats(heights.filled(0))["mean"] == [15]
    assert pf.stats(heights[1:])["mean"] == [25]


def test_out_is_refused_exactly_if_its_samples_overlap():
    image = noise(2, 3, 3, 2).astype(np.uint16)
    random = np.random.default_rng(2)
    usual = [(36, 6, 4, 2), (0, 12, 4, 2), (36, 0, 4, 2), (20, 12, 4, 2), (80, 8, 12, 2)]
    for strides in [*usual, *(2 * random.integers(0, 40, (300, 4)))]:
        out = np.lib.stride_tricks.as_strided(np.zeros(300, np.uint16), image.shape, strides)
        places = {np.dot(index, strides) for index in itertools.product(*map(range, out.shape))}
        if len(places) == out.size:
            same(pf.invert(image, out=out), 65535 - image)
            continue
        with pytest.raises(ValueError, match="overlap"):
            pf.invert(image, out=out)


@pytest.mark.parametrize("path", ["a.png\0.jpg", Path("a.png\0.y4m")], ids=["str", "Path"])
def test_a_nul_in_a_path_is_named(path):
    image = noise(8, 8)
    pf.write("a.png", image)
    for call in (
        lambda: pf.read(path),
        lambda: pf.read([path], meta=True),
        lambda: pf.pages(path),
        lambda: pf.write(path, 255 - image),
        lambda: pf.VideoReader(path),
        lambda: pf.VideoReader(path, live=True),
        lambda: pf.VideoWriter(path).write(image),
    ):
        with pytest.raises(pf.Error, match=r"NUL character, but one follows 'a\.png'"):
            call()
    assert os.listdir() == ["a.png"]
    same(pf.read("a.png"), image)


@pytest.mark.parametrize(
    "write",
    [
        lambda image, out: pf.invert(image, out=out),
        lambda image, out: pf.invert(image[:2], out=out[2:]),
        lambda image, out: pf.invert([image], out=[out]),
        lambda image, out: pf.invert([image], out=out[None]),
        lambda image, out: pf.count(image, out=out),
        lambda image, out: pf.Pipeline("invert").prepare(image)(image, out=out),
    ],
)
def test_autograd_notices_that_out_has_changed(write):
    torch = pytest.importorskip("torch")
    saved = torch.ones(4, 4)
    loss = (torch.ones(4, 4, requires_grad=True) * saved).sum()
    write(torch.rand(4, 4), saved)
    with pytest.raises(RuntimeError, match=r"modified by an in-?place operation"):
        loss.backward()


def test_a_tensor_as_out_in_inference_mode_or_expanded():
    torch = pytest.importorskip("torch")
    with torch.inference_mode():
        assert pf.invert(torch.zeros(4, 4), out=torch.zeros(4, 4)).all()
    with pytest.raises(ValueError, match="overlap"):
        pf.invert(torch.zeros(4, 4), out=torch.zeros(4).expand(4, 4))


def test_bfloat16_needs_a_library_that_has_it():
    image = noise(9, 11)
    if "bfloat16" not in np.sctypeDict:
        with pytest.raises(ValueError, match="NumPy has no bfloat16"):
            pf.convert(image, "bf16")
    torch = pytest.importorskip("torch")
    expected = torch.from_numpy(reference("convert f32", image)).bfloat16()
    assert torch.equal(pf.convert(torch.from_numpy(image), torch.bfloat16), expected)
    assert torch.equal(pf.flip(expected, "vertical"), expected.float().flip(0))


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


@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2", "f2", "f4"])
def test_a_repeated_call_reads_its_own_arrays(dtype):
    random = np.random.default_rng(5)
    pipeline = pf.Pipeline("absdiff $other | gray")
    views = [lambda a: a[:6, :7], lambda a: a[:0:-2, :7], lambda a: a[:6, ::2]]
    results = []
    for first, second, order in 2 * list(itertools.product(views, views, ["rgb", "bgr"])):
        a, b = random.integers(0, 256, (2, 12, 14, 3)).astype(dtype)
        image, options = first(a), {"variables": {"other": second(b)}, "order": order}
        expected = pf.Pipeline(str(pipeline))(image, **options)
        results.append((pipeline(image, **options), expected))
    for result, expected in results:  # only now, since no result may share memory with a later one
        same(result, expected)


def test_a_repeated_call_keeps_its_limit_and_its_meaning():
    image, doubled = noise(6, 7), pf.Pipeline("resize scale=2")
    ten_bits = pf.Pipeline("convert u16 bits=10")
    for _ in range(2):
        assert doubled(image).shape == (12, 14)
        with pytest.raises(pf.Error):
            doubled(image, max_pixels=100)
        assert ten_bits(image).white == 1023


def test_a_repeated_call_tells_its_variables_apart():
    a, b, c = np.random.default_rng(6).integers(0, 256, (3, 6, 7), np.uint8)
    text = "subtract $x | add $y"
    pipeline = pf.Pipeline(text)
    ten_bits = pf.Pipeline("convert u16 bits=10")(b)
    given = [{"x": b, "y": c}, {"y": b, "x": c}, {"X": c, "y": a}, {"x": 3, "y": c}]
    given += [{"x": 4, "y": c}, {"x": b, "y": ten_bits}, {"x": b, "y": np.asarray(ten_bits)}]
    for variables in 2 * given:
        same(pipeline(a, variables=variables), pf.Pipeline(text)(a, variables=variables))
    for variables in ({"x": b}, {"x": b, "X": c}, {"x": b, "y": c[:5]}, None):
        with pytest.raises(pf.Error):
            pipeline(a, variables=variables)


@pytest.mark.parametrize("text", ["stats", "histogram", "count", "focus laplacian"])
def test_a_repeated_measurement_gives_values_of_its_own(text):
    random = np.random.default_rng(7)
    images = [random.integers(0, 9, shape, np.uint8) for shape in 3 * [(9, 8), (2, 9, 8, 3)]]
    pipeline = pf.Pipeline(text)
    for image, result in zip(images, [pipeline(each) for each in images], strict=True):
        expected = pf.Pipeline(text)(image)
        assert type(result) is type(expected)
        np.testing.assert_equal(result, expected)


def test_threads_repeat_more_forms_of_call_than_are_kept():
    pipeline = pf.Pipeline("invert")

    def work(seed):
        random = np.random.default_rng(seed)
        for _ in range(500):
            image = random.integers(0, 256, (90, random.integers(60, 84)), np.uint8)
            same(pipeline(image), ~image)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
