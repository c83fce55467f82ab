"""A `$name` as a list or table, and with a value for each frame."""

import numpy as np
import pytest

import pixfuse as pf
from libraries import reference, same
from program import noise

FRAMES = noise(4 * 21, 30, 3).reshape(4, 21, 30, 3)
RANDOM = np.random.default_rng(2)


def written(value):
    rows = np.atleast_2d(value).tolist()
    return "/".join(",".join(map(repr, row)) for row in rows)


CASES = {
    "threshold $v": [90, 200, 90, 0.5],
    'expr "v * $v"': RANDOM.random(4),
    "translate $v,1 | gaussian $v size=5": [1, 2.5, 0.3, 7],
    "multiply $v": RANDOM.random((4, 3)),
    "affine $v": RANDOM.random((4, 2, 3)) + np.eye(2, 3),
    "convolve $v": RANDOM.integers(1, 9, (4, 2, 3)),
    "crop 9 at=$v | resize 12x12": RANDOM.integers(0, 12, (4, 2)),
}


@pytest.mark.parametrize("text", CASES)
def test_each_frame_gets_the_bytes_of_its_numbers_written_in(library, text):
    values = CASES[text]
    alone = [text.replace("$v", written(value)) for value in values]
    expected = np.stack([reference(*pair) for pair in zip(alone, FRAMES, strict=True)])
    pipeline, frames = pf.Pipeline(text), library.make(FRAMES)
    variables = {"v": pf.per_frame(library.make(np.array(values)))}
    same(library.host(pipeline(frames, variables=variables)), expected)
    same(library.host(pipeline(list(frames), variables={"v": pf.per_frame(values)})), expected)
    ready = pipeline.prepare(frames, variables={"v": values[1]})
    same(library.host(ready(frames, variables=variables)), expected)
    same(library.host(ready(frames)), reference(alone[1], FRAMES))
    same(library.host(ready(frames, variables={"v": values[3]})), reference(alone[3], FRAMES))


def test_measurements_and_functions(library):
    levels = np.array([0, 100, 200, 255.5])
    counts = pf.Pipeline("gray | threshold $v | count")(
        library.make(FRAMES), variables={"v": pf.per_frame(levels)}
    )
    passes = reference("gray", FRAMES) >= levels[:, None, None, None]
    same(library.host(counts), passes.sum((1, 2, 3)).astype(np.float64))
    masks = pf.threshold(library.make(FRAMES), pf.per_frame(levels))
    same(library.host(masks) > 0, levels[:, None, None, None] <= FRAMES)


def test_values_may_decide_the_sizes_of_a_list_but_not_of_an_array():
    resize = pf.Pipeline("resize ${w}x${h}")
    sizes = {"w": pf.per_frame([5, 6, 7, 8]), "h": 3}
    assert [each.shape[:2] for each in resize(list(FRAMES), variables=sizes)] == [
        (3, width) for width in (5, 6, 7, 8)
    ]
    with pytest.raises(ValueError, match="frame 1 gives 6x3"):
        resize(FRAMES, variables=sizes)
    assert pf.Pipeline("resize $size")(FRAMES[0], variables={"size": (5, 4)}).shape == (4, 5, 3)


def test_an_angle_for_each_frame_never_turns_the_canvas():
    turned = pf.rotate(FRAMES, pf.per_frame([0, 90, 33, 270]))
    same(turned[1], reference("rotate 90 canvas=keep", FRAMES[1]))
    same(turned[2], reference("rotate 33", FRAMES[2]))
    square = FRAMES[0, :, :21]
    same(pf.rotate(square, 90, canvas="keep"), np.rot90(square, -1))


def test_an_array_of_two_axes_is_an_image_only_where_one_may_stand():
    gray = FRAMES[..., 0]
    same(pf.Pipeline("subtract $v")(gray[0], variables={"v": gray[0]}), np.zeros_like(gray[0]))
    assert not pf.Pipeline("subtract $v")(
        gray[..., None], variables={"v": pf.per_frame(gray)}
    ).any()
    table = np.array([[1, 2], [3, 4]], np.uint8)
    blurred = pf.Pipeline("convolve $v")(gray[0], variables={"v": table})
    same(blurred, reference("convolve 1,2/3,4", gray[0]))


@pytest.mark.parametrize("given", [FRAMES, list(FRAMES)], ids=["array", "list"])
@pytest.mark.parametrize(
    ("text", "value", "words"),
    [
        ("box $v", pf.per_frame([3, 5, -1, 3]), r"(frame|input) 2: .*not '-1'"),
        ("threshold $v", pf.per_frame([3, float("nan"), 1, 3]), r"(frame|input) 1: "),
        ("threshold $v", pf.per_frame([3, 5]), "values for 2 frames, but the input has 4"),
        ("threshold $v", [1, 2, 3, 4], "is 1,2,3,4; for a value for each frame, use per_frame"),
        ("affine $v", 5, "must be 6 numbers"),
        ('expr "v + $v"', [1, 2], "is a list, but must be a number"),
        ("affine $v", [[1, 2], [3]], "no list or table"),
    ],
)
def test_wrong_values_are_refused(given, text, value, words):
    with pytest.raises(ValueError, match=words):
        pf.Pipeline(text)(given, variables={"v": value})
