"""What an array says of its samples, from `read` through pipelines to `write`."""

import copy
import io
import pickle

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

import pixfuse as pf
from program import noise

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
# Another rendering intent makes another profile.
OTHER = SRGB[:67] + b"\x01" + SRGB[68:]


def photo(profile, channels=3, size=(24, 32)):
    content = io.BytesIO()
    Image.fromarray(noise(*size, channels)).save(content, "PNG", icc_profile=profile)
    return pf.read(content.getvalue())


def written(image, extension="png"):
    return Image.open(io.BytesIO(pf.encode(image, extension))).info.get("icc_profile")


def tiff(array, **options):
    content = io.BytesIO()
    tifffile.imwrite(content, array, **options)
    return pf.read(content.getvalue())


@pytest.fixture
def twelve_bits():
    return pf.convert(np.full((6, 8), 51, "u1"), "u16", bits=12)


@pytest.mark.parametrize("extension", ["jpg", "png", "tif", "webp"])
def test_a_profile_travels_from_read_to_write(extension):
    steps = pf.Pipeline("resize 16x12 | convert f32 | sharpen | convert u8")
    image = photo(SRGB)
    assert written(steps(image), extension) == SRGB
    assert written(steps.prepare((32, 24))(image), extension) == SRGB
    assert written(steps(image, regions=[[0, 0, 9, 9]])[0], extension) == SRGB
    assert written(pf.gray(image), extension) is None
    assert written(np.asarray(image), extension) is None


@pytest.mark.parametrize("channels", [3, 4])
def test_numpy_keeps_the_profile(channels):
    image = photo(SRGB, channels)
    for each in (
        image[2:9, ::-1],
        image[..., :3],
        image.copy(),
        copy.deepcopy(image),
        pickle.loads(pickle.dumps(image, 5)),
        (image * 0.5).astype("u1"),
        np.hstack([image, image]),
        np.roll(image, 3, 0),
        np.stack([image, image])[1],
    ):
        assert written(each) == SRGB
    assert type(image.sum()) is np.uint64
    assert type(photo(None)) is np.ndarray


def test_each_frame_of_a_stacked_list_keeps_its_own_profile():
    profiles = [SRGB, None, OTHER]
    batch = pf.resize([photo(each, size=(9 + i, 20)) for i, each in enumerate(profiles)], (8, 8))
    assert batch.shape == (3, 8, 8, 3)
    assert batch.profile is None
    assert [written(frame) for frame in batch] == profiles
    assert [written(frame) for frame in pf.invert(batch)[::-1]] == profiles[::-1]
    assert pf.resize([photo(SRGB), photo(SRGB)], (8, 8)).profile == SRGB

    file = pf.encode(batch, "tif")
    assert [page.iccprofile for page in tifffile.TiffFile(io.BytesIO(file)).pages] == profiles
    assert [written(frame) for frame in pf.read(file)] == profiles
    pages, meta = pf.read(file, meta=True)
    assert [written(frame) for frame in pf.read(pf.encode(pages, "tif", meta=meta))] == profiles


def test_a_pillow_image_keeps_its_profile():
    image = Image.fromarray(noise(24, 32, 3))
    image.info["icc_profile"] = SRGB
    assert pf.box(image, 3).info["icc_profile"] == SRGB
    assert "icc_profile" not in pf.gray(image).info
    assert written(image) == SRGB


def test_counts_have_no_white_until_numpy_rescales_them():
    counts = tiff(np.arange(48, dtype="i2").reshape(6, 8) * 100)
    assert counts.white is None
    assert counts.dtype == "f4"
    for each in (counts, counts[1:], pf.box(counts, 3), pickle.loads(pickle.dumps(counts))):
        with pytest.raises(pf.Error, match="levels LOW,HIGH"):
            pf.convert(each, "u8")
    with pytest.raises(pf.Error, match="levels LOW,HIGH"):
        pf.Pipeline("invert").prepare((8, 6), channels=1, dtype="float32")(counts)
    assert tifffile.imread(io.BytesIO(pf.encode(counts.T, "tif"))).dtype == "i2"
    assert pf.convert(counts / 4700, "u8").max() == 255
    counts /= 4700
    assert pf.convert(counts, "u8").max() == 255


