"""What a call needs from each array library: its memory, its allocator and its current stream.

No library but NumPy is imported here. One that the caller has not imported has made no array.
"""

import functools
import importlib
import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _arrays, _core
from ._alpha import AlphaArray, with_alpha
from ._arrays import HOST, DeviceArray
from ._errors import ArgumentError, UnsupportedError
from ._gpu_state import current_gpu
from ._image_array import ImageArray, Meaning, Profiles, described, present_meaning
from ._layout import Frames, Shape, dtype_name
from ._stacks import reads_indices


class Array(NamedTuple):
    kind: "Kind"
    native: Any
    """Of that kind. It keeps the memory alive."""
    address: int
    shape: Shape
    strides: Shape
    """In bytes."""
    dtype: str
    gpu: int
    writable: bool = True
    alpha: bool = False
    knows_layout: bool = False
    """Whether it is (H, W, C) and RGB, whatever `layout` and `order` say of the other arrays."""
    meaning: Meaning | None = None


_array: Callable[[tuple[Any, ...]], Array] = functools.partial(tuple.__new__, Array)
"""From a tuple of all the fields, faster than the constructor: a call on a GPU is that short."""
_PLAIN = True, False, False, None
"""The last fields, for an array that says nothing of its samples."""


class Survey(NamedTuple):
    """Where some arrays of one type and device lie."""

    addresses: list[int]
    shapes: list[Shape]
    strides: list[Shape]
    unit: int = 1
    """The bytes that the strides count in."""


class Kind:
    """A library's arrays. The defaults suit those whose methods are NumPy's."""

    has_streams = False
    """Whether its GPU memory is safe to use, and to drop, on the stream that `stream` gives."""

    def take(self, given: Any, stream: int) -> Array:
        """The array may be of another kind. Work that is pending on it comes before `stream`."""
        raise NotImplementedError

    def survey(self, arrays: Sequence[Any]) -> Survey | None:
        """For arrays of one class, far quicker than `take`. None if each needs that."""
        return None

    def profiles(self, given: Any) -> Profiles:
        return None

    def give(self, result: Any, frames: Frames, given: Any, profiles: Profiles) -> Any:
        """A new image, as a caller who gave `given` expects it. `profiles` are the source's."""
        return result

    def empty(self, shape: Shape, dtype: str, gpu: int) -> tuple[Any, int]:
        """A packed array, and its address."""
        raise NotImplementedError

    def stream(self, gpu: int) -> int:
        return 0

    def permuted(self, native: Any, axes: Shape) -> Any:
        return native.transpose(axes)

    def packed(self, native: Any, gpu: int) -> Any:
        return np.ascontiguousarray(native)

    def widened(self, native: Any, dtype: str, gpu: int) -> Any:
        """A copy in the type that `READ_AS` names."""
        copy = native.astype(dtype)
        if dtype == "uint8":
            copy *= 255
        return copy

    def will_write(self, native: Any) -> None:
        """Tells the library that the array is about to change behind its back."""

    def assign(self, native: Any, source: Any, gpu: int) -> None:
        native[...] = source

    def from_numpy(self, values: Any, gpu: int) -> Any:
        """For measurements."""
        return values


@functools.cache
def _name_of(dtype: Any) -> str:
    return dtype.name if isinstance(dtype, np.dtype) else dtype_name(dtype)


def _plain(given: Any) -> Any:
    """A NumPy array of no subclass. A mask is never dropped in silence."""
    array = np.asanyarray(given)
    masks = sys.modules.get("numpy.ma")
    if masks and masks.is_masked(array):
        raise UnsupportedError(
            "the array has masked samples, which steps would take for data; replace them with "
            ".filled(value), or measure the others with the array's own .mean() and the like"
        )
    return np.asarray(array)


def _suiting(frames: Frames, profiles: Profiles) -> Profiles:
    """What still holds of a source's profiles for these frames."""
    if isinstance(profiles, tuple):
        return tuple(each and frames.format.suiting(each) for each in profiles)
    return profiles and frames.format.suiting(profiles)


