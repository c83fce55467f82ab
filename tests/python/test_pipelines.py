"""Pipelines as values, the steps' functions and methods, and errors."""

import copy
import inspect
import pickle
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pixfuse as pf
from libraries import reference, same
from pixfuse._descriptors import STEPS
from program import apply, noise, refusal


def test_a_pipeline_is_a_value():
    parsed = pf.Pipeline("GRAY\nbox size=11 border=mirror")
    built = pf.Pipeline().gray().box(11)
    for other in (built, pf.Pipeline("gray") | "box 11", pickle.loads(pickle.dumps(parsed))):
        assert other == parsed
        assert hash(other) == hash(parsed)
    assert copy.deepcopy(parsed) == eval(repr(parsed), {"Pipeline": pf.Pipeline}) == parsed
    assert parsed != built.invert()
    assert parsed != str(parsed)
    assert b"pixfuse._" not in pickle.dumps(parsed)  # a stored pickle needs only public names
    assert pf.Pipeline("add $B | box $a | stats").variable_names == ["a", "b"]
    assert (parsed.measures, parsed.count().measures) == (False, True)


@pytest.mark.parametrize(
    ("built", "text"),
    [
        (
            lambda p: p.box((5, 3), border="constant", fill=(1, 2.5, 3)),
            "box 5x3 border=constant fill=1,2.5,3",
        ),
        (
            lambda p: p.resize(scale=np.float32(0.5), antialias=False),
            "resize scale=0.5 antialias=false",
        ),
        (lambda p: p.gaussian(None, size=np.int64(5)), "gaussian size=5"),
        (lambda p: p.convolve(np.array([[1, 2], [3, 4]])), "convolve 1,2/3,4"),
        (lambda p: p.convolve(np.eye(2, dtype=bool)), "convolve 1,0/0,1"),
        (lambda p: p.affine([np.array([1, 0, 1e-7]), (0, 1, 0)]), "affine 1,0,1e-7,0,1,0"),
        (lambda p: p.translate(("$dx", -2)), "translate $dx,-2"),
        (lambda p: p.divide(p.close(31), scale=255), "divide (close 31) scale=255"),
        (
            lambda p: p.convert(np.uint16).convert("u8").convert(np.dtype("f4")),
            "convert u16 | convert u8 | convert f32",
        ),
    ],
)
def test_python_values_become_pipeline_text(built, text):
    assert built(pf.Pipeline()) == pf.Pipeline(text)


def test_a_value_is_never_taken_for_more_steps():
    with pytest.raises(ValueError, match="the size of box must be"):
        pf.Pipeline().box("3 | invert")


@pytest.mark.parametrize("name", STEPS)
def test_each_step_has_a_function_and_a_method(name):
    """Both are given the step's own example, and must agree with the text."""
    step = STEPS[name]
    text = next(each for each in step.example.split(" | ") if each.split()[0] == name)
    text = step.example if text.count("(") > text.count(")") else text
    words = shlex.split(text if '"' in text else text.replace("(", "'(").replace(")", ")'"))[1:]
    bare = [word for word in words if "=" not in word]
    named = dict(word.split("=") for word in words if "=" in word)
    assert getattr(pf.Pipeline(), name)(*bare, **named) == pf.Pipeline(text)

    image = noise(40, 56, 3)
    variables = dict.fromkeys(pf.Pipeline(text).variable_names, noise(40, 56))
    function = getattr(pf, name)
    if name == "use":  # by itself, it would throw the input away
        with pytest.raises(pf.Error, match="nothing of the input is left"):
            function(image, *bare, variables=variables)
    else:
        np.testing.assert_equal(
            function(image, *bare, **named, variables=variables),
            reference(text, image, variables=variables),
        )
    assert function.__doc__.startswith(step.summary)
    assert list(inspect.signature(function).parameters)[1 : 1 + len(step.parameters)] == list(
        step.parameters
    )
    assert pickle.loads(pickle.dumps(function)) is function


def test_signatures_show_the_defaults():
    assert str(inspect.signature(pf.Pipeline().sauvola)) == (
        "(size, *, k=0.2, range=None, border='mirror', fill=0)"
    )


def test_a_function_takes_an_image_as_its_operand():
    image, dark = noise(9, 11), noise(11, 9).T
    same(pf.subtract(image, dark), np.maximum(image, dark) - dark)
    with pytest.raises(TypeError, match=r"write operand='\$name'"):
        pf.Pipeline().subtract(dark)


def test_wrong_calls():
    with pytest.raises(TypeError, match=r"as in \(640, 480\)"):
        pf.Pipeline().resize(640, 480)
    with pytest.raises(TypeError, match="two values for size"):
        pf.Pipeline().box(3, size=3)
    with pytest.raises(ValueError, match="no parameter 'bordr'; did you mean 'border'"):
        pf.box(noise(4, 4), 3, bordr="wrap")
    with pytest.raises(ValueError, match="box needs its size"):
        pf.box(noise(4, 4))


