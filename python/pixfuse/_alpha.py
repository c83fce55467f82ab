"""A NumPy array that knows that it has alpha."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._image_array import ImageArray, described

_CHANNELS_LAST, _CHANNELS_FIRST = -1, -3
"""The channels' axis, counted from the end so that it holds for a batch too."""


def _following_alpha(name: str) -> Callable[..., Any]:
    """NumPy's method of that name, which only moves or picks samples.

    To learn where alpha ends up, it does the same to a mask of the alpha samples.
    """
    move = getattr(np.ndarray, name)

    def method(self: "AlphaArray", /, *arguments: Any, **named: Any) -> Any:
        result = move(self.view(np.ndarray), *arguments, **named)
        is_out = any(result is each for each in (*arguments, named.get("out")))
        if is_out or not isinstance(result, np.ndarray):
            return result
        named.pop("copy", None)
        result = described(result, self._meaning, self.profile)
        result = _tagged_by(move(_alpha_mask(self), *arguments, **named), result)
        return self._indexed(arguments[0], result) if name == "__getitem__" else result

    method.__name__, method.__doc__ = name, move.__doc__
    return method


class AlphaArray(ImageArray):
    """A NumPy array whose last channel, of two or four, is alpha.

    `read` gives one for a file with alpha, so that pipelines and `write` need not be told.
    After indexing, reshaping or joining, an array has alpha only if that is still its last channel.
    """

    __module__ = "pixfuse"
    _channel_axis: int | None = None

    __getitem__ = _following_alpha("__getitem__")
    compress = _following_alpha("compress")
    flatten = _following_alpha("flatten")
    ravel = _following_alpha("ravel")
    repeat = _following_alpha("repeat")
    reshape = _following_alpha("reshape")
    squeeze = _following_alpha("squeeze")
    swapaxes = _following_alpha("swapaxes")
    take = _following_alpha("take")
    transpose = _following_alpha("transpose")

    @property
    def T(self) -> Any:
        return self.transpose()

    def view(self, *arguments: Any, **named: Any) -> Any:
        result = super().view(*arguments, **named)
        return result if result.shape == self.shape else np.asarray(result)

    def __array_finalize__(self, source: Any, /) -> None:
        super().__array_finalize__(source)
        if isinstance(source, AlphaArray) and source.ndim == self.ndim:
            self._channel_axis = source._channel_axis

    def __array_function__(self, function: Any, types: Any, arguments: Any, named: Any) -> Any:
        """NumPy's other functions that move samples do so through these, or the methods."""
        result = super().__array_function__(function, types, arguments, named)
        if type(result) not in (np.ndarray, ImageArray, AlphaArray) or not arguments:
            return result
        first, *rest = arguments
        if function in (np.roll, np.tile, np.delete):
            return _tagged_by(function(_alpha_mask(first), *rest, **named), result)
        if function is np.concatenate and len(rest) < 2 and named.get("out") is None:
            axis = rest[0] if rest else named.get("axis", 0)
            return _tagged_by(np.concatenate([_alpha_mask(each) for each in first], axis), result)
        return result


def with_alpha(array: NDArray[Any], axes: str) -> AlphaArray:
    """`axes` are letters, as in `nchw`."""
    return _tagged(array, _CHANNELS_FIRST if axes.endswith("chw") else _CHANNELS_LAST)


def _tagged(array: NDArray[Any], channel_axis: int | None) -> AlphaArray:
    tagged = array.view(AlphaArray)
    tagged._channel_axis = channel_axis
    return tagged


def _alpha_mask(array: Any) -> NDArray[np.bool_]:
    """True for each sample of alpha. It is broadcast, so it takes no memory."""
    shape = np.shape(array)
    if not isinstance(array, AlphaArray) or array.ndim == 0:
        return np.broadcast_to(False, shape)
    axis = array._channel_axis
    if axis is None:  # after `view` or pickling, only the shape can tell
        axis = _CHANNELS_FIRST if len(shape) > 2 and shape[-1] > 4 else _CHANNELS_LAST
    is_last = np.arange(shape[axis]) == shape[axis] - 1
    return np.broadcast_to(is_last.reshape(-1, *[1] * (-1 - axis)), shape)


def _tagged_by(mask: NDArray[np.bool_], array: NDArray[Any]) -> NDArray[Any]:
    """An `AlphaArray` if the mask marks all of the last channel and nothing else."""
    if array.size == 0:  # Dask keeps an empty slice of an array, to remember its class
        return _tagged(array, None)
    mask = mask[tuple(slice(None if stride else 1) for stride in mask.strides)]
    for axis in (_CHANNELS_LAST, _CHANNELS_FIRST):
        if mask.ndim >= -axis and mask.shape[axis] == array.shape[axis]:
            channels = mask.swapaxes(axis, 0)
            if channels[-1].all() and not channels[:-1].any():
                return _tagged(array, axis)
    if not isinstance(array, ImageArray):
        return array
    return described(np.asarray(array), array._meaning, array._profiles)
