"""A builder method for each step. The build writes their stubs to `_builder.pyi`."""

from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

from ._descriptors import DOCSTRINGS, STEPS, Step


class Builder:
    """The base of `Pipeline`. Each method gives the pipeline followed by the step of its name."""

    __slots__ = ()


def _method(step: Step) -> Callable[..., Any]:
    def method(self: Any, /, *bare: Any, **named: Any) -> Any:
        return self._then(step.name, step.texts(step.by_name(bare, named)))

    first = Parameter("self", Parameter.POSITIONAL_ONLY)
    method.__signature__ = Signature([first, *step.signature_parameters()])  # type: ignore[attr-defined]
    method.__name__, method.__qualname__ = step.name, f"Pipeline.{step.name}"
    method.__module__, method.__doc__ = "pixfuse", DOCSTRINGS[step.name]
    return method


for _step in STEPS.values():
    setattr(Builder, _step.name, _method(_step))
