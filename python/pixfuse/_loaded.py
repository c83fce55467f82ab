"""A batch that the library has loaded, as arrays of the caller's kind."""

import importlib
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._alpha import with_alpha
from ._arrays import HOST, wait_for
from ._errors import ArgumentError
from ._files import host_array
from ._kinds import NUMPY, OWN, Kind, library_kind
from ._layout import SAMPLE_BYTES, Frames
from ._plans import Values


class Arrays:
    """Makes the arrays of one kind, for results on one device."""

    def __init__(self, name: str | None, gpu: int) -> None:
        if name not in (None, "numpy", "torch", "cupy"):
            raise ArgumentError(f"unknown kind={name!r}; use 'numpy', 'torch' or 'cupy'")
        if name == "cupy" and gpu == HOST:
            raise ArgumentError("CuPy's arrays lie on a GPU; give device='cuda' too")
        self._is_torch = name == "torch"
        self._is_from_gpu = gpu != HOST
        self._gpu = HOST if name == "numpy" else gpu
        self._kind: Kind = NUMPY if self._gpu == HOST else OWN
        if name in ("torch", "cupy"):
            importlib.import_module(name)
            self._kind = library_kind(name)

    def indices(self, indices: NDArray[np.int64]) -> Any:
        """They stay on the host, from where they can index labels on any device."""
        return self._kind.from_numpy(indices, HOST) if self._is_torch else indices

    def of(self, loader: _core.Loader, results: "list[_core._Loaded]", count: int) -> Any:
        """As a pipeline's call on a list gives them."""
        arrays: dict[str, Any] = {}
        targets: list[list[_core.View]] = []
        for (name, format, axes), is_stacked, doubles, images, formats in results:
            views: list[_core.View] = []
            targets.append(views)
            if axes[0]:
                values = Values(*axes)
                table = np.frombuffer(bytearray(doubles)).reshape(values.array_shape((count,)))
                arrays[name] = values.named(self._kind.from_numpy(table, self._gpu))
            elif is_stacked:
                frames = Frames("nchw" if format.planar else "nhwc", format, count)
                arrays[name] = (
                    self._of_host(images[0], frames) if images else self._new(frames, views)
                )
            elif images:
                arrays[name] = [self._of_host(each, _alone(each.view.format)) for each in images]
            else:
                arrays[name] = [self._new(_alone(each), views) for each in formats]
        if self._is_from_gpu:
            loader.hand_over(targets, 0 if self._gpu == HOST else self._kind.stream(self._gpu))
        if self._kind is OWN and (filled := [view for views in targets for view in views]):
            wait_for(0, filled[-1].address, self._gpu)  # no work on a DeviceArray is pending
        return arrays.get("", arrays)

    def _new(self, frames: Frames, views: list[_core.View]) -> Any:
        """Adds the view through which it is to be filled."""
        format = frames.format
        native, address = self._kind.empty(frames.shape, format.dtype, self._gpu)
        views.append(_core.View(address, format, 0, frames.length, 0, self._gpu))
        return self._described(native, frames)

    def _described(self, native: Any, frames: Frames) -> Any:
        if self._kind is NUMPY and frames.format.alpha:
            native = with_alpha(native, frames.axes)
        return self._kind.give(native, frames, native, frames.format.profile)

    def _of_host(self, image: _core.Image, frames: Frames) -> Any:
        if not self._is_torch:
            return self._described(host_array(image, frames.shape, frames.format.dtype), frames)
        torch = importlib.import_module("torch")
        size = math.prod(frames.shape) * SAMPLE_BYTES[frames.format.dtype]
        tensor = torch.from_numpy(host_array(image, (size,), "uint8"))
        return tensor.view(getattr(torch, frames.format.dtype)).view(frames.shape)


def _alone(format: _core.Format) -> Frames:
    return Frames("chw" if format.planar else "hwc" if format.channels > 1 else "hw", format, 1)
