"""Calls on the boxes of one GPU array that are like an earlier one, but for their addresses.

Looking at the arrays and planning the result takes longer than a GPU needs for a few boxes. So what
the first such call found out is kept.
"""

from typing import Any, NamedTuple

from . import _core
from ._arrays import HOST
from ._call import Call
from ._core import View
from ._gpu_state import reclaiming
from ._inputs import Inputs
from ._kinds import NUMPY, Array, kind_of
from ._plans import Result

_MOST_KEPT = 256


class Taken(NamedTuple):
    """The arrays of such a call, and all that its plan depends on."""

    image: Array
    boxes: Array
    key: tuple[Any, ...]


def take(image: Any, boxes: Any, settings: tuple[Any, ...]) -> Taken | None:
    """None unless the image is PyTorch's or CuPy's, on a GPU, and the boxes are too, or NumPy's."""
    if not hasattr(image, "shape") or not hasattr(boxes, "shape"):
        return None
    kind, kind_of_boxes = kind_of(image), kind_of(boxes)
    if not kind.has_streams or kind_of_boxes not in (kind, NUMPY):
        return None
    if getattr(boxes, "requires_grad", False) or (array := kind.take(image, 0)).gpu == HOST:
        return None
    table = kind_of_boxes.take(boxes, 0)
    # The shape, strides, type and GPU of each.
    return Taken(array, table, (kind, array[3:7], table[3:7], settings))


class Repeats:
    __slots__ = ("_core", "_kept")

    def __init__(self, core: _core.Pipeline) -> None:
        self._core = core
        self._kept: dict[tuple[Any, ...], tuple[Any, ...]] = {}

    def keep(self, taken: Taken, inputs: Inputs, result: Result, options: tuple[Any, ...]) -> None:
        """Does nothing if the call had to copy an array."""
        assert inputs.regions
        view, address, form = inputs.regions
        if (view.address, address) != (taken.image.address, taken.boxes.address):
            return
        if len(self._kept) >= _MOST_KEPT:
            self._kept.clear()
        self._kept[taken.key] = view, form, result, result.frames.format.dtype, options

    def run(self, call: Call, taken: Taken) -> Any:
        """None if there has been no such call."""
        if (kept := self._kept.get(taken.key)) is None:
            return None
        view, form, (frames, shape), dtype, (device, threads, max_pixels) = kept
        image = call.lead_with(taken.image)
        batch = _core.Batch([view.at(image.address)]).regions(taken.boxes.address, *form)
        native, address = image.kind.empty(shape, dtype, image.gpu)
        target = View(address, frames.format, 0, frames.length, 0, image.gpu)
        reclaiming(
            self._core.run_stacked,
            batch,
            [("", target)],
            call.options(device, threads, max_pixels, []),
        )
        return native
