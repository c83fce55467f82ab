"""Times whole commands beside `vips`, on a 12-megapixel JPEG, and the start of the program.

    python3 bench/commands.py build/pixfuse PHOTO [--markdown]

It needs NumPy, OpenCV and `vips`; without `vips`, pixfuse is timed alone. A PHOTO that is no JPEG
of about 12 megapixels is tiled to make one. Both programs write JPEG with the same quality and
subsampling, and their results are compared first. They take turns, and the best of each counts,
since other work on the machine only ever adds time. Only the table goes to standard output, and the
exit status is 1 if a target is missed.
"""

import argparse
import shutil
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
from cpu_report import print_tables, processor

from folders import CORES, make_photo, output_of, seconds_of

QUALITY = 90
MOST_START_MS = 15
# The filters of the two differ in their last bits and at the borders.
MOST_MEAN_DIFFERENCE = 1.5


@dataclass(frozen=True)
class Command:
    name: str
    pipeline: str
    vips_operation: str
    vips_arguments: str


COMMANDS = [
    Command("resize to a quarter", "resize scale=0.25 filter=lanczos", "resize", "0.25"),
    Command("blur", "gaussian 2 size=9", "gaussblur", "2 --min-ampl 0.1"),
    Command("threshold", "threshold 128", "relational_const", "moreeq 128"),
]


def best_milliseconds(commands: list[list[object]], rounds: int) -> list[float]:
    times = [[seconds_of(partial(output_of, *each)) for each in commands] for _ in range(rounds)]
    return [1e3 * min(seconds) for seconds in zip(*times, strict=True)]


def check(command: Command, ours: Path, theirs: Path) -> None:
    images = [cv2.imread(str(path)) for path in (ours, theirs)]
    if images[0] is None or images[1] is None or images[0].shape != images[1].shape:
        sys.exit(f"{command.name}: the results differ in size")
    if (difference := cv2.absdiff(images[0], images[1]).mean()) > MOST_MEAN_DIFFERENCE:
        sys.exit(f"{command.name}: the results differ by {difference:.1f} on average")


def race(
    command: Command, program: Path, vips: str | None, photo: Path, rounds: int
) -> list[float]:
    """Our milliseconds, and those of `vips` if it is there."""
    ours, theirs = (photo.with_name(name) for name in ("ours.jpg", "theirs.jpg"))
    rivals: list[list[object]] = [
        [
            *(program, "run", command.pipeline, photo, "-o", ours, "--quiet", "--orient=false"),
            *("--save", f"quality={QUALITY},subsampling=420"),
        ]
    ]
    if vips:
        target = f"{theirs}[Q={QUALITY},subsample-mode=on,strip]"
        source = f"{photo}[access=sequential]"  # which lets it stream
        rivals.append(
            [vips, command.vips_operation, source, target, *command.vips_arguments.split()]
        )
    times = []
    for _ in range(rounds):
        # pixfuse waits for the disk before it replaces a file, which `vips` does not.
        ours.unlink(missing_ok=True)
        theirs.unlink(missing_ok=True)
        times.append(best_milliseconds(rivals, rounds=1))
    if vips:
        check(command, ours, theirs)
    return [min(each) for each in zip(*times, strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", type=Path)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--markdown", action="store_true", help="print the table as Markdown")
    arguments = parser.parse_args()
    program = arguments.program.resolve()
    vips = shutil.which("vips")

    versions = [[each, "--version"] for each in (program, vips) if each]
    start = best_milliseconds(versions, 3 * arguments.rounds)
    results = [("`--version`", start, f"{MOST_START_MS} ms", start[0] <= MOST_START_MS)]
    with tempfile.TemporaryDirectory() as scratch:
        photo = Path(scratch) / "photo.jpg"
        make_photo(arguments.photo, photo)
        for command in COMMANDS:
            times = race(command, program, vips, photo, arguments.rounds)
            results.append((command.name, times, "faster", not vips or times[0] < times[1]))

    rows = [["Command", "pixfuse ms", "vips ms", "Times as fast", "Target"]]
    for name, (ours, *theirs), target, met in results:
        peer = [f"{theirs[0]:.0f}", f"{theirs[0] / ours:.2f}"] if theirs else ["", ""]
        rows.append([name, f"{ours:.0f}", *peer, target if met else f"{target}, missed"])
    peer_name = output_of(vips, "--version").strip() if vips else "vips is not installed"
    print(f"{processor()}, {CORES} cores; {peer_name}; quality {QUALITY}, 4:2:0", file=sys.stderr)
    print_tables([rows], arguments.markdown)
    return int(not all(met for *_, met in results))


if __name__ == "__main__":
    sys.exit(main())