def test_a_white_level_holds_from_call_to_call(twelve_bits):
    assert twelve_bits.white == 4095
    assert (twelve_bits == 819).all()
    plain = np.asarray(twelve_bits)
    invert = pf.Pipeline("invert")
    prepared = invert.prepare(plain)
    for _ in range(2):
        for run in (invert, prepared):
            assert (run(twelve_bits) == 4095 - 819).all()
            assert run(twelve_bits).white == 4095
            assert (run(plain) == 65535 - 819).all()
            assert type(run(plain)) is np.ndarray
    assert pf.convert([twelve_bits, plain], "u8")[:, 0, 0, 0].tolist() == [51, 3]
    assert invert([twelve_bits, plain]).white is None
    assert invert(plain, out=np.empty_like(twelve_bits)).white == 65535


def test_missing_samples_are_refused_until_they_get_a_value():
    heights = np.where(np.arange(64).reshape(8, 8) < 9, -9999, 100).astype("f4")
    tifffile.imwrite("in.tif", heights, extratags=[(42113, "s", 0, "-9999", True)])
    assert pf.flip(pf.read("in.tif"), "vertical").no_data == -9999
    assert pf.pad(pf.read("in.tif"), 1)[0, 0] == -9999
    with pytest.raises(pf.Error, match="nodata="):
        pf.box(pf.read(["in.tif"])[0], 3)
    assert pf.stats(pf.read("in.tif"))["mean"] == 100
    assert (pf.box(pf.read("in.tif", nodata=100), 3) == 100).all()
    assert np.isnan(pf.read("in.tif", nodata=np.nan)).sum() == 9


def test_chunks_mean_what_the_whole_does(twelve_bits):
    da = pytest.importorskip("dask.array")
    from pixfuse.dask import map_chunks

    result = map_chunks("box 3 | invert", da.from_array(twelve_bits, chunks=4)).compute()
    assert (result == 4095 - 819).all()
    whole = map_chunks("box 3", da.from_array(photo(SRGB), chunks=(10, 10, 3))).compute()
    assert written(whole) == SRGB


def heights(mark, has_gap=True):
    samples = np.full((8, 8), 100, "f4")
    samples[-1, -1] = mark if has_gap else 100
    return tiff(samples, extratags=[(42113, "s", 0, str(mark), True)])


@pytest.mark.parametrize("mark", [-9999, np.nan])
def test_the_mark_goes_with_the_last_missing_sample(mark):
    image = heights(mark)
    assert (pf.box(image[:4], 3) == 100).all()
    with pytest.raises(pf.Error, match="nodata="):
        pf.box(image[4:], 3)
    image[-1, -1] = 100
    assert (pf.box(image, 3) == 100).all()


@pytest.mark.parametrize("mark", [-9999, np.nan])
@pytest.mark.parametrize("join", [np.vstack, np.hstack, np.concatenate])
def test_joining_keeps_a_mark_that_only_one_part_has(join, mark):
    assert pf.stats(join([heights(mark, has_gap=False), heights(mark)]))["mean"] == 100


def test_joining_dark_pages_to_counts_gives_them_no_white():
    dark, counts = (tiff(np.full((4, 4), level, "f4")) for level in (0, 900))
    assert np.vstack([dark, counts]).white is None


def test_chunks_without_missing_samples_do_not_unmark_the_whole():
    da = pytest.importorskip("dask.array")
    from pixfuse.dask import map_chunks

    whole = map_chunks("translate 0,0", da.from_array(heights(-9999), chunks=4)).compute()
    assert pf.stats(whole)["mean"] == 100


def test_a_view_as_another_type_has_that_type_s_white(twelve_bits):
    assert twelve_bits.view("u1").white == 255
    assert twelve_bits.view().white == 4095
