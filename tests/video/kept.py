"""What ExifTool and ffprobe list of a clip, less what a new encoding cannot keep."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from clips import ffmpeg
from program import pixfuse, refusal

needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is absent")

# Sizes, places, rates and the names of writers describe the old bytes. Previews must go.
OF_THE_OLD_BYTES = re.compile(
    r"^(System|ExifTool|Composite):|MediaData|Bitrate|BufferSize|DataRate|UID$|Thumbnail|CoverArt"
    r"|Encoder$|MuxingApp|WritingApp|Software|CompressorName|VendorID|XMPToolkit"
    r"|RIFF:(VideoCodec|AudioCodec|AudioSampleCount|Quality)|AvgBytesPerSec|ImageLength|NextTrackID|MovieFragment"
)
# Frames are turned upright.
OF_THE_TURN = re.compile(r"Image(Width|Height)|MatrixStructure|^0:(width|height|Display Matrix)")
STREAM_FIELDS = (
    "codec_name codec_type codec_tag_string profile pix_fmt width height sample_aspect_ratio "
    "color_space color_transfer color_primaries field_order sample_rate channels disposition"
)


def exiftool(*arguments: object) -> str:
    return subprocess.check_output(["exiftool", "-q", *map(str, arguments)], text=True)


def listed_by_exiftool(path: object) -> dict:
    (tags,) = json.loads(exiftool("-j", "-G1", "-a", "-n", path))
    return {name: value for name, value in tags.items() if not OF_THE_OLD_BYTES.search(name)}


def listed_by_ffprobe(path: object) -> dict:
    command = "ffprobe -v error -of json -show_format -show_streams -show_chapters -show_programs"
    clip = json.loads(subprocess.check_output([*command.split(), path]))
    listed = {"format": clip["format"]["format_name"], **clip["format"].get("tags", {})}
    listed["chapters"] = [
        (each["start_time"], each["end_time"], each.get("tags")) for each in clip["chapters"]
    ]
    listed["programmes"] = [(each["program_id"], each.get("tags")) for each in clip["programs"]]
    streams = [each for each in clip["streams"] if not each["disposition"]["attached_pic"]]
    for number, stream in enumerate(streams):
        fields = {name: stream[name] for name in STREAM_FIELDS.split() if name in stream}
        sides = {side.get("side_data_type"): side for side in stream.get("side_data_list", [])}
        for name, value in (fields | sides | stream.get("tags", {})).items():
            listed[f"{number}:{name}"] = value
    stale = re.compile("encoder|software|duration|vendor_id|CPB", re.IGNORECASE)
    return {name: value for name, value in listed.items() if not stale.search(name)}


def listed(path: object) -> dict:
    return listed_by_exiftool(path) | listed_by_ffprobe(path)


def lost(before: dict, after: dict, turned: bool = False) -> dict:
    """The entries that are gone or changed. Durations may be rounded anew."""

    def same(name: str) -> bool:
        if name.endswith("Duration") and name in after and not isinstance(before[name], str):
            return after[name] == pytest.approx(before[name], abs=0.03)
        return after.get(name) == before[name] or bool(turned and OF_THE_TURN.search(name))

    return {name: (before[name], after.get(name)) for name in before if not same(name)}


def packets_of(path: object, streams: str) -> bytes:
    return ffmpeg(f"-i {path} -map 0:{streams} -c copy -f data -")


def flip(path: object, *options: object) -> str:
    """In place. Gives the notes."""
    return pixfuse("run", "flip horizontal", path, "--in-place", *options).stderr


def refused(path: object, *options: object) -> str:
    """The message of a flip in place that must leave the file as it is."""
    before = Path(str(path)).read_bytes()
    message = refusal("run", "flip horizontal", path, "--in-place", *options, status=1)
    assert Path(str(path)).read_bytes() == before
    return message
