"""What one call of `read` may use: memory, formats and open files."""

import contextlib
import io
import os
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pixfuse as pf
from libraries import same
from program import noise

MEGABYTE = 1 << 20


def flat(level, side=1024):
    return np.full((side, side), level, np.uint8)


@contextlib.contextmanager
def few_open_files():
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    in_use = max(map(int, os.listdir("/proc/self/fd")))
    resource.setrlimit(resource.RLIMIT_NOFILE, (in_use + 16, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


def animation(name, frames):
    first, *rest = (Image.fromarray(flat(level, 512)).convert("RGB") for level in range(frames))
    first.save(name, save_all=True, append_images=rest, lossless=True, method=0)
    return name


@pytest.mark.parametrize("name", ["many.webp", "many.png", "many.tif"])
@pytest.mark.parametrize("meta", [False, True])
def test_max_memory_covers_all_pages(name, meta):
    animation(name, 20)  # 15 MiB
    for source in (name, [name], Path(name).read_bytes()):
        with pytest.raises(pf.Error, match="max_memory") as refusal:
            pf.read(source, meta=meta, max_pixels=1_000_000, max_memory="12M")
        assert refusal.value.category == "limit"
    assert pf.read([name], max_memory="30M")[0][:, 0, 0, 0].tolist() == list(range(20))
    assert [page[0, 0, 0] for page in pf.pages(name, max_memory="12M")] == list(range(20))
    with pytest.raises(pf.Error, match="max_memory"):
        next(pf.pages(name, max_memory="500K"))


@pytest.mark.parametrize("threads", [1, 0])
def test_max_memory_covers_all_files_of_a_list(threads):
    Image.fromarray(flat(7, 256)).save("a.png")
    # The first 256 take 16 MiB, so the limit must last from one batch to the next.
    with pytest.raises(pf.Error, match=r"a\.png: .*max_memory"):
        pf.read(["a.png"] * 400, max_memory=20 * MEGABYTE, threads=threads)
    assert len(pf.read(["a.png"] * 300, max_memory=20 * MEGABYTE, threads=threads)) == 300


def test_decoders_take_turns_where_only_one_fits():
    image = pf.gaussian(noise(1024, 1024), 3)
    Image.fromarray(image).save("a.jpg", progressive=True)  # 2 MiB of coefficients
    for result in pf.read(["a.jpg"] * 4, max_memory="7.5M"):
        same(result, np.asarray(Image.open("a.jpg")))
    with pytest.raises(pf.Error, match="max_memory"):
        pf.read(["a.jpg"] * 4, max_memory="5.5M")


def test_an_endless_binary_file_is_refused():
    class Endless(io.RawIOBase):
        def read(self, size=-1):
            return bytes(size)

    for call in (pf.read, pf.pages, lambda file, **limit: pf.read([file], **limit)):
        with pytest.raises(pf.Error, match="max_memory"):
            call(Endless(), max_memory="3M")


def test_binary_files_are_not_all_held_at_once():
    content = pf.encode(flat(7), "pgm")
    assert len(pf.read([io.BytesIO(content) for _ in range(10)], max_memory="13M")) == 10


def test_the_default_follows_what_the_process_may_use():
    Image.fromarray(flat(0, 4096)).save("a.png")
    script = """
import resource, pixfuse as pf
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (40 << 20),) * 2)
pf.read(["a.png"] * 2, threads=1)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert b"max_memory raises it" in result.stderr


@pytest.mark.parametrize("size", ["", "much", "5X", "1.2.3M", 0, -1, float("nan")])
def test_a_bad_size_is_named(size):
    with pytest.raises(ValueError, match="is not a size"):
        pf.read(b"P5 1 1 255 a", max_memory=size)


def test_formats_are_told_by_content():
    Image.fromarray(flat(7, 8)).save("a.png", format="TIFF")
    Image.fromarray(flat(7, 8)).save("b.png")
    for call in (pf.read, pf.pages, lambda name, **only: pf.read(["b.png", name], **only)):
        with pytest.raises(pf.Error, match=r"a\.png: .*TIFF"):
            call("a.png", formats=["jpeg", "png"])
    same(pf.read("a.png", formats="tiff"), flat(7, 8))
    with pytest.raises(ValueError, match="is empty"):
        pf.read("b.png", formats=[])


@pytest.mark.parametrize("pages", [1, 3])
def test_a_list_has_one_file_open_for_each_worker(pages):
    paths = [f"{level}.tif" for level in range(256)]
    for level, path in enumerate(paths):
        pf.write(path, [flat(level, 8)] * pages)
    with few_open_files(), ThreadPoolExecutor(4) as callers:
        lists = list(callers.map(lambda _: pf.read(paths, threads=2), range(8)))
    assert [[image.max() for image in images] for images in lists] == [list(range(256))] * 8


def test_the_first_bad_file_of_a_list_is_named():
    pf.write("good.png", noise(40, 40))
    Path("cut.png").write_bytes(Path("good.png").read_bytes()[:900])
    for _ in range(20):
        with pytest.raises(OSError, match=r"cut\.png"):
            pf.read(["good.png", "cut.png", "absent.png"])


def test_jpegs_wait_for_the_gpus_batch_with_their_files_closed():
    """A GPU does not take CMYK, so these go the whole way on a machine that has none."""
    for level in (0, 255):
        Image.new("CMYK", (64, 64), (0, 0, 0, level)).save(f"{level}.jpg")
    pf.write("gray.png", flat(7, 8))
    paths = ["0.jpg", "gray.png", "255.jpg"] * 100
    with few_open_files():
        images = pf.read(paths, decode="gpu", device="cpu", threads=2)
    assert [image.max() for image in images] == [255, 7, 0] * 100
    Path("cut.jpg").write_bytes(Path("0.jpg").read_bytes()[:-20])
    with pytest.raises(OSError, match=r"^cut\.jpg: "):
        pf.read(["0.jpg", "cut.jpg"], decode="gpu", device="cpu")
