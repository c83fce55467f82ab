"""A NumPy array that knows what its samples mean."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import white_of

Meaning = tuple[float | None, float | None, int, int]
"""The library's white level, mark for no data, colour space and type of integer."""

Profiles = bytes | tuple[bytes | None, ...] | None
"""One ICC profile for all frames, or one for each."""

_USUAL: Meaning = (0.0, None, 0, 0)
"""That of a plain array: 0 stands for the type's own white."""

_JOINING = (np.concatenate, np.stack, np.vstack, np.hstack)
_MOVING = (np.roll, np.tile, np.delete, np.flip)


class ImageArray(np.ndarray[Any, Any]):
    """A NumPy array with a colour profile, a white level of its own, or missing samples.

    `read` gives one for such a file, pipelines pass that on, and `write` follows it. Indexing,
    copying and pickling keep it all. Arithmetic and `astype` keep only the profile, since they may
    change the units. `numpy.asarray` gives the plain array.
    """

    __module__ = "pixfuse"
    _meaning: Meaning | None = None
    _profiles: Profiles = None

    @property
    def white(self) -> float | None:
        """The value of white, or None if it is not known."""
        return white_of(self.dtype.name, self._meaning)

    @property
    def no_data(self) -> float | None:
        """The value that marks a sample as missing, if any does."""
        return self._meaning[1] if self._meaning else None

    @property
    def profile(self) -> bytes | None:
        """ICC. A batch whose frames differ in it has none, but each of its frames has its own."""
        return self._profiles if isinstance(self._profiles, bytes) else None

    def __array_finalize__(self, source: Any, /) -> None:
        if not isinstance(source, ImageArray):
            return
        self._meaning = source._meaning if source.dtype == self.dtype else None
        self._profiles = source._profiles if source.shape == self.shape else source.profile

    def view(self, *arguments: Any, **named: Any) -> Any:
        result = super().view(*arguments, **named)
        if isinstance(result, ImageArray) and result.dtype != self.dtype:
            result._meaning = None  # NumPy changes the type only after `__array_finalize__`
        return result

    def __getitem__(self, index: Any) -> Any:
        return self._indexed(index, super().__getitem__(index))

    def _indexed(self, index: Any, result: Any) -> Any:
        """Gives the frames that `index` picked their own profiles."""
        if isinstance(self._profiles, tuple) and isinstance(result, ImageArray):
            first = index[0] if isinstance(index, tuple) and index else index
            if isinstance(first, int | np.integer | slice):
                result._profiles = self._profiles[first]
            else:
                result._profiles = self._profiles if first is Ellipsis else None
        return result

    def __array_wrap__(self, result: Any, context: Any = None, scalar: bool = False, /) -> Any:
        if result.shape != self.shape:
            return np.asarray(result)[()]  # a sum or a maximum is no image
        if not isinstance(result, ImageArray):
            result = result.view(type(self))
            result.__array_finalize__(self)
        result._meaning = None
        return result

    def __array_function__(self, function: Any, types: Any, arguments: Any, named: Any) -> Any:
        result = super().__array_function__(function, types, arguments, named)
        if function not in _JOINING + _MOVING or not arguments or named.get("out") is not None:
            return result
        parts = arguments[0] if function in _JOINING else arguments[:1]
        if type(result) is not np.ndarray and not isinstance(result, ImageArray):
            return result
        meanings = {each._meaning if _is_like(each, result) else None for each in parts}
        profile = common_profiles([getattr(each, "profile", None) for each in parts])
        if isinstance(profile, tuple):
            is_batch = function is np.stack and len(arguments) == 1 and not named.get("axis")
            profile = profile if is_batch else None
        return described(result, _common_meaning(meanings), profile)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (np.asarray(self), type(self), vars(self))


def _common_meaning(meanings: set[Meaning | None]) -> Meaning | None:
    """Of joined parts. One that has missing samples, or no known white, passes that on."""
    if len(meanings) == 1:
        return meanings.pop()
    whites, marks, spaces, integers = zip(*(each or _USUAL for each in meanings), strict=True)
    common = (
        None if None in whites else whites[0] if len(set(whites)) == 1 else 0.0,
        next((mark for mark in marks if mark is not None), None),
        max(spaces),
        integers[0] if len(set(integers)) == 1 else 0,
    )
    return None if common == _USUAL else common


def present_meaning(array: ImageArray) -> Meaning | None:
    """Without the mark for no data, once the samples that had it are replaced or cut away."""
    white, mark, space, integers = array._meaning or _USUAL
    if mark is None:
        return array._meaning
    samples = np.asarray(array)
    if (np.isnan(samples) if math.isnan(mark) else samples == mark).any():
        return array._meaning
    meaning = (white, None, space, integers)
    return None if meaning == _USUAL else meaning


def _is_like(part: Any, whole: NDArray[Any]) -> bool:
    return isinstance(part, ImageArray) and part.dtype == whole.dtype


def _unpickled(array: NDArray[Any], kind: type[ImageArray], fields: dict[str, Any]) -> ImageArray:
    result = array.view(kind)
    vars(result).update(fields)
    return result


def common_profiles(profiles: Sequence[bytes | None]) -> Profiles:
    """For frames that become one array."""
    return profiles[0] if len(set(profiles)) == 1 else tuple(profiles)


def described(array: NDArray[Any], meaning: Meaning | None, profiles: Profiles) -> NDArray[Any]:
    """A new array, with that said of it. It stays plain if there is nothing to say."""
    if meaning is None and profiles is None and not isinstance(array, ImageArray):
        return array
    result = array if isinstance(array, ImageArray) else array.view(ImageArray)
    result._meaning, result._profiles = meaning, profiles
    return result
