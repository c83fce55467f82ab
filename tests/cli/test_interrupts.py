"""`pixfuse run` with signals, pipes and terminals. A named pipe holds it at a known point."""

import os
import pty
import re
import signal
import time

import numpy as np
import pytest

from folders import levels, open_when_read, put, start, tree
from program import noise, npy_bytes, pixfuse


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_keeps_what_is_done_and_starts_nothing_more(number, status):
    put("a.npy", 1)
    put("c.npy", 3)
    os.mkfifo("b.npy")
    command = ("", "a.npy", "b.npy", "c.npy", "-o", "out/", "--threads", 1)
    program = start(*command)
    pipe = open_when_read("b.npy")
    program.send_signal(number)
    summary = program.communicate(timeout=60)[1].decode()
    os.close(pipe)
    assert program.returncode == status
    assert re.fullmatch("pixfuse: interrupted: 1 of 3 inputs were done.*second\n", summary)
    assert tree("out") == ["a.npy"]

    os.remove("b.npy")
    put("b.npy", 2)
    assert "1 done before" in pixfuse("run", *command, "--resume").stderr
    assert levels("out") == {"a.npy": 1, "b.npy": 2, "c.npy": 3}


def test_ctrl_c_discards_a_stack_that_is_half_written():
    put("stack.npy", noise(2000, 4, 4, 3))
    put("out.npy", 9)
    # Its histograms are more than a pipe holds, so it cannot finish before they are read.
    program = start("histogram", "stack.npy", "-o", "out.npy", "--json")
    assert b'"frame": 0' in program.stdout.readline()
    program.send_signal(signal.SIGINT)
    assert program.communicate(timeout=60)[1] == b""
    assert program.returncode == 130
    assert sorted(os.listdir()) == ["out.npy", "stack.npy"]
    assert np.load("out.npy").shape == (4, 6)


def test_a_closed_pipe_ends_a_folder_quietly():
    for index in range(300):
        put(f"in/{index}.npy", noise(4, 4, 3))
    program = start("histogram", "in", "--csv")
    program.stdout.readline()
    program.stdout.close()
    assert program.stderr.read() == b""
    assert program.wait() == -signal.SIGPIPE
    program.stderr.close()


def read_until(descriptor, pattern):
    text = ""
    while not re.search(pattern, text):
        text += os.read(descriptor, 4096).decode()
    return text


def held_after_one_file(*options, **more):
    put("a.npy", 1)
    os.mkfifo("b.npy")
    environment = {**os.environ, "TERM": "xterm"}
    program = start("", "a.npy", "b.npy", "-o", "out/", *options, env=environment, **more)
    return program, open_when_read("b.npy")


def release(program, pipe):
    os.write(pipe, npy_bytes(noise(2, 2)))
    os.close(pipe)
    stderr = program.communicate(timeout=60)[1]
    assert program.returncode == 0
    return stderr


def test_a_terminal_gets_a_bar_that_gives_way_to_the_summary():
    terminal, device = pty.openpty()
    held = held_after_one_file(stderr=device)
    bar = read_until(terminal, "left")
    release(*held)
    rest = read_until(terminal, "\n")
    os.close(device)
    os.close(terminal)
    assert re.search(r"\[#{12}-{12}\] 50%  1/2 files  [\d.]+/s  [\d.]+ s left", bar)
    assert re.search(r"\r\x1b\[Kpixfuse: 2 of 2 inputs were done[^\r]*\r\n$", rest)


def test_a_log_gets_no_bar():
    held = held_after_one_file()
    time.sleep(0.4)  # by when a terminal has one
    assert re.fullmatch(b"pixfuse: 2 of 2 [^\r]*\n", release(*held))


def test_quiet_leaves_a_terminal_empty():
    terminal, device = pty.openpty()
    held = held_after_one_file("--quiet", stderr=device)
    time.sleep(0.4)
    release(*held)
    os.write(device, b"end")
    assert read_until(terminal, "end") == "end"
    os.close(device)
    os.close(terminal)