class NumPy(Kind):
    def take(self, given: Any, stream: int) -> Array:
        native, in_place = given, True
        if type(given) is not np.ndarray:
            native, in_place = _plain(given), isinstance(given, np.ndarray)
        if not native.dtype.isnative:
            native, in_place = native.astype(native.dtype.newbyteorder("=")), False
        return Array(
            NUMPY,
            native,
            _core.address_of(native),
            native.shape,
            native.strides,
            _name_of(native.dtype),
            HOST,
            in_place and native.flags.writeable,
            isinstance(given, AlphaArray),
            False,
            present_meaning(given) if isinstance(given, ImageArray) else None,
        )

    def survey(self, arrays: Sequence[Any]) -> Survey | None:
        if type(arrays[0]) is not np.ndarray or len({each.dtype for each in arrays}) > 1:
            return None
        if arrays[0].dtype not in (np.uint8, np.uint16, np.float32):
            return None
        addresses = list(map(_core.address_of, arrays))
        return Survey(addresses, [a.shape for a in arrays], [a.strides for a in arrays])

    def profiles(self, given: Any) -> Profiles:
        return given._profiles if isinstance(given, ImageArray) else None

    def give(self, result: Any, frames: Frames, given: Any, profiles: Profiles) -> Any:
        tagged = isinstance(given, AlphaArray) and frames.format.alpha
        result = with_alpha(result, frames.axes) if tagged else result
        return described(result, frames.format.meaning, _suiting(frames, profiles))

    def empty(self, shape: Shape, dtype: str, gpu: int) -> tuple[Any, int]:
        native = np.empty(shape, _arrays.numpy_dtype(dtype))
        return native, _core.address_of(native)


def _inks_as_srgb(image: Any) -> Any:
    """Through the image's profile, if it has a usable one. Pillow's own `convert` ignores that."""
    if not (profile := image.info.get("icc_profile")):
        return image
    cms = importlib.import_module("PIL.ImageCms")
    try:
        inks = cms.ImageCmsProfile(io.BytesIO(profile))
        return cms.profileToProfile(image, inks, cms.createProfile("sRGB"), outputMode="RGB")
    except (OSError, cms.PyCMSError):
        return image


class Pillow(Kind):
    def take(self, given: Any, stream: int) -> Array:
        if given.mode == "CMYK":
            given = _inks_as_srgb(given)
        if given.mode in ("1", "La"):
            given = given.convert("L" if given.mode == "1" else "LA")
        elif given.mode not in ("L", "LA", "RGB", "RGBA", "F") and given.mode[0] != "I":
            clear = given.mode in ("PA", "RGBa") or "transparency" in given.info
            given = given.convert("RGBA" if clear else "RGB")
        alpha = given.mode in ("LA", "RGBA")
        return NUMPY.take(given, stream)._replace(alpha=alpha, knows_layout=True)

    def profiles(self, given: Any) -> Profiles:
        return given.info.get("icc_profile") or None

    def give(self, result: Any, frames: Frames, given: Any, profiles: Profiles) -> Any:
        """An image if Pillow has a mode for it, and else an array."""
        format = frames.format
        gray = frames.axes == "hw" and format.dtype in ("uint8", "uint16", "float32")
        colour = frames.axes == "hwc" and format.dtype == "uint8"
        profiles = _suiting(frames, profiles)
        if gray or (colour and format.alpha == (format.channels != 3)):
            image = sys.modules["PIL.Image"].fromarray(result)
            if profiles:
                image.info["icc_profile"] = profiles
            return image
        result = with_alpha(result, frames.axes) if format.alpha else result
        return described(result, format.meaning, profiles)


def with_palette(given: Any, palette: str) -> Any:
    """With `indices`, Pillow images that have a palette become gray ones of their indices."""
    pillow = sys.modules.get("PIL.Image")
    if not reads_indices(palette) or pillow is None:
        return given
    if isinstance(given, Sequence) and not isinstance(given, str | bytes | memoryview):
        return [with_palette(each, palette) for each in given]
    if isinstance(given, pillow.Image) and given.mode in ("P", "PA"):
        return pillow.frombytes(given.mode.replace("P", "L"), given.size, given.tobytes())
    return given


