"""Every array library, on the host and on a GPU, gives the reference's bytes in its own kind."""

import numpy as np
import pytest

import pixfuse as pf
from libraries import reference, same
from program import noise

BLUR = "box 3"
TENSOR = "rgb | resize short=32 | crop 24 | normalize imagenet | planar"


@pytest.mark.parametrize(
    ("text", "image"),
    [
        (BLUR, noise(37, 53, 3)),
        ("gray | gaussian size=5 | threshold otsu", noise(2, 37, 53, 3)),
        ("median 3", noise(37, 53).astype(np.uint16) * 257),
        ("sobel x", noise(37, 53).astype(np.float32) / 255),
        ("convert f16 | planar", noise(37, 53, 3)),
        (TENSOR, noise(37, 53, 3)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_same_kind_comes_out_with_the_same_bytes(library, text, image):
    same(library.host(pf.Pipeline(text)(library.make(image))), reference(text, image))


@pytest.mark.parametrize(
    "part",
    [
        np.s_[3:20, 5:30],
        np.s_[::2],
        np.s_[:, ::3],
        np.s_[4:5],
        np.s_[:, 7:8],
        np.s_[::-1],
        np.s_[:, ::-1],
        np.s_[..., ::-1],
    ],
    ids=str,
)
def test_slices_and_flips(library, part):
    if "-1" in str(part) and not library.flips:
        pytest.skip("it has no negative strides")
    image = noise(37, 53, 3)
    result = pf.Pipeline(BLUR)(library.make(image)[part])
    same(library.host(result), reference(BLUR, image[part]))


def test_channels_first_in_and_out(library):
    images = noise(2, 37, 53, 3)
    expected = reference(BLUR, images).transpose(0, 3, 1, 2)
    planes = library.make(images.transpose(0, 3, 1, 2))
    same(library.host(pf.box(planes, 3, layout="nchw")), expected)
    same(library.host(pf.box(planes[1], 3, layout="chw")), expected[1])
    same(library.host(pf.box(planes[1, :, 2:9], 3, layout="chw"))[:, 1:-1], expected[1, :, 3:8])


def test_axes_that_are_only_permuted(library):
    image = noise(37, 53, 3)
    expected = reference(BLUR, image)
    as_planes = library.permuted(library.make(image), 2, 0, 1)
    same(library.host(pf.box(as_planes, 3, layout="chw")), expected.transpose(2, 0, 1))
    as_pixels = library.permuted(library.make(image.transpose(2, 0, 1)), 1, 2, 0)
    same(library.host(pf.box(as_pixels, 3)), expected)


@pytest.mark.parametrize("part", [np.s_[2:39, 4:57], np.s_[:37, :106:2]], ids=["packed", "strided"])
def test_out_is_filled_and_nothing_around_it(library, part):
    image = noise(37, 53, 3)
    expected = np.full((40, 110, 3), 7, np.uint8)
    canvas = library.make(expected)
    out = canvas[part]
    assert pf.box(library.make(image), 3, out=out) is out
    expected[part] = reference(BLUR, image)
    same(library.host(canvas), expected)


def test_variables(library):
    frames, background = noise(2, 37, 53), noise(37, 53)
    motion = pf.Pipeline("absdiff $background | threshold $level")
    distance = abs(frames.astype(int) - background)
    for level, operand in ((30, library.make(background)), (np.float32(90), background)):
        variables = {"background": operand, "level": level}
        result = motion(library.make(frames), variables=variables, layout="nhw")
        same(library.host(result), np.where(distance >= level, 255, 0).astype(np.uint8))


def test_measurements_lie_where_the_image_does(library):
    images = noise(2, 37, 53, 3)
    stats = pf.stats(library.make(images))
    assert list(stats) == ["min", "max", "mean", "deviation"]
    same(library.host(stats["max"]), images.max((1, 2)).astype(float))
    np.testing.assert_allclose(library.host(stats["deviation"]), images.std((1, 2)), rtol=1e-12)

    gray = images[0, ..., 0].copy()
    steps = sum(abs(np.diff(gray.astype(int), axis=axis)).sum() for axis in (0, 1))
    score = pf.focus(library.make(gray), "gradient")
    assert library.host(score).shape == ()
    assert float(score) == steps


def test_a_measurement_can_store_its_image(library):
    image = noise(37, 53)
    out = library.make(np.zeros_like(image))
    count = pf.Pipeline("threshold 200 | count")(library.make(image), out=out)
    assert float(count) == (image >= 200).sum()
    same(library.host(out), np.where(image >= 200, 255, 0).astype(np.uint8))


def test_a_list_is_stacked_if_its_results_match(library):
    images = [noise(37, 53, 3), noise(60, 41, 3), noise(33, 90, 3)]
    given = [library.make(image) for image in images]
    expected = np.stack([reference(TENSOR, image) for image in images])
    same(library.host(pf.Pipeline(TENSOR)(given)), expected)
    out = library.make(np.zeros_like(expected))
    assert pf.Pipeline(TENSOR)(given, out=out) is out
    same(library.host(out), expected)
    same(library.host(pf.Pipeline(TENSOR)(images[::-1], out=out)), expected[::-1])  # from the host

    for result, image in zip(pf.box(given, 3), images, strict=True):
        same(library.host(result), reference(BLUR, image))
    same(library.host(pf.stats(given)["min"]), np.array([i.min((0, 1)) for i in images], float))


def test_regions_are_clipped_and_may_be_none(library):
    frame = noise(80, 90, 3)
    boxes = np.array([[4, 6, 40, 50], [-9, 30.4, 49.6, 99]], np.float32)
    faces = pf.Pipeline(TENSOR)(library.make(frame), regions=library.make(boxes))
    parts = frame[6:56, 4:44], frame[30:, :41]
    same(library.host(faces), np.stack([reference(TENSOR, part) for part in parts]))
    nobody = pf.Pipeline(TENSOR)(library.make(frame), regions=library.make(boxes)[:0])
    same(library.host(nobody), np.empty((0, 3, 24, 24), np.float32))


def test_a_prepared_run(library):
    first, second = noise(2, 37, 53, 3)
    ready = pf.Pipeline(BLUR).prepare(library.make(first))
    assert (ready.shape, ready.dtype) == ((37, 53, 3), "uint8")
    same(library.host(ready(library.make(second))), reference(BLUR, second))
    with pytest.raises(ValueError, match="prepared for 53x37"):
        ready(library.make(second[1:]))


def test_files_and_sweeps_take_every_kind(library):
    image = noise(37, 53, 3)
    same(pf.read(pf.encode(library.make(image), "png")), image)
    sweep = np.stack([pf.gaussian(image[..., 0], 0.5 + abs(z - 3)) for z in range(8)])
    result = pf.best_focus(library.make(sweep))
    assert result.best == 3
    same(result.scores, pf.best_focus(sweep, device="reference").scores)


def test_bool_and_float16_are_read_as_the_shell_reads_them(library):
    image = noise(9, 11, 3)
    truth, half = image > 128, (image / 255).astype(np.float16)
    for given, seen in ((truth, truth * np.uint8(255)), (half, half.astype(np.float32))):
        np.save("given.npy", given)
        same(pf.read("given.npy"), seen)
        array = library.make(given)
        same(library.host(pf.flip(array[:, ::2], "vertical")), seen[::-1, ::2])
        same(library.host(pf.flip([array], "vertical")), seen[None, ::-1])
        assert not library.host(pf.absdiff(library.make(seen), array)).any()
        ready = pf.Pipeline("flip vertical").prepare((11, 9), dtype=given.dtype, device="cpu")
        same(ready(given), seen[::-1])
        same(pf.read(pf.encode(array, "tif")), seen)
    pf.write("half.npy", library.make(half))
    same(np.load("half.npy"), half)


@pytest.mark.parametrize("text", ["gray", "gray | resize 3x2", "convert f16", "rgb"])
def test_a_result_is_a_valid_input(library, text):
    image, pipeline = library.make(noise(9, 11, 3)), pf.Pipeline(text)
    flipped = library.host(pf.flip(pipeline(image), "vertical"))
    batch = flipped.reshape(1, *flipped.shape[:2], -1).repeat(2, axis=0)
    same(library.host(pf.flip(pipeline([image] * 2), "vertical")), batch)
    for count in (2, 0):
        parts = pipeline(image, regions=[(0, 0, 11, 9)] * count)
        same(library.host(pf.flip(parts, "vertical")), batch[:count])
        assert library.host(pf.count(parts)).shape == (count,)


def test_a_gray_list_is_nhw_where_the_caller_says_so(library):
    images = noise(2, 9, 11)
    given = [library.make(image) for image in images]
    same(library.host(pf.invert(given, layout="nhw")), 255 - images)
    for shape in ((2, 9, 11), (2, 9, 11, 1)):
        out = pf.invert(given, out=library.make(np.zeros(shape, np.uint8)))
        same(library.host(out), 255 - images.reshape(shape))


@pytest.mark.parametrize(
    ("dtype", "remedy"),
    [("float64", "to float32"), ("int64", "to uint8 or uint16")],
)
def test_other_types_are_refused_with_the_remedy(library, dtype, remedy):
    with pytest.raises(ValueError, match=f"the array is {dtype}, .*{remedy}"):
        pf.invert(library.make(np.ones((4, 4), dtype)))
