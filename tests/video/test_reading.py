"""Clips come in with the frames, times, orientation and colours that FFmpeg gives."""

import json
import os
import shutil
import socket
import struct
from pathlib import Path

import numpy as np
import pytest

from clips import MODULE, distance, ffmpeg, frames_of, make, needs_ffmpeg, probe, times_of
from program import PROGRAM, pixfuse, public_files, refusal

pytestmark = needs_ffmpeg


def read(path, *options):
    pixfuse("run", "", path, "-o", "frames.npy", *options)
    return np.load("frames.npy")


def rows_of(path, *options):
    lines = pixfuse("run", "stats", path, "--json", *options).text.splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("camera-mjpeg.avi", (41, 240, 320, 3)),
        ("keyboard-h264-rotated.mp4", (39, 1280, 720, 3)),
        ("sea-h264.mp4", (31, 540, 960, 3)),
    ],
)
def test_public_clips(name, shape):
    (path,) = public_files(f"video/{name}")
    frames = read(path)
    assert frames.shape == shape
    # This one is HD and names no matrix, which players take for BT.709, but `ffmpeg` does not.
    matrix = ",setparams=colorspace=bt709" if name.startswith("keyboard") else ""
    assert distance(frames[::6], frames_of(path, filters=f"framestep=6{matrix}")).max() <= 1


@pytest.mark.parametrize(
    "options",
    [
        "-pix_fmt yuv420p",  # it does not say, so it is BT.601
        "-pix_fmt yuv420p -colorspace bt709",
        "-pix_fmt yuv422p -colorspace bt709 -color_range pc",
        "-pix_fmt yuv444p -colorspace bt2020nc",
        "-pix_fmt yuv411p -c ffv1",
        "-pix_fmt yuyv422 -c rawvideo -colorspace bt709 -color_range pc",
        "-pix_fmt nv12 -c rawvideo",
        "-pix_fmt bgr0 -c ffv1",
    ],
)
def test_matrix_range_and_layout(options):
    path = make("a.mkv", options, frames=2)
    assert distance(read(path), frames_of(path)).max() <= 1


def test_gray_and_alpha_keep_their_channels():
    gray = make("gray.mkv", "-c ffv1 -pix_fmt gray", frames=2)
    assert np.array_equal(read(gray), frames_of(gray, "gray"))
    clear = make("clear.mkv", "-c ffv1 -vf format=rgba,colorchannelmixer=aa=0.5,format=yuva444p")
    assert distance(read(clear), frames_of(clear, "rgba")).max() <= 1


def test_ten_bits_come_as_u16():
    ramp = np.arange(64, 941, dtype="<u2")
    planes = ramp.tobytes() + np.full(2 * ramp.size, 512, "<u2").tobytes()
    ffmpeg(f"-f rawvideo -pix_fmt yuv444p10 -s {ramp.size}x1 -i - -qp 0 a.mp4", stdin=planes)
    frame = read("a.mp4")
    assert frame.dtype == np.uint16
    assert np.abs(frame[0].T - np.linspace(0, 65535, ramp.size)).max() <= 0.51


@pytest.mark.parametrize(
    "matrix",
    [(0, 1, -1, 0), (-1, 0, 0, -1), (0, -1, 1, 0), (-1, 0, 0, 1), (0, 1, 1, 0), (0, -1, -1, 0)],
)
def test_turned_and_mirrored_clips_are_upright_and_stay_so(matrix):
    def packed(a, b, c, d):
        return struct.pack(">9i", a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30)

    stored = frames_of(make("plain.mp4", frames=2))
    before, _, after = Path("plain.mp4").read_bytes().rpartition(packed(1, 0, 0, 1))
    Path("a.mp4").write_bytes(before + packed(*matrix) + after)
    upright = frames_of("a.mp4")
    assert not np.array_equal(upright, stored)
    assert distance(read("a.mp4"), upright).max() <= 1
    assert distance(read("a.mp4", "--orient=false"), stored).max() <= 1
    for orient in ("--orient=true", "--orient=false"):
        pixfuse("run", "", "a.mp4", "-o", "out.mp4", orient, "--save", "crf=1")
        assert distance(frames_of("out.mp4"), upright).mean() < 2


