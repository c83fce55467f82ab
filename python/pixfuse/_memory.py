"""The values of `max_memory=`."""

import functools
import time

from . import _core
from ._errors import ArgumentError

MaxMemory = int | str | None
"""Bytes, or text such as `"500M"`. `None` stands for the shell's default."""


@functools.lru_cache(maxsize=1)
def _default_during(_second: int) -> int:
    """Asking the system costs more than reading a small file, so an answer serves for a second."""
    return _core.default_max_memory()


def memory_limit(max_memory: MaxMemory) -> int:
    """In bytes."""
    if max_memory is None:
        return _default_during(int(time.monotonic()))
    if isinstance(max_memory, str):
        limit = _core.parse_bytes(max_memory)
    else:
        limit = int(min(max_memory, 2**63 - 1)) if max_memory >= 1 else None
    if limit is None:
        raise ArgumentError(
            f"max_memory={max_memory!r} is not a size; give bytes, or text such as '500M' or '2G'"
        )
    return limit
