"""Making files that hold things, and taking them through the program."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from program import pixfuse

FLIP = "flip horizontal"
XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"
NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpGImg": "http://ns.adobe.com/xap/1.0/g/img/",
    "GDepth": "http://ns.google.com/photos/1.0/depthmap/",
    "GImage": "http://ns.google.com/photos/1.0/image/",
    "hdrgm": "http://ns.adobe.com/hdr-gain-map/1.0/",
    "own": "http://example.org/own/",
}


def photo(width=64, height=48):
    """Smooth in both directions, as photos are."""
    y, x = np.mgrid[:height, :width]
    waves = [np.sin(x * 7 / width + c) * np.cos(y * 3 / height + c) for c in range(3)]
    return (128 + 110 * np.dstack(waves)).astype(np.uint8)


def encoded(image, format, **options):
    file = io.BytesIO()
    Image.fromarray(image).save(file, format, **options)
    return file.getvalue()


def jpeg(*segments, size=(64, 48), **options):
    content = encoded(photo(*size), "JPEG", **options)
    return content[:20] + b"".join(segments) + content[20:]  # after JFIF


def segment(marker, data):
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png(*chunks):
    content = encoded(photo(), "PNG")
    return content[:33] + b"".join(chunks) + content[33:]  # after IHDR


def raw_profile(kind, data):
    text = f"\n{kind}\n{len(data):8}\n{data.hex()}\n".encode()
    return chunk(b"zTXt", f"Raw profile type {kind}\0\0".encode() + zlib.compress(text))


def xmp(properties):
    declared = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in NAMESPACES.items())
    body = f'<rdf:RDF {declared}><rdf:Description rdf:about="">{properties}</rdf:Description>'
    return f'<x:xmpmeta xmlns:x="adobe:ns:meta/">{body}</rdf:RDF></x:xmpmeta>'.encode()


def resource(number, data):
    return b"8BIM" + struct.pack(">HHI", number, 0, len(data)) + data + bytes(len(data) % 2)


def directory(entries, at, link=0):
    """A little-endian TIFF directory for the offset `at`. A value is a number, or bytes."""
    table, values = struct.pack("<H", len(entries)), b""
    for tag, value in entries.items():
        if isinstance(value, int):
            table += struct.pack("<HHII", tag, 4, 1, value)
        else:
            kind = 2 if tag == 0x010F else 7
            table += struct.pack(
                "<HHII", tag, kind, len(value), at + 6 + 12 * len(entries) + len(values)
            )
            values += value
    return table + struct.pack("<I", link) + values


NOTE_AT = 8 + 30 + 16 + 18
"""Where `exif_with_note` puts the note."""


def exif_with_note(make, note):
    main = directory({0x010F: make.ljust(16, b"\0"), 0x8769: NOTE_AT - 18}, 8)
    return b"II*\0\x08\0\0\0" + main + directory({0x927C: note}, NOTE_AT - 18)


def put(name, content):
    Path(name).write_bytes(content)
    return Path(name)


def in_place(path, pipeline=FLIP, *options):
    """Returns the notes."""
    return pixfuse("run", pipeline, path, "--in-place", *options).stderr
