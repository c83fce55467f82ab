"""Ctrl-C ends a long call midway."""

import contextlib
import os
import signal

import numpy as np
import pytest

import pixfuse as pf
from libraries import reference, same
from program import noise

SLOW = " | ".join(["median 31"] * 40)


@contextlib.contextmanager
def ctrl_c():
    """It comes while the block is in the library, and must end the block."""
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


@pytest.mark.parametrize(
    "call",
    [
        lambda image, out: pf.Pipeline(SLOW)(image, out=out),
        lambda image, out: pf.Pipeline(SLOW)(image, out=out, threads=1),
        lambda image, out: pf.Pipeline(SLOW)(image, out=out, device="reference"),
        lambda image, out: pf.Pipeline(SLOW)([image], out=[out]),
        lambda image, out: pf.Pipeline(SLOW).prepare(image, device="cpu")(image, out=out),
        lambda image, out: pf.Pipeline(f"{SLOW} | count")(image, out=out),
        lambda image, out: pf.Pipeline(f"{SLOW} | resize 1x1")(image, out=out[-1:, -1:]),
    ],
    ids=["all threads", "one thread", "reference", "list", "prepared", "measurement", "one row"],
)
def test_a_run_stops_before_its_last_pixel(call):
    image = noise(2000, 2000) | 1
    out = np.zeros_like(image)
    with ctrl_c():
        call(image, out)
    assert out[-1, -1] == 0


def test_the_pipeline_is_right_afterwards():
    pipeline = pf.Pipeline("median 31 | box 3")
    frames = noise(1, 40, 50, 1).repeat(20_000, axis=0)
    out = np.zeros_like(frames)
    with ctrl_c():
        pipeline(frames, out=out, device="cpu")
    assert not out[-1].any()
    same(pipeline(frames[0], device="cpu"), reference(str(pipeline), frames[0]))


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.png", {"effort": 9}), ("a.webp", {}), ("a.tif", {"compression": "deflate", "effort": 9})],
)
def test_an_interrupted_write_leaves_no_file(name, options):
    image = noise(3000, 3000, 3) & 7
    with ctrl_c():
        pf.write(name, image, **options)
    assert os.listdir() == []


def test_a_handler_that_returns_lets_the_call_go_on_and_may_call_pixfuse():
    image, seen = noise(1200, 1200), []
    pipeline = pf.Pipeline("median 31 | median 31")
    expected = pipeline(image)
    before = signal.signal(signal.SIGALRM, lambda *_: seen.append(pf.count(image[:9] | 1)))
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.01)
    try:
        result = pipeline(image)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert set(seen) == {9 * 1200}
    same(result, expected)
