"""What `pixfuse run` makes of pages, metadata, drafts and limits."""

import io
import os
import re
import resource
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageCms, ImageOps, JpegImagePlugin

from folders import put, rows, tree
from program import noise, pixfuse, public_files, refusal

ORIENTATION, ARTIST = 0x0112, 0x013B
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def photo(name, width, height, orientation=1):
    """Smooth, as a draft needs, and unlike itself when turned or flipped."""
    exif = Image.Exif()
    exif.update({ORIENTATION: orientation, ARTIST: "someone"})
    image = Image.fromarray(noise(5, 7, 3)).resize((width, height), Image.BICUBIC)
    image.save(name, exif=exif, icc_profile=PROFILE, dpi=(300, 300), quality=95)


@pytest.mark.parametrize("threads", [1, 5])
def test_a_stack_stays_a_stack_in_order(threads):
    pages = [noise(260 + page % 3, 260).astype(np.uint16) + page for page in range(25)]
    with tifffile.TiffWriter("in.tif") as file:
        for page in pages:
            file.write(page, compression="zlib", metadata=None)
    pixfuse("run", "add 1000", "in.tif", "-o", "out.tif", "--threads", threads)
    with tifffile.TiffFile("out.tif") as file:
        for page, written in zip(pages, file.pages, strict=True):
            assert_array_equal(written.asarray(), page + 1000)


LONG_STACK = np.arange(700, dtype=np.uint16).repeat(30).reshape(700, 5, 6)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("big", [False, True])
def test_a_long_stack_is_whole(order, big):
    tifffile.imwrite("a.tif", LONG_STACK, metadata=None, byteorder=order, bigtiff=big)
    pixfuse("run", "", "a.tif", "-o", "o.npy", "--layout", "nhw")
    assert_array_equal(np.load("o.npy"), LONG_STACK)


@pytest.mark.parametrize("back_to", [0, 255, 300, 690])
def test_a_loop_in_a_long_stack_is_refused(back_to):
    tifffile.imwrite("a.tif", LONG_STACK, metadata=None, byteorder="<")
    with tifffile.TiffFile("a.tif") as file:
        target, link = file.pages[back_to].offset, file.pages.next_page_offset
    with open("a.tif", "r+b") as file:
        file.seek(link)
        file.write(target.to_bytes(4, "little"))
    assert "loop" in refusal("run", "", "a.tif", "-o", "o.npy", status=1)


def test_a_hyperstack_keeps_its_axes_through_pipes():
    stack = noise(2, 3, 4, 8, 9)
    tifffile.imwrite("in.tif", stack, imagej=True, metadata={"axes": "TZCYX"})
    piped = Path("in.tif").read_bytes()
    result = pixfuse("run", "invert", "-", "-o", "-", "--format", "tif", stdin=piped)
    with tifffile.TiffFile(io.BytesIO(result.stdout)) as file:
        assert file.series[0].axes == "TZCYX"
        assert_array_equal(file.asarray(), 255 - stack)


def test_an_imagej_stack_with_one_directory_has_all_its_frames():
    stack = noise(7, 300, 300)
    tifffile.imwrite("in.tif", stack, imagej=True, truncate=True, metadata={"axes": "ZYX"})
    printed = rows("count", "in.tif", "--threads", 4)
    assert [row["count"] for row in printed] == [np.count_nonzero(page) for page in stack]


def test_the_bead_stack_keeps_its_pages_and_bits():
    (stack,) = public_files("focus/bead/*.tif")
    pixfuse("run", "", stack, "-o", "out.tif")
    written = tifffile.imread("out.tif")
    assert (len(written), written.dtype) == (21, np.uint16)
    assert_array_equal(written, tifffile.imread(stack))


