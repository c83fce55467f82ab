"""docs/steps.md, which is made from the step descriptors."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from program import ROOT, noise, pixfuse

PAGE = (ROOT / "docs" / "steps.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"^## (\S+)$.*?^Example: `([^`]*)`$", PAGE, re.MULTILINE | re.DOTALL))


def test_the_page_is_current():
    remedy = "run: build/pixfuse steps --markdown > docs/steps.md"
    assert pixfuse("steps", "--markdown").text == PAGE, remedy


def test_every_step_has_an_example():
    assert list(EXAMPLES) == re.findall(r"^(\w+)", pixfuse("steps").text, re.MULTILINE)


@pytest.mark.parametrize("step", EXAMPLES)
def test_the_example_runs(step):
    example = EXAMPLES[step]
    assert step in example
    np.save("in.npy", noise(45, 60, 3))
    settings = []
    named = re.findall(r"\bname (\w+)", example)
    operands = [name for name in re.findall(r"\$(\w+)", example) if name not in named]
    for number, name in enumerate(operands, 1):
        np.save(f"{name}.npy", noise(45, 60, 3)[::-1] // number**3)
        settings.append(f"--set={name}=@{name}.npy")

    def run(device):
        result = pixfuse("run", example, "in.npy", "-o", "out.npy", "--device", device, *settings)
        return result.text, np.load("out.npy")

    (values, image), (expected_values, expected_image) = run("cpu"), run("reference")
    assert values == expected_values
    assert_array_equal(image, expected_image)
