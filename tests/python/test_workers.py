"""Threads, forked and spawned processes, and what importing does."""

import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pixfuse as pf
from libraries import reference, same
from program import noise

TEXT = "gaussian 2 | resize 64x48"

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def test_threads_share_a_pipeline():
    pipeline = pf.Pipeline(TEXT)
    images = [noise(40 + index % 20, 70, 3) for index in range(80)]
    with ThreadPoolExecutor(8) as pool:
        for result, image in zip(pool.map(pipeline, images), images, strict=True):
            same(result, pipeline(image))


def test_python_runs_on_during_a_call():
    """Only a thread that runs during the call can see a result that is half written."""
    image = np.full((3000, 1500), 9, np.uint8)
    pipeline = pf.Pipeline("median 5")

    def seen_half_done():
        out = np.zeros_like(image)
        worker = threading.Thread(target=lambda: pipeline(image, out=out, threads=1))
        worker.start()
        seen = False
        while worker.is_alive():
            first, last = out[::2999, 0].tolist()  # both are read without a switch of threads
            seen = seen or first != last
        return seen

    assert any(seen_half_done() for _ in range(50))


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_worker_processes(start):
    pipeline, image = pf.Pipeline(TEXT), noise(900, 1200)
    expected = pipeline(image)  # large enough to start the threads that a fork leaves behind
    with multiprocessing.get_context(start).Pool(1) as pool:
        same(pool.apply_async(pipeline, [image]).get(60), expected)
        with pytest.raises(ValueError, match="float64"):
            pool.apply_async(pipeline, [np.ones((2, 2))]).get(60)


class Photos:
    def __init__(self, paths):
        self.paths, self.pipeline = paths, pf.Pipeline(TEXT)

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        return self.pipeline(pf.read(self.paths[index]))


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_data_loader_workers(start):
    data = pytest.importorskip("torch.utils.data")
    images = [noise(600 + index, 900, 3) for index in range(4)]
    for index, image in enumerate(images):
        pf.write(f"{index}.ppm", image)
    photos = Photos([*(f"{index}.ppm" for index in range(4)), "absent.ppm"])
    photos[0]
    batches = iter(
        data.DataLoader(photos, 4, num_workers=1, multiprocessing_context=start, timeout=60)
    )
    same(next(batches).numpy(), np.stack([reference(TEXT, image) for image in images]))
    with pytest.raises(FileNotFoundError, match=r"absent\.ppm"):
        next(batches)


def test_importing_and_small_work_load_nothing_heavy():
    program = (
        "import sys, numpy, pixfuse\n"
        "pixfuse.box(numpy.zeros((64, 64), 'u1'), 3)\n"
        "print(*sys.modules, open('/proc/self/maps').read())"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert "libpixfuse" in loaded.stdout
    assert not {"torch", "cupy", "PIL", "dask"} & set(loaded.stdout.split())
    assert not any(name in loaded.stdout for name in ("libcuda", "libnvrtc", "libavcodec"))
