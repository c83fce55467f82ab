"""A pipeline over the chunks of one image."""

import functools
import math
import sys
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize, overlap
from dask.array.utils import meta_from_array

from . import _plans
from ._alpha import AlphaArray, with_alpha
from ._arrays import numpy_dtype
from ._call import Bindings, Variables, is_number
from ._errors import ArgumentError
from ._image_array import ImageArray, Meaning, Profiles, described
from ._layout import Frames, frames_of, input_dtype
from ._pipeline import Pipeline, as_pipeline
from ._worker_gpu import worker_device

Margins = dict[str, tuple[int, int]]
"""Before and after a chunk, along `h` and `w`."""


class _Image(NamedTuple):
    array: Any
    frames: Frames
    profile: bytes | None


class _Tags(NamedTuple):
    """What an image's class says of it, which Dask may lose in cutting and joining."""

    axes_with_alpha: str | None
    meaning: Meaning | None
    profiles: Profiles

    def put_on(self, block: Any) -> Any:
        if type(block) is not np.ndarray and not isinstance(block, ImageArray):
            return block
        block = np.asarray(block)
        block = with_alpha(block, self.axes_with_alpha) if self.axes_with_alpha else block
        return described(block, self.meaning, self.profiles)


def _sample_of(image: Any, frames: Frames) -> Any:
    """Something of the class that the whole image would have, once computed."""
    if not isinstance(image, da.Array) or not isinstance(image._meta, ImageArray):
        return image
    # Dask keeps the class even if the channels were picked or reversed since, so ask one pixel.
    return image[tuple(slice(None if axis == "c" else 1) for axis in frames.axes)].compute()


def _describe(
    image: Any, layout: str | None, order: str, alpha: bool | None, is_operand: bool = False
) -> _Image:
    array = image if isinstance(image, da.Array) else da.from_array(image, name=False)
    if any(map(math.isnan, array.shape)):
        raise ArgumentError("the array's chunk sizes are unknown; call compute_chunk_sizes() on it")
    stored = array.shape, None, input_dtype(array.dtype.name), layout, order
    sample = _sample_of(image, frames_of(*stored, None, False))
    tagged = isinstance(sample, AlphaArray) if alpha is None else alpha
    is_described = isinstance(sample, ImageArray)
    meaning, profile = (sample._meaning, sample.profile) if is_described else (None, None)
    frames = frames_of(*stored, None if is_operand else alpha, tagged, meaning)
    return _Image(array, frames, profile)


def _tags_of(frames: Frames, profile: bytes | None, alpha: bool | None) -> _Tags:
    format = frames.format
    axes = frames.axes if format.alpha and alpha is None else None
    return _Tags(axes, format.meaning, profile and format.suiting(profile))


def _blocks(array: Any, axes: str, chunks: dict[str, Any], margins: Margins) -> Any:
    """Each chunk with its margins, as far as the image goes, and with all its channels."""
    fitting = (
        chunks[axis] if axis != "c" and size > 1 else size
        for axis, size in zip(axes, array.shape, strict=True)
    )
    depth = {axes.index(axis): margin for axis, margin in margins.items()}
    return overlap(array.rechunk(tuple(fitting)), depth, "none", allow_rechunk=False)


def _run_block(
    row: Any,
    column: Any,
    *blocks: Any,
    tags: list[_Tags],
    result_tags: _Tags,
    pipeline: Pipeline,
    names: list[str],
    numbers: dict[str, float],
    kept: dict[str, list[slice]],
    axes: str,
    device: Any,
    options: dict[str, Any],
) -> Any:
    block, *operands = map(_Tags.put_on, tags, blocks)
    variables = numbers | dict(zip(names, operands, strict=True))
    on_host = not hasattr(block, "__cuda_array_interface__")
    device = worker_device(device) if on_host else None
    result = pipeline(block, variables=variables, device=device, **options)
    part = {"h": kept["h"][row[0]], "w": kept["w"][column[0]]}
    # A chunk with no missing sample has lost the mark, which the whole still needs.
    return result_tags.put_on(result[tuple(part.get(axis, slice(None)) for axis in axes)])


