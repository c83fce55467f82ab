"""From files to batches, made ahead of their use."""

import functools
import math
import os
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import HOST
from ._call import Call, Variables
from ._core import default_max_pixels as MAX_PIXELS
from ._epoch import Epoch
from ._errors import ArgumentError, Error
from ._files import Source, read_options
from ._gpu_state import numbered
from ._loaded import Arrays
from ._memory import MaxMemory, memory_limit
from ._numbers import told_apart
from ._order import Chosen, Order, is_indexed, permutation, whole
from ._pipeline import Pipeline
from ._stacks import Picks

_AHEAD_ON_GPU = 4
_MOST_AHEAD = 256


class Failure(NamedTuple):
    """A file that a `Loader` left out."""

    index: int  # type: ignore[assignment]
    """Among its files."""
    error: Error


class Loader:
    """Reads, decodes and computes batches on its own threads, ahead of their use.

    Iterating over it is one epoch, and gives pairs of a batch and the indices of its files. A batch
    is what the pipeline gives for a list of those images. It is the caller's to keep, and on a GPU
    it is ordered on the current stream.

    Args:
        files: Paths, bytes or binary files: a sequence of them, or any iterable.
        pipeline: A `Pipeline`, or its text. By default the images are given as they are.
        batch_size: The files in a batch.
        device: `cpu`, or `cuda` or `cuda:N`, which decodes JPEGs there too.
        kind: `numpy`, `torch` or `cupy`. By default NumPy's on the CPU, and else a `DeviceArray`.
        shuffle: Whether the order is random. Only `seed` and `set_epoch` decide it, so call that
            before each epoch for a new one.
        seed: The same in every shard.
        shard: `(rank, world)`. Shards cover every file, and repeat a few to have equal lengths.
        drop_last: Whether a last batch with fewer files is left out.
        start: The batch that the first epoch goes on from, counted from 0.
        errors: `raise`, or `skip`, which leaves a bad file out and lists it in `failed`.
        variables: A number, a list or an image for each `$name`.
        threads: The threads that read and decode; 0 means one for each core.
        ahead: The batches that are under way; by default, enough to keep the device busy.

    The other arguments are those of `read`.
    """

    __module__ = "pixfuse"

    def __init__(
        self,
        files: Sequence[Source] | Iterable[Source],
        pipeline: Pipeline | str = "",
        *,
        batch_size: int = 1,
        device: Any = "cpu",
        kind: str | None = None,
        shuffle: bool = False,
        seed: int = 0,
        shard: tuple[int, int] = (0, 1),
        drop_last: bool = False,
        start: int = 0,
        errors: str = "raise",
        variables: Variables | None = None,
        threads: int = 0,
        ahead: int | None = None,
        decode: str = "exact",
        orient: bool = True,
        max_pixels: int = MAX_PIXELS,
        max_memory: MaxMemory = None,
        formats: Iterable[str] | None = None,
    ) -> None:
        self._files: Any = files
        self._is_indexed = is_indexed(files)
        if shuffle and not self._is_indexed:
            raise ArgumentError(
                "shuffle=True needs all the files at hand; give list(files), or shuffle the stream"
            )
        if errors not in ("raise", "skip"):
            raise ArgumentError(f"unknown errors={errors!r}; use 'raise' or 'skip'")
        if decode not in ("exact", "cpu", "gpu"):
            raise ArgumentError(f"unknown decode={decode!r}; use 'exact', 'cpu' or 'gpu'")
        self._pipeline = pipeline if isinstance(pipeline, Pipeline) else Pipeline(pipeline)
        world = whole("the shard's world", shard[1], 1)
        rank = whole("the shard's rank", shard[0], 0, world)
        self._order = Order(whole("batch_size", batch_size, 1), drop_last, rank, world)
        self._seed = whole("seed", seed, 0, 2**64) if shuffle else None
        self._epoch = 0
        self._start = whole("start", start, 0, len(self) + 1 if self._is_indexed else 2**63)
        self._skips = errors == "skip"
        self._is_spent = False
        self._failed: dict[int, Error] = {}

        self._device = _device_name(device)
        gpu = HOST if self._device == "cpu" else int(self._device.removeprefix("cuda:"))
        self._arrays = functools.partial(Arrays, kind, gpu)
        self._threads = whole("threads", threads, 0, 2**16)
        self._ahead = whole("ahead", self._usual_ahead(gpu) if ahead is None else ahead, 1, 2**16)
        self._variables = variables and told_apart(variables, self._pipeline._operands)
        self._max_pixels, self._room = max_pixels, memory_limit(max_memory)
        accepted = formats if formats is None or isinstance(formats, str) else list(formats)
        limits = max_pixels, self._room, accepted
        kept = False, False, False
        reading = "cpu", decode, None, orient, kept, None, *limits, Picks()
        # They are made for each epoch, so that a loader can be pickled, and now for their errors.
        self._reading = functools.partial(read_options, *reading)
        self._arrays()
        self._reading()

    def __len__(self) -> int:
        """The batches of a whole epoch."""
        if not hasattr(self._files, "__len__"):
            raise TypeError("the files are a stream with no length, so the loader has none")
        return self._order.length(len(self._files))

    def set_epoch(self, epoch: int) -> None:
        """Picks the order of the epochs that start from now on."""
        self._epoch = whole("epoch", epoch, 0, 2**64)

    @property
    def failed(self) -> list[Failure]:
        """With `errors="skip"`, the files that have been left out so far, each once."""
        return [Failure(*each) for each in sorted(self._failed.items())]

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        if self._is_spent:
            raise ArgumentError(
                "the files are an iterator, which an earlier epoch has used; give list(files)"
            )
        self._is_spent = isinstance(self._files, Iterator)
        start = self._start
        if not self._is_indexed:
            return self._load(self._order.of_stream(self._files, start), start)
        count, seed = len(self._files), self._seed
        order = np.arange(count) if seed is None else permutation(count, seed, self._epoch)
        return self._load(self._order.of_sequence(self._files, order, start), start)

    def _usual_ahead(self, gpu: int) -> int:
        if gpu != HOST:
            return _AHEAD_ON_GPU
        threads = self._threads or os.cpu_count() or 1
        return min(1 + math.ceil(2 * threads / self._order.batch_size), _MOST_AHEAD)

    def _open(self) -> _core.Loader:
        call = Call()
        values, _ = call.variables(self._variables)
        call.settle()
        options = _core.Options(self._device, self._threads, self._max_pixels, 0, values, False)
        return _core.Loader(self._pipeline._core, options, self._reading(), self._ahead)

    def _load(self, batches: Iterator[Chosen], start: int) -> Iterator[tuple[Any, Any]]:
        core = self._open()
        epoch = Epoch(core, batches, self._room, self._skips, keeps_length=self._order.world > 1)
        arrays = self._arrays()
        # If the program ends in the middle of an epoch, the threads must end before Python does.
        stop = weakref.finalize(self, core.stop)
        try:
            for indices, results in epoch.batches(self._ahead, self._failed):
                batch = arrays.of(core, results, len(indices))
                epoch.submit_next()
                if len(indices):
                    self._start = 0
                    yield batch, arrays.indices(indices)
        except ArgumentError:
            if stop.alive:  # or else this is a daemon thread, and the program is ending
                raise
        finally:
            stop()
        self._start = 0
        if start == 0 and (error := epoch.error_if_all_failed()):
            raise error


def _device_name(device: Any) -> str:
    name = numbered("cpu" if device is None else device)
    if name != "cpu" and not (name.startswith("cuda:") and name[5:].isdecimal()):
        raise ArgumentError(f"a loader's device is 'cpu', 'cuda' or 'cuda:N', not {name!r}")
    return name
