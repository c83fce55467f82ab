import csv
import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scenes import frame, lines, scene
from scipy import ndimage

from program import pixfuse, public_files

PHOTOS = [
    "photos/*",
    "jpeg/camera/*",
    "jpeg/orientation/Landscape_1.jpg",
    "jpeg/variants/cmyk.jpg",
    "webp/lossy-photo-exif.webp",
    "focus/pcb/*",
    "focus/camera-exposure/*step0.png",
]


def test_the_blurriest_come_first_and_below_cuts_the_list():
    Path("photos").mkdir()
    for name, defocus in (("a", 0), ("=b", 3), ("c", 1)):
        Image.fromarray(frame(defocus, scene(seed=defocus))).save(f"photos/{name}.png")
    ranked = lines("sharpness", "photos")
    assert [Path(row["file"]).stem for row in ranked] == ["=b", "c", "a"]
    assert lines("sharpness", "photos", "--threads", 1) == ranked
    assert lines("sharpness", "photos", "--below", ranked[2]["score"]) == ranked[:2]
    assert pixfuse("sharpness", "photos", "--below", 0).text == ""

    table = pixfuse("sharpness", "photos").text.splitlines()
    assert table[1].split() == [f"{ranked[0]['score']:.2f}", "photos/=b.png"]
    text = pixfuse("sharpness", "=b.png", "--csv", cwd="photos").text
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["file"], float(row["score"])) == ("'=b.png", ranked[0]["score"])


def test_each_page_is_ranked_and_a_bad_file_is_named():
    np.save("pages.npy", np.stack([frame(0), frame(2)])[..., None])
    Path("bad.jpg").write_text("no photo")
    assert [row["frame"] for row in lines("sharpness", "bad.jpg", "pages.npy", status=1)] == [1, 0]
    assert "bad.jpg" in pixfuse("sharpness", "bad.jpg", "pages.npy", status=1).stderr


def test_every_blurred_copy_ranks_below_every_public_photo():
    originals = [path for pattern in PHOTOS for path in public_files(pattern)]
    for path in originals:
        pixels = np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("L"), np.float32)
        blurred = ndimage.gaussian_filter(pixels, 2 * pixels.shape[1] / 1000)
        Image.fromarray(blurred.round().astype(np.uint8)).save(f"{path.stem}.jpg", quality=90)
    ranked = lines("sharpness", ".", *originals)
    scores = [round(row["score"], 2) for row in ranked]
    count = len(originals)
    print(f"{count} copies: {scores[0]} to {scores[count - 1]}", end="; ")
    print(f"originals: {scores[count]} to {scores[-1]}")
    assert {row["file"] for row in ranked[count:]} == set(map(str, originals))
    assert scores[count - 1] < 3 < scores[count]
