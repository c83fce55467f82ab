"""What only a real GPU can show: ordering, graphs, and memory that never visits the host."""

import gc
import os

import numpy as np
import pytest
from PIL import Image

import pixfuse as pf
from libraries import Foreign, cupy_on_gpu, reference, same, torch_on_gpu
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
    image, out = noise(700, 900, 3), np.empty((700, 900), np.uint8)
    with pf.pinned(image), pf.pinned(out):
        assert torch.from_numpy(image).is_pinned()
        pf.gray(image, out=out, device="cuda")
    assert not torch.from_numpy(image).is_pinned()
    same(out, pf.gray(image, device="cpu"))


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
    decoded = pf.read(files, device="cuda", decode="gpu")
    for on_gpu, exact in zip(decoded, pf.read(files), strict=True):
        assert on_gpu.device == "cuda:0"
        assert abs(on_gpu.numpy().astype(int) - exact).mean() < 1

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
