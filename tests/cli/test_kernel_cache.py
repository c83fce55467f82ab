"""The kernel cache as several users of one GPU meet it."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from program import noise, npy_bytes, pixfuse

COMMAND = ("run", "gray | threshold otsu | open 3", "-", "-o", "-", "--format", "npy")
IMAGE = npy_bytes(noise(40, 60, 3) // np.uint8(2))


@pytest.fixture
def run_with_cache():
    lines = pixfuse("devices").text.splitlines()
    if not any(line.startswith("cuda") and "not usable" not in line for line in lines):
        pytest.skip("there is no GPU")
    expected = pixfuse(*COMMAND, "--device", "cpu", stdin=IMAGE).stdout

    def run(folder):
        variables = os.environ | {"PIXFUSE_CACHE_DIR": str(folder)}
        assert pixfuse(*COMMAND, "--device", "cuda", stdin=IMAGE, env=variables).stdout == expected

    return run


def entries(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_eight_processes_fill_one_cache_and_a_ninth_mends_it(run_with_cache, tmp_path):
    cache = tmp_path / "cache"
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(run_with_cache, [cache] * 8))
    whole = entries(cache)
    assert len(whole) == 3  # two passes and a summary, with no temporary file left

    damaged = {}
    for index, path in enumerate(path for path in cache.rglob("*") if path.is_file()):
        content = whole[path.name]
        damaged[path.name] = (content[:100], b"", content[:-9] + b"\x55" * 9)[index]
        path.write_bytes(damaged[path.name])
    run_with_cache(cache)
    assert entries(cache).keys() == whole.keys()
    assert all(content != damaged[name] for name, content in entries(cache).items())


def test_a_cache_that_cannot_be_written_is_no_error(run_with_cache):
    run_with_cache("/proc/pixfuse")
