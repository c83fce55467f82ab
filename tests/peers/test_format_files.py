"""TIFF, WebP, BMP, animations and metadata against tifffile, Pillow and OpenCV."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from peer import import_peer
from program import noise, pixfuse, public_files, refusal

Image = import_peer("PIL.Image")
ImageCms = import_peer("PIL.ImageCms")
ImageOps = import_peer("PIL.ImageOps")
ImageSequence = import_peer("PIL.ImageSequence")
cv2 = import_peer("cv2")
tifffile = pytest.importorskip("tifffile")
pytest.importorskip("imagecodecs")


def ours(path):
    pixfuse("run", "", path, "-o", "out.npy")
    return np.load("out.npy").squeeze()


def convert(source, target, *options, pipeline=""):
    return pixfuse("run", pipeline, source, "-o", target, *options)


def twin_of(path, *misread):
    """For a BMP that a peer misreads or refuses, the suite's plain file of the same picture."""
    twins = {"pal4rle": "pal4", "rgb32bf": "rgb24"}
    return path.with_stem(twins[path.stem]) if path.stem in misread else path


def pillow_frames(path, mode):
    with Image.open(path) as picture:
        frames = [np.asarray(frame.convert(mode)) for frame in ImageSequence.Iterator(picture)]
    return np.stack(frames).squeeze()


def tiff_pages(path):
    """tifffile's samples, or Pillow's colours where the samples are not colours."""
    with tifffile.TiffFile(path) as file:
        for index, page in enumerate(file.pages):
            if page.photometric.name in ("PALETTE", "SEPARATED", "YCBCR"):
                with Image.open(path) as picture:
                    picture.seek(index)
                    yield np.asarray(picture.convert("RGB"))
                continue
            samples = page.asarray()
            if page.axes.startswith("S"):
                samples = np.moveaxis(samples, 0, -1)
            if page.bitspersample < 8:
                samples = samples.astype(np.uint8) * (255 // (2**page.bitspersample - 1))
            if page.extrasamples == (1,):
                gray, alpha = samples[..., 0].astype(int), samples[..., 1]
                plain = np.minimum(255 * gray // np.maximum(alpha, 1), 255)
                samples[..., 0] = np.where(alpha > 0, plain, gray)
            yield ~samples if page.photometric.name == "MINISWHITE" else samples


def test_public_tiff_files():
    for path in public_files("tiff/*/*") + public_files("focus/*/*.tif"):
        convert(path, "copy.tif")
        copies = list(tiff_pages("copy.tif"))
        for copy, page in zip(copies, tiff_pages(path), strict=True):
            assert copy.dtype == (page.dtype if page.dtype.kind in "ui" else np.float32), path
            assert_array_equal(copy, page, err_msg=str(path))


@pytest.mark.parametrize("pattern", ["bmp/*", "webp/*"])
def test_public_files_against_pillow(pattern):
    for path in public_files(pattern):
        image = ours(path)
        mode = "L" if image.ndim == 2 else {3: "RGB", 4: "RGBA"}[image.shape[-1]]
        assert_array_equal(
            image, pillow_frames(twin_of(path, "pal4rle", "rgb32bf"), mode), err_msg=str(path)
        )


def test_public_files_against_opencv():
    patterns = ["jpeg/[co]*/*", "photos/*", "documents/*", "focus/*/*.[jp][pn]g", "bmp/*"]
    for path in (path for pattern in patterns for path in public_files(pattern)):
        image = np.atleast_3d(ours(path))[..., :3].astype(int)
        difference = np.abs(image - cv2.imread(str(twin_of(path, "rgb32bf")))[..., ::-1]).max()
        assert difference <= (7 if "rgb16" in path.name else 0), path  # it shifts 5 bits to 8


@pytest.mark.parametrize("compression", ["none", "deflate", "lzw", "packbits", "zstd"])
@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.float32])
def test_tifffile_reads_each_compression(compression, kind):
    image = (noise(2, 300, 301, 3).astype(np.uint16) * 251).astype(kind)
    np.save("in.npy", image)
    convert("in.npy", "out.tif", "--save", f"compression={compression}")
    assert_array_equal(tifffile.imread("out.tif"), image)


