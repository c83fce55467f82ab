"""What only a real GPU can show: ordering, graphs, and memory that never visits the host."""

import gc
import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import pixfuse as pf
from libraries import Foreign, Numbaish, cupy_on_gpu, reference, same, torch_on_gpu
from program import noise

IMAGE = noise(37, 53, 3)
BLUR = "box 3"
TENSOR = "rgb | resize short=256 | crop 224 | normalize imagenet | planar"
BUSY_CYCLES = 400_000_000  # about 0.2 s

SPIN = """extern "C" __global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {}
}"""


class BusyStream:
    """A side stream that is busy for a while, and only then fills `late` with the image.

    Work on any other stream would find zeros there.
    """

    def __init__(self, name):
        if name == "torch":
            torch = torch_on_gpu()
            self.image = torch.from_numpy(IMAGE).cuda()
            self.late = torch.zeros_like(self.image)
            self.stream = torch.cuda.Stream()
            self.current = lambda: torch.cuda.stream(self.stream)
            self.spin = lambda: torch.cuda._sleep(BUSY_CYCLES)
            self.is_done, self.wait = self.stream.query, torch.cuda.synchronize
            self.clear = self.late.zero_
            self.host = lambda array: array.cpu().numpy()
        else:
            cupy = cupy_on_gpu()
            self.image = cupy.asarray(IMAGE)
            self.late = cupy.zeros_like(self.image)
            self.stream = cupy.cuda.Stream(non_blocking=True)
            self.current = lambda: self.stream
            kernel = cupy.RawKernel(SPIN, "spin")
            self.spin = lambda: kernel((1,), (1,), (np.int64(BUSY_CYCLES),))
            self.is_done, self.wait = lambda: self.stream.done, cupy.cuda.runtime.deviceSynchronize
            self.clear = lambda: self.late.fill(0)
            self.host = cupy.asnumpy

    def run(self, work, on_it=True):
        """The result of the work on `late`, and whether the stream was still busy after the call.

        A first round loads the kernels and fills the allocators, either of which may wait.
        """
        for _ in range(2):
            result = None
            self.clear()
            self.wait()
            with self.current():
                self.spin()
                self.late[...] = self.image
                if on_it:
                    result = work(self.late)
                    self.clear()  # work that came too late would find zeros too
            if not on_it:
                result = work(self.late)
            pending = not self.is_done()
            self.wait()
        return result, pending


@pytest.fixture(params=["torch", "cupy"])
def busy(request):
    return BusyStream(request.param)


def test_work_is_ordered_on_a_busy_side_stream_without_waiting(busy):
    pipeline = pf.Pipeline(BLUR)
    for work in (pipeline, pipeline.prepare(busy.late)):
        result, pending = busy.run(work)
        same(busy.host(result), reference(BLUR, IMAGE))
        assert pending
    count, pending = busy.run(pf.count)
    assert (float(count), pending) == (IMAGE.any(axis=2).sum(), True)


def test_the_busy_stream_does_expose_work_on_another(busy):
    result, _ = busy.run(pf.Pipeline(BLUR), on_it=False)
    assert not busy.host(result).any()


def test_lists_files_and_dlpack_follow_the_busy_stream(busy):
    expected = reference(BLUR, IMAGE)
    same(busy.host(busy.run(lambda late: pf.box([late, late], 3))[0])[1], expected)
    same(pf.read(busy.run(lambda late: pf.encode(late, "ppm"))[0]), IMAGE)
    same(busy.run(lambda late: pf.box(Foreign(late), 3))[0].numpy(), expected)


def test_an_operand_from_another_librarys_busy_stream():
    torch, busy = torch_on_gpu(), BusyStream("cupy")
    zeros = torch.zeros(IMAGE.shape, dtype=torch.uint8, device="cuda")
    result, _ = busy.run(lambda late: pf.add(zeros, late))
    same(result.cpu().numpy(), IMAGE)


def test_pinned_host_arrays_give_the_same_bytes():
    torch = torch_on_gpu()
    torch.cuda.init()  # until then it takes nothing for pinned
    image, out = noise(700, 900, 3), np.empty((700, 900), np.uint8)
    with pf.pinned(image), pf.pinned(out):
        assert torch.from_numpy(image).is_pinned()
        pf.gray(image, out=out, device="cuda")
    assert not torch.from_numpy(image).is_pinned()
    same(out, pf.gray(image, device="cpu"))


