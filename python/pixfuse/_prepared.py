from typing import Any

from . import _inputs, _outputs, _plans, _stacked
from ._call import Call, Variables
from ._errors import ArgumentError
from ._layout import Frames, Shape
from ._numbers import told_apart


class Prepared:
    """A pipeline, planned and compiled by `Pipeline.prepare` for one format and device.

    On PyTorch's or CuPy's GPU memory a call only enqueues work, so a CUDA graph can capture it.
    """

    __module__ = "pixfuse"

    def __init__(
        self,
        plan: _plans.Measuring,
        example: Frames,
        variables: dict[str, Any],
        names: tuple[frozenset[str], frozenset[str]],
        style: tuple[str | None, str, bool | None],
    ) -> None:
        self._plan = plan
        self._example = example
        self._planar = example.format.planar
        self._variables = {name.lower(): value for name, value in variables.items()}
        self._operands, self._open_names = names
        self._style = style
        self._outputs = self._outputs_of(example)

    @property
    def device(self) -> str:
        return self._plan.prepared.device()

    @property
    def shape(self) -> Shape | dict[str, Shape]:
        """Of the image that the example would give. With `output` steps, of each by its name."""
        return _outputs.shapes(self._outputs)

    @property
    def dtype(self) -> str | dict[str, str]:
        return _outputs.dtypes(self._outputs)

    def __call__(
        self,
        image: Any,
        *,
        out: Any = None,
        regions: Any = None,
        box_format: str | None = None,
        variables: Variables | None = None,
    ) -> Any:
        """As calling the pipeline, on any frames whose results have the prepared formats."""
        call = Call(*self._style)
        if variables:
            told = told_apart(variables, self._operands)
            variables = self._variables | {name.lower(): value for name, value in told.items()}
        if regions is not None or _inputs.is_list(image):
            return self._on_many(call, (image, regions, box_format), out, variables)
        has_names = self._outputs[0].name
        given = _outputs.take(call, out) if has_names else {}
        target = None if out is None or has_names else call.take_output(out)
        frames, source = call.read(image, self._planar)
        values, _ = call.variables(variables or self._variables, self._open_names)
        options = call.options("auto", 0, 0, values)
        outputs = self._outputs if frames == self._example else self._outputs_of(frames)
        if has_names:
            prepared = self._plan.prepared
            return _outputs.run(call, prepared, image, (frames, source), outputs, given, options)
        result = outputs[0].image
        if self._plan.values.names:
            stored = target and call.write(target, *result)
            return _plans.measure(call, self._plan, frames, source, stored, options)
        new = _plans.run(call, self._plan.prepared, image, source, result, target, options)
        return new if out is None else out

    def _on_many(
        self, call: Call, many: tuple[Any, Any, str | None], out: Any, variables: Variables | None
    ) -> Any:
        if _inputs.is_list(many[0]) and not many[0]:
            raise ArgumentError("a prepared run takes a list of at least one image")
        given = _outputs.take_for_many(call, out, bool(self._outputs[0].name))
        inputs = _inputs.gather(call, *many)
        if not inputs.length:
            empty = _outputs.nothing(call, self._outputs_of(inputs.examples[0]), given)
            return empty.get("", empty)
        formats = self._plan.prepared.result_formats(inputs.examples[0].format)
        stacks = _stacked.outputs_of(call, inputs, formats, given)
        if stacks is None:
            raise ArgumentError(
                "a prepared run stacks its results, so give images with the same axes, and one "
                "array as out"
            )
        options = call.options(
            "auto", 0, 0, call.variables(variables or self._variables, self._open_names)[0]
        )
        return _stacked.run(call, self._plan.prepared, inputs, stacks, given, options)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a prepared run cannot be pickled; pickle its pipeline, and prepare again")

    def _outputs_of(self, source: Frames) -> list[_plans.Output]:
        return _plans.outputs_from(self._plan.prepared.result_formats(source.format), source)
