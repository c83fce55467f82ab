"""Which files a loader's shard takes, and in which order."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError

Chosen = tuple[NDArray[np.int64], list[Any]]
"""The indices of a batch's files, and the files."""


def is_indexed(files: Any) -> bool:
    """Whether they are a sequence, or one of PyTorch's datasets that act as one."""
    if isinstance(files, str | bytes | bytearray | memoryview | os.PathLike):
        raise TypeError("files is a list of files; for a folder, give sorted(folder.glob('*.jpg'))")
    if isinstance(files, Set | Mapping):
        raise TypeError(f"files must be in order, so give a list, not a {type(files).__name__}")
    if isinstance(files, Sequence | np.ndarray):
        return True
    if isinstance(files, Iterable):
        return False
    if not (hasattr(files, "__len__") and hasattr(files, "__getitem__")):
        raise TypeError(f"files is a list or an iterable, not {type(files).__name__}")
    return True


def permutation(count: int, seed: int, epoch: int) -> NDArray[np.int64]:
    """Sorts the files by a number that only the seed, the epoch and a file's index decide.

    NumPy promises the same bits in every release for a bit generator, but not for its shuffles.
    """
    bits = np.random.Philox(key=np.array([seed, epoch], np.uint64)).random_raw(count)
    return np.argsort(bits, kind="stable").astype(np.int64)


class Order(NamedTuple):
    batch_size: int
    drop_last: bool
    rank: int
    world: int

    def length(self, count: int) -> int:
        """The batches of each shard, for so many files."""
        mine = -(-count // self.world)
        return mine // self.batch_size if self.drop_last else -(-mine // self.batch_size)

    def of_sequence(self, files: Any, order: NDArray[np.int64], start: int) -> Iterator[Chosen]:
        """The order starts over until it divides among the shards, which take turns."""
        mine = np.resize(order, len(order) + -len(order) % self.world)[self.rank :: self.world]
        for batch in range(start, self.length(len(order))):
            indices = mine[batch * self.batch_size :][: self.batch_size].copy()
            yield indices, [files[index] for index in indices.tolist()]

    def of_stream(self, files: Iterable[Any], start: int) -> Iterator[Chosen]:
        """The same for files that come one by one, in their own order."""
        mine = itertools.islice(self._evened(files), self.rank, None, self.world)
        mine = itertools.islice(mine, start * self.batch_size, None)
        while batch := list(itertools.islice(mine, self.batch_size)):
            if len(batch) == self.batch_size or not self.drop_last:
                indices, chosen = zip(*batch, strict=True)
                yield np.array(indices, np.int64), list(chosen)

    def _evened(self, files: Iterable[Any]) -> Iterator[tuple[int, Any]]:
        first: list[tuple[int, Any]] = []
        count = 0
        for count, file in enumerate(files, 1):
            # A reader may fill one buffer again and again.
            own = bytes(file) if isinstance(file, bytearray | memoryview) else file
            if count < self.world:
                first.append((count - 1, own))
            yield count - 1, own
        yield from itertools.islice(itertools.cycle(first), -count % self.world)


def whole(name: str, value: Any, least: int, end: int = 2**63) -> int:
    """Throws unless it is a whole number in that range."""
    if not isinstance(value, int | np.integer) or isinstance(value, bool):
        raise TypeError(f"{name} is a whole number, not {value!r}")
    if not least <= value < end:
        raise ArgumentError(f"{name} must be from {least} to {end - 1}, not {value}")
    return int(value)
