"""Every public still goes through two flips in place, and loses nothing or is left untouched."""

import re
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps, ImageSequence

from exiftool import tags_of_each
from program import PUBLIC_DATA, pixfuse, public_files

FOLDERS = {
    "jpeg": "jpeg/*/*",
    "png": "png/*/*",
    "tiff": "tiff/*/*",
    "webp": "webp/*",
    "bmp": "bmp/*",
    "pnm": "pnm/*",
    "documents": "documents/*",
    "nuclei": "nuclei/*",
    "photos": "photos/*",
    "focus": "focus/*/*",
    "heif": "heif/*",
    "gif": "gif/*",
}

REFUSED = {
    r"png/invalid/": "",
    r"heif/|gif/": "not supported",
    r"cmyk\.jpg|ycck-restart|separated": "CMYK",
    r"predictor-3-gray": "Photoshop's layers",
    r"brightfield-zstack": "ImageJ's regions",
}

# Where things lie in the file, and previews.
NEVER_KEPT = re.compile(
    r"(Strip|Tile)(Offsets|ByteCounts)|ImageLength$|JPEGTables|Thumbnail|Preview"
    r"|AlphaFiltering|VP8Version|ExifTool:Warning"
)
# These change in a picture that is turned upright.
OF_ORIENTATION = re.compile(r"Orientation|Width|Height")


def is_outdated(name, before):
    is_turned = before.get("IFD0:Orientation", 1) != 1
    is_of_thumbnail = name.startswith("IFD1:") and before["File:FileType"] != "TIFF"
    return is_of_thumbnail or NEVER_KEPT.search(name) or (is_turned and OF_ORIENTATION.search(name))


def pages_of(path, tags):
    """By other readers than ours. Palettes count as their indices."""
    if tags["File:FileType"] in ("TIFF", "BTF") and not is_lossy(path, tags):
        with tifffile.TiffFile(path) as tiff:
            return [page.asarray() for page in tiff.pages]
    if "pal4rle" in path.name:  # Pillow misreads it
        return [cv2.imread(str(path))]
    if "rgb32bf" in path.name:  # no other reader knows its masks
        return [np.frombuffer(path.read_bytes(), np.uint8)]
    with Image.open(path) as picture:
        pages = [
            np.array(ImageOps.exif_transpose(page)) for page in ImageSequence.Iterator(picture)
        ]
    for page in pages if is_lossy(path, tags) and picture.mode == "RGBA" else ():
        page[page[..., 3] == 0] = 0  # lossy WebP keeps no hidden colours
    return pages


def is_lossy(path, tags):
    if tags["File:MIMEType"] == "image/webp":
        return b"VP8L" not in path.read_bytes()
    return tags["File:FileType"] == "JPEG" or tags.get("IFD0:Compression") == 7


@pytest.mark.parametrize("pattern", FOLDERS.values(), ids=FOLDERS)
def test_two_flips_in_place_lose_nothing(pattern):
    originals = public_files(pattern)
    copies = [Path(f"{index}-{path.name}") for index, path in enumerate(originals)]
    for original, copy in zip(originals, copies, strict=True):
        shutil.copyfile(original, copy)
    inodes = [copy.stat().st_ino for copy in copies]
    complaints = pixfuse("run", "flip horizontal", *copies, "--in-place", status=None).stderr

    replaced = []
    for original, copy, inode in zip(originals, copies, inodes, strict=True):
        name = str(original.relative_to(PUBLIC_DATA))
        reasons = [reason for files, reason in REFUSED.items() if re.search(files, name)]
        if reasons:
            assert copy.read_bytes() == original.read_bytes(), name
            assert re.search(f"{re.escape(copy.name)}.*{reasons[0]}", complaints), name
        else:
            assert copy.stat().st_ino != inode, f"{name} was refused: {complaints}"
            replaced.append((original, copy))
    if not replaced:
        return
    pixfuse("run", "flip horizontal", *(copy for _, copy in replaced), "--in-place")

    tags = tags_of_each(*(path for pair in replaced for path in pair))
    changes = {}
    for (original, copy), before, after in zip(replaced, tags[::2], tags[1::2], strict=True):
        for name, value in before.items():
            if name.startswith("ExifIFD:ExifImage"):  # some programs leave an earlier size there
                value = after.get(name.replace("ExifIFD:Exif", "File:"), value)
            if after.get(name) != value and not is_outdated(name, before):
                changes[f"{original.name} {name}"] = value, after.get(name)
        assert after.get("ExifTool:Warning") in (None, before.get("ExifTool:Warning")), original
        for old, new in zip(pages_of(original, before), pages_of(copy, after), strict=True):
            assert (new.shape, new.dtype) == (old.shape, old.dtype), original
            if is_lossy(original, before):
                assert np.abs(new.astype(int) - old).mean() < 4, original
            else:
                assert np.array_equal(new, old), original
    assert not changes
