import contextlib
from collections.abc import Iterator
from typing import Any, TypeVar

from . import _core
from ._call import Call
from ._errors import ArgumentError
from ._gpu_state import numbered
from ._layout import SAMPLE_BYTES

AnyArray = TypeVar("AnyArray")
_BYTE = _core.Format(1, 1, 1, "uint8", False, False, False)


@contextlib.contextmanager
def pinned(array: AnyArray, device: Any = "cuda") -> Iterator[AnyArray]:
    """Keeps a host array in place for a `with` block, so that GPUs copy it directly.

    Pinning is slower than a copy, so it pays only for an array that is used many times. PyTorch's
    pinned tensors need no such block.
    """
    held = Call().take(array)
    if held.dtype not in SAMPLE_BYTES or 0 in held.shape:
        raise ArgumentError(f"a {tuple(held.shape)} {held.dtype} array holds no image to pin")
    ends = [(size - 1) * step for size, step in zip(held.shape, held.strides, strict=True)]
    first = held.address + sum(end for end in ends if end < 0)
    last = sum(map(abs, ends)) + SAMPLE_BYTES[held.dtype] - 1
    # Two frames of one byte each span all that lies between them.
    pins = [
        _core.Pin(_core.View(first, _BYTE, 0, 2 if last else 1, last, held.gpu), numbered(device))
    ]
    try:
        yield array
    finally:
        pins.clear()
