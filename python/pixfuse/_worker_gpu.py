"""Spreads the worker processes of one machine over its GPUs, however they were started."""

import fcntl
import functools
import itertools
import os
import tempfile
from typing import Any

from . import _core
from ._devices import devices
from ._locks import ForkSafeLock

_claiming = ForkSafeLock()


def worker_device(device: Any) -> Any:
    """`cuda` stands for this process's GPU. None is `auto`, which takes that one when it pays."""
    if device is not None and str(device) != "cuda":
        return device
    with _claiming:
        gpu = _claimed_gpu()
    if gpu is not None:
        _core.prefer_gpu(int(gpu.removeprefix("cuda:")))
    return "auto" if device is None else gpu or device


@functools.cache
def _claimed_gpu() -> str | None:
    """Locks the first free seat, going round the GPUs. The lock ends with the process, so one that
    replaces a dead worker takes the GPU which that left.
    """
    gpus = [each.name for each in devices() if each.usable and each.name.startswith("cuda:")]
    if len(gpus) < 2:
        return gpus[0] if gpus else None
    # Launchers number the same GPUs differently for each worker, through this variable.
    visible = dict(enumerate(filter(None, os.environ.get("CUDA_VISIBLE_DEVICES", "").split(","))))
    folder = os.path.join(tempfile.gettempdir(), f"pixfuse-gpus-{os.getuid()}")
    os.makedirs(folder, 0o700, exist_ok=True)
    for seat, gpu in ((seat, gpu) for seat in itertools.count() for gpu in gpus):
        index = int(gpu.removeprefix("cuda:"))
        name = f"{visible.get(index, index)}.{seat}".strip().replace("/", "-")
        lock = os.open(os.path.join(folder, name), os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            os.close(lock)
    return gpu
