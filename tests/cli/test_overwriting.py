"""Which files a run may replace or remove, and which of its own it passes over."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from folders import JOURNAL, levels, open_when_read, put, rows, start, tree
from program import noise, npy_bytes, pixfuse, refusal


def picture(name, level=10, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", (8, 8), level).save(name, **options)


def contents(folder):
    return {name: Path(folder, name).read_bytes() for name in tree(folder)}


def clip(name, frames):
    frame = b"FRAME\n" + bytes([99]) * 16
    put(name, b"YUV4MPEG2 W4 H4 F25:1 Cmono\n" + frame * frames)


@pytest.mark.parametrize("more", [[], ["--dry-run"], ["--resume"]])
def test_the_cameras_own_file_is_not_replaced(more):
    for name in ("s/a.png", "s/b.png", "s/a.jpg"):
        picture(name)
    before = contents("s")
    command = ("run", "invert", "s/b.png", "s/a.png", "-o", "s/", "--format", "jpg")
    message = refusal(*command, *more)
    assert "s/a.jpg is in the way" in message
    assert "--overwrite" in message
    assert contents("s") == before
    assert sorted(os.listdir("s")) == list(before)
    pixfuse(*command, "--overwrite")
    assert Image.open("s/a.jpg").getpixel((0, 0)) == 245


def test_what_pixfuse_wrote_is_replaced_under_any_path_and_in_a_copy():
    put("in/sub/a.npy", 1)
    put("in/b.npy", 2)
    pixfuse("run", "", "in", "-o", "out")
    shutil.copytree("out", "copy", copy_function=shutil.copy)
    for folder in ("out", "copy"):
        pixfuse("run", "add 1", "in/sub/a.npy", "-o", f"{folder}/sub/")
        pixfuse("run", "add 2", "in", "-o", Path(folder).resolve())
        assert levels(folder) == {"b.npy": 4, "sub/a.npy": 3}


def edit_keeping_size_and_time():
    before = os.stat("out/a.npy")
    with open("out/a.npy", "r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"\x07")
    os.utime("out/a.npy", ns=(before.st_atime_ns, before.st_mtime_ns))


def link_to_nowhere():
    os.remove("out/a.npy")
    os.symlink("unmounted/a.npy", "out/a.npy")


@pytest.mark.parametrize(
    "change",
    [
        lambda: put("out/a.npy", 77),
        edit_keeping_size_and_time,
        lambda: os.remove(f"out/{JOURNAL}"),
        lambda: pixfuse("run", "add 1", "out", "--in-place"),
        lambda: pixfuse("run", "", "out", "--in-place"),
        lambda: pixfuse("run", "add 9", "a.npy", "-o", "out/a.npy"),
        link_to_nowhere,
    ],
    ids=["saved", "edited", "no journal", "in place", "in place, equal", "named", "link"],
)
def test_an_output_that_became_the_users_own_is_not_replaced(change):
    put("a.npy", 1)
    pixfuse("run", "", "a.npy", "-o", "out/")
    change()
    before = contents("out")
    assert "out/a.npy is in the way" in refusal("run", "add 3", "a.npy", "-o", "out/")
    assert contents("out") == before


def test_a_file_that_appears_during_the_run_is_not_replaced():
    os.mkfifo("a.npy")
    program = start("", "a.npy", "-o", "out/")
    pipe = open_when_read("a.npy")
    put("out/a.npy", 77)
    os.write(pipe, npy_bytes(noise(2, 2)))
    os.close(pipe)
    assert b"--overwrite" in program.communicate(timeout=60)[1]
    assert (program.returncode, levels("out")) == (1, {"a.npy": 77})


def test_the_names_that_focus_derives_follow_the_same_rule():
    for index in range(3):
        put(f"well/{index}.npy", noise(16, 16))
    command = ("focus", "well", "--best", "sharp/{name}.npy")
    for _ in range(2):
        pixfuse(*command)
    put("sharp/well.npy", 77)
    assert "sharp/well.npy is in the way" in refusal(*command)
    pixfuse(*command, "--overwrite")
    assert np.array_equal(np.load("sharp/well.npy"), noise(16, 16))


@pytest.mark.parametrize("name", ["book.pdf", "all.zip", "film.gif", "set.H5", "sub/x.docx"])
def test_a_name_like_a_files_does_not_become_a_folder(name):
    picture("in/a.png")
    assert "end the name in a slash" in refusal("run", "", "in", "-o", name)
    assert os.listdir() == ["in"]
    pixfuse("run", "", "in", "-o", f"{name}/")
    assert tree(name) == ["a.png"]


@pytest.mark.parametrize("name", ["out.v2", "run.2027", "scans.clean", "sigma0.5"])
def test_other_names_with_a_dot_do(name):
    picture("in/a.png")
    pixfuse("run", "", "in", "-o", name)
    assert tree(name) == ["a.png"]


@pytest.mark.parametrize(
    ("output", "frame"),
    [(["-o", "f/%04d.png"], "{:04}.png"), (["-o", "f/", "--format", "png"], "c-{:06}.png")],
)
def test_a_shorter_clip_leaves_no_stale_frames(output, frame):
    names = list(map(frame.format, range(10)))
    clip("c.y4m", 10)
    pixfuse("run", "", "c.y4m", *output)
    clip("c.y4m", 3)
    pixfuse("run", "", "c.y4m", *output, "--frames", "0:2")
    assert tree("f") == names
    picture(f"f/{names[7]}")
    picture(f"f/{frame.format(12)}")
    said = pixfuse("run", "", "c.y4m", *output).stderr
    assert tree("f") == [*names[:3], names[7], frame.format(12)]
    assert f"they stay: f/{names[7]}, f/{frame.format(12)}\n" in said

    clip("c.y4m", 8)
    before = contents("f")
    assert f"f/{names[7]} is in the way" in refusal("run", "invert", "c.y4m", *output)
    piped = Path("c.y4m").read_bytes()
    assert contents("f") == before
    pixfuse(
        "run",
        "",
        "-",
        "-o",
        f"f/{frame.replace('{:', '%').replace('}', 'd')}",
        stdin=piped,
        status=1,
    )
    assert contents("f")[names[7]] == before[names[7]]
    pixfuse("run", "", "c.y4m", *output, "--overwrite")
    assert tree("f") == [*names[:8], frame.format(12)]


def test_pages_are_numbered_as_frames_are():
    stack = noise(5, 6, 7, 3)
    for pages in (5, 2):
        put("stack.npy", stack[:pages])
        pixfuse("run", "", "stack.npy", "-o", "f/%d.png")
        assert np.array_equal([Image.open(f"f/{name}") for name in tree("f")], stack[:pages])
    picture("f/2.png")
    pixfuse("run", "", "stack.npy", "-o", "f/%d.png")
    put("stack.npy", stack)
    assert "f/2.png is in the way" in refusal("run", "", "stack.npy", "-o", "f/%d.png")
    pixfuse("run", "", "f/2.png", "-o", "100%d.png")
    assert os.path.exists("100%d.png")


def test_the_result_of_a_still_is_never_taken_for_a_frame():
    clip("c.y4m", 3)
    for name in ("c-000001.png", "c-000005.bmp", "c-1.png"):
        picture(name)
    into = ("-o", "out/", "--format", "png")
    for inputs in (["c.y4m", "c-000001.png"], ["c-000005.bmp", "c.y4m"]):
        assert "and a frame of c.y4m would both become" in refusal("run", "", *inputs, *into)
    assert not os.path.exists("out")
    pixfuse("run", "", "c-000005.bmp", *into)
    assert "c-000005.png" in pixfuse("run", "", "c.y4m", "c-1.png", *into).stderr
    assert len(tree("out")) == 5


def test_results_in_a_subfolder_are_no_inputs():
    put("ph/a.npy", 1)
    put("ph/may/b.npy", 2)
    pixfuse("run", "", "ph/may", "--in-place")
    pixfuse("run", "", "ph", "-o", "ph/small/")
    assert "2 passed over (2 written before)" in pixfuse("run", "", "ph", "-o", "ph/big/").stderr
    assert tree("ph/big") == ["a.npy", "may/b.npy"]

    def inputs(*given):
        return [row["file"] for row in rows("count", *given)]

    put("ph/small/a.npy", 9)
    pixfuse("run", "add 1", "ph/big/may", "--in-place")
    shutil.copytree("ph", "copy", copy_function=shutil.copy)
    for top in ("ph", "copy"):
        theirs = ["a.npy", "big/may/b.npy", "may/b.npy", "small/a.npy"]
        assert inputs(top) == [f"{top}/{name}" for name in theirs]
    assert inputs("ph/big") == ["ph/big/a.npy", "ph/big/may/b.npy"]


def test_a_film_takes_no_results_of_a_subfolder():
    for index in range(2):
        picture(f"ph/z{index}.png")
    pixfuse("run", "", "ph", "-o", "ph/copies/")
    pixfuse("run", "", "ph", "-o", "film.y4m")
    assert len(rows("count", "film.y4m")) == 2


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("a.jfif", "JPEG"),
        ("scan", "PNG"),
        ("scan.001", "TIFF"),
        ("misnamed.bmp", "PNG"),
        ("a.ts", "PNG"),
    ],
)
def test_each_file_keeps_its_format_in_place(name, kind):
    picture(f"t/{name}", format=kind)
    picture("t/b.png")
    pixfuse("run", "invert", "t", "--in-place")
    assert tree("t") == sorted([name, "b.png"])
    with Image.open(f"t/{name}") as result:
        assert (result.format, result.getpixel((0, 0))) == (kind, 245)


def test_pictures_in_a_row_stay_so_in_place():
    for level in (10, 20, 30):
        picture("one.png", level)
        with open("row.png", "ab") as row:
            row.write(Path("one.png").read_bytes())
    pixfuse("run", "invert", "row.png", "--in-place")
    assert Path("row.png").read_bytes().count(b"\x89PNG") == 3
    assert [row["max"] for row in rows("stats", "row.png")] == [[245], [235], [225]]
