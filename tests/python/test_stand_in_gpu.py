"""The package's handling of GPUs, on the stand-in for the driver in tests/emulator."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import pixfuse as pf
from program import PROGRAM, noise

CHECKS = Path(__file__).with_name("stand_in_checks.py")


@pytest.fixture
def driver():
    library = PROGRAM.parent / "tests" / "stand_in" / "libcuda.so.1"
    if not library.exists():
        pytest.skip("the stand-in for the driver was not built")
    return library


def python(*arguments, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("tests", [[CHECKS], [CHECKS.with_name("test_loader.py"), "-k", "cuda"]])
def test_streams_and_memory(driver, tmp_path, tests):
    python(
        *("-m", "pytest", "--tb=short", "-p", "no:cacheprovider", *tests),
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
    assert "NVRTC 13.99" in found


def on_stand_in(driver, program, **variables):
    paths = {"LD_LIBRARY_PATH": driver.parent, "PIXFUSE_NVRTC": driver, "PIXFUSE_CACHE_DIR": "."}
    return python("-c", "import pixfuse as pf\n" + program, **paths, **variables)


@pytest.mark.parametrize(("version", "name"), [(11080, "11.8"), (10020, "10.2")])
def test_a_driver_before_525_is_not_usable(driver, version, name):
    found = on_stand_in(driver, "print(pf.devices()[1:])", STAND_IN_VERSION=version)
    assert "usable=True" not in found
    assert f"CUDA {name}; install version 525" in found


def test_a_child_forked_after_another_library_started_cuda_is_told_so(driver):
    program = """
import ctypes, os
ctypes.CDLL("libcuda.so.1").cuInit(0)
if os.fork() == 0:
    print(pf.devices()[1].description, flush=True)
    os._exit(0)
os.wait()
"""
    assert "before this process was forked" in on_stand_in(driver, program)


OUT_OF_MEMORY, HELD_EXCLUSIVELY = 2, 46


@pytest.mark.parametrize(
    ("variables", "device"),
    [
        ({}, "cuda:0"),
        ({"STAND_IN_CURRENT": 1}, "cuda:1"),
        ({"STAND_IN_CLOSED": 0b01, "STAND_IN_REFUSAL": HELD_EXCLUSIVELY}, "cuda:1"),
        (
            {"STAND_IN_CLOSED": 0b10, "STAND_IN_REFUSAL": OUT_OF_MEMORY, "STAND_IN_CURRENT": 1},
            "cuda:0",
        ),
        ({"STAND_IN_CLOSED": 0b11, "STAND_IN_REFUSAL": OUT_OF_MEMORY}, "cpu"),
    ],
)
def test_the_default_device_is_the_current_gpu_or_another_that_opens(driver, variables, device):
    program = 'print(pf.Pipeline("median 15").prepare((9000, 9000), threads=1).device)'
    assert on_stand_in(driver, program, **variables).strip() == device


@pytest.mark.parametrize("obstacle", ["held", "full"])
def test_every_kind_of_call_goes_on_with_the_cpu(driver, obstacle):
    pytest.importorskip("dask")
    program = """
import ctypes, numpy as np, pixfuse.dask
heavy, image = pf.Pipeline("median 51"), np.full((8400, 8400), 7, np.uint8)
count = heavy | "count"
ready = count.prepare(image, threads=1)
assert ready.device == EXPECTED
ctypes.CDLL("libcuda.so.1").stand_in_refuse_blocks_over(ctypes.c_int64(100_000))
assert ready(image) == image.size
assert (heavy([image], threads=1) == 7).all()
assert (heavy(image.reshape(4, 2100, 8400, 1), threads=1) == 7).all()
pf.write("a.pgm", image)
(file,) = pixfuse.dask.map_files(count, ["a.pgm"], threads=1).compute(scheduler="synchronous")
assert file.value == image.size, file
"""
    held = (
        {"STAND_IN_CLOSED": 0b11, "STAND_IN_REFUSAL": HELD_EXCLUSIVELY}
        if obstacle == "held"
        else {}
    )
    on_stand_in(driver, program.replace("EXPECTED", repr("cpu" if held else "cuda:0")), **held)


@pytest.mark.parametrize("command", [["focus"], ["sharpness"], ["run", "focus"]])
def test_commands_decode_on_the_gpu_that_they_name(driver, command):
    Path("sweep").mkdir()
    for z in range(5):
        pf.write(f"sweep/{z}.jpg", pf.gaussian(noise(60, 80, 3), 0.5 + abs(z - 2)))
    paths = {"LD_LIBRARY_PATH": driver.parent, "PIXFUSE_NVRTC": driver}

    def printed(device):
        environment = os.environ | paths | {"PIXFUSE_CACHE_DIR": device}
        arguments = [PROGRAM, *command, "sweep", "--device", device]
        return subprocess.run(arguments, env=environment, capture_output=True, check=True).stdout

    assert printed("cuda") == printed("cpu")
    kernels = [path.read_bytes() for path in Path("cuda").rglob("*") if path.is_file()]
    assert any(b"jpeg::make_pixels" in kernel for kernel in kernels)


def test_auto_decodes_on_a_gpu_only_when_that_pays(driver):
    small = pf.encode(noise(16, 16, 3), "jpg")
    paths = {"LD_LIBRARY_PATH": driver.parent, "PIXFUSE_NVRTC": driver}
    Image.fromarray(noise(16, 16, 3)).save("progressive.jpg", progressive=True)
    for name, content, decode in (
        ("few", small, "exact"),
        ("much", small.ljust(50 << 20, b"\0"), "exact"),
        ("kept", small.ljust(50 << 20, b"\0"), "cpu"),
        ("other", Path("progressive.jpg").read_bytes().ljust(50 << 20, b"\0"), "exact"),
    ):
        Path(name).mkdir()
        for index in range(2):
            Path(f"{name}/{index}.jpg").write_bytes(content)
        arguments = [PROGRAM, "run", "stats", name, "--threads", "1", "--decode", decode]
        environment = os.environ | paths | {"PIXFUSE_CACHE_DIR": f"{name}-kernels"}
        subprocess.run(arguments, env=environment, capture_output=True, check=True)
        assert Path(f"{name}-kernels").exists() == (name == "much")
