"""Compressed metadata counts towards the limit on memory."""

import zlib

import pytest

from making import chunk, png, put
from program import pixfuse, refusal

MEGABYTE = zlib.compress(b"word " * 200_000)


@pytest.mark.parametrize(
    "chunks",
    [
        [chunk(b"zTXt", b"Comment\0\0" + zlib.compress(b"word " * 1_000_000))],
        [chunk(b"iTXt", b"Title\0\1\0\0\0" + MEGABYTE)] * 5,
        [chunk(b"abCd", MEGABYTE)] * 5,
    ],
)
def test_a_pngs_text_counts(chunks):
    content = png(*chunks)
    path = put("a.png", content)
    run = "run", "invert", path, "--max-memory"
    assert "--max-memory" in refusal(*run, "4M", "--in-place", status=1)
    assert path.read_bytes() == content
    pixfuse(*run, "4M", "-o", "new.png")  # the text is not unpacked for this
    pixfuse(*run, "64M", "--in-place")
    assert path.read_bytes() != content
