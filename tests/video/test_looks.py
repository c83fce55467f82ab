"""A result looks as its source did: alpha, pixel shape, colour tags, size and field order."""

import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from clips import FAST, distance, ffmpeg, frames_of, make, needs_ffmpeg, probe
from program import pixfuse, refusal

pytestmark = needs_ffmpeg

GREEN = (0x20, 0xC0, 0x40)


def run(pipeline, source, output, *options):
    """Gives the notes."""
    return pixfuse("run", pipeline, source, "-o", output, *options).stderr


def read(path):
    run("", path, "frames.npy")
    return np.load("frames.npy")


def stated(path, *names):
    stream = probe(path)[0]
    return [stream.get(name) for name in names]


def from_pixels(name, pixels, layout, options):
    size = f"{pixels.shape[2]}x{pixels.shape[1]}"
    ffmpeg(f"-f rawvideo -pix_fmt {layout} -s {size} -i - {options} {name}", stdin=pixels.tobytes())
    return name


@pytest.mark.parametrize("codec", ["libvpx-vp9", "libvpx -auto-alt-ref 0"])
def test_the_alpha_of_webm_is_read_and_kept_in_place(codec):
    pixels = np.full((3, 48, 64, 4), (*GREEN, 255), np.uint8)
    pixels[:, :, :32, 3] = 0
    from_pixels("a.webm", pixels, "rgba", f"-c:v {codec} -pix_fmt yuva420p")
    assert distance(read("a.webm"), pixels).mean() < 2
    assert pixfuse("run", "flip horizontal", "a.webm", "--in-place").stderr == ""
    shown = ffmpeg(f"-c:v {codec.split()[0]} -i a.webm -f rawvideo -pix_fmt rgba -")
    assert distance(np.frombuffer(shown, np.uint8), pixels[:, :, ::-1].ravel()).mean() < 3


def test_a_32_bit_avi_has_alpha_only_if_it_uses_its_fourth_byte():
    pixels = np.full((3, 8, 8, 4), (*GREEN, 0), np.uint8)
    from_pixels("a.avi", pixels, "rgba", "-c rawvideo -pix_fmt bgra")
    assert np.array_equal(read("a.avi"), pixels[..., :3])
    assert pixfuse("run", "flip horizontal", "a.avi", "--in-place").stderr == ""
    assert np.array_equal(frames_of("a.avi"), pixels[..., :3])
    pixels[2, 4:, :, 3] = 200  # it fades in
    assert np.array_equal(
        read(from_pixels("b.avi", pixels, "rgba", "-c rawvideo -pix_fmt bgra")), pixels
    )


@pytest.mark.parametrize(
    ("size", "shape", "results"),
    [
        ("72x72", "16/9", {"rotate 90": "9:16", "resize 128x72": "1:1", "crop 40x20": "16:9"}),
        ("90x60", "8/9", {"resize 90x30": "4:9", "resize long=64 | crop 32": "8:9"}),
        ("64x48", "1", {"resize 64x24": "1:1"}),
    ],
)
def test_the_pixel_shape_follows_the_pipeline(size, shape, results):
    make("a.mp4", f"-vf setsar={shape}", size=size, frames=1)
    for pipeline, expected in results.items():
        run(pipeline, "a.mp4", "b.mp4")
        assert stated("b.mp4", "sample_aspect_ratio") == [expected], pipeline


def test_the_pixel_shape_reaches_stills_recordings_replacements_and_python():
    make("a.mp4", "-vf setsar=16/9", size="72x72", frames=1)
    for pipeline, name, shape in [("", "b.png", 16 / 9), ("rotate 90", "b.jpg", 9 / 16)]:
        run(pipeline, "a.mp4", name)
        across, down = Image.open(name).info["dpi"]
        assert down / across == pytest.approx(shape, rel=1e-3)
    pixfuse("live", "rotate 90", "a.mp4", "--no-window", "--record", "b.mkv")
    assert stated("b.mkv", "sample_aspect_ratio") == ["9:16"]
    pixfuse("run", "rotate 90", "a.mp4", "--in-place")
    assert stated("a.mp4", "sample_aspect_ratio") == ["9:16"]
    pf = pytest.importorskip("pixfuse")
    with pf.VideoReader("a.mp4") as clip, pf.VideoWriter("c.mp4", source=clip) as writer:
        writer.write(np.zeros((128, 72, 3), np.uint8))
    assert stated("c.mp4", "sample_aspect_ratio") == ["1:1"]


@pytest.mark.parametrize(("curve", "number"), [("smpte2084", 16), ("arib-std-b67", 18)])
def test_hdr_tags_pass_through_rgb_and_into_png(curve, number):
    tags = f"-colorspace bt2020nc -color_primaries bt2020 -color_trc {curve}"
    make("a.mkv", f"-vf eq=saturation=0.3 -c ffv1 -pix_fmt yuv444p10 {tags}", frames=1)
    run("", "a.mkv", "b.mkv", "--save", "codec=ffv1")
    run("", "b.mkv", "c.mkv", "--save", "codec=ffv1")
    run("", "c.mkv", "d.mp4")
    for name in ("c.mkv", "d.mp4"):
        assert stated(name, "color_primaries", "color_transfer") == ["bt2020", curve]
    assert stated("d.mp4", "color_space") == ["bt2020nc"]
    run("resize 32x24", "a.mkv", "%d.png")
    assert struct.pack(">I4s4B", 4, b"cICP", 9, number, 0, 1) in Path("0.png").read_bytes()
    run("gray", "a.mkv", "e.mp4")
    assert stated("e.mp4", "color_transfer") == [curve]
    assert distance(frames_of("e.mp4", "gray"), frames_of("a.mkv", "gray")).mean() < 4


