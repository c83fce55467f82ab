"""Calls on many inputs whose results all have one format. They take no time for each input."""

from collections.abc import Mapping
from typing import Any

from . import _batch, _core, _outputs
from ._call import Call
from ._errors import ArgumentError
from ._gpu_state import reclaiming
from ._inputs import Inputs
from ._kinds import Array
from ._plans import Output, outputs_from


def outputs_of(
    call: Call, inputs: Inputs, formats: "_core._ResultFormats", out: Mapping[str, _outputs.Given]
) -> list[Output] | None:
    """With an axis for the inputs. None if they cannot be stacked."""
    first, *others = (outputs_from(formats, example) for example in inputs.examples)
    if not formats or any(other != first for other in others):
        return None
    outputs = []
    for output in first:
        given = out[output.name].array if output.name in out else None
        if isinstance(given, list):
            return None
        as_nhw = len(given.shape) == 3 if isinstance(given, Array) else call.layout == "nhw"
        outputs.append(output._replace(image=_batch.stacked(output.image, inputs.length, as_nhw)))
    return outputs


def run(
    call: Call,
    engine: _core.Pipeline | _core.Prepared,
    inputs: Inputs,
    outputs: list[Output],
    out: Mapping[str, _outputs.Given],
    options: _core.Options,
) -> Any:
    """Gives a dict if the pipeline has `output` steps, and else its one result."""
    if "" in out and outputs[0].values:
        raise ArgumentError("a measurement of many images stores none; leave out `out`")
    assert inputs.batch
    natives, targets = _outputs.make_targets(call, outputs, out, (inputs.length,))
    reclaiming(engine.run_stacked, inputs.batch, targets, options)
    call.finish()
    for name, result, values in outputs:
        if values is not None:
            natives[name] = values.named(natives[name])
        elif name not in out:
            natives[name] = _batch.give(
                call, natives[name], result, inputs.images[0], inputs.profiles
            )
    return natives.get("", natives)
