"""`-o NAME=PATH`, against a run for each result."""

import csv
import json
import os
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from clips import clapperboard, frames_of, make, needs_ffmpeg, tone_after_flash
from program import noise, pixfuse, public_files, refusal

SMALL, MASK = "resize long=20", "gray | threshold 128"
TWO = f"name a | {SMALL} | output small | use a | {MASK} | output mask"
COUNTED = TWO + " | count | output area"
FOLDERS = ("-o", "small=s/", "-o", "mask=m/")


@pytest.fixture(autouse=True)
def photos():
    Path("in/sub").mkdir(parents=True)
    Image.fromarray(noise(30, 40, 3)).save("in/a.png", dpi=(200, 200))
    Image.fromarray(noise(50, 25)).save("in/sub/b.png")


def files_in(folder):
    paths = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def stamps(*folders):
    return {path: path.stat().st_ino for folder in folders for path in Path(folder).rglob("*.png")}


def test_each_folder_is_that_of_a_run_alone():
    pixfuse("run", TWO, "in", *FOLDERS, "--format", "small=jpg", "--save", "Small:quality=50")
    pixfuse("run", SMALL, "in", "-o", "s1/", "--format", "jpg", "--save", "quality=50")
    pixfuse("run", MASK, "in", "-o", "m1/")
    assert files_in("s") == files_in("s1")
    assert files_in("m") == files_in("m1")
    assert files_in("s").keys() == {"a.jpg", "sub/b.jpg"}
    assert Image.open("s/a.jpg").info["dpi"] == (100, 100)


def test_cameras_photos_keep_their_own_metadata_in_each():
    photos = public_files("jpeg/camera/*.jpg")[:3]
    pixfuse("run", TWO, *photos, *FOLDERS, "--keep", "all")
    pixfuse("run", SMALL, *photos, "-o", "s1/", "--keep", "all")
    pixfuse("run", MASK, *photos, "-o", "m1/", "--keep", "all")
    assert files_in("s") == files_in("s1")
    assert files_in("m") == files_in("m1")


