"""`Loader`, against `read` and a call for each batch. On the stand-in, it runs for a GPU too."""

import io
import itertools
import os
import pickle
import signal
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pixfuse as pf
from libraries import same
from program import noise

SMALL = "rgb | resize short=12 | crop 10 | normalize imagenet | planar"


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not any(each.usable for each in pf.devices()[1:]):
        pytest.skip("there is no GPU")
    return request.param


@pytest.fixture
def paths():
    """Gray and colour, of many sizes, with some that are not baseline JPEG."""
    names = []
    for i in range(23):
        pixels = noise(20 + i, 45 - i) if i % 5 == 0 else noise(20 + i, 45 - i, 3)
        names.append(f"{i}.png" if i % 7 == 3 else f"{i}.jpg")
        Image.fromarray(pixels).save(names[-1], progressive=i == 4, subsampling=i % 3)
    return names


def tiny(count):
    return [pf.encode(np.full((1, 1), i, np.uint8), "pgm") for i in range(count)]


def order_of(loader):
    batches = list(loader)
    for images, indices in batches:
        same(images.ravel().astype(np.int64), indices)
    return [int(index) for _, indices in batches for index in indices]


def on_host(value):
    if isinstance(value, dict):
        return {name: on_host(each) for name, each in value.items()}
    if isinstance(value, list):
        return [on_host(each) for each in value]
    return value.numpy() if isinstance(value, pf.DeviceArray) else value


def assert_alike(actual, expected):
    assert type(actual) is type(expected)
    if isinstance(expected, dict):
        assert list(actual) == list(expected)
        actual, expected = list(actual.values()), list(expected.values())
    if not isinstance(expected, list):
        return same(actual, expected)
    for pair in zip(actual, expected, strict=True):
        assert_alike(*pair)


@pytest.mark.parametrize(
    "text",
    [
        SMALL,
        "",
        "resize 9x7",
        "gray | box 3 | resize 9x7",
        "rgb | resize long=16",
        "rgb | stats",
        "gray | output whole | resize 8x8 | output small | threshold $level | count | output n",
    ],
)
def test_a_batch_is_what_a_call_on_its_files_gives(paths, device, text):
    settings = {"variables": {"level": 100}}
    loader = pf.Loader(paths, text, batch_size=6, device=device, shuffle=True, **settings)
    batches = list(loader)  # so each must outlast the making of the others
    assert [len(indices) for _, indices in batches] == [6, 6, 6, 5]
    assert len(loader) == 4
    for batch, indices in batches:
        expected = pf.Pipeline(text)(pf.read([paths[i] for i in indices]), **settings)
        assert_alike(on_host(batch), expected)


def test_a_view_keeps_its_batch_from_being_used_again():
    kept = [images[1:].ravel() for images, _ in pf.Loader(tiny(90), "resize 1x1", batch_size=2)]
    assert np.concatenate(kept).tolist() == list(range(1, 90, 2))


def test_its_pixels_are_pillows_upright(device):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(noise(30, 50, 3)).save("turned.jpg", exif=exif)
    expected = np.array(Image.open("turned.jpg"))
    for orient, pixels in ((True, np.rot90(expected, -1)), (False, expected)):
        ((batch, _),) = pf.Loader(["turned.jpg"], device=device, kind="numpy", orient=orient)
        same(np.asarray(batch[0]), pixels)


def test_any_kind_of_file_serves_and_little_memory_changes_nothing(paths, device):
    contents = [Path(path).read_bytes() for path in paths]
    expected = pf.Pipeline(SMALL)(pf.read(paths))
    with open(paths[0], "rb") as opened:
        mixed = [opened, Path(paths[1]), bytearray(contents[2]), *contents[3:]]
        for files, more in (
            (mixed, {}),
            (np.array(paths), {"threads": 1, "ahead": 1}),
            (iter(contents), {"decode": "cpu"}),
            (paths, {"max_memory": "400k"}),
        ):
            ((batch, _),) = pf.Loader(files, SMALL, batch_size=99, device=device, **more)
            same(on_host(batch), expected)


def test_an_image_variable_and_a_white_level_reach_the_batch(device):
    pf.write("a.tif", pf.convert(np.array([[51, 255]], np.uint8), "u16", bits=12))
    dark = np.array([[20, 30]], np.uint16)
    options = {"batch_size": 2, "device": device, "kind": "numpy", "variables": {"dark": dark}}
    ((batch, _),) = pf.Loader(["a.tif"] * 2, "subtract $dark", **options)
    assert batch.ravel().tolist() == [819 - 20, 4095 - 30] * 2
    assert batch.white == 4095