class Torch(Kind):
    has_streams = True

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._device = functools.cache(
            lambda gpu: torch.device(f"cuda:{gpu}" if gpu >= 0 else "cpu")
        )
        # What PyTorch's compiler calls. The public way makes an object, which takes microseconds.
        self._raw_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None)
        # Before PyTorch 2.1, a write to an empty slice does the same.
        self._increment_version = getattr(
            torch.autograd.graph, "increment_version", lambda tensor: tensor[:0].zero_()
        )

    def take(self, given: Any, stream: int) -> Array:
        if not (given.is_cuda or given.is_cpu) or given.layout is not self._torch.strided:
            raise UnsupportedError(
                f"the tensor is {given.layout} on {given.device}; give a dense one on cpu or cuda"
            )
        if given.requires_grad and self._torch.is_grad_enabled():
            raise ArgumentError("the tensor requires a gradient, but steps have none; detach() it")
        strides = given.stride()
        if (item := given.element_size()) > 1:
            strides = tuple([item * step for step in strides])
        address, dtype, gpu = given.data_ptr(), _name_of(given.dtype), given.get_device()
        return _array((self, given, address, given.shape, strides, dtype, gpu, *_PLAIN))

    def survey(self, arrays: Sequence[Any]) -> Survey | None:
        if (
            len({(a.dtype, a.is_cuda, a.get_device(), a.layout, a.requires_grad) for a in arrays})
            > 1
        ):
            return None
        if arrays[0].layout is not self._torch.strided:
            return None
        addresses, strides = [a.data_ptr() for a in arrays], [a.stride() for a in arrays]
        return Survey(addresses, [a.shape for a in arrays], strides, arrays[0].element_size())

    def empty(self, shape: Shape, dtype: str, gpu: int) -> tuple[Any, int]:
        torch = self._torch
        native = torch.empty(shape, dtype=getattr(torch, dtype), device=self._device(gpu))
        return native, native.data_ptr()

    def stream(self, gpu: int) -> int:
        raw = self._raw_stream
        return int(raw(gpu) if raw else self._torch.cuda.current_stream(gpu).cuda_stream)

    def permuted(self, native: Any, axes: Shape) -> Any:
        return native.permute(axes)

    def packed(self, native: Any, gpu: int) -> Any:
        return native.contiguous()

    def widened(self, native: Any, dtype: str, gpu: int) -> Any:
        copy = native.to(getattr(self._torch, dtype))
        return copy.mul_(255) if dtype == "uint8" else copy

    def will_write(self, native: Any) -> None:
        """Autograd then refuses a backward pass that needs the old values."""
        self._increment_version(native)

    def from_numpy(self, values: Any, gpu: int) -> Any:
        return self._torch.from_numpy(values).to(self._device(gpu))


class CuPy(Kind):
    has_streams = True

    def __init__(self, cupy: Any) -> None:
        self._cupy = cupy

    def take(self, given: Any, stream: int) -> Array:
        data, shape, strides, dtype = given.data, given.shape, given.strides, _name_of(given.dtype)
        gpu = data.device_id
        return _array((self, given, data.ptr, shape, strides, dtype, gpu, *_PLAIN))

    def survey(self, arrays: Sequence[Any]) -> Survey | None:
        if len({(a.dtype, a.data.device_id) for a in arrays}) > 1:
            return None
        addresses = [a.data.ptr for a in arrays]
        return Survey(addresses, [a.shape for a in arrays], [a.strides for a in arrays])

    def empty(self, shape: Shape, dtype: str, gpu: int) -> tuple[Any, int]:
        with self._cupy.cuda.Device(gpu):
            native = self._cupy.empty(shape, _arrays.numpy_dtype(dtype))
        return native, native.data.ptr

    def stream(self, gpu: int) -> int:
        cuda = self._cupy.cuda
        try:
            return int(cuda.get_current_stream(gpu).ptr)
        except TypeError:  # before version 13, it takes no argument
            with cuda.Device(gpu):
                return int(cuda.get_current_stream().ptr)

    def packed(self, native: Any, gpu: int) -> Any:
        with self._cupy.cuda.Device(gpu):
            return self._cupy.ascontiguousarray(native)

    def widened(self, native: Any, dtype: str, gpu: int) -> Any:
        with self._cupy.cuda.Device(gpu):
            return super().widened(native, dtype, gpu)

    def assign(self, native: Any, source: Any, gpu: int) -> None:
        with self._cupy.cuda.Device(gpu):
            native[...] = source

    def from_numpy(self, values: Any, gpu: int) -> Any:
        with self._cupy.cuda.Device(gpu):
            return self._cupy.asarray(values)


class Own(Kind):
    """`DeviceArray`. Having no kernels for strides or types, it changes them by way of the host."""

    def take(self, given: DeviceArray, stream: int) -> Array:
        memory = given._address, given.shape, given._strides, given.dtype, given._gpu
        return Array(self, given, *memory, alpha=given._alpha, meaning=given._meaning)

    def survey(self, arrays: Sequence[Any]) -> Survey | None:
        kinds = {(a.dtype, a._gpu, a._alpha, a._meaning, a._profiles) for a in arrays}
        if len(kinds) > 1 or arrays[0]._profiles:
            return None
        addresses = [a._address for a in arrays]
        return Survey(addresses, [a.shape for a in arrays], [a._strides for a in arrays])

    def profiles(self, given: DeviceArray) -> Profiles:
        return given._profiles

    def give(self, result: Any, frames: Frames, given: Any, profiles: Profiles) -> Any:
        result._alpha, result._meaning = frames.format.alpha, frames.format.meaning
        result._profiles = _suiting(frames, profiles)
        return result

    def empty(self, shape: Shape, dtype: str, gpu: int) -> tuple[Any, int]:
        native = _arrays.device_array(shape, dtype, gpu)
        return native, native._address

    def permuted(self, native: Any, axes: Shape) -> Any:
        return native._part(0, axes)

    def packed(self, native: Any, gpu: int) -> Any:
        return self._uploaded(native.numpy(), gpu)

    def widened(self, native: Any, dtype: str, gpu: int) -> Any:
        return self._uploaded(super().widened(native.numpy(), dtype, HOST), gpu)

    def _uploaded(self, array: Any, gpu: int) -> Any:
        host = np.ascontiguousarray(array)
        copy, address = self.empty(host.shape, host.dtype.name, gpu)
        _core.copy_bytes(host.ctypes.data, HOST, address, gpu, host.nbytes, 0)
        return copy

    def assign(self, native: Any, source: Any, gpu: int) -> None:
        raise ArgumentError("the pixels of each row of out must be packed; give a contiguous array")


