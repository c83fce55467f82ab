"""A function for each step. The build writes their stubs to `_functions.pyi`."""

import functools
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Any

from ._descriptors import DOCSTRINGS, STEPS, Step, is_image
from ._numbers import PerFrame
from ._pipeline import Pipeline

_IMAGE, *_OPTIONS = (
    Parameter(each.name, each.kind, default=each.default)
    for each in list(signature(Pipeline.__call__).parameters.values())[1:]
)
_OPTION_NAMES = {option.name for option in _OPTIONS}


@functools.lru_cache(64)
def _pipeline_of(step: str, texts: tuple[tuple[str, str], ...]) -> Pipeline:
    """Kept, so that a call in a loop is planned once."""
    return Pipeline()._then(step, texts)


def _function(step: Step) -> Callable[..., Any]:
    operands = [name for name, each in step.parameters.items() if each.takes_images]

    def function(image: Any, *bare: Any, **named: Any) -> Any:
        options = {name: named.pop(name) for name in _OPTION_NAMES & named.keys()}
        values = step.by_name(bare, named)
        for name in list(values):
            if isinstance(values[name], PerFrame) or (name in operands and is_image(values[name])):
                options["variables"] = {**(options.get("variables") or {}), name: values[name]}
                values[name] = f"${name}"
        return _pipeline_of(step.name, step.texts(values))(image, **options)

    function.__signature__ = Signature([_IMAGE, *step.signature_parameters(), *_OPTIONS])  # type: ignore[attr-defined]
    function.__name__ = function.__qualname__ = step.name
    function.__module__ = "pixfuse"
    function.__doc__ = (
        f"{DOCSTRINGS[step.name]}\n\nThe other arguments are those of calling a `Pipeline`."
    )
    return function


__all__ = list(STEPS)
globals().update({name: _function(step) for name, step in STEPS.items()})
