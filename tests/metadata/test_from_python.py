"""Python's `Metadata` carries all that `keep_all` reads."""

import copy
import pickle

import pytest

import pixfuse as pf
from exiftool import set_tags, tags_of
from making import jpeg, put, segment


def test_metadata_travels_through_a_pipeline_and_a_pickle():
    path = put("a.jpg", jpeg(segment(0xE9, b"Own\0data"), comment=b"hello"))
    set_tags(path, "EXIF:Artist=Ann", "GPSLatitude=48", "XMP:Rating=5", "IPTC:By-line=Ann")
    assert pf.read(path, meta=True)[1] == pf.Metadata()
    image, meta = pf.read(path, meta=True, keep_all=True, strip_gps=True)
    assert next(pf.pages(path, meta=True, keep_all=True, strip_gps=True))[1] == meta
    assert meta.comments == (b"hello",)
    assert b"Rating" in meta.xmp
    assert b"Ann" in meta.iptc
    assert pickle.loads(pickle.dumps(meta)) == meta == copy.copy(meta) != pf.Metadata(*meta)

    changed = meta.after("gray", image)._replace(resolution=(300, 300))
    pf.write("b.jpg", pf.gray(image), meta=changed)
    tags = tags_of("b.jpg")
    names = ("IFD0:Artist", "XMP-xmp:Rating", "IPTC:By-line", "File:Comment", "JFIF:XResolution")
    assert [tags[name] for name in names] == ["Ann", 5, "Ann", "hello", 300]
    assert "GPS:GPSLatitude" not in tags
    assert b"Own\0data" in pf.encode(image, "jpg", meta=meta)
    with pytest.warns(UserWarning, match="only JPEG holds"):
        pf.encode(image, "png", meta=meta)


def test_it_is_still_a_tuple_of_four():
    profile, resolution, exif, duration = meta = pf.Metadata(b"", (72, 72), b"", 0.5, xmp=b"<a/>")
    assert meta == (profile, resolution, exif, duration) == (b"", (72, 72), b"", 0.5)


def test_native_bytes_from_elsewhere_are_refused():
    with pytest.raises(pf.Error, match="native"):
        pf.encode(pf.read(jpeg()), "jpg", meta=pf.Metadata(native=b"anything"))
