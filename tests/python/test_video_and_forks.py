"""A forked child is refused its parent's readers and writers, and does them no harm."""

import subprocess
import sys

import pytest

from clips import needs_ffmpeg

PROGRAM = """
import os, signal, sys, threading
import numpy as np
import pixfuse as pf

def in_a_child(*calls):
    '''It leaves as a program does, through every destructor and exit handler.'''
    if child := os.fork():
        assert os.waitpid(child, 0)[1] == 0
        return
    signal.alarm(60)
    for call in calls:
        try:
            call()
        except ValueError as error:
            assert "before the process forked" in str(error), error
        else:
            sys.exit("it was not refused")
    assert next(pf.VideoReader("test", live=True, size=(64, 48))).shape == (48, 64, 3)
    sys.exit(0)

name = sys.argv[1]
frames = [np.full((48, 64, 3), 10 * index, np.uint8) for index in range(20)]
writer = pf.VideoWriter(name)
for frame in frames[:10]:
    writer.write(frame)
in_a_child(lambda: writer.write(frames[0]), writer.close)
in_a_child()
for frame in frames[10:]:
    writer.write(frame)
writer.close()

reader = pf.VideoReader(name)
read = [next(reader)]
camera = pf.VideoReader("test", live=True, size=(64, 48), fps=2)
next(camera)
waiting = threading.Thread(target=next, args=[camera])  # it holds the reader's lock
waiting.start()
in_a_child(lambda: list(reader), reader.pause, lambda: next(camera))
waiting.join()
np.testing.assert_allclose(read + list(reader), frames, atol=3)
"""


@pytest.mark.parametrize("name", ["a.y4m", pytest.param("a.mkv", marks=needs_ffmpeg)])
def test_a_child_is_refused_and_the_parent_goes_on(name):
    subprocess.run([sys.executable, "-c", PROGRAM, name], check=True, timeout=200)
