"""`best_focus`, `sharpness` and `Autofocus` from Python."""

import numpy as np
import pytest

import pixfuse as pf
from libraries import same
from program import noise

SCENE = pf.resize(noise(32, 48), scale=2, filter="nearest")


def seen_from(distance):
    return pf.gaussian(SCENE, float(np.hypot(0.6, distance)))


def test_a_stack_a_list_and_a_file_give_one_answer():
    stack = np.stack([seen_from(0.5 * (z - 6.3)) for z in range(15)])
    result = pf.best_focus(stack)
    assert (result.best, result.status, result.cells) == (6, "ok", [])
    assert result.peak == pytest.approx(6.3, abs=0.15)
    pf.write("stack.tif", stack, layout="nhw")
    for other in (list(stack), pf.read("stack.tif"), pf.pages("stack.tif")):
        same(pf.best_focus(other).scores, result.scores)
    same(pf.best_focus(stack, "gradient").scores, pf.focus(stack, "gradient", layout="nhw"))
    assert pf.best_focus(stack[:5]).status == "edge"
    with pytest.raises(TypeError, match="pages"):
        pf.best_focus("stack.tif")
    with pytest.raises(ValueError, match="frame"):
        pf.best_focus([])


def test_a_colour_photo_is_one_frame_and_no_stack_of_its_rows():
    photo = pf.rgb(SCENE)
    result = pf.best_focus(photo, grid=2)
    assert result.scores.tolist() == [pf.focus(photo)]
    same(
        np.array([[cell.scores[0] for cell in row] for row in result.cells]),
        pf.focus(photo, grid=2),
    )


def test_scores_of_ones_own_are_judged():
    scores = np.exp(-((np.arange(15) - 6.3) ** 2) / 18)
    scores[12] = np.nan
    result = pf.judge_focus(scores)
    assert (result.best, result.status) == (6, "ok")
    assert result.peak == pytest.approx(6.3)  # the logarithm of a Gaussian is a parabola


def test_stray_light_is_reported():
    steady = [pf.add(seen_from(0.3 * (z - 6)) // 2, 20) for z in range(13)]
    assert not pf.best_focus(steady).stray_light
    lit = [frame + np.uint8(60 * (z % 2 == 0)) for z, frame in enumerate(steady)]
    assert pf.best_focus(lit, "smoothed").best != 6
    result = pf.best_focus(lit)
    assert (result.best, result.stray_light) == (6, True)


def test_a_region_a_grid_and_steps_before():
    tilted = [np.hstack([seen_from(z - 2), seen_from(z - 6)]) for z in range(9)]
    assert pf.best_focus(tilted, region=(96, 0, 96, 64)).best == 6
    cells = pf.best_focus(tilted, grid=(2, 3)).cells
    assert [[cell.best for cell in row] for row in cells] == [[2, 6]] * 3
    left = np.hstack([np.ones_like(SCENE), np.zeros_like(SCENE)])
    assert pf.best_focus(tilted, pre="mask $left", variables={"left": left}).best == 2


def test_sharpness_finds_the_sharp_part():
    sharp, soft = (pf.gaussian(noise(400, 400), sigma) for sigma in (0.8, 2.5))
    found = pf.sharpness(np.hstack([soft, sharp]))
    assert found.score > pf.sharpness(soft).score
    assert found.sharpest[0] + found.sharpest[2] / 2 > 400


def test_autofocus_drives_a_stage():
    search = pf.Autofocus(-50, 50, backlash=1)
    visited = []
    for move in search:
        visited.append(move.position)
        if move.grab:
            search.tell(pf.focus(seen_from((move.position - 12.3) / 6)))
    result = search.result
    assert result.status == "ok"
    assert result.position == visited[-1] == pytest.approx(12.3, abs=0.5)
    assert -50 <= min(visited) <= max(visited) <= 50
    assert {position for position, _ in result.samples} <= set(visited)
    with pytest.raises(ValueError, match="range"):
        pf.Autofocus(5, 5)


def test_a_stepper_motor_is_given_whole_steps():
    search = pf.Autofocus(0, 1000, resolution=4)
    for move in search:
        assert move.position % 4 == 0
        if move.grab:
            search.tell(pf.focus(seen_from((move.position - 617) / 60)))
    assert search.result.position == pytest.approx(617, abs=5)


def test_faults_of_the_light_are_reported():
    frames = [seen_from(0.5 * (z - 5)).astype(np.float32) for z in range(11)]
    frames[8] = np.random.default_rng(0).random(SCENE.shape, np.float32)
    frames[5][9, 9] = np.nan
    result = pf.best_focus(frames)
    assert (result.best, result.status, result.unlit, result.clipped) == (5, "ok", (8,), False)
    frames[5][:] = np.nan
    with pytest.raises(ValueError, match="100% of frame 5 is NaN"):
        pf.best_focus(frames)


def test_autofocus_takes_a_frame_again_if_the_light_failed():
    search = pf.Autofocus(-50, 50)
    for count, move in enumerate(search):
        frame = seen_from((move.position - 15) / 6)
        search.tell_frame(frame % 2 if count == 4 else frame)
    (missed, score), (again, _) = search.result.samples[4:6]
    assert np.isnan(score)
    assert again == missed
    assert (search.result.position, search.result.status) == (pytest.approx(15, abs=0.5), "ok")