def test_the_order_depends_only_on_the_seed_and_the_epoch():
    files = tiny(50)
    first = order_of(pf.Loader(files, shuffle=True, seed=3))
    assert first[:6] == [43, 6, 13, 31, 26, 1]  # a release must not change it
    assert sorted(first) == list(range(50))
    loader = pf.Loader(files, batch_size=7, threads=3, shuffle=True, seed=3)
    assert order_of(loader) == order_of(loader) == first
    loader.set_epoch(1)
    assert first != order_of(loader) != order_of(pf.Loader(files, shuffle=True, seed=4))
    assert order_of(pf.Loader(files, batch_size=7)) == list(range(50))


@pytest.mark.parametrize(("count", "world"), [(10, 2), (11, 3), (2, 5), (0, 2)])
@pytest.mark.parametrize("as_files", [list, iter])
def test_shards_cover_every_file_and_have_equal_lengths(count, world, as_files):
    files = tiny(count)
    for rank in range(world):
        taken = [i % count for i in range(rank, count + -count % world, world)]
        options = {"batch_size": 3, "shard": (rank, world)}
        assert order_of(pf.Loader(as_files(files), **options)) == taken
        whole = taken[: len(taken) // 3 * 3]
        assert order_of(pf.Loader(as_files(files), drop_last=True, **options)) == whole
        assert len(pf.Loader(files, drop_last=True, **options)) == len(whole) // 3


def test_start_goes_on_from_a_batch_of_the_first_epoch():
    options = {"batch_size": 4, "shuffle": True, "shard": (1, 2)}
    whole = order_of(pf.Loader(tiny(30), **options))
    resumed = pf.Loader(tiny(30), start=2, **options)
    iter(resumed)  # as a framework that only looks
    assert order_of(pickle.loads(pickle.dumps(resumed))) == order_of(resumed) == whole[8:]
    assert order_of(resumed) == whole
    assert order_of(pf.Loader(iter(tiny(9)), batch_size=4, start=1)) == [4, 5, 6, 7, 8]


def test_a_bad_file_is_named_or_left_out(paths, device):
    Path(paths[1]).write_bytes(Path(paths[1]).read_bytes()[:-99])
    pf.write("small.png", noise(5, 5, 3))
    pf.write("pages.tif", noise(2, 30, 30, 3))
    files = [*paths[:3], "small.png", "absent.jpg", b"text", "pages.tif", "small.png", *paths[8:10]]
    options = {"batch_size": 4, "device": device, "kind": "numpy"}
    text = "rgb | crop 10 at=9,9"
    with pytest.raises(pf.Error, match=r"^1\.jpg: .*truncated"):
        list(pf.Loader(files, text, **options))

    loader = pf.Loader(files, text, errors="skip", **options)
    for _ in range(2):
        batches = list(loader)
    assert [indices.tolist() for _, indices in batches] == [[0, 2], [8, 9]]
    for batch, indices in batches:
        same(batch, pf.Pipeline(text)(pf.read([files[i] for i in indices])))
    names = [str(error).split(":")[0] for _, error in loader.failed]
    assert names == ["1.jpg", "small.png", "absent.jpg", "file 5", "pages.tif", "small.png"]
    assert [each.index for each in loader.failed] == [1, 3, 4, 5, 6, 7]
    assert isinstance(loader.failed[2].error, FileNotFoundError)


def test_an_epoch_in_which_all_files_fail_raises(paths):
    with pytest.raises(pf.Error, match="max_pixels"):
        list(pf.Loader(paths, errors="skip", max_pixels=5))


def test_a_resumed_epoch_may_have_only_bad_files_left():
    assert list(pf.Loader([*tiny(6), b""], batch_size=2, start=3, errors="skip")) == []


@pytest.mark.parametrize("bad", [[6], [0, 2, 4], [1, 6, 7]])
@pytest.mark.parametrize("batch_size", [1, 3])
def test_shards_give_as_many_batches_though_files_fail(bad, batch_size):
    files = [b"" if index in bad else file for index, file in enumerate(tiny(8))]
    for rank in (0, 1):
        loader = pf.Loader(files, batch_size=batch_size, shard=(rank, 2), errors="skip")
        assert len(list(loader)) == len(loader)
        assert set(order_of(loader)) == set(range(rank, 8, 2)) - set(bad)


def test_an_error_of_the_iterable_comes_after_the_batches_before_it():
    def files():
        yield from tiny(6)
        raise ConnectionError

    batches = iter(pf.Loader(files(), batch_size=2))
    assert [next(batches)[1].tolist() for _ in range(3)] == [[0, 1], [2, 3], [4, 5]]
    with pytest.raises(ConnectionError):
        next(batches)


def test_binary_files_serve_every_epoch():
    loader = pf.Loader(list(map(io.BytesIO, tiny(3))))
    assert order_of(loader) == order_of(loader) == [0, 1, 2]


def test_a_batch_over_the_limit_is_not_taken_for_bad_files(paths):
    with pytest.raises(pf.Error, match="lower batch_size"):
        list(pf.Loader(paths, "resize 500x500", batch_size=23, errors="skip", max_memory="2M"))


@pytest.mark.parametrize(
    ("files", "options", "remedy"),
    [
        ("photos/", {}, "sorted"),
        ({"a.jpg"}, {}, "in order"),
        (iter([]), {"shuffle": True}, r"list\(files\)"),
        ([], {"batch_size": 0}, "batch_size"),
        ([], {"shard": (2, 2)}, "rank"),
        ([b""], {"start": 2}, "start"),
        ([], {"kind": "jax"}, "'torch'"),
        ([], {"kind": "cupy"}, "device='cuda'"),
        ([], {"decode": "gpu"}, "device='cuda'"),
        ([], {"device": "auto"}, "'cuda:N'"),
        ([], {"errors": "ignore"}, "'skip'"),
        ([], {"pipeline": "threshold $t"}, r"\$t has no value"),
        ([], {"pipeline": "threshold $t", "variables": {"t": pf.per_frame([1])}}, "each frame"),
        ([("a.jpg", 3)], {}, "file 0: .* not tuple"),
    ],
)
def test_a_wrong_argument_is_refused(files, options, remedy):
    with pytest.raises((TypeError, ValueError), match=remedy):
        list(pf.Loader(files, **options))


def test_a_spent_iterator_does_not_pass_for_an_empty_epoch():
    loader = pf.Loader(iter(tiny(3)))
    assert order_of(loader) == [0, 1, 2]
    with pytest.raises(ValueError, match="earlier epoch"):
        list(loader)


def threads():
    return len(os.listdir("/proc/self/task"))


def test_it_reads_only_so_far_ahead_and_its_threads_end_when_it_is_dropped():
    drawn = itertools.count()
    endless = (file for file, _ in zip(itertools.cycle(tiny(9)), drawn, strict=False))
    before = threads()
    batches = iter(pf.Loader(endless, batch_size=5, ahead=3, threads=4))
    next(batches)
    assert (next(drawn), threads()) == (20, before + 4)
    del batches
    for _ in range(100):  # the system lists a thread for a moment after it has been joined
        time.sleep(0.01 * (threads() > before))
    assert threads() == before


def test_ctrl_c_ends_the_wait_and_the_work():
    files = [pf.encode(noise(2000, 2000, 3), "jpg")] * 10_000
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's job ignores it
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        list(pf.Loader(files, "median 15 | count", batch_size=10_000))
    signal.signal(signal.SIGINT, usual)


def test_a_program_may_end_or_fork_in_the_middle_of_an_epoch(paths, device):
    program = f"""
        import os, sys, pixfuse as pf
        batches = iter(pf.Loader({paths} * 9, {SMALL!r}, batch_size=4, device={device!r}))
        next(batches)
        if os.fork() == 0:
            try:
                next(batches)
            except pf.Error as error:
                sys.exit(print(error))
        print(os.wait()[1], len(next(batches)[1]))
    """
    done = subprocess.run(
        [sys.executable, "-Wignore", "-c", textwrap.dedent(program)], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "fork" in done.stdout
    assert done.stdout.endswith("0 4\n")


def test_a_program_may_end_while_a_daemon_thread_waits_for_a_batch(paths):
    program = f"""
        import itertools, threading, time, pixfuse as pf
        loader = pf.Loader(itertools.cycle({paths}), "resize 90x90 | count")
        threading.Thread(target=lambda: [0 for _ in loader], daemon=True).start()
        time.sleep(0.05)
    """
    for _ in range(5):
        done = subprocess.run([sys.executable, "-c", textwrap.dedent(program)], capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("text", [SMALL, "rgb | resize long=9 | convert f16", "gray | count"])
def test_each_kind_of_array(paths, library, text):
    kind = type(library).__name__.lower()
    device = getattr(library, "device", "cuda" if kind == "cupy" else "cpu")
    ((batch, indices),) = pf.Loader(paths, text, batch_size=23, device=device, kind=kind)
    arrays = list(map(library.host, batch)) if isinstance(batch, list) else library.host(batch)
    assert_alike(arrays, pf.Pipeline(text)(pf.read(paths)))
    same(np.asarray(indices), np.arange(23))