def test_measurements_have_their_frames_and_times():
    path = make("a.mkv", "-vf settb=1/1000,setpts=N*N*10 -vsync passthrough -enc_time_base 1/1000")
    rows = rows_of(path)
    assert [(row["frame"], row["time"]) for row in rows] == [(n, n * n / 100) for n in range(10)]
    means = frames_of(path).mean(axis=(1, 2))
    assert np.abs([row["mean"] for row in rows] - means).max() < 0.1
    assert rows_of(path, "--frames", "3:5") == rows[3:5]
    assert rows_of(path, "--frames", "8:99") == rows[8:]
    assert "ends before" in refusal("run", "stats", path, "--frames", "10:", status=1)
    table = pixfuse("run", "focus", path, "--csv", "--frames", "2:3").text.splitlines()
    assert table[0] == "file,frame,time,score"
    assert table[1].startswith("a.mkv,2,0.04,")


def test_joined_broadcasts_with_two_sizes_make_one_clip():
    parts = [make("a.ts").read_bytes(), make("b.ts", size="32x24").read_bytes()]
    Path("both.ts").write_bytes(b"".join(parts))
    pixfuse("run", "", "both.ts", "-o", "out.mkv")
    assert probe("out.mkv")[0]["width"] == 64
    times = times_of("out.mkv")
    assert len(times) == len(frames_of("both.ts"))
    assert times[:5] + times[-10:] == pytest.approx([*np.arange(5) / 10, *np.arange(10, 20) / 10])


