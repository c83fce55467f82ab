"""Runs the benchmarks, and puts their tables and a chart into the performance page.

usage: python bench/report.py BUILD_FOLDER [--photo FILE] [--from FOLDER] [TABLE...]

A table whose hardware or peer is missing stays as it is. With --from nothing is run: TABLE.md files
that the benchmarks printed elsewhere are taken from that folder.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import chart

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/performance.md"
CHART = ROOT / "docs/speed.svg"
PHOTO = ROOT.parent / "shared/data/jpeg/camera/samsung-j327-420-orientation6.jpg"


def commands(build: Path, photo: Path) -> dict[str, list[str | Path]]:
    programs = ("gpu_targets", "gpu_everyday", "gpu_cliffs", "gpu_calls", "gpu_host")
    opencv: list[str | Path] = [sys.executable, build / "cpu_bench/cpu_vs_opencv.py", "--markdown"]
    return {
        **{name: [build / "bench" / name] for name in programs},
        "gpu_peers": [sys.executable, "bench/gpu_peers.py"],
        "gpu_cvcuda": [sys.executable, "bench/gpu_cvcuda.py"],
        "mixed_sizes": [sys.executable, "bench/mixed_sizes.py"],
        "long_run": [sys.executable, "bench/long_run.py"],
        "cpu": [*opencv, "--quick"],
        "cpu_steps": opencv,
        "commands": [sys.executable, "bench/commands.py", build / "pixfuse", photo, "--markdown"],
    }


def printed_by(command: list[str | Path]) -> str:
    """Nothing unless it ran to its end. A missed target also gives status 1, but after a table."""
    result = subprocess.run(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    if result.returncode == 0 or (result.returncode == 1 and result.stdout.endswith("|\n")):
        return result.stdout
    print(*result.stdout.splitlines()[-1:], file=sys.stderr)
    return ""


def place_of(name: str, page: str) -> re.Match[str]:
    found = re.search(f"<!-- {name} -->\n(.*?)<!-- end -->", page, re.DOTALL)
    if not found:
        sys.exit(f"{PAGE} has no place for the table {name}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("build", type=Path)
    parser.add_argument("--photo", type=Path, default=PHOTO, help="for the whole commands")
    parser.add_argument("--from", dest="saved", type=Path)
    parser.add_argument("tables", nargs="*")
    arguments = parser.parse_intermixed_args()
    known = commands(arguments.build.resolve(), arguments.photo.resolve())
    if unknown := set(arguments.tables) - set(known):
        parser.error(f"there is no table {unknown.pop()}; there are {', '.join(known)}")

    for name in arguments.tables or known:
        if arguments.saved:
            file = arguments.saved / f"{name}.md"
            text = file.read_text() if file.exists() else ""
        else:
            text = printed_by(known[name])
        print(f"{name}: {'new figures' if text else 'left as it is'}", flush=True)
        if text:
            text = re.sub(r"(?m)^([^|\n].*\n)(?=\|)", r"\1\n", text)  # a table starts a paragraph
            page = PAGE.read_text()
            start, end = place_of(name, page).span(1)
            PAGE.write_text(f"{page[:start]}\n{text.strip()}\n\n{page[end:]}")

    page = PAGE.read_text()
    CHART.write_text(chart.draw({name: place_of(name, page)[1] for name in known}))


if __name__ == "__main__":
    main()
