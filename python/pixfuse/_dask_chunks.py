"""A pipeline over the chunks of one image."""

import functools
import math
import sys
from typing import Any

import dask.array as da
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize, overlap
from dask.array.utils import meta_from_array

from . import _plans
from ._alpha import AlphaArray, with_alpha
from ._arrays import numpy_dtype
from ._call import Bindings, Variables, is_number
from ._errors import ArgumentError
from ._layout import Frames, frames_of, input_dtype
from ._pipeline import Pipeline, as_pipeline
from ._worker_gpu import worker_device

Margins = dict[str, tuple[int, int]]
"""Before and after a chunk, along `h` and `w`."""


def _has_alpha(image: Any, frames: Frames) -> bool:
    """Whether the whole image, once computed, would be an `AlphaArray`."""
    if not isinstance(image, da.Array):
        return isinstance(image, AlphaArray)
    if frames.format.channels not in (2, 4) or not isinstance(image._meta, AlphaArray):
        return False
    # Dask keeps the class even if the channels were picked or reversed since, so ask one pixel.
    pixel = image[tuple(slice(None if axis == "c" else 1) for axis in frames.axes)]
    return isinstance(pixel.compute(), AlphaArray)


def _describe(
    image: Any, layout: str | None, order: str, alpha: bool | None, is_operand: bool = False
) -> tuple[Any, Frames]:
    array = image if isinstance(image, da.Array) else da.from_array(image, name=False)
    if any(map(math.isnan, array.shape)):
        raise ArgumentError("the array's chunk sizes are unknown; call compute_chunk_sizes() on it")
    stored = array.shape, None, input_dtype(array.dtype.name), layout, order
    tagged = _has_alpha(image, frames_of(*stored, None, False)) if alpha is None else alpha
    return array, frames_of(*stored, None if is_operand else alpha, tagged)


def _as_whole(block: Any, axes_with_alpha: str | None) -> Any:
    """Gives a block the class of its image, which Dask may have lost in cutting and joining."""
    if type(block) not in (np.ndarray, AlphaArray):
        return block
    return with_alpha(block, axes_with_alpha) if axes_with_alpha else np.asarray(block)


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
    tags: list[str | None],
    pipeline: Pipeline,
    names: list[str],
    numbers: dict[str, float],
    kept: dict[str, list[slice]],
    axes: str,
    device: Any,
    options: dict[str, Any],
) -> Any:
    block, *operands = map(_as_whole, blocks, tags)
    variables = numbers | dict(zip(names, operands, strict=True))
    on_host = not hasattr(block, "__cuda_array_interface__")
    device = worker_device(device) if on_host else None
    result = pipeline(block, variables=variables, device=device, **options)
    part = {"h": kept["h"][row[0]], "w": kept["w"][column[0]]}
    return result[tuple(part.get(axis, slice(None)) for axis in axes)]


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
    array, frames = _describe(image, layout, order, alpha)
    given = variables or {}
    numbers = {name: float(value) for name, value in given.items() if is_number(value)}
    operands = {
        name: _describe(value, layout, order, alpha, is_operand=True)
        for name, value in given.items()
        if name not in numbers and name.lower() in pipeline.variable_names
    }
    formats = {name: each.format for name, (_, each) in operands.items()}
    bindings: Bindings = tuple((numbers | formats).items())
    for name, (_, each) in operands.items():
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
    images = [(array, frames), *operands.values()]
    for number, (each, held) in enumerate(images):
        indices = [f"c{number}" if axis == "c" else axis for axis in held.axes]
        arguments += [_blocks(each, held.axes, chunks, margins), indices]

    run = functools.partial(
        _run_block,
        tags=[held.axes if held.format.alpha and alpha is None else None for _, held in images],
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
        meta=_as_whole(meta, result.axes if result.format.alpha and alpha is None else None),
        new_axes={"c": result.format.channels} if "c" in result.axes else None,
        adjust_chunks={axis: chunks[axis] for axis in result.axes if axis != "c"},
        align_arrays=False,
        concatenate=True,
    )