def test_a_cuda_graph_sees_new_numbers_on_the_gpu():
    torch = torch_on_gpu()
    frames = noise(3, 60, 80, 3)
    given = torch.from_numpy(frames).cuda()
    angles, level = torch.zeros(3, device="cuda"), torch.zeros((), device="cuda").half()
    variables = {"angle": pf.per_frame(angles), "level": level}
    ready = pf.Pipeline("rotate $angle | threshold $level").prepare(given, variables=variables)
    gc.collect()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = ready(given)
    for new in ([10, 20.5, -33], [1, 2, 3]):
        angles.copy_(torch.tensor(new))
        level.fill_(100 + new[0])
        graph.replay()
        for frame, angle, mask in zip(frames, new, result.cpu().numpy(), strict=True):
            same(mask, reference(f"rotate {angle} | threshold {100 + new[0]}", frame))


@pytest.mark.parametrize("text", [BLUR, TENSOR, "gray | threshold otsu", "focus gradient"])
def test_a_cuda_graph_captures_a_prepared_run(text):
    torch = torch_on_gpu()
    frames = noise(3, 300, 400, 3)
    frame = torch.zeros(frames.shape[1:], dtype=torch.uint8, device="cuda")
    ready = pf.Pipeline(text).prepare(frame)
    gc.collect()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = ready(frame)
    for each in frames:
        frame.copy_(torch.from_numpy(each))
        graph.replay()
        same(result.cpu().numpy(), np.asarray(reference(text, each)))


@pytest.mark.parametrize("way", ["warm", "cold", "prepared", "list", "regions"])
@pytest.mark.parametrize("text", ["resize 64x64 filter=nearest", "gaussian 1 | resize 50x40"])
def test_a_graph_outlives_the_plan_that_it_captured(text, way):
    torch, pipeline, image = torch_on_gpu(), pf.Pipeline(text), noise(300, 400, 3)
    frame = torch.zeros(image.shape, dtype=torch.uint8, device="cuda")
    if way == "warm":
        pipeline(frame)
    call = {
        "prepared": pipeline.prepare(frame),
        "list": lambda x: pipeline([x, x[9:]])[0],
        "regions": lambda x: pipeline(x, regions=[[0, 0, 400, 300], [5, 5, 70, 70]])[0],
    }.get(way, pipeline)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = call(frame)
    del call
    gc.collect()
    frame.copy_(torch.from_numpy(image))
    for cut in range(1, 40):
        pipeline(frame[cut:, cut:]).cpu()
    graph.replay()
    same(result.cpu().numpy(), reference(text, image))


@pytest.mark.parametrize("mode", ["thread_local", "global"])
def test_another_thread_works_during_a_capture(mode):
    torch, heavy = torch_on_gpu(), pf.Pipeline("median 15")
    large, png, jpeg = noise(7000, 7000, 3), pf.encode(IMAGE, "png"), pf.encode(IMAGE, "jpg")
    assert heavy.prepare(large, threads=1).device == "cuda:0"
    expected = heavy(large, device="cuda")

    def work():
        for _ in range(10):  # released memory is used again
            same(pf.read(png, device="cuda").numpy(), IMAGE)
            same(pf.box(pf.read(png, device="cuda"), 3).numpy(), reference(BLUR, IMAGE))
            same(pf.read(jpeg, device="cuda").numpy(), pf.read(jpeg))
        same(heavy(large, threads=1), expected)
        same(heavy([large], threads=1)[0], expected)

    frame, graph = torch.from_numpy(IMAGE).cuda(), torch.cuda.CUDAGraph()
    with ThreadPoolExecutor(1) as other, torch.cuda.graph(graph, capture_error_mode=mode):
        result = pf.box(frame, 3)
        other.submit(work).result()
        same(heavy(large, threads=1), expected)  # as the CPU could, on this thread too
    graph.replay()
    same(result.cpu().numpy(), reference(BLUR, IMAGE))


