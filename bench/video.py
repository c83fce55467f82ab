"""Holds video to its targets: speed beside ffmpeg and OpenCV, live latency, and flat memory.

    python3 bench/video.py [speed] [seek] [live] [memory] [--program build/pixfuse] [--clip FILE]

It needs the program ffmpeg. Only `seek` needs Python packages: pixfuse and OpenCV. The exit status
is 1 if a target is missed.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PIPELINE = "gray | box 11"
FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-y"]
# The ways that FFmpeg has to do the same job. The second never leaves YUV.
FILTERS = [
    "format=gray,boxblur=5:1,format=yuv420p",
    "hue=s=0,avgblur=5:planes=1",
    "format=gray,avgblur=5,format=yuv420p",
]
ROUNDS = 5
LIVE_FRAMES = 600
SAMPLE = 8
PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


@dataclass
class Cost:
    seconds: float
    busy_seconds: float  # of all its threads
    peak_bytes: int
    new_bytes: int  # of all the pages that it touched for the first time


def cost_of(command: list[str], environment: dict[str, str] | None = None) -> Cost:
    start = time.perf_counter()
    child = os.posix_spawnp(command[0], command, os.environ | (environment or {}))
    _, status, usage = os.wait4(child, 0)
    if status != 0:
        sys.exit(f"failed: {command}")
    seconds, busy = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return Cost(seconds, busy, usage.ru_maxrss << 10, usage.ru_minflt * PAGE_BYTES)


def make_clip(path: Path, size: str, frames: int, options: str) -> str:
    source = ["-f", "lavfi", "-i", f"testsrc2=s={size}:r=30", "-f", "lavfi", "-i", "sine"]
    limit = ["-t", str(frames / 30)]
    subprocess.run([*FFMPEG, *source, *limit, *options.split(), str(path)], check=True)
    return str(path)


def speed(program: str, folder: Path, clip: str | None) -> bool:
    """The commands take turns, so that drift in the machine's speed falls on all."""
    options = "-vf noise=alls=4:allf=t -preset veryfast"
    clip = clip or make_clip(folder / "speed.mp4", "1920x1080", 150, options)
    output = str(folder / "out.mp4")
    met = True
    for preset in ("medium", "ultrafast"):
        ours = [program, "run", PIPELINE, clip, "-o", output, "--save", f"preset={preset}"]
        encoder = ["-c:v", "libx264", "-preset", preset, "-c:a", "copy", output]
        commands = [ours, *([*FFMPEG, "-i", clip, "-vf", each, *encoder] for each in FILTERS)]
        costs: list[list[Cost]] = [[] for _ in commands]
        for _ in range(ROUNDS):
            for command, rounds in zip(commands, costs, strict=True):
                Path(output).unlink(missing_ok=True)
                rounds.append(cost_of(command))
        own, *peers = (statistics.median(each.seconds for each in rounds) for rounds in costs)
        own_busy, *busy = (statistics.median(c.busy_seconds for c in rounds) for rounds in costs)
        print(f"preset={preset}: pixfuse {own:.2f} s, with {own_busy:.2f} s of CPU time")
        for name, peer, peer_busy in zip(FILTERS, peers, busy, strict=True):
            print(
                f"  ffmpeg -vf {name:40} {peer:.2f} s, {peer / own:.2f} times as long, "
                f"with {peer_busy / own_busy:.2f} times the CPU time"
            )
        met = met and own <= min(peers)
    return met