@pytest.mark.parametrize(("matrix", "layout"), [("smpte2085", "yuv420p"), ("ycgco", "yuva444p")])
def test_a_matrix_that_is_not_handled_is_refused(matrix, layout):
    make("a.mkv", f"-c ffv1 -vf format={layout},setparams=colorspace={matrix}", frames=1)
    assert f"matrix, {matrix}," in refusal("run", "stats", "a.mkv", status=1)


@pytest.mark.parametrize(("size", "box"), [((24, 48), (20, 0)), ((128, 48), (0, 12))])
def test_frames_of_another_size_are_fitted_and_padded(size, box):
    def part(width, height):
        return ffmpeg(f"-f lavfi -i color=white:s={width}x{height}:d=0.2 -c libx264 -f mpegts -")

    Path("a.ts").write_bytes(part(64, 48) + part(*size))
    (note,) = run("", "a.ts", "frames.npy").splitlines()
    assert "its size changes at frame 5" in note
    expected = np.full((10, 48, 64, 3), 255)
    expected[5:] = 0
    expected[5:, box[1] : 48 - box[1], box[0] : 64 - box[0]] = 255
    assert distance(np.load("frames.npy"), expected).max() <= 1


@pytest.mark.parametrize(
    ("size", "matrix", "other", "tag"),
    [("1280x720", "bt709", "320x180", "bt709"), ("64x36", "bt601", "1280x720", "bt470bg")],
)
def test_an_untagged_clip_keeps_the_matrix_that_its_size_implies(size, matrix, other, tag):
    ffmpeg(
        f"-f lavfi -i color=0x20C040:s={size}:d=0.04,format=rgb24 "
        f"-vf scale=out_color_matrix={matrix},format=yuv420p,"
        "setparams=colorspace=unknown:range=unknown -preset ultrafast -crf 10 a.mp4"
    )
    assert stated("a.mp4", "color_space") == [None]
    run(f"resize {other}", "a.mp4", "b.mp4", "--save", FAST)
    assert stated("b.mp4", "color_space") == [tag]
    assert np.abs(frames_of("b.mp4")[0, 9, 9] - np.array(GREEN)).max() <= 3
    for name in ("b.y4m", "b.avi"):  # these cannot say, so their size must imply it
        run(f"resize {other}", "a.mp4", name)
        run("crop 2", name, "dot.npy")
        assert np.abs(np.load("dot.npy") - np.array(GREEN)).max() <= 3
    pixfuse("run", f"resize {other}", "a.mp4", "--in-place", "--save", FAST)
    assert stated("a.mp4", "color_space") == [tag]


def test_a_part_of_another_size_keeps_its_own_matrix_and_pixel_shape():
    def part(size, matrix, shape):
        steps = f"scale=out_color_matrix={matrix},format=yuv420p,setsar={shape}"
        source = f"-f lavfi -i color=0x20C040:s={size}:d=0.2,format=rgb24"
        return ffmpeg(f"{source} -vf {steps} -colorspace {matrix} -c libx264 -crf 5 -f mpegts -")

    Path("a.ts").write_bytes(part("64x48", "bt709", 1) + part("32x48", "smpte170m", 2))
    assert np.abs(read("a.ts") - np.array(GREEN)).max() <= 4


def fields_of(path):
    frame = probe(path, "frame=interlaced_frame,top_field_first")[0]
    return ("tff" if frame["top_field_first"] else "bff") if frame["interlaced_frame"] else None


@pytest.mark.parametrize(
    ("pipeline", "output", "expected"),
    [
        ("invert", "b.mp4", "tff"),
        ("flip vertical", "b.avi", "bff"),
        ("crop 64x46", "b.y4m", "bff"),  # from row 1 on
        ("resize 32x48", "b.ts", "tff"),
        ("resize 32x24", "b.mp4", None),
        ("invert", "b.webm", None),
    ],
)
def test_the_field_order_is_kept_or_a_note_says_why_not(pipeline, output, expected):
    make("a.mp4", "-vf setfield=tff -flags +ildct+ilme", frames=2)
    notes = run(pipeline, "a.mp4", output)
    assert fields_of(output) == expected
    assert ("its interlacing, " in notes) == (expected is None)


@pytest.mark.parametrize("options", ["-c libx264", "-c prores_ks"])
def test_a_vertical_flip_in_place_swaps_the_fields(options):
    make("a.mov", f"-vf setfield=bff -flags +ildct+ilme -field_order bt {options}", frames=2)
    assert pixfuse("run", "flip vertical", "a.mov", "--in-place").stderr == ""
    assert fields_of("a.mov") == "tff"
    assert stated("a.mov", "field_order")[0] in ("tt", "tb")
    assert "its interlacing" in refusal("run", "resize 64x24", "a.mov", "--in-place", status=1)


@pytest.mark.parametrize(
    ("name", "options", "output"),
    [
        ("a.y4m", "", "b.mp4"),
        ("a.mp4", "-flags +ildct+ilme -crf 5", "b.y4m"),
        ("a.mkv", "-c mpeg2video -flags +ildct+ilme -q 1", "b.mkv"),
    ],
)
def test_each_field_of_420_has_its_own_chroma(name, options, output):
    woven = np.zeros((2, 32, 32, 3), np.uint8)
    woven[:, 0::2], woven[:, 1::2] = (200, 40, 40), (40, 60, 200)
    steps = "setfield=tff,scale=interl=1,format=yuv420p"
    from_pixels(name, woven, "rgb24", f"-vf {steps} {options}")
    assert distance(read(name), woven).max() <= 6
    run("invert", name, output)
    for field, rows in (("top", woven[:, 0::2]), ("bottom", woven[:, 1::2])):
        assert distance(frames_of(output, filters=f"field={field}"), 255 - rows).mean() < 4
