"""Calls of a pipeline that has `output` steps. They give a dict, and `out` may take one."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from . import _batch, _core
from ._call import Call
from ._core import View
from ._errors import ArgumentError
from ._gpu_state import reclaiming
from ._inputs import Sources
from ._kinds import kind_of
from ._layout import Frames, Shape
from ._plans import Output, Values

T = TypeVar("T")
_DOUBLE_BYTES = 8


class Given(NamedTuple):
    """An entry of `out`."""

    native: Any
    array: Any
    """As the call has taken it: an `Array`, or for many images perhaps a list of them."""


def take(call: Call, out: Any, for_many: bool = False) -> dict[str, Given]:
    """The caller's `out`, by its names in lower case."""
    if out is None:
        return {}
    if not isinstance(out, Mapping):
        raise ArgumentError("this pipeline has outputs, so out is a dict of arrays by their names")
    natives = {str(name).lower(): native for name, native in out.items()}
    if len(natives) < len(out):
        raise ArgumentError("out has one name twice; letter case is ignored")
    return {
        name: Given(each, _batch.take_outputs(call, each) if for_many else call.take_output(each))
        for name, each in natives.items()
        if each is not None
    }


def take_for_many(call: Call, out: Any, has_names: bool) -> dict[str, Given]:
    """The one result of a pipeline with no `output` has an empty name."""
    return take(call, out if has_names or out is None else {"": out}, for_many=True)


def shapes(outputs: list[Output]) -> Shape | dict[str, Shape]:
    """Of the image that is stored or measured. With `output` steps, of each by its name."""
    found = {output.name: output.image.shape for output in outputs}
    return found.get("", found)


def dtypes(outputs: list[Output]) -> str | dict[str, str]:
    found = {output.name: output.image.frames.format.dtype for output in outputs}
    return found.get("", found)


def _check_names(out: Mapping[str, Any], outputs: list[Output]) -> None:
    images = [output.name for output in outputs if output.values is None]
    for name in out:
        if name not in images:
            known = f"its images are {', '.join(images)}" if images else "it gives no image"
            raise ArgumentError(f"out names {name!r}, which is no image of the pipeline; {known}")


def _new_values(call: Call, values: Values, batch: Shape) -> tuple[Any, int]:
    return call.leader.kind.empty(values.array_shape(batch), "float64", call.leader.gpu)


def _naming(name: str, work: Callable[..., T], *arguments: Any) -> T:
    try:
        return work(*arguments)
    except ArgumentError as error:
        raise ArgumentError(f"{name}: {error}" if name else str(error)) from None


def make_targets(
    call: Call, outputs: list[Output], out: Mapping[str, Given], batch: Shape
) -> tuple[dict[str, Any], "_core._Targets"]:
    """An array for each result, and where the library finds it. Values have those first axes."""
    if out:
        _check_names(out, outputs)
    natives: dict[str, Any] = {}
    targets: _core._Targets = []
    for name, result, values in outputs:
        if values is not None:
            natives[name], address = _new_values(call, values, batch)
            targets.append((name, (address, math.prod(batch) * values.size)))
        elif name in out:
            natives[name] = out[name].native
            targets.append((name, _naming(name, call.write, out[name].array, *result)))
        else:
            natives[name], target = call.new(*result)
            targets.append((name, target))
    return natives, targets


def run(
    call: Call,
    engine: _core.Pipeline | _core.Prepared,
    image: Any,
    source: tuple[Frames, View],
    outputs: list[Output],
    out: Mapping[str, Given],
    options: _core.Options,
) -> dict[str, Any]:
    """`image` is what the caller gave for the source."""
    frames, view = source
    natives, targets = make_targets(
        call, outputs, out, (frames.length,) if "n" in frames.axes else ()
    )
    reclaiming(engine.run_all, view, targets, options)
    call.finish()
    kind = kind_of(image)
    for name, result, values in outputs:
        if values is not None:
            natives[name] = values.named(natives[name])
        elif name not in out:
            natives[name] = kind.give(natives[name], result.frames, image, kind.profiles(image))
    return natives


def _common_values(column: Sequence[Output]) -> Values | None:
    for index, output in enumerate(column):
        if output.values != column[0].values:
            raise ArgumentError(
                f"inputs 0 and {index} give different values as {output.name}; make them alike "
                "first, with gray, rgb or convert"
            )
    return column[0].values


def run_batch(
    call: Call,
    core: _core.Pipeline,
    images: Sequence[Any],
    sources: Sources,
    outputs: list[list[Output]],
    out: Mapping[str, Given],
    options: _core.Options,
) -> dict[str, Any]:
    """As `run`, with the outputs of each source."""
    _check_names(out, outputs[0])
    targets: list[_core._Targets] = [[] for _ in sources]
    rooms: dict[str, _batch.Room] = {}
    tables: dict[str, tuple[Values, Any]] = {}
    for column in zip(*outputs, strict=True):
        name = column[0].name
        if (values := _common_values(column)) is not None:
            table, address = _new_values(call, values, (len(sources),))
            tables[name], size = (values, table), values.size
            for index, own in enumerate(targets):
                own.append((name, (address + index * size * _DOUBLE_BYTES, size)))
        else:
            results = [output.image for output in column]
            given = out[name].array if name in out else None
            rooms[name] = _naming(name, _batch.Room, call, results, given)
            for own, view in zip(targets, rooms[name].views, strict=True):
                own.append((name, view))
    reclaiming(core.run_all_batch, [view for _, view in sources], targets, options)
    call.finish()
    natives = {name: values.named(table) for name, (values, table) in tables.items()}
    for name, room in rooms.items():
        natives[name] = out[name].native if name in out else room.give(images)
    return {output.name: natives[output.name] for output in outputs[0]}


def nothing(call: Call, outputs: list[Output], out: Mapping[str, Given]) -> dict[str, Any]:
    """Batches of length 0."""
    _check_names(out, outputs)
    return {
        name: out[name].native if name in out else _batch.nothing(call, result, values)
        for name, result, values in outputs
    }
