"""The figures of docs/focus.md: each measure on each public series, and a sweep's memory.

usage: python bench/focus.py [PROGRAM]

It fails if a sweep of 500 frames takes over 5% more memory than one of 50.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data" / "focus"
MEASURES = [
    "auto",
    "smoothed",
    "smoothed sigma=2",
    "ratio",
    "tenengrad",
    "laplacian",
    "modified-laplacian",
    "brenner",
    "vollath",
    "gradient",
    "normalized-variance",
]
# A heading, the files, further flags, and the right frames.
SERIES: list[tuple[str, str, list[str], list[int]]] = [
    ("Smear", "smear", [], [9]),
    ("Bead", "bead/*.tif", [], [9, 10]),
    ("Cell", "brightfield-cell/*.tif", [], [14, 15, 16]),
    ("Dark", "camera-exposure/exp20_*", [], [0]),
    ("Bright", "camera-exposure/exp60_*", [], [0]),
    ("Socket", "pcb", ["--region", "400,1050,600,300"], [0]),
    ("Capacitor", "pcb", ["--region", "50,450,400,300"], [4]),
    ("Barcode", "pcb", ["--region", "600,50,500,350"], [6]),
]
WIDTH, HEIGHT = 640, 480


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|")


def print_measures(program: str) -> None:
    print_row(["Measure", *(name for name, *_ in SERIES)])
    print_row(["---"] * (len(SERIES) + 1))
    print_row(["Right frame", *(", ".join(map(str, right)) for *_, right in SERIES)])
    for measure in MEASURES:
        cells = [f"`{measure}`"]
        for _, pattern, flags, right in SERIES:
            files = map(str, sorted(DATA.glob(pattern)))
            command = [program, "focus", *files, *flags, "--measure", measure, "--json"]
            result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            text = f"{result['best']} {result['status']}"
            cells.append(text if result["best"] in right else f"**{text}**")
        print_row(cells)


def peak_memory(command: list[str]) -> float:
    """In MiB. A child of Python would count the interpreter's memory, so GNU time is asked."""
    done = subprocess.run(["time", "-f", "%M", *command], capture_output=True, check=True)
    return int(done.stderr.split()[-1]) / 1024


def write_sweep(program: str, folder: Path, frames: int) -> dict[str, Path]:
    pixels = bytes(range(256)) * (WIDTH * HEIGHT // 256)
    paths = {kind: folder / f"{frames}.{kind}" for kind in ("tif", "y4m", "folder")}
    header = f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F25:1 Cmono XCOLORRANGE=FULL\n".encode()
    paths["y4m"].write_bytes(header + (b"FRAME\n" + pixels) * frames)
    paths["folder"].mkdir()
    for i in range(frames):
        (paths["folder"] / f"{i}.pgm").write_bytes(f"P5 {WIDTH} {HEIGHT} 255\n".encode() + pixels)
    shape = f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({frames}, {HEIGHT}, {WIDTH}, 1)}}"
    array = folder / "stack.npy"
    array.write_bytes(
        b"\x93NUMPY\x01\x00\x76\x00" + shape.ljust(117).encode() + b"\n" + pixels * frames
    )
    subprocess.run([program, "run", "", array, "-o", paths["tif"]], capture_output=True, check=True)
    return paths


def check_memory(program: str) -> bool:
    print_row(["Sweep", "50 frames, MiB", "500 frames, MiB"])
    print_row(["---"] * 3)
    steady = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sweeps = [write_sweep(program, folder, frames) for frames in (50, 500)]
        outputs = ["--best", str(folder / "best.png"), "--plot", str(folder / "plot.svg")]
        for kind in sweeps[0]:
            few, many = (peak_memory([program, "focus", str(s[kind]), *outputs]) for s in sweeps)
            print_row([kind, f"{few:.1f}", f"{many:.1f}"])
            steady = steady and many <= 1.05 * few
    return steady


def main() -> int:
    program = sys.argv[1] if len(sys.argv) > 1 else str(ROOT / "build" / "pixfuse")
    if DATA.is_dir():
        print_measures(program)
    else:
        print("the public series are not in ../shared/data, so their table is left out")
    print()
    return 0 if check_memory(program) else 1


if __name__ == "__main__":
    sys.exit(main())
