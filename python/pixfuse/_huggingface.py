"""The steps of a `transformers` image processor, from its configuration."""

import importlib.metadata
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import ArgumentError, UnsupportedError

Config = dict[str, Any]

_FILTERS = {0: "nearest", 1: "lanczos", 2: "linear", 3: "cubic"}
_CLIP = {
    "image_mean": [0.48145466, 0.4578275, 0.40821073],
    "image_std": [0.26862954, 0.26130258, 0.27577711],
}
_HALVES = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
_CENTRED = {"size": 224, "do_center_crop": True, "crop_size": 224}

_USUAL: Config = {
    "do_resize": True,
    "do_rescale": True,
    "do_normalize": True,
    "do_convert_rgb": True,
    "resample": 3,
    "rescale_factor": 1 / 255,
    "default_to_square": False,
}
_DEFAULTS: dict[str, Config] = {
    "CLIP": _CLIP | _CENTRED,
    "Bit": _CLIP | _CENTRED,
    "Siglip": _HALVES | {"size": {"height": 224, "width": 224}},
    "ViT": _HALVES
    | {"size": 224, "default_to_square": True, "resample": 2, "do_convert_rgb": False},
    "Blip": _CLIP | {"size": 384, "default_to_square": True},
    "Detr": _IMAGENET | {"size": 800, "max_size": 1333, "resample": 2, "do_convert_rgb": False},
    "Sam": _IMAGENET
    | {"size": {"longest_edge": 1024}, "resample": 2, "do_pad": True, "pad_size": 1024},
    "Qwen2VL": _CLIP
    | {
        "size": {"shortest_edge": 56 * 56, "longest_edge": 28 * 28 * 1280},
        "patch_size": 14,
        "merge_size": 2,
        "temporal_patch_size": 2,
    },
}
_KNOWN_SWITCHES = {*_USUAL, "do_center_crop", "do_pad", "do_convert_annotations"}


def _read(source: Any) -> Config:
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if path.is_dir():
            names = "preprocessor_config.json", "processor_config.json"
            path = next((path / name for name in names if (path / name).exists()), path / names[0])
        try:
            source = json.loads(path.read_bytes())
        except ValueError as error:
            raise ArgumentError(f"{path} is not JSON: {error}") from None
    if not isinstance(source, Mapping):
        processor = getattr(source, "image_processor", source)
        if not hasattr(processor, "to_dict"):
            raise TypeError(f"give a path, a dict or a processor, not {type(source).__name__}")
        source = processor.to_dict()
    source = source.get("image_processor", source)
    return {key: value for key, value in source.items() if value is not None}


def _family(config: Config) -> str:
    name = config.get("image_processor_type") or config.get("feature_extractor_type")
    if name is None:
        raise ArgumentError("the configuration has no image_processor_type")
    family = re.sub("(ImageProcessor|FeatureExtractor)(Fast|Pil)?$", "", str(name))
    if family not in _DEFAULTS:
        raise UnsupportedError(f"pixfuse lacks {name}; it has those of {', '.join(_DEFAULTS)}")
    return family


def _sides(config: Config, key: str) -> dict[str, int]:
    """Older configurations have a number or a pair, in place of a dict."""
    size = config[key]
    if isinstance(size, int):
        is_square = key != "size" or config["default_to_square"]
        if is_square:
            return {"height": size, "width": size}
        longest = {"longest_edge": int(config["max_size"])} if "max_size" in config else {}
        return {"shortest_edge": size} | longest
    pairs = (
        size.items() if isinstance(size, Mapping) else zip(("height", "width"), size, strict=True)
    )
    return {name: int(length) for name, length in pairs if length is not None}


def _lacks(key: str, value: Any) -> UnsupportedError:
    return UnsupportedError(f"pixfuse lacks the setting {key}={value!r}")