def seek(program: str, folder: Path) -> bool:
    """Eight frames of a minute of 720p, from opening the file. Each gets the best of its turns."""
    import cv2
    import numpy as np

    import pixfuse as pf

    frames = 1800
    options = "-vf noise=alls=4:allf=t -preset veryfast"
    clip = make_clip(folder / "minute.mp4", "1280x720", frames, options)
    indices = [(2 * i + 1) * frames // (2 * SAMPLE) for i in range(SAMPLE)]
    output = folder / "sample.npy"

    def opencv() -> object:
        capture = cv2.VideoCapture(clip)
        taken = []
        for index in indices:
            capture.set(cv2.CAP_PROP_POS_FRAMES, index)
            taken.append(capture.read()[1])
        return np.stack(taken)

    def shell() -> object:
        cost_of([program, "run", "", clip, "-o", str(output), "--sample", str(SAMPLE), "-q"])
        return np.load(output)

    ours: dict[str, Callable[[], object]] = {
        "get": lambda: pf.VideoReader(clip).get(indices),
        "read_clips": lambda: pf.read_clips([clip], count=SAMPLE)[0],
        f"--sample {SAMPLE}": shell,
    }
    ways = ours | {
        "OpenCV": opencv,
        "reading all": lambda: [f for i, f in enumerate(pf.VideoReader(clip)) if i in indices],
    }
    best = dict.fromkeys(ways, float("inf"))
    results = {}
    for _ in range(ROUNDS):
        for name, way in ways.items():
            start = time.perf_counter()
            results[name] = np.asarray(way())
            best[name] = min(best[name], time.perf_counter() - start)
    print(f"{SAMPLE} frames of {frames}, beside OpenCV {cv2.__version__}:")
    for name, seconds in best.items():
        print(f"  {name:12} {seconds:.2f} s, {seconds / best['OpenCV']:.2f} times OpenCV's time")
    is_exact = all(np.array_equal(results[name], results["reading all"]) for name in ours)
    print(f"  the bytes are {'those' if is_exact else 'NOT those'} of reading all")
    return is_exact and all(best[name] <= best["OpenCV"] for name in ours)


def live(program: str) -> bool:
    """Also says how long the machine kept a sleeper waiting: no program can beat that."""
    mode = ["--size", "1920x1080", "--fps", "60", "--frames", str(LIVE_FRAMES)]
    command = [program, "live", PIPELINE, "test", "--no-window", *mode]
    stall = 0.0
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            start = time.perf_counter()
            time.sleep(0.005)
            stall = max(stall, time.perf_counter() - start - 0.005)
        summary = process.communicate()[1].strip()
    print(f"{summary}\n  a sleeping process meanwhile woke at most {stall * 1000:.1f} ms late")
    found = re.search(r"(\d+) dropped.* ([\d.]+) ms at worst", summary)
    return found is not None and int(found[1]) == 0 and float(found[2]) < 1000 / 60


def memory(program: str, folder: Path) -> bool:
    """With a low threshold, malloc maps each image anew, so any that the loop allocates shows."""
    width, height = 640, 360
    clip = make_clip(folder / "long.mp4", f"{width}x{height}", 10_000, "-preset ultrafast")
    threshold = {"MALLOC_MMAP_THRESHOLD_": str(width * height // 4)}
    output = [str(folder / "out.mkv"), "--save", "preset=ultrafast"]
    pattern = ["test", "--size", f"{width}x{height}", "--fps", "2000", "--no-window", "--record"]
    jobs: dict[str, Callable[[int], list[str]]] = {
        "run": lambda n: [program, "run", PIPELINE, clip, "-o", *output, "--frames", f":{n}"],
        "live": lambda n: [program, "live", PIPELINE, *pattern, *output, "--frames", f"{n}"],
    }
    met = True
    for name, job in jobs.items():
        few, many = (cost_of(job(frames), threshold) for frames in (1000, 10_000))
        per_frame = (many.new_bytes - few.new_bytes) / 9000
        print(
            f"{name}: {few.peak_bytes / 2**20:.1f} MiB at 1,000 frames, "
            f"{many.peak_bytes / 2**20:.1f} MiB at 10,000; {per_frame:.0f} new bytes a frame"
        )
        met = met and many.peak_bytes < 1.03 * few.peak_bytes and per_frame < width * height / 16
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="speed, seek, live or memory; by default all")
    parser.add_argument("--program", default="build/pixfuse")
    parser.add_argument("--clip", help="for speed, instead of a 1080p pattern with noise")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        parts: dict[str, Callable[[], bool]] = {
            "speed": lambda: speed(arguments.program, Path(name), arguments.clip),
            "seek": lambda: seek(arguments.program, Path(name)),
            "live": lambda: live(arguments.program),
            "memory": lambda: memory(arguments.program, Path(name)),
        }
        if unknown := set(arguments.parts) - set(parts):
            parser.error(f"there is no part {unknown.pop()}")
        missed = [part for part in arguments.parts or parts if not parts[part]()]
    print(f"missed: {', '.join(missed)}" if missed else "every target is met")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
