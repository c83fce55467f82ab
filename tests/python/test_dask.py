"""Chunks and files on Dask, with a cluster of processes on loopback for the faults."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest

import pixfuse as pf
from libraries import same
from program import noise, pixfuse

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")
pfd = pytest.importorskip("pixfuse.dask")

STEPS = [
    *("gray", "rgb", "invert", "convert f32", "threshold 100", "sobel", "sharpen", "median 4x3"),
    *("box 6x2", "box 9 border=shrink", "gaussian 1.5 border=symmetric", "open 4", "sauvola 7"),
    *("translate 5,-3", "translate -4,2 border=mirror", "divide (close 5)", "absdiff $other"),
]


def computed(lazy):
    """Also checks what Dask was promised about each block."""
    result = lazy.compute(scheduler="synchronous")
    assert (lazy.shape, lazy.dtype) == (result.shape, result.dtype)
    return result


def test_any_chunks_give_the_bytes_of_the_whole():
    random = np.random.default_rng(3)
    for _ in range(40):
        layout = str(random.choice(["hw", "hwc", "nhwc", "nhw", "chw", "nchw"]))
        sizes = {"n": 2, "c": 4, "h": random.integers(1, 30), "w": random.integers(1, 30)}
        image = noise(*(sizes[axis] for axis in layout))
        steps = [*random.choice(STEPS, random.integers(1, 4)), *random.choice(["planar", ""], 1)]
        pipeline = pf.Pipeline(" | ".join(filter(None, steps)))
        other = noise(sizes["h"], sizes["w"])
        options = {"layout": layout, "order": "bgr", "alpha": "c" in layout}
        chunks = [int(random.integers(size // 3 + 1, size + 1)) for size in image.shape]
        variables = {"other": da.from_array(other, 11)}
        lazy = pfd.map_chunks(
            pipeline, da.from_array(image, chunks), variables=variables, **options
        )
        same(computed(lazy), pipeline(image, variables={"other": other}, **options))


def test_a_mosaic_larger_than_memory_reads_only_a_chunk_and_its_halo():
    def tile(block_id):
        touched.append(block_id)
        return np.random.default_rng(block_id).integers(0, 256, (2000, 2000), np.uint8)

    touched = []
    mosaic = da.map_blocks(tile, chunks=((2000,) * 60,) * 2, meta=np.empty((0, 0), np.uint8))
    lazy = pfd.map_chunks("box $side", mosaic, variables={"side": 5})
    assert lazy.size > 2**33
    corner = computed(lazy[:2000, :2000])
    assert sorted(touched) == [(0, 0), (0, 1), (1, 0), (1, 1)]
    near = np.block([[tile((row, column)) for column in (0, 1)] for row in (0, 1)])
    same(corner, pf.box(near, 5)[:2000, :2000])


@pytest.mark.parametrize("step", ["resize scale=2", "threshold otsu", "box 3 border=wrap", "stats"])
def test_a_step_that_cannot_be_chunked_is_named(step):
    with pytest.raises(ValueError, match=f"^{step.split()[0]} cannot run in chunks"):
        pfd.map_chunks(f"median 3 | {step}", da.zeros((40, 40), dtype=np.uint8, chunks=10))


def photos(count):
    images = [noise(20 + index, 30, 3) for index in range(count)]
    for index, image in enumerate(images):
        pf.write(f"{index}.png", image)
    return images, [f"{index}.png" for index in range(count)]


def test_files_give_values_and_a_bad_one_stops_no_other():
    images, paths = photos(4)
    Path(paths[1]).write_bytes(b"notes")
    bag = pfd.map_files("gray | focus gradient", paths, device="cpu", files_per_task=3)
    results = bag.compute(scheduler="synchronous")
    assert [Path(each.path).name for each in results] == paths
    assert paths[1] in str(results.pop(1).error)
    expected = [pf.focus(images[index], "gradient") for index in (0, 2, 3)]
    assert [(each.value, each.error) for each in results] == [(each, None) for each in expected]


def test_a_workers_gpu_takes_chunks_and_decodes_files():
    if not any(each.usable for each in pf.devices()[1:]):
        pytest.skip("there is no GPU")
    image = pf.resize(noise(12, 16, 3), scale=25)
    lazy = pfd.map_chunks("box 3", da.from_array(image, (150, 200, 3)), device="cuda")
    same(computed(lazy), pf.box(image, 3, device="cpu"))

    pf.write("a.jpg", image)
    for paths in (["a.jpg"], ["a.jpg", "absent.jpg"]):
        results = pfd.map_files("box 3", paths, decode="gpu").compute(scheduler="synchronous")
        same(results[0].value, pf.box(pf.read("a.jpg", decode="gpu").numpy(), 3))
    assert isinstance(results[1].error, FileNotFoundError)


def test_files_become_tensors():
    images, paths = photos(1)
    pfd.map_files("planar", paths, ["a.npy"], device="cpu").compute(scheduler="synchronous")
    same(np.load("a.npy"), images[0].transpose(2, 0, 1))


def test_outputs_are_those_of_the_shell():
    tifffile = pytest.importorskip("tifffile")
    pillow = pytest.importorskip("PIL.Image")
    stack = noise(2, 3, 2, 8, 9)
    tifffile.imwrite("stack.tif", stack, imagej=True, metadata={"axes": "TZCYX"})
    first, *rest = (pillow.fromarray(frame) for frame in noise(3, 8, 9, 3))
    for name in ("film.webp", "film.png"):
        first.save(name, save_all=True, append_images=rest, duration=[40, 70, 90], lossless=True)
    os.chmod("stack.tif", 0o600)
    paths = ["stack.tif", "film.webp", "film.png"]
    bag = pfd.map_files("add $n", paths, [f"out/{path}" for path in paths], variables={"n": 1})
    assert [each.error for each in bag.compute(scheduler="synchronous")] == [None] * 3
    pixfuse("run", "add 1", *paths, "-o", "shell/")
    for path in paths:
        assert Path("out", path).read_bytes() == Path("shell", path).read_bytes()
    with tifffile.TiffFile("out/stack.tif") as written:
        assert (written.series[0].axes, written.series[0].shape) == ("TZCYX", stack.shape)
    assert pillow.open("out/film.webp").n_frames == 3
    assert os.stat("out/stack.tif").st_mode & 0o077 == 0


def test_a_bad_output_fails_only_its_own_file():
    image = noise(5, 6, 3)
    paths = ["0.png", "1.png", "absent.png", "3.png"]
    for path in ("0.png", "1.png", "3.png"):
        pf.write(path, image)
    Path("taken").write_text("a file, where a folder is needed")
    outputs = ["taken/a.png", "b.pdf", "c.png", "d.png"]
    bag = pfd.map_files("add $dark", paths, outputs, variables={"dark": image}, device="cpu")
    results = bag.compute(scheduler="synchronous")
    assert [each.value for each in results] == [None, None, None, os.path.abspath("d.png")]
    assert "taken" in str(results[0].error)
    assert "pdf" in str(results[1].error)
    assert isinstance(results[2].error, FileNotFoundError)
    same(pf.read("d.png"), np.minimum(2 * image.astype(int), 255).astype(np.uint8))


def test_outputs_that_would_lose_a_file_are_refused():
    _, paths = photos(2)
    os.symlink(paths[1], "link.png")
    with pytest.raises(ValueError, match="would overwrite the input"):
        pfd.map_files("gray", paths, ["link.png", "b.png"])
    with pytest.raises(ValueError, match=r"0\.png and .*1\.png would both become"):
        pfd.map_files("gray", paths, ["a.png", "./a.png"])


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "4s"}),  # to give up on the dead
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path_factory.mktemp("dask"),
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def kill_a_worker_midway(client, function):
    """The first worker to begin its third call of one of the package's functions dies in it."""
    marker = Path("killed").resolve()

    def arm():
        import importlib

        module_name, name = function.split(":")
        owner = importlib.import_module(module_name)
        *classes, name = name.split(".")
        for each in classes:
            owner = getattr(owner, each)
        original, calls = getattr(owner, name), []

        def deadly(*arguments, **options):
            calls.append(None)
            if len(calls) == 3 and not marker.exists():
                marker.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
            return original(*arguments, **options)

        setattr(owner, name, deadly)

    client.wait_for_workers(2, 60)
    client.run(arm)
    return marker


