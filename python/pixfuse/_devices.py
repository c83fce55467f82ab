from typing import NamedTuple

from . import _core


class Device(NamedTuple):
    name: str
    """What `device=` takes."""
    usable: bool
    description: str
    """What it is; if it is not usable, why, and what to install."""


def devices() -> list[Device]:
    """The CPU, then each GPU, or else one unusable entry that says why there is none.

    This starts CUDA, which a process that is forked later cannot use.
    """
    return [Device(*each) for each in _core.devices()]
