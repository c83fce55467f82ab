"""Run by test_stand_in_gpu.py, in a process whose CUDA driver is the stand-in.

They check which stream the work goes to, what is waited for, what is copied, and what comes of it.
"""

import contextlib
import ctypes
import functools
import multiprocessing
import os
import subprocess
import sys
import warnings
from types import SimpleNamespace

import numpy as np
import pytest

import pixfuse as pf
from libraries import Foreign, Numbaish, same
from program import noise

DRIVER = ctypes.CDLL("libcuda.so.1")
DRIVER.stand_in_take_log.restype = ctypes.c_char_p
DRIVER.stand_in_adopt.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
DRIVER.stand_in_refuse_blocks_over.argtypes = (ctypes.c_int64,)
ADOPTED = []
"""Like the real libraries' pools, this keeps memory that enqueued work may still use."""
BLUR = pf.Pipeline("box 3")


def adopt(host, gpu):
    """Makes the memory that a NumPy array is a view of that GPU's."""
    owner = host if host.base is None else host.base
    ADOPTED.append(owner)
    DRIVER.stand_in_adopt(owner.ctypes.data, owner.nbytes, gpu)


def make_room():
    DRIVER.stand_in_refuse_blocks_over(2**62)


@contextlib.contextmanager
def full_gpu():
    """It has room for a plan's tables, but for no image."""
    DRIVER.stand_in_refuse_blocks_over(100_000)
    try:
        yield
    finally:
        make_room()


def seen_by_driver():
    """Since the last time: a list of streams or addresses for each verb."""
    seen = SimpleNamespace(launch=[], wait=[], touch=[], free=[], pin=[], unpin=[])
    for verb, value in map(str.split, DRIVER.stand_in_take_log().decode().splitlines()):
        getattr(seen, verb).append(int(value))
    return seen


def logged(call):
    """The result of a warm call, and what the driver then saw."""
    call()
    seen_by_driver()
    return call(), seen_by_driver()


