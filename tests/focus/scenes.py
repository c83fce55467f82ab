"""Generated sweeps, for the tests of the focus commands."""

import json

import numpy as np
from PIL import Image
from scipy import ndimage

from program import pixfuse


def scene(height=96, width=128, seed=0):
    """From 0 to 1, with detail everywhere and at every scale."""
    rng = np.random.default_rng(seed)
    layers = [s * ndimage.gaussian_filter(rng.normal(size=(height, width)), s) for s in (0.7, 2, 5)]
    return np.clip(0.5 + 0.3 * sum(layers), 0, 1)


def frame(defocus, subject=None):
    subject = scene() if subject is None else subject
    return (ndimage.gaussian_filter(subject, np.hypot(0.5, defocus)) * 60000).astype(np.uint16)


def sweep(focus, frames=11):
    subject = scene()
    return np.stack([frame(0.8 * (i - focus), subject) for i in range(frames)])


def save_frames(folder, frames):
    folder.mkdir(parents=True)
    for i, each in enumerate(frames):
        Image.fromarray(each).save(folder / f"z{i}.png")
    return folder


def lines(*arguments, **more):
    return [json.loads(line) for line in pixfuse(*arguments, "--json", **more).text.splitlines()]


def focus(*arguments, **more):
    (result,) = lines("focus", *arguments, **more)
    return result