def test_a_stack_stays_one_or_is_numbered():
    stack = noise(2, 3, 30, 40)
    tifffile.imwrite("z.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    text = "output copy | invert | output dark"
    pixfuse("run", text, "z.tif", "-o", "dark=d.tif", "-o", "copy=f/%d.png")
    assert (tifffile.imread("d.tif") == 255 - stack).all()
    assert (np.asarray(Image.open("f/5.png")) == stack[1, 2]).all()


def test_one_image_may_go_to_standard_output():
    both = pixfuse("run", TWO, "in/a.png", "-o", "small=s.png", "-o", "mask=-")
    assert both.stdout == pixfuse("run", MASK, "in/a.png", "-o", "-").stdout


def test_one_image_needs_no_name_and_may_replace_its_input():
    text = "stats | output before | invert | output dark"
    pixfuse("run", text, "in/a.png", "-o", "dark.png")
    printed = pixfuse("run", text, "in/a.png", "--in-place", "--json").text
    assert json.loads(printed)["before"]["mean"] == list(noise(30, 40, 3).mean((0, 1)))
    for name in ("dark.png", "in/a.png"):
        assert (np.asarray(Image.open(name)) == 255 - noise(30, 40, 3)).all()


def test_without_outputs_an_equals_sign_is_part_of_a_name():
    pixfuse("run", "invert", "in/a.png", "-o", "k=1.png")
    pixfuse("run", "invert | output a", "in/a.png", "-o", "./k=2.png")
    assert Path("k=1.png").read_bytes() == Path("k=2.png").read_bytes()


class TestPrinting:
    TEXT = "stats | output rgb | count | output n | gray | focus gradient grid=2x1 | output sharp"

    @pytest.fixture(autouse=True)
    def pixels(self):
        np.save("p.npy", np.uint8([[[0] * 3, [8] * 3, [8] * 3, [8] * 3]]))

    def test_json_has_a_key_for_each(self):
        line = json.loads(pixfuse("run", self.TEXT, "p.npy", "--json").text)
        alone = json.loads(pixfuse("run", "stats", "p.npy", "--json").text)
        assert line == {
            "file": alone.pop("file"),
            "frame": alone.pop("frame"),
            "rgb": alone,
            "n": 3,
            "sharp": [[8, 0]],
        }

    def test_a_table_holds_each_value_once(self):
        rows = csv.DictReader(pixfuse("run", self.TEXT, "p.npy", "--csv").text.splitlines())
        shown = ("channel", "row", "column", "rgb.mean", "n", "sharp")
        assert [[row[name] for name in shown] for row in rows] == [
            ["0", "0", "0", "6", "3", "8"],
            ["", "0", "1", "", "", "0"],
            ["1", "", "", "6", "", ""],
            ["2", "", "", "6", "", ""],
        ]

    def test_live_prints_them_too(self):
        arguments = ("live", self.TEXT, "test", "--no-window", "--frames", "2", "--json")
        lines = [json.loads(line) for line in pixfuse(*arguments).text.splitlines()]
        assert [line.keys() - {"file", "frame", "time"} for line in lines] == [
            {"rgb", "n", "sharp"}
        ] * 2
        assert "one image" in refusal("live", TWO, "test", "--record", "a.y4m", "--no-window")

    def test_explain_and_bench(self):
        plan = json.loads(pixfuse("explain", COUNTED, "--size", "80x40", "--json").text)
        assert {name: each["width"] for name, each in plan["outputs"].items()} == {
            "small": 20,
            "mask": 80,
            "area": 80,
        }
        timing = pixfuse("bench", COUNTED, "--size", "80x40", "--device", "cpu", "--json")
        assert json.loads(timing.text)["kernels"] == 2


class TestEarlierRuns:
    def test_resume_does_a_file_whose_any_output_is_gone(self):
        pixfuse("run", TWO, "in", *FOLDERS)
        before = stamps("s", "m")
        os.remove("m/a.png")
        assert "1 done before" in pixfuse("run", TWO, "in", *FOLDERS, "--resume").stderr
        after = stamps("s", "m")
        assert after.keys() == before.keys()
        assert all(after[path] == before[path] for path in before if path.name == "b.png")

    def test_resume_sees_a_change_to_one_output(self):
        pixfuse("run", TWO, "in", *FOLDERS)
        pixfuse("run", TWO.replace("128", "9"), "in", *FOLDERS, "--resume")
        pixfuse("run", "gray | threshold 9", "in", "-o", "m1/")
        assert files_in("m") == files_in("m1")

    def test_resume_keeps_the_table_whole(self):
        table = pixfuse("run", COUNTED, "in", *FOLDERS, "--csv").text
        before = stamps("s", "m")
        assert pixfuse("run", COUNTED, "in", *FOLDERS, "--csv", "--resume").text == table
        assert stamps("s", "m") == before
        assert len(table.splitlines()) == 3

    def test_no_result_becomes_an_input(self):
        for _ in range(2):
            pixfuse("run", TWO, "in", "-o", "small=in/s/", "-o", "mask=in/m/")
        assert len(files_in("in")) == 6

    def test_a_strangers_file_in_any_folder_stops_the_run(self):
        Path("m").mkdir()
        Path("m/a.png").write_text("mine")
        assert "m/a.png is in the way" in refusal("run", TWO, "in", *FOLDERS)
        assert not Path("s").exists()

    def test_a_dry_run_lists_every_file(self):
        listed = pixfuse("run", TWO, "in/a.png", *FOLDERS, "--dry-run").text
        assert listed == "in/a.png -> s/a.png\nin/a.png -> m/a.png\n"


def test_an_image_that_its_format_refuses_leaves_no_other():
    text = "output a | convert f32 | output b"
    flags = ("-o", "a=a.png", "-o", "b=b.jpg")
    assert "output b: JPEG holds no" in refusal("run", text, "in/a.png", *flags, status=None)
    assert os.listdir() == ["in"]


def test_no_output_replaces_another_through_a_link_to_a_new_folder():
    os.symlink("s", "m")
    assert "another output of this run" in refusal("run", TWO, "in", *FOLDERS, status=None)
    assert Image.open("s/a.png").size == (20, 15)


@pytest.mark.parametrize(
    ("second", "drafts"),
    [
        ("use p | invert | resize 60x60 fit=pad fill=9,8,7", True),
        ("box 3", True),
        ("use p | box 3", False),
        ("absdiff (use p | resize long=40)", False),
    ],
)
def test_a_draft_serves_results_that_all_start_by_shrinking(second, drafts):
    Image.fromarray(noise(12, 16, 3)).resize((800, 600), Image.BICUBIC).save("a.jpg")
    command = ("run", f"name p | resize long=40 | output a | {second} | output b", "a.jpg")
    pixfuse(*command, "-o", "a=a.npy", "-o", "b=b.npy")
    notes = pixfuse(*command, "-o", "a=da.npy", "-o", "b=db.npy", "--decode", "draft").stderr
    assert ("does nothing" in notes) != drafts
    for name in ("a.npy", "b.npy"):
        distance = np.abs(np.load(name).astype(int) - np.load("d" + name)).mean()
        assert 0 < distance < 4 if drafts else distance == 0


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        (TWO, "", "small has nowhere to go; add -o small=PATH"),
        (TWO, "-o small=s.png", "mask has nowhere to go"),
        (TWO, "-o out/", "say which goes where, with -o small=PATH -o mask=PATH"),
        (TWO, "--in-place", "only one can replace an input"),
        (TWO, "-o small=s.png -o msak=m.png", "no output is named 'msak'"),
        (TWO, "-o small=s.png -o SMALL=t.png", "-o for small is given twice"),
        (TWO, "-o small= -o mask=m.png", "nothing after"),
        (
            TWO,
            "-o small=x.png -o mask=./x.png",
            "small of in/a.png and mask of in/a.png would both",
        ),
        (TWO, "-o small=x/ -o mask=./x/", "would both become"),
        (TWO, "-o small=- -o mask=-", "would both become"),
        (TWO, "-o small=s.png -o mask=in/a.png", "would overwrite the input"),
        (TWO, "-o small=s.png -o mask=m.y4m", "for every output or for none"),
        (TWO + " | invert", "-o small=s.png -o mask=m.png", "must end in one"),
        (COUNTED, "-o small=s.png -o mask=m.png -o area=a.csv", "area is a measurement"),
        (COUNTED, "-o small=s.png -o mask=-", "measurements go to standard output"),
        ("invert | output a", "-o a=a.png -o b.png", "two places"),
        ("count | output a | stats | output b", "-o x.png", "all outputs are measurements"),
        ("count | output frame", "", "another name"),
        (TWO, "-o small=s.jpg -o mask=m.png --save small=quality=9", "as in small:quality=9"),
        (TWO, "-o small=s.jpg -o mask=m.png --save quality=9", "output mask: PNG has no use"),
        ("invert | output a", "-o date=2024/", "put ./ before it"),
        ("name photo | use phoot", "-o b.png", "did you mean 'photo'?"),
        ("invert", "-o a.png -o b.png", "-o is given twice"),
    ],
)
def test_wrong_flags_are_refused_before_any_work(text, flags, words):
    assert words in refusal("run", text, "in/a.png", *flags.split())
    assert os.listdir() == ["in"]