def test_it_agrees_with_the_command():
    text, image = "gray | divide (close 9) scale=255 | sauvola 15", noise(40, 50, 3)
    same(pf.Pipeline(text)(image), apply(text, image))
    with pytest.raises(ValueError, match="did you mean 'gaussian'") as caught:
        pf.Pipeline("gray | guassian 2")
    assert f"pixfuse: {caught.value}\n" == refusal("explain", "gray | guassian 2", "--size", "9x9")


@pytest.mark.parametrize(
    ("call", "built_in", "category"),
    [
        (lambda: pf.Pipeline("nothing"), ValueError, "pipeline"),
        (lambda: pf.invert(noise(4, 4), threads=-1), ValueError, "argument"),
        (lambda: pf.invert(np.ones((4, 4), np.float64)), ValueError, "unsupported"),
        (lambda: pf.resize(noise(4, 4), scale=1e5), ValueError, "limit"),
        (lambda: pf.read("absent \udcff.png"), FileNotFoundError, "file"),
        (lambda: pf.read(pf.encode(noise(40, 40), "png")[:200]), OSError, "file"),
        (lambda: pf.invert(noise(4, 4), device="cuda:99"), RuntimeError, "device"),
    ],
)
def test_errors_are_built_in_ones_with_a_category(call, built_in, category):
    with pytest.raises(built_in) as caught:
        call()
    travelled = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(travelled, pf.Error)
    assert (travelled.category, str(travelled)) == (category, str(caught.value))


def test_the_axes_of_measurements():
    image = noise(12, 20, 3)
    counts = [np.bincount(image[..., c].ravel(), minlength=256) for c in range(3)]
    same(pf.histogram(image), np.array(counts, float))
    grid = pf.focus(image[..., 0], "normalized-variance", grid=(4, 2))
    cells = image[..., 0].reshape(2, 6, 4, 5)
    np.testing.assert_allclose(grid, cells.var((1, 3)) / cells.mean((1, 3)))
    assert isinstance(pf.count(image), float)
    assert pf.count(image, regions=[[0, 0, 3, 2], [0, 0, 1, 1]]).tolist() == [6, 1]
    assert pf.stats(image, regions=[])["mean"].shape == (0, 3)
    assert pf.count([]) == []


def test_explain_and_transform_need_only_a_size():
    plan = pf.Pipeline("gray | box 11").explain((3840, 2160), device="cuda")
    assert (plan.device, plan.shape, plan.dtype, plan.kernels) == (
        "cuda:0",
        (2160, 3840),
        "uint8",
        1,
    )
    assert all(operation in str(plan) for operation in plan.passes[0][1])
    assert pf.Pipeline().explain((4, 2), channels=2, dtype=np.float32)[1:3] == (
        (2, 4, 2),
        "float32",
    )
    matrix = pf.Pipeline("resize 640 fit=pad fill=114").transform((1920, 1080))
    np.testing.assert_allclose(matrix @ (-0.5, -0.5, 1), (-0.5, 139.5, 1))
    with pytest.raises(ValueError, match=r"\(width, height\)"):
        pf.Pipeline().explain((1080, 1920, 3))


def test_a_prepared_run_keeps_its_variables():
    frames = noise(3, 9, 11)
    motion = pf.Pipeline("absdiff $before | threshold $level | count")
    ready = motion.prepare(
        frames[0], variables={"before": frames[0], "level": 50}, store_measured=True
    )
    out = np.zeros_like(frames[0])
    for before, variables in ((0, None), (1, {"BEFORE": frames[1]})):
        moved = abs(frames[2].astype(int) - frames[before]) >= 50
        assert ready(frames[2], out=out, variables=variables) == moved.sum()
        same(out != 0, moved)
    moved = abs(frames[2].astype(int) - frames[0]) >= 60
    assert ready(frames[2], out=out, variables={"level": 60}) == moved.sum()
    same(out != 0, moved)


def test_a_prepared_run_takes_batches_and_any_strides():
    ready = pf.Pipeline("invert").prepare((11, 9), layout="nchw")
    images = noise(2, 9, 11, 3).transpose(0, 3, 1, 2)
    same(ready(images), 255 - images)


def test_the_stubs_type_a_users_program():
    pytest.importorskip("mypy")
    shutil.copytree(Path(pf.__file__).parent, "pixfuse")  # here, mypy reports the stubs' faults too
    Path("user.py").write_text(
        "import pixfuse as pf\n"
        "blur: pf.Pipeline = pf.Pipeline().gray().box((5, 3), border='wrap') | 'invert'\n"
        "pf.write('a.png', pf.resize(blur(pf.read('a.jpg')), long=64, order='bgr'), quality=9)\n"
        "pf.Pipeline().box(3, border='reflect')\n"
        "pf.gaussian(None, sigma=2, threads='many')\n"
    )
    command = [sys.executable, "-m", "mypy", "--strict", "user.py"]
    lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    places = [line.partition(": ")[0] for line in lines if ": error:" in line]
    assert places == ["user.py:4", "user.py:5"], lines