def test_a_stack_that_fails_half_way_replaces_nothing():
    stack = np.zeros((9, 4, 4), np.uint8)
    stack[5] = 7  # which one bit cannot hold
    put("stack.npy", stack)
    pixfuse("run", "", "stack.npy", "--layout", "nhw", "-o", "stack.tif")
    before = Path("stack.tif").read_bytes()
    assert "threshold" in refusal(
        "run", "", "stack.tif", "--in-place", "--save", "bits=1", status=1
    )
    assert Path("stack.tif").read_bytes() == before


def test_an_operand_has_one_frame_or_one_for_each_page():
    stack, dark = noise(6, 5, 5, 1), noise(6, 5, 5, 1)[::-1]
    put("in.npy", stack)
    put("dark.npy", dark)
    put("short.npy", dark[:2])
    pixfuse("run", "subtract @dark.npy", "in.npy", "-o", "out.npy", "--threads", 3)
    assert_array_equal(np.load("out.npy"), np.maximum(stack, dark) - dark)
    assert "has 2 frames" in refusal("run", "subtract @short.npy", "in.npy", "-o", "out.npy")


@pytest.mark.parametrize(
    ("shape", "output", "remedy"), [((3, 4, 4, 3), "o.jpg", "tif"), ((1, 16384), "o.webp", "16")]
)
def test_a_format_that_cannot_hold_the_pages_or_size_is_refused(shape, output, remedy):
    put("in.npy", noise(*shape))
    assert remedy in refusal("run", "", "in.npy", "-o", output, status=1)
    assert os.listdir() == ["in.npy"]


def test_depth_and_alpha_are_fitted_with_a_note():
    Image.new("RGBA", (8, 8), (0, 0, 0, 0)).save("clear.png")
    assert "note: clear.png: alpha" in pixfuse("run", "", "clear.png", "-o", "o.jpg").stderr
    assert np.asarray(Image.open("o.jpg")).min() == 255
    put("deep.npy", np.full((8, 8), 257 * 100, np.uint16))
    assert "note: deep.npy: u16" in pixfuse("run", "", "deep.npy", "-o", "o.jpg").stderr
    assert np.unique(Image.open("o.jpg")) == 100


def test_save_options_reach_the_file():
    photo("a.jpg", 64, 48)
    pixfuse("run", "", "a.jpg", "-o", "o.jpg", "--save", "quality=50,subsampling=444")
    assert JpegImagePlugin.get_sampling(Image.open("o.jpg")) == 0
    assert Image.open("o.jpg").quantization[0][0] == 16  # the standard's own table
    pixfuse("run", "gray|threshold 99", "a.jpg", "-o", "o.tif", "--save", "bits=1,compression=g4")
    assert (Image.open("o.tif").mode, Image.open("o.tif").info["compression"]) == ("1", "group4")


def test_lossless_webp_keeps_the_colours_under_transparent_pixels():
    image = noise(9, 9, 4)
    image[::2, :, 3] = 0
    Image.fromarray(image).save("a.png")
    pixfuse("run", "", "a.png", "-o", "o.webp", "--save", "lossless")
    assert_array_equal(Image.open("o.webp"), image)


def test_save_options_must_suit_some_output():
    os.mkdir("in")
    photo("in/a.jpg", 8, 8)
    photo("in/b.png", 8, 8)
    assert "no option 'speed'" in refusal("run", "", "in", "-o", "out", "--save", "speed=1")
    assert "quality" in refusal("run", "", "in/b.png", "-o", "out/", "--save", "quality=50")
    assert not Path("out").exists()
    pixfuse("run", "", "in", "-o", "out", "--save", "quality=50")
    assert tree("out") == ["a.jpg", "b.png"]


def test_profile_and_resolution_are_kept_as_far_as_they_hold():
    photo("a.jpg", 64, 48)
    pixfuse("run", "resize scale=0.5", "a.jpg", "-o", "half.jpg")
    pixfuse("run", "gray", "a.jpg", "-o", "gray.jpg")
    half, gray = Image.open("half.jpg").info, Image.open("gray.jpg").info
    assert (half["icc_profile"], half["dpi"]) == (PROFILE, (150, 150))
    assert (gray.get("icc_profile"), gray["dpi"]) == (None, (300, 300))


