"""A pipeline over many files."""

import functools
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import dask.bag

from ._arrays import DeviceArray
from ._call import Variables
from ._errors import ArgumentError, DeviceError, DiskFullError, Error
from ._files import Metadata, Path, read, write
from ._pipeline import Pipeline, as_pipeline
from ._worker_gpu import worker_device


class FileResult(NamedTuple):
    path: str
    """The input's, made absolute, since a worker may have another current folder."""
    value: Any = None
    """The output's path, or with no outputs the image or the values of a measurement."""
    error: Error | None = None
    """Why this file was left undone."""


class _Work(NamedTuple):
    pipeline: Pipeline
    variables: Variables | None
    device: Any
    decode: str
    save: Mapping[str, Any]
    threads: int

    def run(self, files: list[tuple[str, str | None]]) -> list[FileResult]:
        device = worker_device(self.device)
        load = functools.partial(
            read,
            meta=True,
            decode=self.decode,
            device=device if self.decode == "gpu" else None,
            threads=self.threads,
        )
        decoded: dict[str, Any] = {}
        if self.decode == "gpu":  # its decoders need many files at once
            paths = [path for path, _ in files]
            decoded = _attempt("", lambda: dict(zip(paths, load(paths), strict=True))).value or {}

        def one(path: str, output: str | None) -> Any:
            image, meta = decoded.pop(path, None) or load(path)
            return self._apply(image, meta, output, device)

        return [_attempt(path, functools.partial(one, path, output)) for path, output in files]

    def _apply(self, image: Any, meta: Metadata, output: str | None, device: Any) -> Any:
        result = self.pipeline(image, variables=self.variables, device=device, threads=self.threads)
        if output is None:
            return result.numpy() if isinstance(result, DeviceArray) else result
        layout = "nchw"[-len(result.shape) :] if self.pipeline._is_planar() else None
        meta = meta.after(self.pipeline, image, variables=self.variables)
        os.makedirs(os.path.dirname(output), exist_ok=True)
        write(output, result, meta=meta, layout=layout, **self.save)
        return output


def _attempt(path: str, work: Callable[[], Any]) -> FileResult:
    try:
        return FileResult(path, work())
    except (DeviceError, DiskFullError):
        raise  # every later file would fail too
    except Error as error:
        return FileResult(path, error=error.with_traceback(None))


def _check_apart(paths: list[str], outputs: list[str]) -> None:
    if len(paths) != len(outputs):
        raise ArgumentError(f"there are {len(paths)} paths, but {len(outputs)} outputs")
    inputs = {os.path.realpath(path): path for path in paths}
    taken: dict[str, str] = {}
    for path, output in zip(paths, outputs, strict=True):
        place = os.path.realpath(output)
        if place in inputs:
            raise ArgumentError(f"{output} would overwrite the input {inputs[place]}")
        if place in taken:
            raise ArgumentError(f"{taken[place]} and {path} would both become {output}")
        taken[place] = path


def map_files(
    pipeline: Pipeline | str,
    paths: Iterable[Path],
    outputs: Iterable[Path] | None = None,
    *,
    variables: Variables | None = None,
    device: Any = None,
    decode: str = "exact",
    save: Mapping[str, Any] | None = None,
    files_per_task: int = 32,
    threads: int = 1,
) -> Any:
    """A lazy Dask bag with a `FileResult` for each file, in order.

    A bad file gives a result with an `error`, and the rest are done. An output appears whole or not
    at all, so Dask can repeat the task of a worker that dies.

    Args:
        paths: They must mean the same files on every worker.
        outputs: A path for each input. Missing folders are made.
        device: By default each worker takes a GPU of its own where its machine has some, and else
            runs on the CPU. `cuda` never falls back to the CPU.
        decode: `exact`, or `gpu` for nvJPEG.
        save: Options of `write`, such as `{"quality": 85}`.
        threads: For each task. Dask already runs a task on every core.
    """
    if isinstance(paths, str | os.PathLike) or isinstance(outputs, str | os.PathLike):
        raise TypeError("paths and outputs are lists, with an entry for each file")
    if decode not in ("exact", "gpu"):
        raise ArgumentError(f"unknown decode={decode!r}; use 'exact' or 'gpu'")
    if decode == "gpu" and device is None:
        device = "cuda"
    work = _Work(as_pipeline(pipeline), variables, device, decode, save or {}, threads)
    inputs = [os.path.abspath(path) for path in paths]
    files: list[tuple[str, str | None]] = [(path, None) for path in inputs]
    if outputs is not None:
        if work.pipeline.measures:
            raise ArgumentError("a measurement gives values, not files; leave out the outputs")
        targets = [os.path.abspath(output) for output in outputs]
        _check_apart(inputs, targets)
        files = list(zip(inputs, targets, strict=True))
    return dask.bag.from_sequence(files, partition_size=files_per_task).map_partitions(work.run)
