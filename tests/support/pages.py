"""The examples in the manual, and the files that they take for granted."""

import re
import shutil
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from clips import make
from program import PROGRAM, ROOT, apply, noise

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page: Path, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def pages_with(language: str) -> list[Path]:
    return [page for page in PAGES if blocks(page, language)]


def make_stacks_and_labels() -> None:
    """In the current folder."""
    cells = {"Channel": {"Name": ["DAPI", "GFP"]}, "PhysicalSizeX": 0.65, "PhysicalSizeY": 0.65}
    with tifffile.TiffWriter("cells.ome.tif") as file:
        for _ in range(2):
            file.write(noise(7, 2, 96, 128) + np.uint16(100), metadata={"axes": "ZCYX", **cells})
    flats = np.full((2, 96, 128), 40000, np.uint16)
    tifffile.imwrite(
        "flats.ome.tif", flats, metadata={"axes": "CYX", "Name": "flat fields", **cells}
    )
    Image.fromarray(noise(96, 128, 3)).quantize(3).save("labels.png")


def make_users_files() -> None:
    """In the current folder."""
    photo = apply("resize 128x96 filter=cubic", noise(24, 32, 3))
    sweep = [apply(f"gray | gaussian {0.5 + abs(z - 3)} | convert u16", photo) for z in range(7)]
    for folder in ("photos/may", "scans", "stacks", "frames", "plate", "clips"):
        Path(folder).mkdir(parents=True)
    for name in ("photo", "in", "page", "scan", "frame", "photos/a", "photos/may/b"):
        Image.fromarray(photo).save(f"{name}.jpg")
    for name in ("photo.png", "scan.png", "scan.tif", "scans/1.tif", "scans/2.png"):
        Image.fromarray(photo).save(name)
    for name in ("stack.tif", "stacks/a.tif", "plate/A1.tif", "plate/A2.tif"):
        tifffile.imwrite(name, np.stack(sweep), photometric="minisblack")
    for z, frame in enumerate(sweep):
        Image.fromarray(frame).save(f"frames/z{z}.png")
    for name, level in (("dark.png", 100), ("dark.tif", 100), ("flat.tif", 40000)):
        Image.fromarray(np.full((96, 128), level, np.uint16)).save(name)
    make_stacks_and_labels()

    y, x = np.mgrid[:96, :128]
    for name, side in (("a.png", 16), ("b.png", 4)):
        Image.fromarray(np.uint8((x // side + y // side) % 2 * 255)).save(name)
    np.save("two-channels.npy", np.uint8([[[0, 1], [10, 11]]]))
    Path("kernel.csv").write_text("1,2,1\n2,4,2\n1,2,1\n")
    Path("steps.txt").write_text("gray | sobel")

    make("clip.mp4", "-preset ultrafast", "32x24", frames=110)
    make("in.mp4", "-preset ultrafast", frames=3)
    for name in ("in.mov", "clips/a.mp4"):
        shutil.copy("in.mp4", name)
    Path("build").symlink_to(PROGRAM.parent)
    Path("examples").symlink_to(ROOT / "examples")