@pytest.mark.parametrize(
    ("name", "more"), [("a.tif", ""), ("a.tif", ",compression=g3"), ("a.png", ""), ("a.bmp", "")]
)
def test_pillow_reads_one_bit(name, more):
    np.save("in.npy", noise(21, 43))
    convert("in.npy", name, "--save", "bits=1" + more, pipeline="threshold 128")
    with Image.open(name) as picture:
        assert picture.mode == "1"
        assert_array_equal(np.asarray(picture), noise(21, 43) >= 128)


@pytest.mark.parametrize("name", ["a.tif", "a.bmp", "a.webp"])
def test_colours_under_transparent_pixels_are_kept(name):
    image = noise(15, 17, 4)
    image[:8, :, 3] = 0
    Image.fromarray(image).save("in.png")
    convert("in.png", name, "--save", "lossless=true")
    assert_array_equal(pillow_frames(name, "RGBA"), image)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_profile_and_resolution_are_kept_while_they_hold(name):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(noise(40, 60, 3)).save("in.tif", icc_profile=profile, dpi=(300, 200))
    convert("in.tif", name, pipeline="resize scale=0.5 | rotate 90")
    with Image.open(name) as picture:
        assert picture.info["icc_profile"] == profile
        if name != "a.webp":
            assert tuple(map(float, picture.info["dpi"])) == pytest.approx((100, 150), abs=0.02)
    convert("in.tif", name, pipeline="gray")
    with Image.open(name) as picture:
        assert not picture.info.get("icc_profile")


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_kept_exif_does_not_turn_the_image_again(name):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Maker"})
    Image.fromarray(noise(20, 30, 3)).save("in.jpg", exif=exif)
    convert("in.jpg", name)
    with Image.open(name) as picture:
        assert not picture.getexif()
    convert("in.jpg", name, "--keep", "exif")
    with Image.open(name) as picture:
        assert (picture.size, dict(picture.getexif())) == ((20, 30), {0x0112: 1, 0x010F: "Maker"})


@pytest.mark.parametrize("disposal", [0, 1, 2])
@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_an_animation_stays_one(name, disposal):
    frames = np.stack([noise(20, 30, 4) | np.uint8([0, 0, 0, 255])] * 3)
    frames[1, 3:9, 4:7, :3] = frames[2, 10:, 20:, :3] = 7
    first, *rest = map(Image.fromarray, frames)
    first.save("in.png", append_images=rest, duration=[40, 70, 90], loop=2, disposal=disposal)
    convert("in.png", name, "--save", "lossless=true")
    assert_array_equal(pillow_frames(name, "RGBA"), pillow_frames("in.png", "RGBA"))
    with Image.open(name) as picture:
        picture.seek(1)
        picture.load()
        assert (picture.info["duration"], picture.info["loop"]) == (70, 2)


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_a_stack_keeps_its_axes(kind):
    stack = noise(2, 4, 3, 9, 11)
    metadata = {"axes": "TZCYX", "spacing": 0.3, "unit": "um", "PhysicalSizeZ": 0.3}
    tifffile.imwrite("in.tif", stack, photometric="minisblack", metadata=metadata, **{kind: True})
    convert("in.tif", "out.tif", "--save", "compression=none")
    with tifffile.TiffFile("out.tif") as file:
        assert (file.series[0].kind, file.series[0].axes) == (kind, "TZCYX")
        assert_array_equal(file.asarray(), stack)
        assert "0.3" in file.pages[0].description


@pytest.mark.parametrize("imagej", [True, False])
def test_one_directory_stands_for_all_frames(imagej):
    stack = noise(6, 9, 11).astype(np.uint16) * 3
    tifffile.imwrite("in.tif", stack, imagej=imagej, truncate=True, byteorder=">")
    assert_array_equal(ours("in.tif"), stack)
    Path("cut.tif").write_bytes(Path("in.tif").read_bytes()[:-100])
    assert "truncated" in refusal("run", "", "cut.tif", "-o", "cut.npy", status=1)


