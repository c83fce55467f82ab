"""Takes a list of images, or boxes of them, to the library's batch."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, overload

import numpy as np

from . import _core
from ._arrays import HOST
from ._call import Call
from ._core import View
from ._errors import ArgumentError, Error
from ._image_array import Profiles, common_profiles
from ._kinds import NUMPY, OWN, Array, kind_of
from ._layout import Frames
from ._numbers import NUMBER_TYPES

Sources = list[tuple[Frames, View]]


class Inputs(NamedTuple):
    batch: _core.Batch | None
    """None for no regions."""
    length: int
    examples: tuple[Frames, ...]
    """One frame of each kind that it has."""
    images: Sequence[Any]
    """What the caller gave: the list, or a lone image in one."""
    profiles: Profiles
    """Of a stack of its results."""
    sources: Sources | None = None
    """If each image has been looked at by itself."""
    regions: tuple[View, int, tuple[Any, ...]] | None = None
    """For boxes of one array: its view, and their address and form."""


class Batch(Sequence[Any]):
    """A list of images that is looked at once, by its first call, and can be run many times.

    It holds the arrays, and copies none. Their samples may change between calls, but not their
    shapes or their memory.
    """

    __module__ = "pixfuse"
    __slots__ = ("_images", "_kept")

    def __init__(self, images: Iterable[Any]) -> None:
        if hasattr(images, "shape"):
            raise TypeError("a Batch is made from a list of images; an array is a batch already")
        self._images = tuple(images)
        self._kept: dict[tuple[Any, ...], Inputs] = {}

    def __len__(self) -> int:
        return len(self._images)

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> "Batch": ...
    def __getitem__(self, index: int | slice) -> Any:
        return Batch(self._images[index]) if isinstance(index, slice) else self._images[index]

    def __repr__(self) -> str:
        return f"<pixfuse.Batch of {len(self)} images>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Batch, (self._images,)


def is_list(given: Any) -> bool:
    # `isinstance` takes a microsecond to rule out an abstract class.
    return isinstance(given, (list, tuple)) or type(given) is Batch


@contextlib.contextmanager
def naming_input(done: Sequence[object]) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise type(error)(f"input {len(done)}: {error}") from None


def _one_by_one(call: Call, images: Sequence[Any], planar: bool | None) -> Inputs:
    sources: Sources = []
    with naming_input(sources):
        for image in images:
            frames, view = call.read(image, planar)
            if "n" in frames.axes:
                raise ArgumentError(
                    f"an array of shape {frames.shape} is a batch; give one frame here"
                )
            sources.append((frames, view))
    examples = {(frames.axes, frames.format.kind): frames for frames, _ in sources}
    profiles = [kind_of(image).profiles(image) for image in images]
    shared = common_profiles([each if isinstance(each, bytes) else None for each in profiles])
    batch = _core.Batch([view for _, view in sources])
    return Inputs(batch, len(images), tuple(examples.values()), images, shared, sources)


def _all_at_once(call: Call, images: Sequence[Any], planar: bool | None) -> Inputs | None:
    """For arrays that differ only in size, and that can be used where they lie."""
    if len(set(map(type, images))) > 1 or not (survey := kind_of(images[0]).survey(images)):
        return None
    with naming_input(()):
        frames, view = call.read(images[0], planar)
    if "n" in frames.axes or view.address != survey.addresses[0]:
        return None
    batch = _core.Batch.like(view, frames.axes, *survey)
    return None if batch is None else Inputs(batch, len(images), (frames,), images, None)


def _lies_in_place(call: Call, inputs: Inputs) -> bool:
    """Whether no array had to be copied, and taking the first is all that a call must do."""
    if inputs.sources is None:
        return True
    kind = kind_of(inputs.images[0])
    return (kind.has_streams or kind in (NUMPY, OWN)) and all(
        kind_of(image) is kind and kind.take(image, call.stream).address == view.address
        for image, (_, view) in zip(inputs.images, inputs.sources, strict=True)
    )


def _listed(call: Call, images: Sequence[Any], planar: bool | None) -> Inputs:
    if type(images) is not Batch:
        return _all_at_once(call, images, planar) or _one_by_one(call, images, planar)
    call.take(images._images[0])
    key = (*call.style, planar, call.leader.gpu)
    if (inputs := images._kept.get(key)) is None:
        inputs = _listed(call, images._images, planar)
        if _lies_in_place(call, inputs):
            images._kept[key] = inputs
    return inputs


def _host_table(boxes: Any) -> Any:
    is_foreign = hasattr(boxes, "tolist") and not isinstance(boxes, np.ndarray)
    return np.array(boxes.tolist() if is_foreign else boxes, np.float64)


def _table(call: Call, boxes: Any) -> Array:
    """It stays on the GPU if the frames lie there too."""
    if isinstance(boxes, (list, tuple)):
        return call.take(_host_table(boxes))
    table = call.take(boxes.detach() if getattr(boxes, "requires_grad", False) else boxes)
    if table.gpu not in (HOST, call.leader.gpu):
        return call.take(_host_table(boxes))
    if table.dtype not in NUMBER_TYPES or 0 in table.strides:
        return call.copy(table, lambda native: table.kind.widened(native, "float64", table.gpu))
    return table


def gather(call: Call, image: Any, boxes: Any, box_format: str | None) -> Inputs:
    """`image` is a list that is not empty, or else there are boxes."""
    if box_format not in (None, "xywh", "xyxy"):
        raise ArgumentError(f"unknown box_format {box_format!r}; use 'xywh' or 'xyxy'")
    if boxes is None:
        return _listed(call, image, None)
    if is_list(image):
        whole, view = _listed(call, image, planar=False), None
    else:
        frames, view = call.read(image, planar=False)
        one = Frames(frames.axes[1:], frames.format) if "n" in frames.axes else frames
        whole = Inputs(_core.Batch([view]), 1, (one,), [image], kind_of(image).profiles(image))

    table = _table(call, boxes)
    if 0 in table.shape:
        return Inputs(None, 0, whole.examples, whole.images, None)
    if len(table.shape) != 2 or table.shape[1] not in (4, 5):
        raise ArgumentError(
            "regions are (N, 4), as x, y, width and height, or (N, 5) with a frame's index first, "
            f"not {tuple(table.shape)}"
        )
    count, columns = table.shape
    if columns == 5 and box_format is None:
        raise ArgumentError("libraries disagree on (N, 5); give box_format='xyxy' or 'xywh'")
    assert whole.batch
    meaning = NUMBER_TYPES[table.dtype], box_format == "xyxy", columns == 5
    form: tuple[Any, ...] = count, *meaning, table.gpu, *table.strides
    batch = whole.batch.regions(table.address, *form)
    profiles = whole.profiles
    if isinstance(profiles, tuple):  # only the GPU knows which frame each of its boxes is of
        rows = _host_table(boxes) if table.gpu == HOST else ()
        profiles = common_profiles([profiles[int(row[0])] for row in rows]) if len(rows) else None
    regions = None if view is None else (view, table.address, form)
    return Inputs(batch, count, whole.examples, whole.images, profiles, None, regions)


def each_of(
    call: Call, image: Any, boxes: Any, box_format: str | None, inputs: Inputs
) -> tuple[Sources, Sequence[Any]]:
    """A view for each result of `gather`, and what the caller gave for it. This waits for boxes."""
    if boxes is None and inputs.sources is not None:
        return inputs.sources, inputs.images
    images = inputs.images
    if boxes is not None:
        table = _host_table(boxes)
        inputs = gather(call, image, table, box_format)
        images = [images[int(row[0]) if len(images) > 1 else 0] for row in table]
    axes = inputs.examples[0].axes
    views = inputs.batch.views() if inputs.batch else []
    return [(Frames(axes, view.format), view) for view in views], images
