"""Sweeps, maps and searches with NaN, clipped highlights, unlit frames and changing light."""

from pathlib import Path

import numpy as np
import pytest
from scenes import focus, lines, save_frames, scene, sweep
from scipy import ndimage

from program import pixfuse, public_files, refusal


def saved(frames):
    np.save("sweep.npy", frames if frames.ndim == 4 else frames[..., None])
    return "sweep.npy"


def best_cells(frames, *flags):
    cells = focus(saved(frames), "--grid", "3x2", *flags)["cells"]
    return {cell["best"] for row in cells for cell in row}


def autofocus_on(pattern, last, *flags):
    commands = ("--move", "true {z}", "--grab", f"cat {pattern}")
    (result,) = lines("autofocus", f"--range=0:{last}", "--resolution", 1, *commands, *flags)
    return result


def autofocus(frames):
    for z, frame in enumerate(frames):
        np.save(f"{z}.npy", frame)
    return autofocus_on("{z}.npy", len(frames) - 1)


@pytest.mark.parametrize("measure", ["auto", "ratio", "laplacian"])
@pytest.mark.parametrize(
    ("where", "value"),
    [(np.s_[:, 3, 3], np.nan), (np.s_[4, 50, 60], np.nan), (np.s_[0, 5, 5], -np.inf)],
)
def test_a_nan_pixel_changes_no_score(where, value, measure):
    frames = sweep(4).astype(np.float32)
    clean = focus(saved(frames), "--measure", measure)
    frames[where] = value
    result = focus(saved(frames), "--measure", measure)
    assert (result["best"], result["status"]) == (4, clean["status"])
    assert result["scores"] == pytest.approx(
        clean["scores"], rel=0.01, abs=clean["scores"][4] / 1e3
    )


def test_the_nan_margins_of_an_aligned_stack_are_no_edges():
    frames = sweep(4).astype(np.float32)
    for z, frame in enumerate(frames):
        frame[:, : 44 + 2 * z] = np.nan
    result = focus(saved(frames), "--grid", "3x1", "--map", "map.png")
    assert (result["best"], result["status"]) == (4, "ok")
    assert [cell["status"] for cell in result["cells"][0]] == ["flat", "ok", "ok"]
    assert autofocus(frames)["position"] == 4


@pytest.mark.parametrize("where", [np.s_[:], np.s_[4], np.s_[4, :, 20:]])
def test_nan_that_may_hide_the_best_frame_is_named(where):
    frames = sweep(4).astype(np.float32)
    frames[where] = np.nan
    assert "is NaN or infinite" in refusal("focus", saved(frames))


def test_a_nan_frame_far_from_focus_has_no_score():
    frames = sweep(4).astype(np.float32)
    frames[9] = np.nan
    result = focus(saved(frames))
    assert (result["best"], result["status"], result["scores"][9]) == (4, "ok", None)


def spot_sweep(flux, focus_at, frames=9, step=1.5, texture=50, hard_edged=True):
    """A bright point on a dim texture, as light that is yet to be clipped."""
    point = np.zeros((72, 72))
    point[33, 38] = flux
    subject = ndimage.gaussian_filter(point, 1.2) + texture * scene(72, 72) + 12
    radii = [1 + step * abs(z - focus_at) for z in range(frames)]
    if not hard_edged:
        return np.stack([ndimage.gaussian_filter(subject, radius / 2) for radius in radii])
    reach = int(max(radii))
    distance = np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1])
    discs = [np.clip(radius - distance, 0, 1) for radius in radii]
    return np.stack([ndimage.convolve(subject, disc / disc.sum()) for disc in discs])


def test_a_saturated_spot_is_sharpest_where_it_is_smallest():
    frames = spot_sweep(2e5, 4).round().clip(0, 255).astype(np.uint8)
    assert focus(saved(frames), "--measure", "smoothed")["best"] != 4, "the sweep shows nothing"
    result = focus(saved(frames))
    assert (result["best"], result["status"]) == (4, "ok")
    assert "highlight is clipped" in pixfuse("focus", "sweep.npy").stderr
    assert best_cells(frames) == {4}
    assert autofocus(frames)["position"] == 4