def test_a_raw_files_preview_does_not_pass_for_the_photo():
    dng_version = (50706, "B", 4, (1, 4, 0, 0))
    tifffile.imwrite("a.dng", noise(8, 8, 3), extratags=[dng_version])
    assert "camera raw" in refusal("run", "", "a.dng", "-o", "a.png", status=1)


def test_ome_pages_stored_out_of_order_come_in_order():
    stack, directories = noise(3, 9, 11), [2, 0, 1]
    places = "".join(f'<TiffData IFD="{d}" FirstZ="{z}"/>' for z, d in enumerate(directories))
    pixels = '<Pixels DimensionOrder="XYZCT" SizeZ="3" SizeC="1" SizeT="1">'
    xml = f"<OME><Image>{pixels}{places}</Pixels></Image></OME>"
    stored = stack[np.argsort(directories)]
    tifffile.imwrite("in.tif", stored, photometric="minisblack", description=xml, metadata=None)
    assert_array_equal(ours("in.tif"), stack)


def moving_patch(channels):
    """Frames that differ little, so that a writer stores parts, and blends or clears them."""
    for step in range(6):
        pixels = noise(24, 30, channels)
        if channels == 4:
            pixels[..., 3] = 255 * (step < 3)
        pixels[2 * step : 2 * step + 5, 3 * step : 3 * step + 7] = 250 - step
        yield Image.fromarray(pixels)


def shown(frames):
    return np.where(frames[..., 3:] > 0, frames, 0) if frames.shape[-1] == 4 else frames


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("in.webp", {"lossless": True, "minimize_size": True}),
        ("in.webp", {"minimize_size": True}),
        ("in.png", {"disposal": [0, 1, 2, 2, 0, 1]}),
    ],
)
def test_an_animation_of_parts_is_played_as_pillow_plays_it(name, options, channels):
    first, *others = moving_patch(channels)
    first.save(name, save_all=True, append_images=others, **options)
    frames = ours(name)
    assert_array_equal(shown(frames), shown(pillow_frames(name, "RGBA"[: frames.shape[-1]])))


def test_an_animations_hidden_colours_stay_on_an_empty_canvas():
    frames = noise(2, 9, 11, 4)
    frames[..., 3] = 0
    frames[0, 0, 0, 3] = 255
    first, second = map(Image.fromarray, frames)
    first.save("in.png", append_images=[second], blend=1)
    frames[1, 0, 0] = frames[0, 0, 0]
    assert_array_equal(ours("in.png"), frames)


def test_an_animations_frame_is_laid_over_the_one_before():
    frames = [Image.fromarray(noise(9, 11 + i, 4)[:, :11]) for i in range(2)]
    frames[0].save("in.png", append_images=frames[1:], blend=1)
    expected = np.asarray(Image.alpha_composite(*frames)).astype(int)
    assert np.abs(ours("in.png")[1] - expected).max() <= 1


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("mode", ["RGB", "YCbCr"])
def test_a_tiff_is_turned_upright(mode, orientation):
    picture = Image.fromarray(noise(9, 14, 3)).convert(mode)
    picture.save("in.tif", compression="tiff_lzw", tiffinfo={0x0112: orientation})
    expected = picture.convert("RGB")
    expected.getexif()[0x0112] = orientation
    expected = np.asarray(ImageOps.exif_transpose(expected)).astype(int)
    assert np.abs(ours("in.tif") - expected).max() <= (0 if mode == "RGB" else 1)


def test_a_tiff_whose_jpeg_has_lost_a_restart_marker_fails():
    Image.fromarray(noise(32, 32)).save("strip.jpg", restart_marker_blocks=1)
    strip = Path("strip.jpg").read_bytes()
    layout = {"shape": (32, 32), "dtype": "u1", "compression": "jpeg", "rowsperstrip": 32}
    tifffile.imwrite("whole.tif", iter([strip]), **layout)
    assert_array_equal(ours("whole.tif"), ours("strip.jpg"))
    start, end = strip.index(b"\xff\xd1"), strip.index(b"\xff\xd2")
    tifffile.imwrite("torn.tif", iter([strip[:start] + strip[end:]]), **layout)
    assert "instead of RST1" in refusal("run", "", "torn.tif", "-o", "out.npy", status=1)
