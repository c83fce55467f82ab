"""An `AlphaArray` stays one for exactly as long as alpha is its last channel."""

import pickle

import numpy as np
import pytest

import pixfuse as pf
from libraries import same
from program import noise


def numbered(layout="hwc"):
    """Each sample holds the number of its channel, so alpha is 3."""
    pixels = np.broadcast_to(np.arange(4, dtype=np.uint8), (4, 2, 4))
    return pf.read(pf.encode(pixels, "png", alpha=True), layout=layout)


def test_red_and_green_are_no_gray_with_alpha():
    pixels = np.array([[[200, 0, 0, 255], [100, 255, 0, 255]]], np.uint8)
    rgba = pf.read(pf.encode(pixels, "png", alpha=True))
    assert pf.resize(rgba[..., :2], (1, 1)).tolist() == [[[150, 128]]]
    assert pf.resize(rgba[..., [0, 1, 2, 1]], (1, 1)).tolist() == [[[150, 128, 0, 128]]]


@pytest.mark.parametrize(
    "code",
    [
        *("a[1:, ::-1]", "a[..., 2:]", "a[..., 1::2]", "a[..., [2, 1, 0, 3]]", "a[[2, 0]]"),
        *("a[None]", "a[..., ::-1].copy().view(pf.AlphaArray)[..., 2:]", "a.astype('u2')"),
        *("a.reshape(-1, 4).reshape(2, 4, 4)", "a.swapaxes(0, 1)", "np.rot90(a)", "a // 2"),
        *("np.roll(a, 1, 0)", "np.take(a, [0, 3], 2)", "a.repeat(2, 1)", "np.stack([a, a])"),
        *("np.hstack([a, a])", "np.dstack([a[..., :3] // 2, a[..., 3:]])", "np.moveaxis(a, 2, 0)"),
        *("np.tile(a, (2, 2, 1))", "np.delete(a, 0, 0)"),
        *("np.split(a, 2, 2)[1]", "pickle.loads(pickle.dumps(a))[..., 2:]"),
    ],
)
def test_alpha_is_kept(code):
    assert (
        type(eval(code, {"a": numbered(), "np": np, "pf": pf, "pickle": pickle})) is pf.AlphaArray
    )


@pytest.mark.parametrize(
    "code",
    [
        *("a[..., :2]", "a[..., ::2]", "a[..., ::-1]", "a[..., [3, 0, 1, 2]]", "a[..., 3]"),
        *("a[..., [True, True, False, False]]", "a[..., :2].copy()", "np.flip(a)", "a.view('u2')"),
        *("a.reshape(4, 4, 2)", "a.swapaxes(1, 2)", "np.roll(a, 1, 2)", "np.roll(a, 1)"),
        *("np.take(a, [0, 1], 2)", "np.delete(a, [2, 3], 2)", "np.split(a, 2, 2)[0]"),
        *("a[..., 2:].repeat(2, 2)", "np.dstack([a[..., 2:], a[..., :2]])", "a.T[..., :2].T.T[:2]"),
        "np.stack([a, np.asarray(a)])",
    ],
)
def test_alpha_is_no_longer_last(code):
    assert type(eval(code, {"a": numbered(), "np": np})) is np.ndarray


@pytest.mark.parametrize("layout", ["hwc", "chw", "nchw"])
def test_any_slices(layout):
    random = np.random.default_rng(5)
    parts = [np.s_[:], np.s_[::-1], np.s_[:2], np.s_[-2:], np.s_[1::2], np.s_[::-2], np.s_[1:]]
    whole = numbered(layout)
    for _ in range(300):
        key = tuple(parts[index] for index in random.integers(len(parts), size=whole.ndim))
        part = whole[key]
        if part.size and part.shape[layout.index("c")] > 1:
            last = np.asarray(part).take(-1, layout.index("c"))
            assert isinstance(part, pf.AlphaArray) == (last == 3).all(), key


@pytest.mark.parametrize("chunks", [-1, (7, 5, 4), 2, 3])
@pytest.mark.parametrize(
    "part", [np.s_[:], np.s_[3:, ::-1], np.s_[..., 2:], np.s_[..., :2], np.s_[..., ::-1]], ids=str
)
def test_dask_chunks_have_the_alpha_of_the_whole(chunks, part):
    da = pytest.importorskip("dask.array")
    map_chunks = pytest.importorskip("pixfuse.dask").map_chunks
    rgba = noise(9, 8, 4).view(pf.AlphaArray)
    has_alpha = np.arange(4)[part[-1] if isinstance(part, tuple) and ... in part else ...][-1] == 3
    expected = pf.Pipeline("box 3 | invert")(np.asarray(rgba)[part], alpha=bool(has_alpha))
    lazy = map_chunks("invert", map_chunks("box 3", da.from_array(rgba, chunks)[part]))
    result = lazy.compute(scheduler="synchronous")
    assert isinstance(result, pf.AlphaArray) == has_alpha
    same(np.asarray(result), expected)


def test_a_dask_operand_has_its_own_alpha():
    da = pytest.importorskip("dask.array")
    map_chunks = pytest.importorskip("pixfuse.dask").map_chunks
    image, other = (each.view(pf.AlphaArray) for each in noise(2, 9, 8, 4))
    variables = {"other": da.from_array(other, 3).rechunk(5)}
    lazy = map_chunks("absdiff $other | flatten", da.from_array(image, 4), variables=variables)
    same(lazy.compute(), pf.flatten(pf.absdiff(image, other)))
    plain = map_chunks("invert", da.from_array(image, 4), alpha=False).compute()
    same(plain, 255 - np.asarray(image))
