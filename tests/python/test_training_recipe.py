"""The manual's recipe for training, as two ranks under `torchrun`."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pixfuse as pf
from program import ROOT, noise


@pytest.mark.parametrize("gpus", ["", "0"])
def test_two_ranks_learn_from_a_folder(gpus, monkeypatch):
    torch = pytest.importorskip("torch")
    if gpus and not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", gpus)
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    for channel, name in enumerate(("red", "green", "blue")):
        Path(f"photos/{name}").mkdir(parents=True)
        for i in range(45):
            pixels = noise(40 + i, 90 - i, 3) // 2
            pixels[..., channel] += np.uint8(100)
            pf.write(f"photos/{name}/{i}.jpg", pixels)
    page = (ROOT / "docs/loader.md").read_text()
    recipe = re.search(r"^```py\n(.*?)^```", page, re.M | re.S)[1]
    # Two ranks cannot share one GPU through NCCL.
    recipe = recipe.replace("init_process_group()", 'init_process_group("gloo")')
    recipe = recipe.replace('os.environ["LOCAL_RANK"]', "0")
    Path("train.py").write_text(recipe)

    launch = ("-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1")
    port = f"--master-port={29600 + len(gpus)}"
    done = subprocess.run(
        [sys.executable, *launch, port, "train.py"], capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stderr
    for rank in (0, 1):
        losses = [float(each) for each in re.findall(rf"rank {rank}.*?loss ([\d.]+)", done.stdout)]
        assert len(losses) == 5
        assert losses[-1] < losses[0] / 2
