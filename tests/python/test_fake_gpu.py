"""The package's handling of GPUs, as far as a fake driver can show it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pixfuse as pf
from program import ROOT

FOLDER = Path(__file__).parent / "fake_gpu"


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    sources = "".join(path.read_text() for path in (ROOT / "src/cuda").rglob("*.?pp"))
    symbols = set(re.findall(r'"((?:cu|nvrtc)[A-Z]\w+)"', sources))
    rest = folder / "rest.c"
    rest.write_text("".join(f"__attribute__((weak)) int {s}() {{ return 0; }}\n" for s in symbols))
    library = folder / "libcuda.so.1"
    subprocess.run(["cc", "-shared", "-fPIC", FOLDER / "driver.c", rest, "-o", library], check=True)
    return library


def python(*arguments, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_streams_and_memory(driver, tmp_path):
    python(
        *("-m", "pytest", "--tb=short", "-p", "no:cacheprovider", FOLDER / "checks.py"),
        LD_LIBRARY_PATH=driver.parent,
        PIXFUSE_NVRTC=driver,
        PIXFUSE_CACHE_DIR=tmp_path,
    )


@pytest.mark.parametrize("place", ["nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib", "torch/lib"])
def test_nvrtc_is_found_among_the_installed_packages(driver, tmp_path, place):
    own = tmp_path / "pixfuse" / "lib"
    shutil.copytree(Path(pf.__file__).parent, own.parent)
    own.mkdir(exist_ok=True)
    shutil.copy(re.search(r"/.*/libpixfuse\.so.*", Path("/proc/self/maps").read_text())[0], own)
    Path(place).mkdir(parents=True)
    shutil.copy(driver, f"{place}/libnvrtc.so.13")
    found = python(
        *("-c", "import pixfuse; print(pixfuse.devices()[-1])"),
        LD_LIBRARY_PATH=f"{driver.parent}:{own}",
        PIXFUSE_NVRTC="",
    )
    assert "usable=True" in found
    assert "NVRTC 13.77" in found
