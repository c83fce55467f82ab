"""Uses an installed package and its command. With `wheel`, it must need no codec of the system."""

import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np

import pixfuse as pf

package = Path(pf.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert metadata.version("pixfuse") == pf.__version__
assert all((package / name).exists() for name in ("py.typed", "_builder.pyi", "_functions.pyi"))

red = np.full((16, 16, 3), (255, 0, 0), np.uint8)
for extension in ("png", "jpg", "tif", "webp"):
    pf.write(f"red.{extension}", red)
    assert abs(int(pf.gray(pf.read(f"red.{extension}"))[8, 8]) - 76) <= 1, extension

if "wheel" in sys.argv:
    codecs = r"/\S*/lib(?:hwy|jpeg|png|tiff|webp)[^/\s]*$"
    loaded = re.findall(codecs, Path("/proc/self/maps").read_text(), re.MULTILINE)
    assert loaded
    assert all(Path(path).is_relative_to(sys.prefix) for path in loaded), loaded

with pf.VideoWriter("red.mp4") as clip:
    clip.write(red)
assert [frame.shape for frame in pf.VideoReader("red.mp4")] == [red.shape]

for script in ("bash-completion/completions/pixfuse", "zsh/site-functions/_pixfuse"):
    assert Path(sys.prefix, "share", script).exists(), script

command = Path(sys.executable).with_name("pixfuse")
subprocess.run([command, "run", "gray", "red.png", "-o", "gray.png"], check=True)
assert (pf.read("gray.png") == 76).all()
assert subprocess.run([command, "run", "grey", "red.png"], capture_output=True).returncode == 2
