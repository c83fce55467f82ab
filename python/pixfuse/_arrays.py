"""Arrays in a GPU's memory that no other library owns."""

import math
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._alpha import AlphaArray
from ._errors import UnsupportedError
from ._gpu_state import reclaiming
from ._image_array import Meaning, Profiles, described
from ._layout import SAMPLE_BYTES, Shape

HOST = -1
"""In place of the index of a GPU."""

# DLPack's codes.
CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
TYPE_CODES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}


def numpy_dtype(name: str) -> np.dtype[Any]:
    try:
        return np.dtype(name)
    except TypeError:
        raise UnsupportedError(
            f"NumPy has no {name}; import ml_dtypes first, give a PyTorch tensor, or convert to f16"
        ) from None


def _item_bytes(dtype: str) -> int:
    return SAMPLE_BYTES.get(dtype) or np.dtype(dtype).itemsize


class DeviceArray:
    """Pixels in a GPU's memory, as `read` gives them. No work on them is pending.

    Pipelines take it, and so does any library that knows DLPack or the CUDA Array Interface,
    with no copy.
    """

    __module__ = "pixfuse"

    def __init__(
        self,
        owner: object,
        address: int,
        shape: Shape,
        dtype: str,
        gpu: int,
        *,
        strides: Shape | None = None,
        alpha: bool = False,
        meaning: Meaning | None = None,
        profiles: Profiles = None,
    ) -> None:
        if strides is None:
            strides = tuple(
                _item_bytes(dtype) * math.prod(shape[axis + 1 :]) for axis in range(len(shape))
            )
        self._owner = owner
        self._address = address
        self._strides = strides
        self._gpu = gpu
        self._alpha = alpha
        self._meaning = meaning
        self._profiles = profiles
        self.shape = shape
        self.dtype = dtype
        """A name, such as `uint8`."""

    @property
    def device(self) -> str:
        return f"cuda:{self._gpu}"

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype!r}, device={self.device!r})"

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: int) -> "DeviceArray":
        """One entry of the first axis, such as a frame of a batch."""
        offset = range(len(self))[operator.index(index)] * self._strides[0]
        part = self._part(offset, tuple(range(1, len(self.shape))))
        if isinstance(self._profiles, tuple):
            part._profiles = self._profiles[index]
        return part

    def __iter__(self) -> Iterator["DeviceArray"]:
        return (self[index] for index in range(len(self)))

    def numpy(self) -> NDArray[Any]:
        """A copy in host memory."""
        dtype = numpy_dtype(self.dtype)
        if 0 in self.shape:
            return np.empty(self.shape, dtype)
        ends = [(size - 1) * step for size, step in zip(self.shape, self._strides, strict=True)]
        before = -sum(end for end in ends if end < 0)
        span = np.empty(sum(map(abs, ends)) + dtype.itemsize, np.uint8)
        _core.copy_bytes(self._address - before, self._gpu, span.ctypes.data, HOST, span.size, 0)
        kind = AlphaArray if self._alpha else np.ndarray
        array = kind(self.shape, dtype, span, before, self._strides)
        return described(array, self._meaning, self._profiles)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        raise TypeError(f"the array is on {self.device}; .numpy() copies it to the host")

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"an array on {self.device} cannot be pickled; .numpy() can")

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self.dtype == "bfloat16":  # so that a consumer goes on to DLPack
            raise AttributeError("the CUDA Array Interface has no bfloat16; use from_dlpack")
        return {
            "version": 3,
            "shape": tuple(self.shape),
            "strides": tuple(self._strides),
            "typestr": np.dtype(self.dtype).str,
            "data": (0 if 0 in self.shape else self._address, False),
            "stream": None,
        }

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self._gpu

    def __dlpack__(self, **request: Any) -> Any:
        if request.get("dl_device") == (CPU, 0) and request.get("copy") is not False:
            # The protocol's way to the host, as in `numpy.from_dlpack(array, device="cpu")`.
            return self.numpy().__dlpack__(max_version=request.get("max_version"))
        item = _item_bytes(self.dtype)
        code = next(code for code, name in TYPE_CODES.items() if self.dtype.startswith(name))
        steps = [step // item for step in self._strides]
        lent = _core.lend(self, self._address, self.shape, steps, code, 8 * item, self._gpu)
        return lent.__dlpack__(**request)

    def _part(self, offset: int, axes: Shape) -> "DeviceArray":
        return DeviceArray(
            self._owner,
            self._address + offset,
            tuple(self.shape[axis] for axis in axes),
            self.dtype,
            self._gpu,
            strides=tuple(self._strides[axis] for axis in axes),
            alpha=self._alpha,
            meaning=self._meaning,
            profiles=self._profiles,
        )


def wait_for(stream: int, address: int, gpu: int) -> None:
    """Copies a byte at the address to the host, which waits for the work on the stream."""
    byte = np.empty(1, np.uint8)
    _core.copy_bytes(address, gpu, byte.ctypes.data, HOST, 1, stream)


def device_array(shape: Shape, dtype: str, gpu: int) -> DeviceArray:
    """New memory, with no particular values."""
    page = _core.Format(256, 1, 1, "uint8", False, False, False)
    image = reclaiming(
        _core.Image, page, math.prod(shape) * _item_bytes(dtype) // page.width + 1, gpu
    )
    return DeviceArray(image, image.view.address, shape, dtype, gpu)
