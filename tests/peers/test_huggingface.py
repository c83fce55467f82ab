"""`from_huggingface` against the Pillow path of `transformers`, bit for bit."""

import importlib
import json

import numpy as np
import pytest

import pixfuse as pf
from peer import import_peer
from program import noise, public_files

Image = import_peer("PIL.Image")
import_peer("transformers")

FAMILIES = ["CLIP", "Siglip", "ViT", "Bit", "Blip", "Detr", "Sam", "Qwen2VL"]
# Upright, flat, tiny, already of the usual size, on either side of DETR's limit, and very thin.
SHAPES = [(375, 500), (333, 251), (9, 14), (224, 224), (301, 502), (300, 499), (70, 423), (900, 8)]


def processor_of(family, **settings):
    module = family.lower().replace("2vl", "2_vl")
    classes = importlib.import_module(f"transformers.models.{module}.image_processing_pil_{module}")
    return getattr(classes, f"{family}ImageProcessorPil")(**settings)


def assert_same_bits(pipeline, processor, image):
    expected = np.asarray(processor(image)["pixel_values"])
    actual = np.asarray(pipeline(image))
    assert actual.shape == expected.shape[-actual.ndim :]
    assert actual.dtype == expected.dtype
    assert actual.tobytes() == np.ascontiguousarray(expected).tobytes(), image.size


@pytest.mark.parametrize("family", FAMILIES)
def test_noise_of_many_shapes(family):
    processor = processor_of(family)
    by_name = pf.Pipeline.from_huggingface({"image_processor_type": f"{family}ImageProcessor"})
    assert by_name == pf.Pipeline.from_huggingface(processor)
    for shape in SHAPES:
        assert_same_bits(by_name, processor, Image.fromarray(noise(*shape, 3)))


@pytest.mark.parametrize("family", FAMILIES)
def test_photos(family):
    processor = processor_of(family)
    pipeline = pf.Pipeline.from_huggingface(processor)
    for path in public_files("photos/*.png")[:3]:
        assert_same_bits(pipeline, processor, Image.open(path).convert("RGB"))


@pytest.mark.parametrize(("mode", "channels"), [("L", ()), ("RGBA", (4,)), ("LA", (2,))])
def test_gray_and_alpha(mode, channels):
    processor = processor_of("CLIP", do_resize=False)
    image = Image.fromarray(noise(230, 230, *channels))
    assert image.mode == mode
    assert_same_bits(pf.Pipeline.from_huggingface(processor), processor, image)


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("CLIP", {"size": 37, "crop_size": 50, "resample": 1}),
        ("ViT", {"size": 40, "resample": 0, "rescale_factor": 1 / 127.5, "do_normalize": False}),
        ("Blip", {"size": {"height": 30, "width": 51}, "do_rescale": False, "image_mean": 100}),
        ("Siglip", {"do_rescale": False, "do_normalize": False}),
        ("Detr", {"size": 60, "max_size": 90, "pad_size": {"height": 91, "width": 95}}),
        ("Sam", {"size": {"longest_edge": 49}, "pad_size": {"height": 49, "width": 49}}),
        ("Qwen2VL", {"min_pixels": 900, "max_pixels": 5000, "patch_size": 4, "merge_size": 3}),
    ],
)
def test_other_settings_from_a_file(family, settings, tmp_path):
    config = settings | {"image_processor_type": f"{family}ImageProcessorFast"}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(config), encoding="utf-8-sig")
    pipeline, processor = pf.Pipeline.from_huggingface(tmp_path), processor_of(family, **settings)
    for shape in np.random.default_rng(3).integers(9, 200, (150, 2)):
        assert_same_bits(pipeline, processor, Image.fromarray(noise(*shape, 3)))


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"image_processor_type": "DonutImageProcessor"}, "lacks DonutImageProcessor"),
        ({"do_flip_channel_order": True}, "do_flip_channel_order"),
        ({"resample": 5}, "resample=5"),
        ({"size": {"max_height": 9, "max_width": 9}}, "max_height"),
        ({"image_mean": "0 | invert"}, "could not convert"),
    ],
)
def test_what_is_lacking_is_refused_by_name(config, words):
    with pytest.raises(ValueError, match=words):
        pf.Pipeline.from_huggingface({"image_processor_type": "ViTImageProcessor"} | config)