@needs_ffmpeg
class TestClips:
    def test_a_clip_and_frames_from_one_reading(self):
        make("c.mkv")
        pixfuse("run", TWO, "c.mkv", "-o", "small=f/%02d.png", "-o", "mask=m.y4m")
        pixfuse("run", SMALL, "c.mkv", "-o", "f1/%02d.png")
        pixfuse("run", MASK, "c.mkv", "-o", "m1.y4m")
        assert len(files_in("f")) == 10
        assert files_in("f") == files_in("f1")
        assert Path("m.y4m").read_bytes() == Path("m1.y4m").read_bytes()

    def test_each_clip_keeps_the_sound(self):
        clip = clapperboard("c.mkv", "-c:a flac")
        text = "output a | resize 16x16 | output b"
        pixfuse("run", text, clip, "-o", "a=a.mkv", "-o", "b=b.mkv")
        for name in ("a.mkv", "b.mkv"):
            assert tone_after_flash(name) == pytest.approx(0, abs=0.01)

    def test_images_join_into_each_clip(self):
        text = "rgb | resize 32x32 | output a | invert | output b"
        pixfuse("run", text, "in", "-o", "a=a.y4m", "-o", "b=b.y4m")
        assert frames_of("a.y4m").shape == frames_of("b.y4m").shape == (2, 32, 32, 3)

    @pytest.mark.parametrize("first", ["%d", "0%d"])
    def test_patterns_that_would_meet_are_refused(self, first):
        make("c.mkv")
        flags = ("-o", f"small=f/{first}.png", "-o", "mask=f/%02d.png")
        assert "would both become" in refusal("run", TWO, "c.mkv", *flags)
