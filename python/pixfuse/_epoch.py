"""The batches of one epoch on their way through the library, and what becomes of bad files."""

import collections
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import Error, error_for
from ._files import Path, origin_of, warn
from ._order import Chosen


class Epoch:
    """With `keeps_length`, a good file is repeated for each batch whose files all fail."""

    def __init__(
        self,
        core: _core.Loader,
        chosen: Iterator[Chosen],
        room: int,
        skips: bool,
        keeps_length: bool,
    ) -> None:
        self._core, self._chosen, self._room = core, chosen, room
        self._skips, self._keeps_length = skips, keeps_length
        self._under_way: collections.deque[Chosen] = collections.deque()
        self._interruption: Exception | None = None
        """What the caller's files raised. It waits for the batches before it."""
        self._first_error: Error | None = None
        self._has_loaded = False
        self._owed = 0
        self._spare: Chosen | None = None

    def submit_next(self) -> None:
        try:
            if self._interruption is None and (chosen := next(self._chosen, None)):
                indices, files = chosen
                self._submit(indices, list(map(self._origin_of, indices.tolist(), files)))
        except Exception as error:
            self._interruption = error

    def batches(
        self, ahead: int, failed: dict[int, Error]
    ) -> "Iterator[tuple[NDArray[np.int64], list[_core._Loaded]]]":
        """The indices of each batch's good files, and its results. Bad ones go into `failed`."""
        for _ in range(ahead):
            self.submit_next()
        while self._under_way:
            indices, origins = self._under_way.popleft()
            failures, results, notes = self._core.take()
            warn(notes)
            is_good = np.ones(len(indices), bool)
            for place, (category, code, message) in failures:
                index, is_good[place] = int(indices[place]), False
                name = f"file {index}: " if isinstance(origins[place], bytes) else ""
                error = error_for(category, code, name.encode() + message)
                if not self._skips:
                    raise error
                failed[index] = error
                self._first_error = self._first_error or error
            self._has_loaded |= bool(results)
            yield indices[is_good], results
            if self._keeps_length:
                self._make_up(indices, origins, is_good)
        if self._interruption:
            raise self._interruption

    def error_if_all_failed(self) -> Error | None:
        return None if self._has_loaded else self._first_error

    def _submit(self, indices: NDArray[np.int64], origins: list[Path | bytes]) -> None:
        self._core.submit(tuple(origins))
        self._under_way.append((indices, origins))

    def _origin_of(self, index: int, file: Any) -> Path | bytes:
        if isinstance(file, (bytes, str, os.PathLike)):
            return file
        # The next epoch reads a binary file again.
        start = file.tell() if hasattr(file, "seekable") and file.seekable() else None
        try:
            return origin_of(file, self._room)
        except TypeError as error:
            raise TypeError(f"file {index}: {error}") from None
        finally:
            if start is not None:
                file.seek(start)

    def _make_up(self, indices: NDArray[np.int64], origins: list[Any], is_good: Any) -> None:
        if is_good.any():
            place = int(is_good.argmax())
            self._spare = indices[place : place + 1], [origins[place]]
        else:
            self._owed += 1
            if self._spare and self._spare[0][0] in indices:
                self._spare = None  # it has gone bad since
        while self._owed and self._spare:
            self._submit(*self._spare)
            self._owed -= 1