class DLPack(Kind):
    """Any other library that follows the array API's protocol."""

    def take(self, given: Any, stream: int) -> Array:
        device, _ = given.__dlpack_device__()
        if device in (_arrays.CPU, _arrays.CUDA_HOST):
            return NUMPY.take(np.from_dlpack(given), stream)
        if device not in (_arrays.CUDA, _arrays.CUDA_MANAGED):
            raise UnsupportedError(
                f"the array is on DLPack device type {int(device)}; move it to the CPU or CUDA"
            )
        stream = stream or 1  # the protocol's name for the default stream
        try:
            capsule = given.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:
            capsule = given.__dlpack__(stream=stream)
        borrowed = _core.Borrowed(capsule)
        address, shape, strides, code, bits, gpu = borrowed.description()
        family = _arrays.TYPE_CODES.get(code, "an unknown type of bit width ")
        dtype = family if family == "bool" else f"{family}{bits}"
        native = DeviceArray(borrowed, address, tuple(shape), dtype, gpu, strides=tuple(strides))
        return OWN.take(native, stream)._replace(writable=borrowed.writable)

    def give(self, result: Any, frames: Frames, given: Any, profiles: Profiles) -> Any:
        if hasattr(given, "__array_namespace__"):
            return given.__array_namespace__().from_dlpack(result)
        return result


class CudaArrayInterface(Kind):
    """Libraries that have only Numba's protocol, such as Numba itself and PyCUDA."""

    def take(self, given: Any, stream: int) -> Array:
        interface = given.__cuda_array_interface__
        dtype = np.dtype(interface["typestr"])
        if interface.get("mask") is not None or not dtype.isnative:
            raise UnsupportedError("the array is masked or big-endian; give a plain one")
        address, is_read_only = interface["data"]
        shape, strides = tuple(interface["shape"]), interface.get("strides")
        is_empty = 0 in shape
        gpu = current_gpu() if is_empty else _core.gpu_holding(address)
        if interface.get("stream") is not None and not is_empty:
            _arrays.wait_for(interface["stream"], address, gpu)
        strides = None if strides is None else tuple(strides)
        native = DeviceArray(given, address, shape, dtype.name, gpu, strides=strides)
        return OWN.take(native, stream)._replace(writable=not is_read_only)


NUMPY, OWN, DLPACK, CUDA_ARRAY = NumPy(), Own(), DLPack(), CudaArrayInterface()


@functools.cache
def library_kind(name: str) -> Kind:
    """One object for `torch` or `cupy`, so that a subclass of its array is of the same kind."""
    return (Torch if name == "torch" else CuPy)(sys.modules[name])


def kind_of(given: object) -> Kind:
    cls: Any = type(given)
    if kind := _kind_of_class(cls):
        return kind
    # These may be attributes of the object alone.
    if hasattr(given, "__cuda_array_interface__"):
        return CUDA_ARRAY
    if hasattr(cls, "__array__") or hasattr(given, "__array_interface__") or cls is memoryview:
        return NUMPY
    is_file = issubclass(cls, (str, bytes, os.PathLike))
    raise TypeError(
        f"an image is a NumPy, PyTorch, CuPy or DLPack array or a Pillow image, not {cls.__name__}"
        + ("; pixfuse.read() reads a file" if is_file else "")
    )


@functools.lru_cache(64)
def _kind_of_class(cls: type) -> Kind | None:
    if issubclass(cls, np.ndarray):
        return NUMPY
    if issubclass(cls, DeviceArray):
        return OWN
    for name, array_class in (("torch", "Tensor"), ("cupy", "ndarray")):
        library = sys.modules.get(name)
        if library is not None and issubclass(cls, getattr(library, array_class)):
            return library_kind(name)
    if "PIL.Image" in sys.modules and issubclass(cls, sys.modules["PIL.Image"].Image):
        return Pillow()
    return DLPACK if hasattr(cls, "__dlpack__") else None
