"""The demo, which uses the C++ API, gives what the command line gives."""

import json
import subprocess
from pathlib import Path

import numpy as np

from program import PROGRAM, ROOT, noise, pixfuse

DEMO = PROGRAM.parent / "examples" / "demo"
JOBS = {
    "scale": "gray | resize scale=2 filter=nearest",
    "convolve": f'translate 200,200 | convolve @"{ROOT}/examples/kernel9.csv"',
    "average": "gray | box 11 border=shrink",
    "binarize": "gray | threshold 128",
}


def test_the_five_jobs():
    np.save("in.npy", noise(230, 250, 3))
    printed = subprocess.check_output([DEMO, "results", "in.npy"], text=True, timeout=300)
    for job, pipeline in JOBS.items():
        pixfuse("run", pipeline, "in.npy", "-o", "expected.png", "--device", "reference")
        assert f"results/{job}.png" in printed
        assert Path(f"results/{job}.png").read_bytes() == Path("expected.png").read_bytes()
    score = json.loads(pixfuse("run", "focus gradient", "in.npy", "--json").text)["score"]
    assert f"score {score}\n" in printed
