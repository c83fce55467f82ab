"""A pipeline over many files."""

import functools
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import dask.bag

from . import _core
from ._arrays import DeviceArray
from ._call import Call, Variables
from ._core import default_max_pixels as MAX_PIXELS
from ._errors import ArgumentError, DeviceError, DiskFullError, Error, error_for
from ._files import Path, header_options, read
from ._metadata import Metadata
from ._pipeline import Pipeline, as_pipeline
from ._stacks import Picks, Stack
from ._worker_gpu import worker_device

_FATAL = (DeviceError, DiskFullError)
"""After these, every later file would fail too."""


class FileResult(NamedTuple):
    path: str
    """The input's, made absolute, since a worker may have another current folder."""
    value: Any = None
    """The output's path, or with no outputs what a call of the pipeline gives."""
    error: Error | None = None
    """Why this file was left undone."""


class _Work(NamedTuple):
    pipeline: Pipeline
    variables: Variables | None
    device: Any
    decode: str
    save: Mapping[str, Any]
    threads: int
    picks: Picks
    stacks: Mapping[str, Stack]
    """Of the variables that have axes."""

    def values(self, paths: list[str]) -> list[FileResult]:
        device = worker_device(self.device)

        def load(source: str | list[str]) -> Any:
            return read(
                source,
                decode=self.decode,
                device=device if self.decode == "gpu" else None,
                threads=self.threads,
                **self.picks._asdict(),
            )

        decoded: dict[str, Any] = {}
        if self.decode == "gpu":  # many files share its launches
            decoded = _attempt("", lambda: dict(zip(paths, load(paths), strict=True))).value or {}

        def one(path: str) -> Any:
            image = decoded.pop(path) if path in decoded else load(path)
            result = self.pipeline(
                image, variables=self.variables, device=device, threads=self.threads
            )
            if self.pipeline.output_names:
                return {name: _on_host(each) for name, each in result.items()}
            return _on_host(result)

        return [_attempt(path, functools.partial(one, path)) for path in paths]

    def write(self, files: list[tuple[str, str]]) -> list[FileResult]:
        if not files:
            return []
        call = Call()  # it holds the operands' memory
        variables, _ = call.variables(self.variables)
        call.settle()
        device = str(worker_device(self.device))
        errors = self.job(
            files, _core.Options(device, self.threads, MAX_PIXELS, 0, variables, False)
        )
        for error in errors.values():
            if isinstance(error, _FATAL):
                raise error
        return [
            FileResult(path, error=errors[output]) if output in errors else FileResult(path, output)
            for path, output in files
        ]

    def job(
        self, files: Sequence[tuple[str, str]], options: _core.Options, dry_run: bool = False
    ) -> dict[str, Error]:
        """Runs the job that `pixfuse run` would, and gives the errors by their outputs."""
        errors, notes = _core.run_files(
            self.pipeline._core,
            options,
            [os.fsencode(path) for path, _ in files],
            [os.fsencode(output) for _, output in files],
            header_options(self.picks),
            [(name.lower(), stack) for name, stack in self.stacks.items()],
            ",".join(f"{name}={value}" for name, value in self.save.items() if value is not None),
            self.decode,
            dry_run,
        )
        for note in notes:
            warnings.warn(os.fsdecode(note), stacklevel=2)
        return {os.fsdecode(output): error_for(*error) for output, error in errors}


def _on_host(result: Any) -> Any:
    return result.numpy() if isinstance(result, DeviceArray) else result


def _attempt(path: str, work: Callable[[], Any]) -> FileResult:
    try:
        return FileResult(path, work())
    except _FATAL:
        raise
    except Error as error:
        return FileResult(path, error=error.with_traceback(None))


def _split_stacks(variables: Variables | None) -> tuple[Variables, dict[str, Stack]]:
    """An operand may be the pair that `read(..., meta=True)` gives."""
    values, stacks = dict(variables or {}), {}
    for name, value in values.items():
        if isinstance(value, tuple) and value and isinstance(value[-1], Metadata):
            values[name], meta = value
            if meta.stack is not None and meta.stack.pages > 1:
                stacks[name] = meta.stack
    return values, stacks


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
    series: int | None = None,
    level: int = 0,
    channel: int | str | None = None,
    plane: int | None = None,
    time: int | None = None,
    palette: str = "colours",
    type: str | None = None,
    nodata: float | None = None,
) -> Any:
    """A lazy Dask bag with a `FileResult` for each file, in order.

    A bad file gives a result with an `error`, and the rest are done. An output appears whole or not
    at all, so Dask can repeat the task of a worker that dies.

    Args:
        paths: They must mean the same files on every worker.
        outputs: A path for each input. Each gets what `pixfuse run` would write there, with its
            pages, axes and profile. Missing folders are made.
        variables: With `outputs`, an image may come with its metadata, as `read(..., meta=True)`
            gives it. It then meets each input axis by axis.
        device: `cuda` is a GPU of each worker's own, and never falls back to the CPU. By default
            a worker takes that GPU only when it pays, as any call does.
        decode: Where JPEGs are decoded, to the same pixels: `cpu`, `gpu`, or for `exact` where
            that is faster.
        save: Options of `write`, such as `{"quality": 85}`.
        threads: For each task. Dask already runs a task on every core.

    The other arguments pick from each file, as those of `read` do.
    """
    if isinstance(paths, str | os.PathLike) or isinstance(outputs, str | os.PathLike):
        raise TypeError("paths and outputs are lists, with an entry for each file")
    if decode not in ("exact", "cpu", "gpu"):
        raise ArgumentError(f"unknown decode={decode!r}; use 'exact', 'cpu' or 'gpu'")
    if decode == "gpu" and device is None:
        device = "cuda"
    picks = Picks(series, level, channel, plane, time, palette, type, nodata)
    header_options(picks)  # refuses a wrong one now
    values, stacks = _split_stacks(variables)
    work = _Work(as_pipeline(pipeline), values, device, decode, save or {}, threads, picks, stacks)
    inputs = [os.path.abspath(path) for path in paths]
    if outputs is None:
        if stacks:
            raise ArgumentError(
                "an operand with axes needs outputs; or pick one channel of it and of the inputs"
            )
        bag = dask.bag.from_sequence(inputs, partition_size=files_per_task)
        return bag.map_partitions(work.values)
    if work.pipeline.measures:
        raise ArgumentError("a measurement gives values, not files; leave out the outputs")
    targets = [os.path.abspath(output) for output in outputs]
    if len(inputs) != len(targets):
        raise ArgumentError(f"there are {len(inputs)} paths, but {len(targets)} outputs")
    files = list(zip(inputs, targets, strict=True))
    if files:  # no task sees all files, so this is where outputs that clash are refused
        work.job(files, _core.Options("auto", 0, MAX_PIXELS, 0, [], False), dry_run=True)
    return dask.bag.from_sequence(files, partition_size=files_per_task).map_partitions(work.write)
