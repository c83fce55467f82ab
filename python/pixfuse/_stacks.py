"""What the pages of a file are to each other, and picking from them."""

import operator
from typing import Any, NamedTuple

from . import _core
from ._errors import ArgumentError


class Channel(NamedTuple):
    """A channel that has pages of its own."""

    name: str = ""
    colour: tuple[int, int, int] | None = None
    """For display: red, green and blue."""
    excitation: float = 0
    """The wavelength in nanometres; 0 if unknown."""
    emission: float = 0


class Stack(NamedTuple):
    """What the pages of a file are to each other.

    Plain pages count as planes, and the frames of an animation as time points.
    """

    kind: str = "pages"
    """`pages`, `animation`, `imagej` or `ome`."""
    planes: int = 1
    channels: int = 1
    """Those that have pages of their own: an RGB page counts as one."""
    times: int = 1
    order: str = "czt"
    """Channel, plane and time, from the one that changes fastest."""
    spacing: float = 0
    """From plane to plane, in micrometres; 0 if unknown."""
    interval: float = 0
    """From time point to time point, in seconds; 0 if unknown."""
    loops: int = 0
    """How often an animation plays; 0 means for ever."""
    name: str = ""
    """Of the series."""
    channel_list: tuple[Channel, ...] = ()
    """One for each of `channels`, or empty."""
    axes: tuple[tuple[str, int], ...] = ()
    """The letters and lengths of the axes before a page's own, as tifffile describes them."""
    pixel_unit: str = ""
    """This and the next two are only how a TIFF spells its units. No number depends on them."""
    spacing_unit: str = ""
    time_unit: str = ""
    display_mode: str = ""
    """ImageJ's `composite` or `color`."""
    page_axes: str = ""
    """tifffile's letters for a page's own axes, unless they are `YX` or `YXS`."""

    @property
    def pages(self) -> int:
        return self.planes * self.channels * self.times

    @property
    def shape(self) -> tuple[int, ...]:
        """What the pages reshape to: the lengths of the axes in `order`, the slowest first."""
        lengths = {"c": self.channels, "z": self.planes, "t": self.times}
        return tuple(lengths[letter] for letter in reversed(self.order))


def stack_from_core(fields: Any) -> Stack | None:
    if fields is None:
        return None
    stack = Stack(*fields)
    return stack._replace(channel_list=tuple(Channel(*each) for each in stack.channel_list))


def reads_indices(palette: str) -> bool:
    if palette not in ("colours", "indices"):
        raise ArgumentError(f"unknown palette={palette!r}; use 'colours' or 'indices'")
    return palette == "indices"


class Picks(NamedTuple):
    """The arguments of `read` that say what is read of a file."""

    series: int | None = None
    level: int = 0
    channel: int | str | None = None
    plane: int | None = None
    time: int | None = None
    palette: str = "colours"
    type: str | None = None
    nodata: float | None = None

    def apply_to(self, options: _core.ReadOptions) -> None:
        if self.type not in (None, "f32"):
            raise ArgumentError(f"unknown type={self.type!r}; use 'f32', or None")
        channel = self.channel if isinstance(self.channel, str) else _index("channel", self.channel)
        options.set_picks(
            _index("series", self.series),
            _index("level", self.level) or 0,
            channel,
            _index("plane", self.plane),
            _index("time", self.time),
            reads_indices(self.palette),
            self.type == "f32",
            self.nodata,
        )


def _index(name: str, given: Any) -> int | None:
    if given is None:
        return None
    if not hasattr(given, "__index__") or not 0 <= operator.index(given) < 2**63:
        raise ArgumentError(f"{name}= takes one whole number from 0 up, not {given!r}")
    return operator.index(given)