def test_a_released_device_array_is_not_reused_under_work_that_reads_it():
    cupy, busy = cupy_on_gpu(), BusyStream("cupy")
    file, zeros = pf.encode(IMAGE, "png"), pf.encode(np.zeros_like(IMAGE), "png")
    for _ in range(2):
        arrays = [cupy.from_dlpack(pf.read(file, device="cuda")) for _ in range(8)]
        with busy.current():
            busy.spin()
            busy.late[...] = arrays[0]
        address = arrays[0].data.ptr
        del arrays
        fresh = [pf.read(zeros, device="cuda") for _ in range(40)]
        assert address in [each.__cuda_array_interface__["data"][0] for each in fresh]
        busy.wait()
        same(busy.host(busy.late), IMAGE)


def in_a_new_process(program, **variables):
    head = "import numpy as np, os, torch, pixfuse as pf\n"
    command = [sys.executable, "-c", head + textwrap.dedent(program)]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("backend", ["native", "cudaMallocAsync"])
def test_a_capture_takes_numpy_operands_and_either_of_pytorchs_allocators(backend):
    torch_on_gpu()
    program = """
        image, dark = np.random.default_rng(1).integers(0, 256, (2, 900, 800, 3), np.uint8)
        def check(text):
            expected = pf.Pipeline(text)(image, variables={"dark": dark}, device="cpu")
            frame = torch.zeros(image.shape, dtype=torch.uint8, device="cuda")
            ready = pf.Pipeline(text).prepare(frame, variables={"dark": dark.copy()})
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                result = ready(frame.clone())
            del ready
            frame.copy_(torch.from_numpy(image))
            for _ in range(2):
                graph.replay()
                assert (result.cpu().numpy() == expected).all()
            if result.ndim:
                assert (pf.invert(result).cpu().numpy() == ~expected).all()
        check("subtract $dark | box 3 | rotate 10")
        check("absdiff $dark | count")
    """
    in_a_new_process(program, PYTORCH_CUDA_ALLOC_CONF=f"backend:{backend}")


def test_a_child_forked_after_pytorch_used_cuda_is_told_so():
    torch_on_gpu()
    program = """
        torch.ones(1, device="cuda")
        if os.fork() == 0:
            try:
                pf.invert(np.zeros((4, 4), np.uint8), device="cuda")
            except pf.Error as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
    """
    assert "before this process was forked" in in_a_new_process(program)


@pytest.mark.parametrize("listed", [False, True])
def test_many_sizes_in_turn_wait_for_no_stream(busy, listed):
    pipeline = pf.Pipeline("resize 16x16 filter=nearest")

    def work(late):
        parts = [late[cut:, cut:] for cut in range(20)]
        return [pipeline([part])[0] if listed else pipeline(part) for part in parts]

    results, pending = busy.run(work)
    assert pending
    for cut, result in enumerate(results):
        same(busy.host(result), reference(str(pipeline), IMAGE[cut:, cut:]))
    assert busy.run(work, on_it=False)[1]


def test_the_cuda_array_interface_in_and_out():
    torch, cupy, busy = torch_on_gpu(), cupy_on_gpu(), BusyStream("cupy")
    result, _ = busy.run(lambda late: pf.box(Numbaish(late[3:, ::-1]), 3))
    expected = reference(BLUR, IMAGE[3:, ::-1])
    tensor, array = torch.as_tensor(Numbaish(result), device="cuda"), cupy.asarray(result)
    assert tensor.data_ptr() == array.data.ptr
    same(array.get(), expected)
    out = torch.zeros_like(tensor)
    pf.invert(Numbaish(tensor), out=Numbaish(out))
    same(out.cpu().numpy(), ~expected)


def test_scratch_memory_comes_from_pytorchs_allocator():
    torch, two_passes = torch_on_gpu(), pf.Pipeline("box 3 | rotate 10")
    frame = torch.zeros((2000, 2000), dtype=torch.uint8, device="cuda")
    out = two_passes(frame)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    two_passes(frame, out=out)
    assert torch.cuda.max_memory_allocated() >= before + frame.numel()
    assert torch.cuda.memory_allocated() == before


