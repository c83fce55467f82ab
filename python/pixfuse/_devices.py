from typing import NamedTuple

from . import _core


class DeviceInfo(NamedTuple):
    name: str
    """What `device=` takes."""
    usable: bool
    description: str
    """What it is; if it is not usable, why, and what to install."""


def devices() -> list[DeviceInfo]:
    """The CPU, then each GPU, or else one unusable entry that says why there is none.

    This starts CUDA, which a process that is forked later cannot use.
    """
    return [DeviceInfo(*each) for each in _core.devices()]


class CameraInfo(NamedTuple):
    path: str
    """What a live `VideoReader` takes."""
    usable: bool
    description: str
    """Its name; if it is not usable, why."""
    modes: list[tuple[tuple[int, int], float, str]]
    """The size, the rate and the encoding of each."""


def cameras() -> list[CameraInfo]:
    """The V4L2 cameras. This starts none of them."""
    return [CameraInfo(*each) for each in _core.cameras()]
