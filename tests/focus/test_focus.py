import csv
import io
import os
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scenes import focus, lines, save_frames, sweep

from program import npy_bytes, pixfuse, public_files, refusal


def stack(name, frames):
    tifffile.imwrite(name, frames, photometric="minisblack")
    return name


def test_a_stack_a_folder_a_list_and_a_pipe_are_the_same_sweep():
    frames = sweep(9.3, 13)
    folder = save_frames(Path("frames"), frames)
    Path("frames/notes.txt").write_text("no image")
    result = focus(stack("stack.tif", frames))
    assert (result["best"], result["status"], result["page"]) == (9, "ok", 9)
    assert result["peak"] == pytest.approx(9.3, abs=0.1)
    assert result["scores"] == [line["score"] for line in lines("run", "focus", "stack.tif")]

    assert focus(folder)["scores"] == result["scores"], "z10 follows z9"
    assert focus(folder)["file"] == "frames/z9.png"
    assert focus(*(folder / f"z{i}.png" for i in reversed(range(13))))["best"] == 3
    piped = focus("-", "--layout", "nhw", "--best", "best.npy", stdin=npy_bytes(frames))
    assert piped["scores"] == result["scores"]
    assert np.array_equal(np.load("best.npy"), frames[9])


def test_a_video_is_a_sweep():
    frames = (sweep(4) >> 8).astype(np.uint8)
    header = b"YUV4MPEG2 W128 H96 F25:1 Cmono XCOLORRANGE=FULL\n"
    Path("clip.y4m").write_bytes(header + b"".join(b"FRAME\n" + f.tobytes() for f in frames))
    result = focus("clip.y4m", "--best", "best.png")
    assert (result["best"], result["status"], len(result["scores"])) == (4, "ok", 11)
    assert np.array_equal(Image.open("best.png"), frames[4])


def test_the_peak_is_in_the_users_units():
    result = focus(stack("a.tif", sweep(4)), "--start", "100", "--step", "-2.5")
    assert result["best"] == 4
    assert result["peak"] == pytest.approx(90, abs=0.01)


def test_every_status_gives_a_best_frame_and_exits_with_0():
    noise = np.random.default_rng(1).poisson(500, (15, 96, 128)).astype(np.uint16)
    assert focus(stack("noise.tif", noise))["status"] == "flat"
    beyond = focus(stack("edge.tif", sweep(12)))
    assert (beyond["status"], beyond["best"]) == ("edge", 10)
    layers = (0.55 * sweep(6, 25) + 0.45 * sweep(18, 25)[:, ::-1]).astype(np.uint16)
    both = focus(stack("two.tif", layers), "--step", "10")
    assert (both["status"], both["best"]) == ("multiple", 6)
    assert both["rivals"] == [pytest.approx(180, abs=2)]
    assert "\nrival   1" in pixfuse("focus", "two.tif", "--step", "10").text


def test_text_has_the_scores_a_curve_and_the_verdict():
    text = pixfuse("focus", stack("a.tif", sweep(4))).text.splitlines()
    assert text[0].split() == ["frame", "score"]
    assert [row.split()[0] for row in text[1:12]] == [str(i) for i in range(11)]
    top, marker = text[13], text[19]
    assert top[marker.index("^")] == "█"
    assert top.count("█") == 3
    assert text[-3:] == ["best    4", "peak    4.00", "status  ok (one clear peak)"]


def test_csv_and_json_keep_odd_names_as_text():
    names = ["=1+1.png", 'a,"b\n.png', os.fsdecode(b"\xff.png")]
    for name, each in zip(names, sweep(1, 3), strict=True):
        Image.fromarray(each).save(name)
    text = pixfuse("focus", *names, "--csv").stdout.decode(errors="surrogateescape")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["file"] for row in rows] == ["'=1+1.png", *names[1:]]
    assert [float(row["score"]) for row in rows] == focus(*names)["scores"]
    assert {row["best"] for row in rows} == {"1"}


