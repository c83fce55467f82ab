"""Times pipelines with several outputs beside a call for each output, and prints Markdown. It exits
with 1 if one call is not the faster.

usage: python bench/outputs.py PROGRAM [FLAG...], with flags of `pixfuse bench`, as --device cuda
"""

import json
import subprocess
import sys

import pixfuse as pf

ROUNDS = 11
PIPELINES = {
    "Two points": "name f | gray | output a | use f | invert | output b",
    "A mask and its area": "gray | threshold 128 | open 3 | output mask | count | output area",
    "Two masks of one blur": (
        "gray | gaussian 2 | name g | threshold 100 | output a | use g | threshold 200 | output b"
    ),
    "Two measurements": "stats | output a | gray | histogram | output b",
    "Two sizes": "name f | resize 320x180 | output a | use f | resize 640x360 | output b",
    "Preview, tensor and score": (
        "name f | resize 320x180 | output preview"
        " | use f | resize 640x640 fit=pad | convert f16 | planar | output tensor"
        " | use f | focus | output score"
    ),
}


def milliseconds(pipeline: pf.Pipeline) -> float:
    command = [sys.argv[1], "bench", str(pipeline), "--json", *sys.argv[2:]]
    return float(json.loads(subprocess.check_output(command))["ms"])


def main() -> None:
    print("| Results | One call, ms | A call each, ms | Times as fast |\n| --- | --- | --- | --- |")
    misses = False
    for label, text in PIPELINES.items():
        whole = pf.Pipeline(text)
        all_ways = [whole, *map(whole.only, whole.output_names)]
        rounds = [[milliseconds(each) for each in all_ways] for _ in range(ROUNDS)]
        together, *apart = map(min, zip(*rounds, strict=True))
        misses |= together >= sum(apart)
        print(f"| {label} | {together:.2f} | {sum(apart):.2f} | {sum(apart) / together:.2f} |")
    sys.exit(misses)


if __name__ == "__main__":
    main()