@pytest.mark.skipif("PIXFUSE_TEST_SLOW" not in os.environ, reason="takes all of the GPU's memory")
def test_calls_work_while_pytorchs_cache_holds_all_free_memory():
    torch_on_gpu()
    program = """
        def fill_the_cache():
            held, size = [], 1 << 36
            while size >= 1 << 19:
                try:
                    held.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
                except torch.OutOfMemoryError:
                    size //= 2
            assert torch.cuda.mem_get_info()[0] < 16 << 20

        image = np.random.default_rng(1).integers(0, 256, (6000, 6000), np.uint8)
        frame = torch.from_numpy(image).cuda()
        for text in ("box 3 | rotate 10", "threshold otsu", "box 3 | rotate 10"):
            fill_the_cache()
            result = pf.Pipeline(text)(frame).cpu().numpy()
            assert (result == pf.Pipeline(text)(image, device="cpu")).all()
        fill_the_cache()
        assert (pf.invert(image, device="cuda") == ~image).all()
        fill_the_cache()  # the default device may leave the GPU alone
        heavy, large = pf.Pipeline("median 15 | count"), np.full((9000, 9000), 7, np.uint8)
        assert heavy(large, threads=1) == heavy([large], threads=1) == large.size
    """
    in_a_new_process(program)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_tensor_pipeline_equals_torchvision_on_pillow_images(device):
    transforms = pytest.importorskip("torchvision.transforms")
    if device == "cuda":
        torch_on_gpu()
    theirs = transforms.Compose(
        [
            transforms.Resize(256),
            transforms.CenterCrop(224),
            transforms.ToTensor(),
            transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
        ]
    )
    shapes = [(375, 500, 3), (501, 333, 3), (1080, 1920, 3), (200, 170, 3), (300, 401)]
    photos = [Image.fromarray(noise(*shape)) for shape in shapes]
    expected = np.stack([theirs(photo.convert("RGB")).numpy() for photo in photos])
    batch = pf.Pipeline(TENSOR)(photos, device=device)
    np.testing.assert_allclose(batch, expected, rtol=0, atol=1e-6, strict=True)


def test_a_device_array_is_shared_with_pytorch_and_cupy():
    torch, cupy = torch_on_gpu(), cupy_on_gpu()
    result = pf.box(pf.read(pf.encode(IMAGE, "png"), device="cuda"), 3)
    tensor, array = torch.from_dlpack(result), cupy.from_dlpack(result)
    del result
    assert tensor.data_ptr() == array.data.ptr
    same(tensor.cpu().numpy(), reference(BLUR, IMAGE))
    same(pf.box(Foreign(array[::-1]), 3).numpy(), reference(BLUR, array.get()[::-1]))


def test_jpegs_are_decoded_on_the_gpu_and_feed_a_tensor():
    torch = torch_on_gpu()
    photos = [pf.resize(noise(12, 16 + index, 3), scale=25, filter="cubic") for index in range(6)]
    files = [*(pf.encode(photo, "jpg") for photo in photos), pf.encode(photos[0], "png")]
    decoded = pf.read(files, device="cuda")
    for on_gpu, exact in zip(decoded, pf.read(files), strict=True):
        assert on_gpu.device == "cuda:0"
        same(on_gpu.numpy(), exact)

    expected = np.stack([reference(TENSOR, each.numpy()) for each in decoded])
    same(torch.from_dlpack(pf.Pipeline(TENSOR)(decoded)).cpu().numpy(), expected)
    batch = torch.empty(expected.shape, device="cuda")
    same(pf.Pipeline(TENSOR)(decoded, out=batch).cpu().numpy(), expected)


def test_jax_arrays_come_back_as_such():
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    given = pytest.importorskip("jax.numpy").asarray(IMAGE)
    result = pf.box(given, 3)
    assert (type(result), result.device) == (type(given), given.device)
    same(np.asarray(result), reference(BLUR, IMAGE))


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_a_loaders_batches_are_ordered_on_a_stream_that_lags(name):
    busy = BusyStream(name)
    files = [pf.encode(np.roll(IMAGE, index, 0), "jpg") for index in range(40)]
    loader = pf.Loader(files, BLUR, batch_size=2, device="cuda", kind=name)
    for _ in range(2):  # the first round loads the kernels, which may wait
        with busy.current():
            batches = iter(loader)
            copies = [next(batches)[0] + 0 for _ in range(8)]  # taking its memory may wait too
            busy.spin()
            copies += [next(batches)[0] + 0 for _ in range(3)]
            was_pending = not busy.is_done()
            copies += [batch + 0 for batch, _ in batches]
        busy.wait()
        same(np.concatenate(list(map(busy.host, copies))), pf.box(pf.read(files), 3))
    assert was_pending