def test_region_colour_and_pre():
    halves = np.concatenate([sweep(2), sweep(8)], axis=2)
    stack("halves.tif", halves)
    assert focus("halves.tif", "--region", "0,0,120,96")["best"] == 2
    assert focus("halves.tif", "--region", "136,0,120,96", "--pre", "resize scale=0.5")["best"] == 8
    Image.fromarray(np.repeat([[0] * 128 + [255] * 128], 96, 0).astype(np.uint8)).save("m.png")
    assert focus("halves.tif", "--pre", "crop 120x96 at=136,0")["best"] == 8
    masked = focus("halves.tif", "--pre", "mask $m", "--set", "m=@m.png", "--grid", "2x1")
    assert masked["cells"][0][1]["best"] == 8

    np.save("rgb.npy", np.stack([sweep(2), sweep(5), sweep(8)], axis=3))
    assert [focus("rgb.npy", "--channel", c)["best"] for c in range(3)] == [2, 5, 8]


@pytest.mark.parametrize(("kind", "axes"), [("imagej", "TZCYX"), ("ome", "CTZYX")])
def test_channels_and_time_points_are_never_mixed(kind, axes):
    data = np.array([[sweep(2 + 4 * t + c) for c in range(2)] for t in range(2)])
    data = np.einsum(f"TCZYX->{axes}", data)
    tifffile.imwrite("a.tif", data, metadata={"axes": axes}, **{kind: True})
    assert "--channel, from 0 to 1" in refusal("focus", "a.tif")
    assert "--channel, from 0 to 1" in refusal("focus", "a.tif", "--channel", 2, "--time", 0)
    assert "--time, from 0 to 1" in refusal("focus", "a.tif", "--channel", 1)
    assert "--time, from 0 to 1" in refusal("focus", "a.tif", "--channel", 1, "--time", "all")
    assert focus("a.tif", "--channel", 1, "--time", 1, "--best", "best.tif")["best"] == 7
    assert np.array_equal(tifffile.imread("best.tif"), sweep(7)[7])
    assert [r["best"] for r in lines("focus", "a.tif", "--channel", 0, "--each")] == [2, 6]


def test_time_points_alone_are_a_sweep_on_request():
    tifffile.imwrite("a.tif", sweep(4), imagej=True, metadata={"axes": "TYX"})
    assert "--time all" in refusal("focus", "a.tif")
    assert focus("a.tif", "--time", "all")["best"] == 4


def test_each_well_of_a_plate_is_a_sweep():
    save_frames(Path("plate/A1"), sweep(3))
    save_frames(Path("plate/A2"), sweep(5))
    stack("plate/B1.tif", sweep(7))
    expected = [("plate/A1", 3), ("plate/A2", 5), ("plate/B1.tif", 7)]
    for inputs in (["plate"], [name for name, _ in expected]):
        results = lines("focus", *inputs, "--each", "--best", "sharp/{name}.png")
        assert [(r["sweep"], r["best"]) for r in results] == expected
    assert np.array_equal(Image.open("sharp/A2.png"), sweep(5)[5])
    rows = csv.DictReader(io.StringIO(pixfuse("focus", "plate", "--each", "--csv").text))
    assert [(row["sweep"], int(row["best"])) for row in rows] == expected
    assert pixfuse("focus", "plate", "--each").text.splitlines()[2].split() == [
        *("plate/A2", "5", "5.00", "ok")
    ]
    assert "{name}" in refusal("focus", "plate", "--each", "--best", "one.png")

    Path("plate/A0.tif").write_text("damaged")
    results = lines("focus", "plate/A0.tif", "plate/B1.tif", "--each", status=1)
    assert [r["best"] for r in results] == [7]