@pytest.mark.parametrize(
    ("options", "size", "exif"),
    [
        ("", (48, 64), {}),
        ("--keep exif", (48, 64), {ORIENTATION: 1, ARTIST: "someone"}),
        ("--orient=false", (64, 48), {ORIENTATION: 6}),
        ("--orient=false --keep exif", (64, 48), {ORIENTATION: 6, ARTIST: "someone"}),
    ],
)
def test_orientation_and_exif(options, size, exif):
    photo("a.jpg", 64, 48, orientation=6)
    pixfuse("run", "", "a.jpg", "-o", "o.jpg", *options.split())
    assert (Image.open("o.jpg").size, dict(Image.open("o.jpg").getexif())) == (size, exif)


def test_exif_stays_only_with_a_file_that_is_replaced():
    photo("a.jpg", 64, 48, orientation=6)
    assert pixfuse("run", "invert", "a.jpg", "-o", "b.jpg", "--in-place").stderr == ""
    assert not Image.open("b.jpg").getexif()
    for options in (["--keep", "exif"], []):
        assert pixfuse("run", "invert", "a.jpg", "--in-place", *options).stderr == ""
        assert Image.open("a.jpg").getexif()


@pytest.mark.parametrize(
    "pipeline",
    [
        "resize long=37",
        "resize short=29 | crop 20",
        "resize scale=0.07 filter=lanczos",
        "gray | resize width=$side filter=area | sharpen",
        "resize 40 fit=pad fill=9",
        "rgb | resize 31x17 fit=cover filter=cubic",
        "resize 33x45 fit=inside enlarge=false",
    ],
)
def test_a_draft_has_the_exact_size_and_nearly_its_pixels(pipeline):
    os.mkdir("in")
    generator = np.random.default_rng(5)
    for index in range(12):
        photo(f"in/{index}.jpg", *generator.integers(230, 700, 2), orientation=index % 8 + 1)
    command = ("run", pipeline, "in", "--format", "png", *["--set", "side=30"] * ("$" in pipeline))
    pixfuse(*command, "-o", "exact")
    pixfuse(*command, "-o", "draft", "--decode", "draft")
    distances = []
    for name in tree("exact"):
        exact, draft = Image.open(f"exact/{name}"), Image.open(f"draft/{name}")
        assert (draft.size, draft.info) == (exact.size, exact.info)
        pixels = np.asarray(exact, int)
        distances.append(np.abs(pixels - np.asarray(draft)).mean())
        # A draft's last row and column count as whole, which moves it by up to half a pixel.
        assert distances[-1] < sum(np.abs(np.diff(pixels, axis=a)).mean() for a in (0, 1)) / 2
    assert max(distances) > 0


def test_a_draft_is_what_pillow_makes_of_one():
    photo("a.jpg", 800, 640, orientation=6)
    pixfuse("run", "resize long=100", "a.jpg", "-o", "o.png", "--decode", "draft")
    image = Image.open("a.jpg")
    image.draft("RGB", (200, 160))
    assert_array_equal(
        Image.open("o.png"), ImageOps.exif_transpose(image).resize((80, 100), Image.BILINEAR)
    )


@pytest.mark.parametrize("pipeline", ["resize scale=0.4", "crop 99 | resize 9x9", "box 3"])
def test_a_draft_is_exact_unless_the_pipeline_starts_by_shrinking_a_lot(pipeline):
    photo("a.jpg", 400, 300)
    pixfuse("run", pipeline, "a.jpg", "-o", "exact.npy")
    result = pixfuse("run", pipeline, "a.jpg", "-o", "draft.npy", "--decode", "draft")
    assert_array_equal(np.load("draft.npy"), np.load("exact.npy"))
    assert ("does nothing" in result.stderr) != pipeline.startswith("resize")