def map_chunks(
    pipeline: Pipeline | str,
    image: Any,
    *,
    variables: Variables | None = None,
    layout: str | None = None,
    order: str = "rgb",
    alpha: bool | None = None,
    device: Any = "auto",
    threads: int = 1,
) -> Any:
    """A lazy Dask array with the bytes that the pipeline gives for the whole image.

    Each chunk is read with exactly the margins that the steps need. A step for which no margin is
    enough, such as `resize` or `threshold otsu`, is refused by name at once.

    Args:
        image: A Dask array, or an array that Dask can wrap, such as Zarr's. Chunks that are smaller
            than a margin are joined, and so are those along the channels.
        variables: Numbers, and arrays of the image's size, which are chunked as it is.
        device: With `cuda`, each worker takes a GPU of its own.
        threads: For each task. Dask already runs a task on every core.

    The other arguments are those of calling a `Pipeline`.
    """
    pipeline = as_pipeline(pipeline)
    if pipeline.output_names:
        raise ArgumentError("chunks give one array; take the output steps out of the pipeline")
    array, frames, profile = source = _describe(image, layout, order, alpha)
    given = variables or {}
    numbers = {name: float(value) for name, value in given.items() if is_number(value)}
    operands = {
        name: _describe(value, layout, order, alpha, is_operand=True)
        for name, value in given.items()
        if name not in numbers and name.lower() in pipeline.variable_names
    }
    formats = {name: each.frames.format for name, each in operands.items()}
    bindings: Bindings = tuple((numbers | formats).items())
    for name, (_, each, _) in operands.items():
        if each.length not in (1, frames.length):
            raise ArgumentError(
                f"${name} has {each.length} frames, but the input has {frames.length}"
            )

    planning = _plans.planning_options(bindings, sys.maxsize)
    left, top, right, bottom = pipeline._core.halo(frames.format, planning)
    margins = {"h": (top, bottom), "w": (left, right)}
    result = pipeline._in_layout(layout)._result(frames, bindings, sys.maxsize).frames

    chunks = dict(zip(frames.axes, array.chunks, strict=True))
    kept = {}
    for axis, (before, after) in margins.items():
        chunks[axis] = ensure_minimum_chunksize(max(before, after, 1), chunks[axis])
        starts = [0] + [before] * (len(chunks[axis]) - 1)
        kept[axis] = [slice(at, at + size) for at, size in zip(starts, chunks[axis], strict=True)]

    # Each image's channels have an index of their own, since they may differ in number.
    arguments: list[Any] = []
    for axis in "hw":
        arguments += [da.arange(len(chunks[axis]), chunks=1), axis]
    images = [source, *operands.values()]
    for number, (each, held, _) in enumerate(images):
        indices = [f"c{number}" if axis == "c" else axis for axis in held.axes]
        arguments += [_blocks(each, held.axes, chunks, margins), indices]

    result_tags = _tags_of(result, profile, alpha)
    run = functools.partial(
        _run_block,
        tags=[_tags_of(each.frames, each.profile, alpha) for each in images],
        result_tags=result_tags,
        pipeline=pipeline,
        names=list(operands),
        numbers=numbers,
        kept=kept,
        axes=result.axes,
        device=device,
        options={"layout": layout, "order": order, "alpha": alpha, "threads": threads},
    )
    meta = meta_from_array(array, len(result.axes), numpy_dtype(result.format.dtype))
    return da.blockwise(
        run,
        result.axes,
        *arguments,
        token="pixfuse",
        meta=result_tags.put_on(meta),
        new_axes={"c": result.format.channels} if "c" in result.axes else None,
        adjust_chunks={axis: chunks[axis] for axis in result.axes if axis != "c"},
        align_arrays=False,
        concatenate=True,
    )