def _both_sides(config: Config, key: str) -> str:
    size = _sides(config, key)
    if size.keys() != {"height", "width"}:
        raise _lacks(key, size)
    return f"{size['width']}x{size['height']}"


def _size_rule(family: str, config: Config) -> str:
    size = _sides(config, "size")
    if family == "Qwen2VL":
        least = config.get("min_pixels", size.get("shortest_edge"))
        most = config.get("max_pixels", size.get("longest_edge"))
        if least is None or most is None:
            raise _lacks("size", size)
        unit = int(config["patch_size"]) * int(config["merge_size"])
        return f"multiple={unit} min_area={int(least)} max_area={int(most)}"
    if family == "Sam" and "longest_edge" in size:
        return f"long={size['longest_edge']}"
    if size.keys() == {"shortest_edge", "longest_edge"}:
        return f"short={size['shortest_edge']} max={size['longest_edge']}"
    if size.keys() == {"shortest_edge"}:
        return f"short={size['shortest_edge']}"
    return _both_sides(config, "size")


def _pillow() -> str:
    """Without Pillow, there is none to differ from."""
    try:
        major = int(importlib.metadata.version("pillow").partition(".")[0])
    except importlib.metadata.PackageNotFoundError:
        return "pillow"
    return "pillow13" if major >= 13 else "pillow"


def _conversion(config: Config) -> list[str]:
    """The processor multiplies in doubles. Of our ways, this takes one that gives its floats."""
    factor = float(config["rescale_factor"]) if config["do_rescale"] else 1.0
    levels = np.arange(256, dtype=np.float32)
    wanted = (levels.astype(np.float64) * factor).astype(np.float32)
    if np.array_equal(levels / np.float32(255), wanted):
        return ["convert f32"]
    if np.array_equal(levels * np.float32(factor), wanted):
        return [f"convert f32 scale={factor!r}"]
    if factor and np.array_equal(levels / np.float32(1 / factor), wanted):
        return ["convert f32 scale=1", f"divide {1 / factor!r}"]
    raise _lacks("rescale_factor", factor)


def _numbers(config: Config, key: str) -> str:
    return ",".join(repr(float(number)) for number in np.ravel(config[key]))


def steps_of(source: Any) -> str:
    """Only numbers of the configuration reach the text."""
    given = _read(source)
    family = _family(given)
    config = _USUAL | _DEFAULTS[family] | given
    for key, value in given.items():
        is_unknown_switch = key.startswith("do_") and key not in _KNOWN_SWITCHES
        if value and (is_unknown_switch or key in ("reducing_gap", "use_square_size")):
            raise _lacks(key, value)
    if config["resample"] not in _FILTERS:
        raise _lacks("resample", config["resample"])

    needs_colour = config["do_normalize"] and np.size(config["image_mean"]) == 3
    steps = ["rgb"] if config["do_convert_rgb"] or needs_colour else []
    if config["do_resize"]:
        way = f"filter={_FILTERS[config['resample']]} like={_pillow()}"
        steps.append(f"resize {_size_rule(family, config)} {way}")
    if config.get("do_center_crop") and family not in ("Detr", "Qwen2VL"):
        steps.append(f"crop {_both_sides(config, 'crop_size')} round=down")
    if config["do_rescale"] or config["do_normalize"] or family == "Qwen2VL":
        steps += _conversion(config)
    if config["do_normalize"]:
        steps += [
            f"subtract {_numbers(config, 'image_mean')}",
            f"divide {_numbers(config, 'image_std')}",
        ]
    if family == "Qwen2VL":
        side, merge, repeat = (
            int(config[k]) for k in ("patch_size", "merge_size", "temporal_patch_size")
        )
        return " | ".join([*steps, f"patches {side} merge={merge} repeat={repeat}"])
    if config.get("do_pad", family == "Detr") and "pad_size" in config:
        steps.append(f"pad to={_both_sides(config, 'pad_size')}")
    return " | ".join([*steps, "planar"])