def test_decoding_on_a_missing_gpu_fails_once():
    os.mkdir("in")
    for index in range(20):
        photo(f"in/{index}.jpg", 16, 16)
    command = ("run", "focus", "in", "--decode", "gpu")
    cause, summary = refusal(*command, "--device", "cuda:99", status=1).splitlines()
    assert "GPU" in cause
    assert "0 of 20" in summary
    assert "drop --device" in refusal(*command, "--device", "cpu")


def test_a_batch_hands_back_clips_and_other_formats():
    put("a.npy", 1)
    put("b.y4m", b"YUV4MPEG2 W2 H2 F25:1 Cmono\n" + b"FRAME\n\x80\x80\x80\x80" * 2)
    put("c.npy", 1)
    printed = rows("count", "a.npy", "b.y4m", "c.npy", "--decode", "gpu")
    assert [row["file"] for row in printed] == ["a.npy", "b.y4m", "b.y4m", "c.npy"]


def test_decoding_on_the_gpu_gives_the_cpus_results():
    if not any(line.startswith("cuda") and "not usable" not in line for line in devices()):
        pytest.skip("there is no GPU")
    os.mkdir("in")
    for index in range(70):
        photo(f"in/{index}.{'jpg' if index % 9 else 'png'}", 400 + index, 300, index % 8 + 1)
    command = ("resize long=99 | stats", "in", "--format", "npy")
    exact = rows(*command, "-o", "cpu")
    fast = rows(*command, "-o", "gpu", "--decode", "gpu")
    assert fast == exact
    for name in tree("cpu"):
        np.testing.assert_array_equal(np.load(f"gpu/{name}"), np.load(f"cpu/{name}"))


def devices():
    return pixfuse("devices").text.splitlines()


@pytest.mark.parametrize("pipeline", ["", "resize scale=40 | rotate 30 | resize 9x9"])
def test_the_memory_limit_covers_inputs_and_images_between_passes(pipeline):
    put("a.npy", noise(100, 100) if pipeline else noise(1500, 1500))
    command = ("run", pipeline, "a.npy", "-o", "o.npy", "--max-memory")
    assert "--max-memory" in refusal(*command, "2M", status=1)
    pixfuse(*command, "0.1GiB")


def test_the_memory_limit_covers_standard_input():
    message = refusal("run", "count", "-", "--max-memory", "1M", stdin=bytes(2 << 20), status=1)
    assert "standard input: it needs" in message


def test_many_workers_take_turns_in_little_memory():
    stacks = {f"{index}.npy": noise(9 + index, 300, 300, 1) for index in range(5)}
    for name, stack in stacks.items():
        put(f"in/{name}", stack)
    pixfuse("run", "invert", "in", "-o", "out", "--threads", 8, "--max-memory", "200K")
    for name, stack in stacks.items():
        assert_array_equal(np.load(f"out/{name}"), 255 - stack)


@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_ulimit_is_counted(limit):
    def limited():
        resource.setrlimit(limit, (400 << 20, 400 << 20))

    for index in range(8):
        put(f"in/{index}.npy", noise(100, 100))
    refused = refusal(
        "run", "resize scale=200", "in/0.npy", "-o", "o.npy", status=1, preexec_fn=limited
    )
    # The result alone has 381.5 MiB. Tables and each thread's rows come on top.
    assert 381.5 <= float(re.search(r"it needs ([\d.]+) MiB", refused)[1]) < 500
    # Each takes 100 MB, so they cannot all run at once.
    pipeline = "resize scale=100 filter=floor | translate 0.5,0 border=wrap | crop 9 | count"
    assert len(rows(pipeline, "in", "--threads", 8, preexec_fn=limited)) == 8


@pytest.mark.parametrize("size", ["0", "-1G", "1X", "G", "1e30", "1GG", "1IB"])
def test_a_wrong_memory_limit_is_refused(size):
    assert "such as 512M" in refusal("run", "count", "a.npy", f"--max-memory={size}")