class FakeArray:
    """The parts of CuPy's array and of PyTorch's tensor that the package uses."""

    is_cuda, is_cpu, requires_grad, layout = True, False, False, "strided"

    def __init__(self, host, gpu):
        adopt(host, gpu)
        self.host, self.gpu = host, gpu
        self.shape, self.strides, self.dtype = host.shape, host.strides, host.dtype
        self.ndim = host.ndim
        self.data = SimpleNamespace(ptr=host.ctypes.data, device_id=gpu)
        self.asked_streams = []

    def like(self, host):
        return type(self)(host, self.gpu)

    def __getitem__(self, part):
        return self if part == () else self.like(self.host[part])

    def __setitem__(self, part, source):
        self.host[part] = source.finished()

    def finished(self):
        """Its samples, once all enqueued work is done."""
        DRIVER.stand_in_finish()
        return self.host

    def transpose(self, axes):
        return self.like(self.host.transpose(axes))

    permute = transpose

    def contiguous(self):
        return self.like(np.ascontiguousarray(self.finished()))

    def stride(self):
        return tuple(step // self.host.itemsize for step in self.strides)

    def element_size(self):
        return self.host.itemsize

    def data_ptr(self):
        return self.data.ptr

    def get_device(self):
        return self.gpu

    def __dlpack_device__(self):
        return 2, self.gpu

    def __dlpack__(self, *, stream, **request):
        self.asked_streams.append(stream)
        memory = self.data.ptr, self.shape, self.dtype.name, self.gpu
        return pf.DeviceArray(self, *memory, strides=self.strides).__dlpack__(**request)


class Tensor(FakeArray):
    STREAMS = (0, 71)
    version = 0

    def increment_version(self):
        self.version += 1


class CuPyArray(FakeArray):
    STREAMS = (80, 81)
    current_gpu = 0

    @classmethod
    @contextlib.contextmanager
    def on(cls, gpu):
        before, cls.current_gpu = cls.current_gpu, gpu
        yield
        cls.current_gpu = before


sys.modules["torch"] = SimpleNamespace(
    Tensor=Tensor,
    strided="strided",
    uint8="uint8",
    float64="float64",
    device=lambda name: int(name.removeprefix("cuda:")),
    empty=lambda shape, dtype, device: Tensor(np.zeros(shape, dtype), device),
    autograd=SimpleNamespace(graph=SimpleNamespace(increment_version=Tensor.increment_version)),
    cuda=SimpleNamespace(is_initialized=lambda: False),
    _C=SimpleNamespace(_cuda_getCurrentRawStream=Tensor.STREAMS.__getitem__),
)
sys.modules["cupy"] = SimpleNamespace(
    ndarray=CuPyArray,
    get_default_memory_pool=lambda: SimpleNamespace(free_all_blocks=lambda: None),
    empty=lambda shape, dtype: CuPyArray(np.zeros(shape, dtype), CuPyArray.current_gpu),
    ascontiguousarray=CuPyArray.contiguous,
    cuda=SimpleNamespace(
        Device=CuPyArray.on,
        runtime=SimpleNamespace(getDevice=lambda: CuPyArray.current_gpu),
        get_current_stream=lambda gpu: SimpleNamespace(ptr=CuPyArray.STREAMS[gpu]),
    ),
)


def on_gpu(image, **options):
    return pf.read(pf.encode(image, "npy"), device="cuda:1", **options)


def released_blocks():
    """The library keeps them for its next requests, and frees them all when one is refused."""
    seen_by_driver()
    with full_gpu(), pytest.raises(pf.Error):
        on_gpu(noise(401, 403))
    return seen_by_driver().free


@pytest.mark.parametrize("gpu", [0, 1])
@pytest.mark.parametrize("kind", [Tensor, CuPyArray])
def test_work_is_only_enqueued_on_the_current_stream_of_the_arrays_gpu(kind, gpu):
    image = kind(noise(20, 30, 3), gpu)[2:, 3:]
    ready = BLUR.prepare(image)
    assert ready.device == f"cuda:{gpu}"
    for call in (BLUR, ready, lambda x: BLUR(x, device="cuda"), pf.count):
        result, seen = logged(lambda call=call: call(image))
        assert (type(result), result.gpu) == (kind, gpu)
        assert (set(seen.launch), seen.wait) == ({kind.STREAMS[gpu]}, [])
        assert set(seen.touch) == {image.data.ptr, result.data.ptr}
        on_cpu = pf.count if call is pf.count else BLUR
        assert (result.finished() == on_cpu(image.host, device="cpu")).all()


@pytest.mark.parametrize("kind", [Tensor, CuPyArray])
@pytest.mark.parametrize("step", [1, 2], ids=["in place", "copied"])
def test_calls_that_are_alike_each_take_their_own_frame_and_boxes(kind, step):
    crop = pf.Pipeline("resize 9x8 | invert")
    for turn in range(4):
        frame = (noise(30, 40 * step, 3) + turn)[:, ::step]
        boxes = np.array([[turn, 2, 20, 15], [5, turn, 30, 25]], np.float32)
        form = "xyxy" if turn == 3 else None
        wanted = crop(frame, regions=boxes, box_format=form)
        for given in (boxes, kind(boxes, 1)):
            seen_by_driver()
            same(crop(kind(frame, 1), regions=given, box_format=form).finished(), wanted)
            assert set(seen_by_driver().launch) == {kind.STREAMS[1]}


@pytest.mark.parametrize("text", ["threshold $v", "resize 9x8 | add $v", "threshold $v | count"])
def test_numbers_on_the_gpu_are_read_there(text):
    pipeline, frames = pf.Pipeline(text), noise(3, 20, 30, 1)
    levels = np.array([[30, 0], [100.5, 0], [200, 0]])[:, 0]
    wanted = pipeline(frames, variables={"v": pf.per_frame(levels)})
    given = Tensor(frames, 1)
    variables = {"v": pf.per_frame(Tensor(levels.copy(), 1))}
    for call in (pipeline, pipeline.prepare(given, variables=variables)):
        result, seen = logged(lambda call=call: call(given, variables=variables))
        assert seen.wait == []
        same(result.finished(), wanted)
    strided = {"v": pf.per_frame(Tensor(levels, 1))}
    same(pipeline(given, variables=strided).finished(), wanted)


@pytest.mark.parametrize("value", [pf.per_frame([2]), pf.per_frame(Tensor(np.array([2.0]), 1))])
def test_open_numbers_serve_an_input_of_another_meaning(value):
    def on_gpu(image):
        return pf.read(pf.encode(image, "tiff"), device="cuda:1")

    twelve_bits = pf.Pipeline("convert u16 bits=12")(noise(12, 14))
    example = on_gpu(noise(12, 14).astype(np.uint16))
    prepared = pf.Pipeline("multiply $v").prepare(example, variables={"v": value})
    same(prepared(on_gpu(twelve_bits)).numpy(), pf.Pipeline("multiply 2")(twelve_bits))


def test_wrong_open_numbers_are_refused_with_their_cause():
    frame, corners = noise(24, 32, 3), {"v": pf.per_frame([[1, 1], [0, 0]])}
    with pytest.raises(pf.Error, match="input 1: a crop of 8x8 at 0,0 does not fit"):
        pf.Pipeline("crop 8 at=$v")([Tensor(frame, 1), Tensor(frame[:6], 1)], variables=corners)
    with pytest.raises(pf.Error, match="nan"):
        pf.Pipeline("threshold $v").prepare(
            Tensor(frame, 1), variables={"v": pf.per_frame([np.nan])}
        )


@pytest.mark.parametrize("kind", [Tensor, CuPyArray])
def test_several_outputs_stay_on_the_gpu_too(kind):
    both = pf.Pipeline("box 3 | output soft | count | output area | invert | output dark")
    hosts = [noise(20, 30), noise(25, 21)]
    images = [kind(each, 1) for each in hosts]
    for call in (both, both.prepare(images[0])):
        results, seen = logged(lambda call=call: call(images[0]))
        assert (set(seen.launch), seen.wait) == ({kind.STREAMS[1]}, [])
        finished = {name: each.finished() for name, each in results.items()}
        np.testing.assert_equal(finished, both(hosts[0], device="cpu"))
    results, expected = both(images), both(hosts, device="cpu")
    same(results["area"].finished(), expected["area"])
    same(results["dark"][1].finished(), expected["dark"][1])


@pytest.mark.parametrize("kind", [Tensor, CuPyArray])
def test_strides_that_no_view_has_are_packed_by_the_arrays_library(kind):
    image, out = kind(noise(20, 30), 1)[:, ::2], kind(noise(20, 30), 1)[:, ::2]
    _, seen = logged(lambda: BLUR(image, out=out))
    assert (seen.launch, seen.wait) == ([kind.STREAMS[1]], [])
    assert not {image.data.ptr, out.data.ptr} & set(seen.touch)
    same(out.finished(), BLUR(image.host, device="cpu"))


@pytest.mark.parametrize(("gpu", "asked"), [(0, 1), (1, 71)])
def test_another_librarys_operand_is_ordered_by_dlpack_and_waited_for(gpu, asked):
    image, operand = Tensor(noise(20, 30), gpu), CuPyArray(noise(20, 30), gpu)
    result, seen = logged(lambda: pf.add(image, operand))
    assert set(operand.asked_streams) == {asked}
    assert seen.launch == seen.wait == [Tensor.STREAMS[gpu]]
    assert operand.data.ptr in seen.touch
    same(result.host, pf.add(image.host, operand.host, device="cpu"))


def test_any_dlpack_array_gives_a_device_array_that_is_complete():
    inner = CuPyArray(noise(20, 30).astype(np.uint16)[::-1], 1)
    result, seen = logged(lambda: BLUR(Foreign(inner)))
    assert (result.shape, result.dtype, result.device) == ((20, 30), "uint16", "cuda:1")
    assert (set(inner.asked_streams), seen.launch, seen.wait) == ({1}, [0], [0])
    assert inner.data.ptr in seen.touch
    same(result.numpy(), BLUR(inner.host, device="cpu"))
    with pytest.raises(ValueError, match="the array is int32"):
        BLUR(Foreign(CuPyArray(np.ones((4, 4), np.int32), 0)))


def test_bool_and_float16_of_any_dlpack_array_are_widened():
    truth = noise(20, 30) > 128
    for given, dtype in ((truth, "uint8"), (truth.astype(np.float16), "float32")):
        result = BLUR(Foreign(CuPyArray(given, 1)))
        assert (result.shape, result.dtype, result.device) == ((20, 30), dtype, "cuda:1")
    same(pf.read(pf.encode(Foreign(CuPyArray(truth, 1)), "npy")), truth * np.uint8(255))


def test_device_arrays_feed_a_tensor_on_its_stream():
    photos = [on_gpu(noise(20, 30, 3)), on_gpu(noise(25, 21, 3))]
    out = Tensor(noise(2, 8, 8, 3), 1)
    _, seen = logged(lambda: pf.resize(photos, (8, 8), out=out))
    assert set(seen.launch) == {71}
    assert seen.wait[-1] == 71
    mixed = pf.invert([photos[0], noise(9, 9, 4).view(pf.AlphaArray)])
    assert [each.device for each in mixed] == ["cuda:1"] * 2
    stacked = pf.resize(photos, (8, 8))
    assert [each.shape for each in stacked] == [(8, 8, 3)] * 2
    assert type(pf.count(photos)) is type(pf.stats(photos[0])["min"]) is np.ndarray


def test_an_out_on_a_gpu_takes_inputs_from_the_host(monkeypatch):
    made, empty = [], sys.modules["torch"].empty
    monkeypatch.setattr(
        sys.modules["torch"], "empty", lambda *a, **k: made.append(empty(*a, **k)) or made[-1]
    )
    image, out = noise(20, 30, 3)[::2, 3:], Tensor(noise(10, 27, 3), 1)
    _, seen = logged(lambda: BLUR(image, out=out))
    same(out.finished(), BLUR(image, device="cpu"))
    assert seen.launch == [71]
    assert out.version == 2  # `logged` makes the call twice
    first, end = np.lib.array_utils.byte_bounds(image)  # the upload asks whether they are pinned
    assert set(seen.touch) - {first, end - 1} == {made[-1].data.ptr, out.data.ptr}


def test_a_device_array_holds_its_pixels_until_the_last_borrower_is_gone():
    image = noise(2, 20, 30, 3)
    array = on_gpu(image)
    same(array.numpy(), image)
    same(array[-1].numpy(), image[1])
    same(
        pf.read(pf.encode(image[0], "png"), device="cuda", layout="chw").numpy(),
        image[0].transpose(2, 0, 1),
    )
    capsule, (address, _) = array[1].__dlpack__(), array.__cuda_array_interface__["data"]
    del array
    assert address not in released_blocks()
    del capsule
    assert address in released_blocks()
    with pytest.raises(TypeError, match=r"\.numpy\(\)"):
        np.asarray(on_gpu(image))


@pytest.mark.parametrize("part", [np.s_[::-1], np.s_[3:, ::2], np.s_[:, ::-1, ::-1]])
def test_writing_waits_for_the_stream_and_takes_any_strides(part):
    image = noise(20, 30, 3)
    for given in (CuPyArray(image[part], 1), Foreign(CuPyArray(image[part], 1))):
        content, seen = logged(lambda given=given: pf.encode(given, "ppm"))
        same(pf.read(content), image[part])
        assert seen.wait[0] == (0 if isinstance(given, Foreign) else 81)


def test_a_device_array_goes_to_the_host_by_dlpack_only_as_a_copy():
    image = noise(20, 30, 3)
    same(np.from_dlpack(on_gpu(image), device="cpu"), image)
    with pytest.raises(BufferError):
        np.from_dlpack(on_gpu(image), device="cpu", copy=False)


@pytest.mark.parametrize(
    ("offset", "value", "cause"), [(0, 2, "of DLPack 2"), (54, 2, "elements are vectors")]
)
def test_a_capsule_that_would_be_misread_is_refused(offset, value, cause):
    """The offsets are those of the major version and the lanes in `DLManagedTensorVersioned`."""
    pointer_of = ctypes.pythonapi.PyCapsule_GetPointer
    pointer_of.argtypes, pointer_of.restype = (ctypes.py_object, ctypes.c_char_p), ctypes.c_void_p

    class Odd(Foreign):
        def __dlpack__(self, **request):
            capsule = super().__dlpack__(**request)
            address = pointer_of(capsule, b"dltensor_versioned") + offset
            ctypes.c_uint16.from_address(address).value = value
            return capsule

    with pytest.raises(ValueError, match=cause):
        BLUR(Odd(CuPyArray(noise(20, 30), 0)))


@pytest.mark.parametrize("part", [np.s_[:], np.s_[::-1, 5:], np.s_[3:9, ::-2]])
def test_pinning_covers_the_arrays_bytes_until_the_block_ends(part):
    array = noise(20, 30).astype(np.uint16)[part]

    during = []

    def fail_while_pinned():
        with contextlib.suppress(KeyError), pf.pinned(array) as given:
            assert given is array
            during.append(seen_by_driver())
            raise KeyError

    _, seen = logged(fail_while_pinned)
    assert tuple(during[-1].pin) == np.lib.array_utils.byte_bounds(array)
    assert (during[-1].unpin, seen.unpin) == ([], during[-1].pin[:1])


def test_what_cannot_be_pinned():
    for array, device, cause in (
        (on_gpu(noise(20, 30)), "cuda", "only host memory"),
        (noise(20, 30), "cpu", "pinned for a GPU"),
        (np.ones((4, 4)), "cuda", "no image"),
    ):
        with pytest.raises(ValueError, match=cause), pf.pinned(array, device):
            pass


def test_a_worker_process_leaves_the_gpu_alone_unless_it_is_named():
    explain = functools.partial(pf.Pipeline("median 15").explain, (20000, 20000))
    assert explain().device == "cuda:0"
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(explain).device == "cpu"
        assert pool.apply(explain, (), {"device": "auto"}).device == "cuda:0"


def test_a_full_gpu_leaves_host_arrays_to_the_cpu_with_a_warning():
    heavy, image = pf.Pipeline("median 15"), noise(301, 707, 3)
    expected = heavy(image, device="cpu")
    with full_gpu(), warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        for _ in range(500):  # until a GPU would have paid for its start
            same(heavy(image, threads=1), expected)
            if seen:
                break
    assert ["GPU" in str(each.message) for each in seen] == [True]


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_cuda_means_the_current_gpu(library, monkeypatch):
    if library == "torch":
        started = SimpleNamespace(is_initialized=lambda: True, current_device=lambda: 1)
        monkeypatch.setattr(sys.modules["torch"], "cuda", started)
    else:
        monkeypatch.setattr(CuPyArray, "current_gpu", 1)
    image = noise(20, 30)
    pf.write("a.png", image)
    with pf.VideoWriter("a.y4m") as writer:
        writer.write(image)
    for each in (
        BLUR.prepare(image, device="cuda"),
        pf.read("a.png", device="cuda"),
        pf.read(["a.png"], decode="gpu")[0],
        next(pf.pages("a.png", device="cuda")),
        next(pf.VideoReader("a.y4m", device="cuda")),
    ):
        assert each.device == "cuda:1"
    assert pf.read("a.png", device="cuda:0").device == "cuda:0"
    assert BLUR(Tensor(image, 0), device="cuda").gpu == 0


@pytest.mark.parametrize("side", [400, 1200])
@pytest.mark.parametrize("kind", [Tensor, CuPyArray])
def test_scratch_memory_comes_from_the_arrays_library_when_that_holds_it_all(kind, side):
    image, two_passes = kind(noise(side, side), 1), pf.Pipeline("box 3 | rotate 10")
    ready = two_passes.prepare(image)
    for call in (two_passes, ready, lambda x: two_passes([x])):
        with full_gpu():
            assert logged(lambda call=call: call(image))[1].launch == [kind.STREAMS[1]] * 2


def test_pytorchs_cache_is_emptied_before_a_full_gpu_is_an_error(monkeypatch):
    with full_gpu():
        with pytest.raises(pf.Error, match="CUDA failed to allocate"):
            on_gpu(noise(400, 400))
        started = SimpleNamespace(is_initialized=lambda: True, empty_cache=make_room)
        monkeypatch.setattr(sys.modules["torch"], "cuda", started)
        same(on_gpu(noise(400, 400)).numpy(), noise(400, 400))


def test_cupy_12_has_a_stream_only_for_the_current_gpu(monkeypatch):
    def of_current_gpu():
        return SimpleNamespace(ptr=CuPyArray.STREAMS[CuPyArray.current_gpu])

    monkeypatch.setattr(sys.modules["cupy"].cuda, "get_current_stream", of_current_gpu)
    for gpu in (0, 1):
        image = CuPyArray(noise(20, 30), gpu)
        assert logged(lambda image=image: BLUR(image))[1].launch == [CuPyArray.STREAMS[gpu]]


def test_the_cuda_array_interface_in_and_out():
    image = noise(20, 30, 3).astype(np.uint16)
    array = on_gpu(image)
    interface = array.__cuda_array_interface__
    same(np.asarray(SimpleNamespace(__array_interface__=interface)), image)  # the host's memory
    for strides in (None, image.strides):
        result, seen = logged(lambda s=strides: BLUR(Numbaish(array, stream=55, strides=s)))
        assert (result.shape, result.dtype, result.device) == (image.shape, "uint16", "cuda:1")
        assert (seen.wait, seen.launch) == ([55, 0], [0])
    out = Numbaish(on_gpu(image))
    assert BLUR(array, out=out) is out
    with pytest.raises(ValueError, match="cannot be written"):
        BLUR(array, out=Numbaish(out, data=(out.__cuda_array_interface__["data"][0], True)))
    with pytest.raises(ValueError, match="masked"):
        BLUR(Numbaish(array, mask=array))


def test_video_frames_go_to_a_gpu():
    with pf.VideoWriter("a.y4m") as writer:
        writer.write(Tensor(noise(20, 30), 1))
    same(next(pf.VideoReader("a.y4m", device="cuda:1")).numpy(), noise(20, 30))
    same(pf.VideoReader("a.y4m", device="cuda:1").get([0]).numpy(), noise(20, 30)[None, ..., None])


def test_a_forked_child_is_told_to_spawn():
    image = Tensor(noise(20, 30), 0)
    BLUR(image)
    if (child := os.fork()) == 0:
        try:
            BLUR(image)
        except RuntimeError as error:
            os._exit(0 if "spawn" in str(error) else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_workers_take_a_gpu_each_and_the_seat_of_a_dead_one(tmp_path):
    program = """
import pixfuse as pf
from pixfuse._worker_gpu import worker_device
heavy = pf.Pipeline("median 51").explain((30000, 30000), device=worker_device(None))
assert heavy.device == worker_device("cuda")
print(heavy.device, flush=True)
input()
"""
    with contextlib.ExitStack() as workers:

        def start(visible):
            environment = os.environ | {"TMPDIR": str(tmp_path), "CUDA_VISIBLE_DEVICES": visible}
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            worker = subprocess.Popen([sys.executable, "-c", program], env=environment, **pipes)
            index = int(workers.enter_context(worker).stdout.readline().removeprefix(b"cuda:"))
            return worker, visible.split(",")[index]

        started = [start(visible) for visible in ("4,5", "4,5", "5,4", "5,4")]
        assert [gpu for _, gpu in started] == ["4", "5", "5", "4"]
        started[1][0].communicate(b"\n")
        assert start("4,5")[1] == "5"