def test_the_pixel_limit_holds_when_frames_grow():
    parts = [make("a.ts", size="32x24", frames=80).read_bytes(), make("b.ts").read_bytes()]
    Path("both.ts").write_bytes(b"".join(parts))
    message = refusal("run", "", "both.ts", "-o", "out.mkv", "--max-pixels", 1000, status=1)
    assert "64x48 exceed the limit" in message


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", "-movflags faststart"), ("a.mkv", ""), ("a.avi", "-c mjpeg"), ("a.y4m", "")],
)
def test_a_clip_that_is_cut_short_fails_and_its_good_part_can_be_had(name, options):
    whole = frames_of(make(name, f"-bf 0 {options}", frames=60))
    Path(name).write_bytes(Path(name).read_bytes()[: Path(name).stat().st_size * 2 // 3])
    message = refusal("run", "", name, "-o", "out.mp4", status=1)
    assert not Path("out.mp4").exists()
    good = int(message.split("the first ")[1].split()[0])
    assert 10 < good < 60
    assert distance(read(name, "--frames", f":{good}"), whole[:good]).max() <= 1


def test_other_damage_and_what_is_no_video():
    clip = make("a.mp4", size="320x240", frames=30).read_bytes()
    Path("no-index.mp4").write_bytes(clip[: len(clip) // 2])
    start = int(probe("a.mp4", "packet=pos")[0]["pos"]) + 2000
    Path("hole.mp4").write_bytes(clip[:start] + bytes(500) + clip[start + 500 :])
    Path("empty.mp4").write_bytes(b"")
    ffmpeg("-f lavfi -i sine=d=0.1 sound.mp4")
    causes = {"no-index": "damaged", "hole": "damaged", "empty": "damaged", "sound": "no video"}
    for name, words in (causes | {"absent": "No such file"}).items():
        message = refusal("run", "", f"{name}.mp4", "-o", "out.mp4", status=1)
        assert message.startswith(f"pixfuse: {name}.mp4: ")
        assert words in message
        assert message.count("\n") == 1, "FFmpeg's own log stays quiet"
    assert "--max-pixels" in refusal("run", "stats", "a.mp4", "--max-pixels", 1000, status=1)
    for source in ("a.mp4", make("a.y4m", size="320x240", frames=1)):
        assert "--max-memory" in refusal("run", "stats", source, "--max-memory", "1M", status=1)
    for source in ("a.mp4", "test"):
        message = refusal("live", "stats", source, "--no-window", "--max-memory", "1M", status=1)
        assert "--max-memory" in message


@pytest.mark.parametrize("name", ["2024-05-01T12:30:00.mp4", "frame%d.mp4", "concat:a|b.mp4"])
def test_odd_names_are_files(name):
    make("plain.mp4", frames=2).rename(name)
    pixfuse("run", "", name, "-o", f"to-{name}")
    assert len(rows_of(f"to-{name}")) == 2


PLAYLISTS = {
    "hls": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
    "concat": "ffconcat version 1.0\nfile '{}'\n",
    "dash": (
        '<?xml version="1.0"?><MPD xmlns="urn:mpeg:dash:schema:mpd:2011" type="static" '
        'profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" mediaPresentationDuration="PT1S">'
        '<Period><AdaptationSet contentType="video" mimeType="video/mp4"><Representation id="0" '
        'bandwidth="1"><BaseURL>{}</BaseURL></Representation></AdaptationSet></Period></MPD>'
    ),
}


@pytest.mark.parametrize("kind", PLAYLISTS)
def test_a_playlist_opens_no_address_and_no_other_file(kind):
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in (f"http://127.0.0.1:{server.getsockname()[1]}/a.mp4", make("other.mp4")):
            text = PLAYLISTS[kind].format(target)
            for name in ("list.mp4", "list.m3u8"):
                Path(name).write_text(text)
                refusal("run", "stats", name, status=1)
                message = refusal("live", "stats", name, "--no-window", status=1)
            assert f"takes it for {kind}" in message
            refusal("live", "stats", "-", "--no-window", status=1, stdin=text.encode())
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_the_library_opens_no_manifest():
    pf = pytest.importorskip("pixfuse")
    Path("list.mp4").write_text(PLAYLISTS["dash"].format(make("other.mp4").resolve()))
    for live in (False, True):
        with pytest.raises(pf.Error, match="takes it for dash"):
            pf.VideoReader("list.mp4", live=live)


OTHER_CONTAINERS = "3gp apng flv gif h264 hevc ivf m2ts m2v mjpeg mpg nut ogv rm wmv"


@pytest.mark.parametrize("extension", OTHER_CONTAINERS.split())
def test_other_containers_are_read(extension):
    name = make(f"a.{extension}", "-vf settb=1/25,setpts=N -r 25 -frames 3", size="176x144")
    pf = pytest.importorskip("pixfuse")
    with pf.VideoReader(name) as clip:
        assert len(list(clip)) == 3


def test_the_module_is_found_in_a_prefix_and_loaded_only_for_video(monkeypatch):
    make("a.mp4", frames=1)
    np.save("a.npy", np.zeros((2, 2), np.uint8))
    libraries = [("lib", file) for file in PROGRAM.parent.glob("libpixfuse.so*")]
    for folder, file in [("bin", PROGRAM), ("lib/pixfuse", MODULE), *libraries]:
        Path(folder).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder)
    monkeypatch.setattr("program.PROGRAM", Path("bin/pixfuse").resolve())
    monkeypatch.delenv("PIXFUSE_VIDEO_MODULE", raising=False)
    copies = sorted(Path("lib").resolve().glob("libpixfuse.so.*"))  # they beat the build's run path
    traced = os.environ | {"LD_DEBUG": "files", "LD_PRELOAD": " ".join(map(str, copies))}
    assert "/lib/pixfuse/pixfuse-video.so" in pixfuse("run", "stats", "a.mp4", env=traced).stderr
    assert "libavcodec" not in pixfuse("run", "stats", "a.npy", env=traced).stderr


def test_a_missing_ffmpeg_library_is_named_with_its_package():
    Path("other.so").write_bytes(MODULE.read_bytes().replace(b"libavcodec.so", b"libavcodeX.so"))
    environment = os.environ | {"PIXFUSE_VIDEO_MODULE": "./other.so"}
    message = refusal("run", "stats", make("a.mp4", frames=1), status=1, env=environment)
    assert "libavcodeX.so" in message
    assert "apt install libavdevice" in message
