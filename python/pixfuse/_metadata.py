"""What a file says about a page, besides its pixels."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from . import _core, _plans
from ._call import Call, Variables
from ._core import default_max_pixels as MAX_PIXELS
from ._pipeline import Pipeline, as_pipeline, describe
from ._stacks import Stack, stack_from_core

_ATTRIBUTES = ("xmp", "iptc", "comments", "native")

PerPage = tuple[tuple[float, Any], ...]
"""For each page, its duration and what a microscope says of it."""


class _Fields(NamedTuple):
    profile: bytes = b""
    resolution: tuple[float, float] | None = None
    exif: bytes = b""
    duration: float = 0


class Metadata(_Fields):
    """What a file says about a page, besides its pixels.

    It unpacks as its first four attributes. The next four are filled only with `keep_all=True`.

    Attributes:
        profile: ICC. It is carried along, and applied only to write a PPM.
        resolution: Pixels per inch, along x and y.
        exif: Only with `keep_exif=True` or `keep_all=True`, since it can hold a location.
        duration: Of an animation's frame, in seconds.
        xmp: The packet, in UTF-8.
        iptc: The datasets of IPTC's IIM.
        comments: As the file has them; few formats say in which encoding.
        native: What only the file's own format can hold. Pass it on unchanged.
        stack: What the pages are to each other; None for plain pages.
        per_page: What differs from page to page, such as labels, times and ranges for display.
            Pass it on unchanged.
    """

    xmp: bytes = b""
    iptc: bytes = b""
    comments: tuple[bytes, ...] = ()
    native: bytes = b""
    stack: Stack | None = None
    per_page: PerPage = ()

    def __new__(
        cls,
        profile: bytes = b"",
        resolution: tuple[float, float] | None = None,
        exif: bytes = b"",
        duration: float = 0,
        *,
        xmp: bytes = b"",
        iptc: bytes = b"",
        comments: Iterable[bytes] = (),
        native: bytes = b"",
        stack: Stack | None = None,
        per_page: PerPage = (),
    ) -> "Metadata":
        self = super().__new__(cls, profile, resolution, exif, duration)
        vars(self).update(xmp=xmp, iptc=iptc, comments=tuple(comments), native=native)
        vars(self).update(stack=stack, per_page=per_page)
        return self

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"Metadata cannot be changed; use _replace({name}=...)")

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Metadata):
            alike = (self.stack, self.per_page) == (other.stack, other.per_page)
            return alike and bool(to_core(self) == to_core(other))
        return tuple(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __replace__(self, **changes: Any) -> "Metadata":
        return Metadata(**self._asdict() | vars(self) | changes)

    _replace = __replace__

    def after(
        self, pipeline: Pipeline | str, image: Any, *, variables: Variables | None = None
    ) -> "Metadata":
        """What still holds for the pipeline's result on `image`.

        `gray` drops an RGB profile, `resize` rescales the resolution, and `crop` drops the regions
        of faces.
        """
        call = Call()
        frames, _ = describe(call, image, 3, "uint8")
        bindings = call.variables(variables)[1]
        options = _plans.planning_options(bindings, MAX_PIXELS)
        core = as_pipeline(pipeline)._core

        def after(fields: Any) -> Any:
            return _core.metadata_after(core, frames.format, fields, options)

        per_page = tuple(
            (page[0], after(to_core(Metadata(per_page=(page,))))[-1]) for page in self.per_page
        )
        return from_core(after(to_core(self)), self.stack, per_page)


def to_core(metadata: Metadata) -> Any:
    """Of the first page, as one tuple. A plain tuple of four attributes will do as `metadata`."""
    others = (getattr(metadata, name, getattr(Metadata, name)) for name in _ATTRIBUTES)
    per_page = getattr(metadata, "per_page", ())
    return (*metadata, *others, per_page[0][1] if per_page else None)


def from_core(fields: Any, stack: Any = None, per_page: PerPage = ()) -> Metadata:
    others = dict(zip(_ATTRIBUTES, fields[4:-1], strict=True))
    return Metadata(*fields[:4], **others, stack=stack_from_core(stack), per_page=per_page)
