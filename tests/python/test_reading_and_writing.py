"""Image files and video from Python. The formats themselves are tested with the library."""

import io
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

import pixfuse as pf
from libraries import same
from program import noise


def test_every_kind_of_source():
    image = noise(9, 11, 3)
    name = "odd \udcff.png"
    Image.fromarray(image).save(name)
    content = Path(name).read_bytes()
    sources = [name, Path(name), content, bytearray(content), memoryview(content)]
    for result in (*map(pf.read, [*sources, io.BytesIO(content)]), *pf.read(sources)):
        same(result, image)
        assert type(result) is np.ndarray
        assert result.flags.writeable
    with pytest.raises(TypeError, match="binary file"):
        pf.read(io.StringIO("P1"))


def test_a_long_list_keeps_its_order_and_names_a_bad_file():
    files = [pf.encode(np.full((1, 1 + index), 7, np.uint8), "pgm") for index in range(300)]
    files[5] = pf.encode(noise(2, 3, 6, 1), "tif")
    shapes = [image.shape for image in pf.read(files)]
    assert shapes == [(2, 3, 6, 1) if index == 5 else (1, 1 + index) for index in range(300)]
    Path("cut.png").write_bytes(pf.encode(noise(40, 40), "png")[:900])
    with pytest.raises(OSError, match=r"cut\.png"):
        pf.read([files[0], "cut.png"])


def test_layouts_and_orders():
    image = noise(9, 11, 3)
    pf.write("bgr.png", image[..., ::-1], order="bgr")
    pf.write(Path("planes.png"), image.transpose(2, 0, 1).copy(), layout="chw")
    for name in ("bgr.png", "planes.png"):
        same(cv2.imread(name)[..., ::-1], image)
    same(pf.read("bgr.png", layout="chw"), image.transpose(2, 0, 1))

    for layout, array in (
        ("nhw", noise(2, 9, 11)),
        ("chw", noise(3, 9, 11)),
        ("nchw", noise(2, 1, 9, 11)),
    ):
        pf.write("a.npy", array, layout=layout)
        same(np.load("a.npy"), array)
        same(pf.read("a.npy", layout=layout), array)


def test_alpha_lasts_from_file_to_file():
    Image.fromarray(np.array([[[255] * 4, [0] * 4]], np.uint8)).save("a.png")
    pf.write("b.png", pf.resize(pf.read("a.png"), (1, 1)))
    assert Image.open("b.png").getpixel((0, 0)) == (255, 255, 255, 128)
    with pytest.warns(UserWarning, match="alpha was flattened") as notes:
        pf.write("b.jpg", pf.read("a.png"))
    assert notes[0].filename == __file__
    with pytest.raises(ValueError, match="give alpha=True"):
        pf.write("c.png", noise(4, 4, 4))


def test_metadata_follows_a_pipeline():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(noise(40, 60, 3)).save("a.jpg", dpi=(300, 200), icc_profile=profile)
    image, meta = pf.read("a.jpg", meta=True)
    assert (meta.profile, meta.resolution) == (profile, (300, 200))
    half = pf.Pipeline("resize scale=0.5")
    pf.write("b.jpg", half(image), meta=meta.after(half, image))
    info = Image.open("b.jpg").info
    assert (info["icc_profile"], info["dpi"]) == (profile, (150, 100))
    assert meta.after("gray", image).profile == b""


def test_options_of_reading_and_writing():
    image = pf.gaussian(noise(64, 96, 3), 1)
    assert len(pf.encode(image, "jpg", quality=30)) < len(pf.encode(image, ".jpg")) / 2
    same(pf.read(pf.encode(image, "webp", lossless=True)), image)
    assert pf.read(pf.encode(image, "jpg"), decode="draft", draft_size=(20, 10)).shape == (
        16,
        24,
        3,
    )
    with pytest.raises(ValueError, match="no option 'qualty'"):
        pf.encode(image, "jpg", qualty=30)
    with pytest.raises(ValueError, match="over the limit"):
        pf.read(pf.encode(image, "png"), max_pixels=99)

    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(image).save("turned.jpg", exif=exif)
    same(pf.read("turned.jpg"), np.rot90(pf.read("turned.jpg", orient=False), -1))
    assert pf.read("turned.jpg", meta=True)[1].exif == b""
    assert pf.read("turned.jpg", meta=True, keep_exif=True)[1].exif != b""


def test_pages_are_streamed_and_a_failure_leaves_no_file():
    pages = [noise(9, 11), noise(5, 4, 3)]
    pf.write("mixed.tif", iter(pages))
    for page, expected in zip(pf.pages("mixed.tif"), pages, strict=True):
        same(page, expected)
    with pytest.raises(ValueError, match="float64"):
        pf.write("half.tif", [pages[0], np.ones((2, 2))])
    assert os.listdir() == ["mixed.tif"]


def ramp(count):
    return np.stack(
        [np.full((48, 64, 3), (20 * index, 128, 200), np.uint8) for index in range(count)]
    )


def test_a_clip_is_what_opencv_reads_and_comes_back_as_an_iterator():
    frames = ramp(10)
    with pf.VideoWriter("a.mp4", fps=10, crf=5) as writer:
        writer.write(frames[:9])
        writer.write(frames[9])
    assert cv2.VideoCapture("a.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 10

    with pf.VideoReader("a.mp4", first=2, end=7) as clip:
        assert (clip.size, clip.fps, clip.frames) == ((64, 48), 10, 10)
        kept = [(frame, clip.index, clip.time) for frame in clip]
        assert list(clip) == []
    np.testing.assert_allclose([frame for frame, _, _ in kept], frames[2:7], atol=3)
    np.testing.assert_allclose([rest for _, *rest in kept], [(i, i / 10) for i in range(2, 7)])
    with pytest.raises(ValueError, match="closed"):
        next(clip)


def test_a_writer_takes_the_times_of_its_source():
    with pf.VideoWriter("a.mkv", codec="ffv1") as writer:
        for frame, time in zip(ramp(3), (0, 0.2, 1), strict=True):
            writer.write(frame, time)
    with (
        pf.VideoReader("a.mkv") as clip,
        pf.VideoWriter("b.mkv", source=clip, codec="ffv1") as writer,
    ):
        for frame in clip:
            writer.write(pf.invert(frame), clip.time, clip.duration)
    clip = pf.VideoReader("b.mkv")
    assert [clip.time for _ in clip] == pytest.approx([0, 0.2, 1])


def test_a_failed_clip_leaves_no_file():
    def fail_midway():
        with pf.VideoWriter("a.y4m") as writer:
            writer.write(ramp(2))
            writer.write(noise(4, 4))

    with pytest.raises(ValueError, match="4x4"):
        fail_midway()
    assert os.listdir() == []
    with pytest.raises(FileNotFoundError):
        pf.VideoReader("absent.mp4")


def test_a_live_source():
    with pf.VideoReader("test", live=True, size=(64, 48), fps=200) as camera:
        assert next(camera).shape == (48, 64, 3)
        before = camera.index
        camera.pause()
        next(camera)
        assert camera.index > before