@pytest.mark.parametrize("seed", range(12))
def test_any_spot_clipped_at_any_ceiling(seed):
    rng = np.random.default_rng(seed)
    truth = int(rng.integers(9))
    shape = {"texture": rng.choice([0, 20, 60]), "hard_edged": seed % 3 > 0}
    light = spot_sweep(10 ** rng.uniform(4, 6), truth, step=rng.uniform(0.8, 2), **shape)
    light = (light + rng.normal(0, 1, light.shape)).clip(0, 255) / 255
    frames = [
        (light * 255).round().astype(np.uint8),
        (light * 4095).round().astype(np.uint16),
        (light * 0.7).astype(np.float32),
        (np.stack([light, 0 * light, 0 * light], axis=3) * 255).astype(np.uint8),
    ][seed % 4]
    assert focus(saved(frames))["best"] == truth


@pytest.mark.parametrize("side", [2, 4, 5, 8])
def test_a_white_ruling_is_no_clipped_spot(side):
    board = np.add(*np.mgrid[:48, :64] // side) % 2 * 255.0
    frames = [ndimage.gaussian_filter(board, np.hypot(0.5, 0.4 * (z - 3))) for z in range(7)]
    result = focus(saved(np.uint8(np.round(frames))))
    assert (result["best"], result["measure"]) == (3, "smoothed")


@pytest.mark.parametrize(
    ("unlit", "black", "noise"),
    [
        ([8], 0, 250),
        ([0], 0, 0),
        ([4, 6], 2000, 900),
        ([0, 1, 2, 8, 9, 10], 100, 30),
        ([6], 60000, 100),
    ],
)
def test_unlit_frames_have_no_score(unlit, black, noise):
    frames = black + sweep(5).astype(np.float32)
    shape = frames[unlit].shape
    frames[unlit] = np.random.default_rng(0).normal(black, noise, shape).clip(0)
    result = focus(saved(frames))
    assert result["best"] == 5
    assert [z for z, score in enumerate(result["scores"]) if score is None] == unlit
    assert "unlit" in pixfuse("focus", "sweep.npy").stderr
    assert best_cells(frames) == {5}
    assert autofocus(frames)["position"] == 5


def test_a_peak_in_an_unlit_frame_is_weak():
    frames = sweep(5)
    frames[5] = 0
    assert focus(saved(frames))["status"] == "weak"


def test_a_lamp_that_fades_far_leaves_every_frame_lit():
    frames = (sweep(8) * 0.7 ** np.arange(11)[:, None, None]).astype(np.uint16)
    result = focus(saved(frames))
    assert (result["best"], result["status"]) == (8, "ok")
    assert None not in result["scores"]
    assert best_cells(frames) == {8}
    assert autofocus(frames)["position"] == 8


def test_maps_and_searches_allow_for_light_that_adds_no_detail():
    frames = sweep(3) // 2
    frames[:4] += 14000
    assert best_cells(frames, "--measure", "smoothed") == {4}, "the sweep shows nothing"
    assert best_cells(frames) == {3}
    assert autofocus(frames)["position"] == 3


def test_the_public_dark_series_on_a_stage_and_in_a_map():
    files = public_files("focus/camera-exposure/exp20_*")
    pattern = Path(files[0]).with_name("exp20_step{z}.png")
    assert autofocus_on(pattern, 9, "--measure", "smoothed")["position"] == 1
    result = autofocus_on(pattern, 9)
    assert (result["position"], result["status"]) == (0, "edge")

    def right_half(*flags):  # the spanners at the left lie at another depth
        cells = focus(*files, "--grid", "8x6", *flags)["cells"]
        return {cell["best"] for row in cells for cell in row[4:]}

    assert right_half("--measure", "smoothed") == {0, 1}
    assert right_half() == {0}


@pytest.mark.parametrize(
    ("kind", "channels"), [("u1", 1), ("u1", 3), ("u2", 3), ("f4", 1), ("f4", 3)]
)
def test_in_good_light_auto_gives_the_scores_of_smoothed(kind, channels):
    levels = sweep(3, 7)[..., None] * np.array([1, 0.8, 0.5])[:channels]
    frames = (levels / {"u1": 257, "u2": 1, "f4": 65535}[kind]).astype(kind)
    source = saved(frames)
    expected = focus(source, "--measure", "smoothed")["scores"]
    assert focus(source)["scores"] == pytest.approx(expected, rel=1e-9 if kind == "f4" else 1e-15)


def test_auto_does_not_see_colours_that_alpha_hides():
    frames = np.full((7, 96, 128, 2), 255, np.uint8)
    frames[..., 0] = sweep(3, 7) // 257
    frames[:, :, 64:] = 0
    frames[5, :, 64::4, 0] = 255
    save_frames(Path("frames"), frames)
    assert focus("frames")["best"] == 3