def test_the_best_frame_is_untouched():
    frames = sweep(4)
    scoring = ("--region", "5,5,50,50", "--pre", "convert u8")
    focus(stack("a.tif", frames), *scoring, "--best", "best.tif")
    assert tifffile.imread("best.tif").dtype == np.uint16
    assert np.array_equal(tifffile.imread("best.tif"), frames[4])

    for i, each in enumerate(frames):
        Image.fromarray((each >> 8).astype(np.uint8)).save(f"{i:02}.jpg")
    photos = sorted(Path().glob("*.jpg"))
    focus(*photos, "--best", "best.jpeg")
    assert Path("best.jpeg").read_bytes() == photos[4].read_bytes()
    assert "changes the pixels" in pixfuse("focus", "a.tif", "--best", "lossy.jpg").stderr


def test_an_input_is_never_overwritten():
    before = Path(stack("a.tif", sweep(4))).read_bytes()
    os.link("a.tif", "link.tif")
    for name in ("a.tif", "link.tif"):
        assert "is an input" in refusal("focus", "a.tif", "--best", name)
    assert Path("a.tif").read_bytes() == before


def test_a_damaged_frame_keeps_its_place():
    save_frames(Path("frames"), sweep(7))
    Path("frames/z2.png").write_bytes(Path("frames/z2.png").read_bytes()[:500])
    assert "frames/z2.png" in pixfuse("focus", "frames", status=1).stderr
    result = focus("frames", "--plot", "a.svg", "--map", "a.png", status=1)
    assert (result["best"], result["scores"][2]) == (7, None)
    assert "nan" not in Path("a.svg").read_text()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--measure", "ratoi"], "ratio"),
        (["--region", "1,2,3"], "X,Y,W,H"),
        (["--region", "1,2,0,4"], "X,Y,W,H"),
        (["--region", "500,0,9,9"], "outside the 128x96 frame"),
        (["--step", "0"], "cannot be 0"),
        (["--grid", "0x3"], "COLSxROWS"),
        (["--grid", "200x3"], "fewer cells"),
        (["--pre", "stats"], "measurement"),
        (["--channel", "1"], "channel"),
        (["--plot", "a.png"], ".svg"),
        (["--best", "a.xyz"], "xyz"),
        (["--best", "b.png", "--map", "b.png"], "twice"),
    ],
)
def test_mistakes_are_named(flags, words):
    assert words in refusal("focus", stack("a.tif", sweep(1, 3)), *flags)


def test_nothing_to_read_is_a_failure():
    Path("empty").mkdir()
    assert "no images" in refusal("focus", "empty", status=1)
    assert "missing.tif" in refusal("focus", "missing.tif", status=1)


@pytest.mark.parametrize(
    ("series", "flags", "best", "status"),
    [
        ("smear", [], {9}, "ok"),
        ("camera-exposure/exp20_*", [], {0}, "edge"),
        ("camera-exposure/exp60_*", [], {0}, "edge"),
        ("bead/*.tif", [], {9, 10}, "ok"),
        ("brightfield-cell/*.tif", ["--measure", "ratio"], {15}, "ok"),
        ("pcb", ["--region", "400,1050,600,300"], {0}, "edge"),
        ("pcb", ["--region", "50,450,400,300"], {4}, "ok"),
        ("pcb", ["--region", "600,50,500,350"], {6}, "edge"),
    ],
)
def test_public_series(series, flags, best, status):
    result = focus(*public_files(f"focus/{series}"), *flags)
    assert result["best"] in best
    assert result["status"] == status


def test_a_transparent_cell_is_not_called_ok_by_the_wrong_measure():
    assert focus(*public_files("focus/brightfield-cell/*.tif"))["status"] == "multiple"


def test_the_score_does_not_follow_the_lamp():
    page = tifffile.imread(*public_files("focus/brightfield-cell/*.tif"))[19]
    full, half = focus(stack("a.tif", np.stack([page, page // 2])))["scores"]
    assert half == pytest.approx(full, rel=0.01)
