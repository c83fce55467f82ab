"""What the comparisons with other libraries share."""

import importlib
from types import ModuleType

import numpy as np
import pytest

from program import apply

VERSIONS = {"cv2": "4.13", "PIL": "12.3", "scipy": "1.18"}


def import_peer(name: str) -> ModuleType:
    """Skips the calling module unless the peer is there, in the version that we agree with."""
    package = name.partition(".")[0]
    wanted = VERSIONS[package]
    reason = f"needs {package} {wanted}; see tests/requirements.txt"
    if not pytest.importorskip(package, reason=reason).__version__.startswith(wanted + "."):
        pytest.skip(reason, allow_module_level=True)
    return importlib.import_module(name)


def reference(pipeline: str, image: np.ndarray) -> np.ndarray:
    return apply(pipeline, image, "--device", "reference")
