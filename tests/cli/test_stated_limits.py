"""Every stated limit is refused by name, within a second of CPU time and little memory."""

import os
import re
import resource
import struct
import threading
import zlib
from contextlib import suppress

import pytest

from folders import put
from program import noise, npy_bytes, pixfuse, refusal

MEMORY = 256 << 20


def cap():
    """The kernel ends a program that goes beyond these, however busy the machine is."""
    resource.setrlimit(resource.RLIMIT_CPU, (1, 1))
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))


def refused(pipeline, *more, status, source="a.npy"):
    put("a.npy", noise(8, 8))
    put("steps.txt", pipeline.encode())
    command = ("run", "@steps.txt", source, "-o", "out.npy", *more)
    message = refusal(*command, status=status, preexec_fn=cap)
    assert not os.path.exists("out.npy")
    return message


def png(width, height):
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0),
        b"IDAT" + zlib.compress(bytes(99)),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def tiff(width, height):
    tags = {256: width, 257: height, 258: 8, 259: 8, 262: 1, 273: 8, 278: height, 279: 4}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)


def bmp(width, height):
    return b"BM" + struct.pack("<IIIIiiHH", 54, 0, 54, 40, width, height, 1, 24) + bytes(24)


def npy(width, height):
    shape = f"({height}, {width}), }}".encode()
    return npy_bytes(noise(1, 1)).replace(b"(1, 1), }".ljust(len(shape)), shape)


def pnm(width, height):
    return f"P5 {width} {height} 255\n".encode()


def y4m(width, height):
    return f"YUV4MPEG2 W{width} H{height} F25:1 Cmono\nFRAME\n".encode()


@pytest.mark.parametrize("header", [png, tiff, bmp, npy, pnm, y4m])
@pytest.mark.parametrize(
    ("size", "words"),
    [
        ((2**17, 2**16 + 1), f"limit of {2**33} pixels; --max-pixels"),
        ((100_000_001, 1), "limit of 100000000 pixels a side"),
        # At the limits, what stops it is that the pixels are not there.
        ((2**17, 2**16), "truncated"),
        ((100_000_000, 1), "truncated"),
    ],
)
def test_a_header_is_held_to_the_limits(header, size, words):
    put("claim", header(*size))
    assert words in refusal("run", "count", "claim", status=1, preexec_fn=cap)


@pytest.mark.parametrize(
    ("pipeline", "words"),
    [
        ("resize 131072x65537", f"limit of {2**33} pixels; --max-pixels"),
        ("pad 50000 | rotate 1 | crop 1", f"limit of {2**33} pixels; --max-pixels"),
        ("pad 99999993,0,0,0 | crop 1", "limit of 100000000 pixels a side"),
        ("resize 60000x60000", "--max-memory"),
        ("resize 60000x60000 | rotate 1 | crop 1", "--max-memory"),
        ("resize 100000000x4 filter=lanczos", "--max-memory"),
    ],
)
def test_results_and_images_between_steps_are_held_to_the_limits(pipeline, words):
    assert words in refused(pipeline, status=1)


def test_the_memory_limit_is_three_quarters_of_what_the_process_may_take():
    limit = re.search(r"limit of ([0-9.]+) MiB", refused("resize 60000x60000", status=1))
    # What the program has taken when it starts is counted too.
    assert 0.72 * MEMORY < float(limit[1]) * 2**20 <= 0.75 * MEMORY


def kernel(width, height):
    return "convolve " + "/".join([",".join("1" * width)] * height)


PIPELINES = {
    "window": ("box 65536", "from 1 to 65535"),
    "gaussian": ("gaussian size=65537", "from 1 to 65535"),
    "median": ("median 1024", "from 1 to 1023"),
    "disk": ("erode 1024 shape=disk", "up to 1023"),
    "kernel side": (kernel(65_536, 1), "65535 taps a side"),
    "taps": (kernel(1024, 1025), f"limit is {2**20} taps"),
    "steps": ("invert\n" * 1025, "at most 1024 steps"),
    "steps in all the text": ("invert\n" * (2**24 // 7), "at most 1024 steps"),
    "nesting": ("add (" * 17 + "invert" + ")" * 17, "at most 16 deep"),
    "nesting in all the text": ("add (" * (2**24 // 5), "at most 16 deep"),
    "list in all the text": ("affine " + "1," * (2**23 - 9) + "1", "must be"),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_a_pipeline_is_held_to_the_limits(name):
    pipeline, words = PIPELINES[name]
    assert words in refused(pipeline, status=2)


def test_pipeline_text_ends_at_16_mib():
    put("steps.txt", b"invert".ljust(2**24))
    pixfuse("explain", "@steps.txt")
    assert "limit of 16 MiB" in refused("invert".ljust(2**24 + 1), status=2)


@pytest.mark.parametrize(
    ("row", "words"),
    [("1\n", "65535 taps a side"), ("1,", "65535 taps a side"), ("1," * 1023 + "1\n", "taps")],
    ids=["column", "row", "square"],
)
def test_the_longest_kernel_file_is_held_to_the_limits(row, words):
    put("k.csv", (row * ((2**24 - 99) // len(row))).encode())
    assert words in refusal("explain", "convolve @k.csv", preexec_fn=cap)


def segment(marker, data):
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def test_a_jpeg_of_nothing_but_markers_is_refused():
    markers = segment(0xE1, b"Exif\0\0") + segment(0xE2, b"ICC_PROFILE\0\1\1") + segment(0xE1, b"")
    put("a.jpg", b"\xff\xd8" + markers * 100_000)
    assert "truncated" in refused("invert", source="a.jpg", status=1)


def test_a_jpeg_has_at_most_500_scans():
    start = (
        b"\xff\xd8"
        + segment(0xDB, b"\0" + b"\1" * 64)
        + segment(0xC2, b"\10\0\10\0\10\1\1\21\0")
        + segment(0xC4, b"\0\1" + bytes(16))
    )
    put("a.jpg", start + (segment(0xDA, b"\1\1\0\0\0\0") + b"\x7f") * 500_000 + b"\xff\xd9")
    assert "500 scans" in refused("invert", source="a.jpg", status=1)


def test_an_endless_pipe_is_held_to_the_memory_limit():
    def pour():
        with suppress(BrokenPipeError), open("pipe", "wb", buffering=0) as pipe:
            while pipe.write(pnm(9, 9) * 9999):
                pass

    os.mkfifo("pipe")
    threading.Thread(target=pour, daemon=True).start()
    assert "--max-memory" in refused("invert", "--max-memory", "8M", source="pipe", status=1)
