"""What PyTorch and CuPy hold of a process's GPUs: the current one, and cached memory."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from ._errors import OutOfGpuMemoryError

Result = TypeVar("Result")


def _started_torch() -> Any:
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    return cuda if cuda is not None and cuda.is_initialized() else None


def current_gpu() -> int:
    """The one that `torch.cuda.set_device` or `cupy.cuda.Device` chose for this thread, or 0."""
    # Either may fail for want of a driver, or after a fork. The library's own error says more.
    with contextlib.suppress(RuntimeError):
        if torch := _started_torch():
            return int(torch.current_device())
        if cupy := sys.modules.get("cupy"):
            return int(cupy.cuda.runtime.getDevice())
    return 0


def numbered(device: Any) -> str:
    """The device's name, with the number of the current GPU after a bare `cuda`."""
    name = str(device)
    return f"cuda:{current_gpu()}" if name == "cuda" else name


def reclaiming(work: Callable[..., Result], *arguments: Any) -> Result:
    """If the GPU's memory runs out, has the libraries free what they cache, and tries once more."""
    try:
        return work(*arguments)
    except OutOfGpuMemoryError:
        torch, cupy = _started_torch(), sys.modules.get("cupy")
        if not (torch or cupy):
            raise
    if torch:
        torch.empty_cache()
    if cupy:
        cupy.get_default_memory_pool().free_all_blocks()
    return work(*arguments)