def test_a_mosaic_survives_a_killed_worker(client):
    image, text = noise(200, 300, 3), "gray | divide (close 15) scale=255 | sauvola 15"
    killed = kill_a_worker_midway(client, "pixfuse:Pipeline.__call__")
    lazy = pfd.map_chunks(text, da.from_array(image, (70, 70, 3)))
    same(client.compute(lazy).result(120), pf.Pipeline(text)(image))
    assert killed.exists()


def test_files_survive_a_killed_worker(client):
    images, paths = photos(12)
    outputs = [f"small/{path}" for path in paths]
    killed = kill_a_worker_midway(client, "pixfuse._core:run_files")
    bag = pfd.map_files("resize long=16", paths, outputs, save={"effort": 1}, files_per_task=2)
    results = client.compute(bag).result(120)
    assert killed.exists()
    assert [each.value for each in results] == list(map(os.path.abspath, outputs))
    assert sorted(os.listdir("small")) == sorted(paths)
    for output, image in zip(outputs, images, strict=True):
        same(pf.read(output), pf.resize(image, long=16))


def test_chunks_of_bool_are_taken_and_masked_ones_are_refused():
    image = noise(9, 11)
    lazy = pfd.map_chunks("invert", da.from_array(image > 99, 4))
    same(computed(lazy), np.where(image > 99, 0, 255).astype(np.uint8))
    with pytest.raises(ValueError, match="masked samples"):
        computed(pfd.map_chunks("box 3", da.from_array(np.ma.masked_greater(image, 99), 4)))


def test_a_nul_in_an_output_is_refused():
    pf.write("a.png", noise(9, 11))
    with pytest.raises(ValueError, match="NUL character"):
        pfd.map_files("invert", ["a.png"], ["a.png\0.png"])
