"""The array libraries behind one face, so that a test runs on each of them."""

import functools

import numpy as np
import pytest


def reference(text, image, **options):
    """What the plain executor gives for a packed NumPy copy."""
    import pixfuse as pf

    return pf.Pipeline(text)(np.ascontiguousarray(image), device="reference", **options)


def same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def torch_on_gpu():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    return torch


def cupy_on_gpu():
    cupy = pytest.importorskip("cupy")
    if not cupy.is_available():
        pytest.skip("CuPy has no GPU")
    return cupy


class NumPy:
    flips = True
    """Whether it has negative strides."""

    def make(self, array):
        return np.array(array, order="C")

    def host(self, array):
        """Also checks that the array is of this kind, and on this device."""
        assert type(array) is np.ndarray or isinstance(array, np.generic)
        return array

    def permuted(self, array, *axes):
        return array.transpose(axes)


class Torch:
    flips = False

    def __init__(self, device):
        self.torch = torch_on_gpu() if device == "cuda" else pytest.importorskip("torch")
        self.device = device

    def make(self, array):
        return self.torch.from_numpy(np.array(array, order="C")).to(self.device)

    def host(self, array):
        assert type(array) is self.torch.Tensor
        assert array.device.type == self.device
        return array.cpu().numpy()

    def permuted(self, array, *axes):
        return array.permute(axes)


class CuPy(NumPy):
    def __init__(self):
        self.cupy = cupy_on_gpu()

    def make(self, array):
        return self.cupy.asarray(np.array(array, order="C"))

    def host(self, array):
        assert type(array) is self.cupy.ndarray
        return array.get()


class Foreign:
    """An array of a library that pixfuse knows only through DLPack."""

    def __init__(self, inner):
        self.inner = inner

    def __dlpack__(self, **request):
        return self.inner.__dlpack__(**request)

    def __dlpack_device__(self):
        return self.inner.__dlpack_device__()


class Numbaish:
    """An array of a library that has only the CUDA Array Interface."""

    def __init__(self, inner, **changes):
        self.inner = inner
        self.__cuda_array_interface__ = inner.__cuda_array_interface__ | changes


LIBRARIES = {
    "numpy": NumPy,
    "torch": functools.partial(Torch, "cpu"),
    "torch-gpu": functools.partial(Torch, "cuda"),
    "cupy-gpu": CuPy,
}
