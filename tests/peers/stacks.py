"""Makes microscopes' TIFFs, and says what tifffile finds in them."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest

from program import pixfuse

tifffile = pytest.importorskip("tifffile")

RAMP = np.tile(np.arange(64, dtype="u1") * 4, (48, 1))


def copy(source, target="out.tif", *options, steps=""):
    return pixfuse("run", steps, source, "-o", target, *options)


def measure(steps, source, *options):
    return json.loads(pixfuse("run", steps, source, "--json", *options).text)


def series_of(path):
    """The axes and the samples of each."""
    with tifffile.TiffFile(path) as file:
        return [(series.axes, series.asarray()) for series in file.series]


def assert_same_series(actual, expected):
    actual, expected = series_of(actual), series_of(expected)
    assert [(axes, a.shape, a.dtype) for axes, a in actual] == [
        (axes, a.shape, a.dtype) for axes, a in expected
    ]
    for (_, ours), (_, theirs) in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def imagej_of(path):
    with tifffile.TiffFile(path) as file:
        return file.imagej_metadata or {}


def ome_elements(path, name):
    root = ElementTree.fromstring(tifffile.tiffcomment(path))
    return [each.attrib for each in root.iterfind(f".//{{*}}{name}")]


def ome_image(inside, order="XYZCT", z=3, c=2, t=1, more="", name=""):
    """Of 8x8 bytes."""
    sizes = f'SizeX="8" SizeY="8" SizeZ="{z}" SizeC="{c}" SizeT="{t}"'
    names = ["DAPI", "GFP", "Cy5"][:c]
    channels = "".join(f'<Channel ID="Channel:{each}" Name="{each}"/>' for each in names)
    pixels = f'<Pixels ID="Pixels:0" DimensionOrder="{order}" Type="uint8" {sizes} {more}>'
    return f'<Image ID="Image:0" Name="{name}">{pixels}{channels}{inside}</Pixels></Image>'


def ome_xml(images, more=""):
    schema = "http://www.openmicroscopy.org/Schemas/OME/2016-06"
    return f'<?xml version="1.0"?><OME xmlns="{schema}" {more}>{images}</OME>'


def write_pages(path, description, values):
    """Each page is 8x8 bytes of one value."""
    with tifffile.TiffWriter(path) as file:
        for page, value in enumerate(values):
            text = None if page else description.encode()
            file.write(np.full((8, 8), value, "u1"), description=text, metadata=None)
