"""What the comparisons with other libraries share."""

import importlib
import json
from types import ModuleType

import numpy as np
import pytest

from program import apply, npy_bytes, pixfuse

VERSIONS = {"cv2": "4.13", "PIL": "12.3", "scipy": "1.18", "skimage": "0.26", "transformers": "5"}


def import_peer(name: str) -> ModuleType:
    """Skips the calling module unless the peer is there, in the version that we agree with."""
    package = name.partition(".")[0]
    wanted = VERSIONS[package]
    reason = f"needs {package} {wanted}; see tests/requirements.txt"
    if not pytest.importorskip(package, reason=reason).__version__.startswith(wanted + "."):
        pytest.skip(reason, allow_module_level=True)
    return importlib.import_module(name)


def reference(pipeline: str, image: np.ndarray, *options: str) -> np.ndarray:
    return apply(pipeline, image, "--device", "reference", *options)


def measured(pipeline: str, image: np.ndarray) -> dict:
    arguments = ("run", pipeline, "-", "--json", "--device", "reference")
    return json.loads(pixfuse(*arguments, stdin=npy_bytes(image)).text)


def white(image: np.ndarray) -> int:
    return 1 if image.dtype == np.float32 else int(np.iinfo(image.dtype).max)


def as_samples(exact: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Rounded half up and saturated, for an integer image."""
    return np.clip(np.floor(exact + 0.5), 0, white(like))


def by_channel(operation, image: np.ndarray) -> np.ndarray:
    if image.ndim == 2:
        return operation(image)
    return np.dstack([operation(np.ascontiguousarray(c)) for c in image.transpose(2, 0, 1)])


def assert_within(distance: float, actual: np.ndarray, expected: np.ndarray) -> None:
    assert actual.shape == expected.shape
    assert np.abs(actual.astype(np.float64) - expected).max() <= distance
