"""`pixfuse run` on folders and lists."""

import os
import random
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from folders import levels, put, rows, start, tree
from program import noise, pixfuse, refusal


def files(*arguments, **more):
    return [row["file"] for row in rows("count", *arguments, **more)]


def test_subfolders_are_mirrored():
    for name, level in {"a.npy": 1, "day 1/a.npy": 2, "day 1/late/b.npy": 3}.items():
        put(f"in/{name}", level)
    result = pixfuse("run", "add 10", "in", "-o", "out")
    assert levels("out") == {"a.npy": 11, "day 1/a.npy": 12, "day 1/late/b.npy": 13}
    assert re.fullmatch(r"pixfuse: 3 of 3 inputs were done in .*s, .* a second\n", result.stderr)


def test_folders_are_in_natural_order_and_named_files_in_the_order_given():
    huge = "9" * 30
    names = ["a/z", "B", "z1", "z02", "z2", "Z3", "z10/a", "z10a", f"z{huge}", f"z1{huge}"]
    for name in random.Random(1).sample(names, len(names)):
        put(f"in/{name}.npy", 1)
    assert files("in/") == [f"in/{name}.npy" for name in names]
    assert files("in/z2.npy", "in/a", "in/z1.npy") == ["in/z2.npy", "in/a/z.npy", "in/z1.npy"]


@pytest.mark.parametrize("threads", [1, 7])
def test_results_come_in_input_order_however_long_each_takes(threads):
    generator = np.random.default_rng(3)
    expected = []
    for index in range(60):
        side, pages = generator.choice([2, 300]), generator.integers(1, 5)
        stack = generator.integers(0, 3, (pages, side, side, 1), np.uint8)
        put(f"in/{index}.npy", stack)
        expected += [(f"in/{index}.npy", n, np.count_nonzero(page)) for n, page in enumerate(stack)]
    printed = rows("count", "in", "--threads", threads)
    assert [tuple(row.values()) for row in printed] == expected


def test_order_holds_when_more_waits_than_may_be_kept():
    for index in range(4):
        put(f"in/{index}.npy", np.full((300, 2, 2, 3), index, np.uint8))
    printed = rows("histogram", "in", "--threads", 4)
    found = [(row["histogram"][0].index(4), row["frame"]) for row in printed]
    assert found == [(index, page) for index in range(4) for page in range(300)]


def test_junk_is_passed_over_and_counted():
    put("in/a.npy", 1)
    for name in ["Thumbs.db", ".DS_Store", "._a.jpg", "notes.txt", "more.TXT", ".git/b.npy"]:
        put(f"in/{name}", b"junk")
    os.mkfifo("in/pipe.png")
    os.symlink("..", "in/.up")
    os.symlink(".", "in/loop")
    summary = pixfuse("run", "", "in", "-o", "out").stderr
    assert summary.endswith("; 8 passed over (5 hidden, 2 .txt, 1 .png)\n")
    assert tree("out") == ["a.npy"]


def test_an_image_is_found_by_its_content():
    os.mkdir("in")
    for name in ["IMG1", "scan.001", "scan.002"]:
        Image.fromarray(noise(4, 6)).save(f"in/{name}", "png")
    Image.fromarray(noise(4, 6)).save("in/web.jfif", "jpeg")
    pixfuse("run", "", "in", "-o", "out")
    assert tree("out") == ["IMG1.png", "scan.001.png", "scan.002.png", "web.jpg"]


def test_a_photo_that_cannot_be_read_is_named_and_spoils_no_other():
    put("in/a.heic", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(100))
    put("in/a.npy", 1)
    put("in/b.jpg", b"not a picture")
    Image.fromarray(noise(200, 200, 3)).save("in/cut.jpg")
    os.truncate("in/cut.jpg", 9000)
    os.symlink("gone", "in/link.png")
    lines = refusal("run", "", "in", "-o", "out", "--format", "png", status=1).splitlines()
    assert [line.split(": ")[1] for line in lines[:-1]] == [
        f"in/{name}" for name in ("a.heic", "b.jpg", "cut.jpg", "link.png")
    ]
    assert "HEIC" in lines[0]
    assert "truncated" in lines[2]
    assert re.search("1 of 5 inputs were done.*; 4 failed$", lines[-1])
    assert tree("out") == ["a.png"]


def test_a_pipeline_that_does_not_suit_one_image_is_that_images_failure():
    put("in/large.npy", noise(20, 20))
    put("in/small.npy", noise(4, 4))
    assert "in/small.npy" in refusal("run", "crop 8 at=2,2", "in", "-o", "out", status=1)
    assert tree("out") == ["large.npy"]


def test_a_folder_without_images_is_a_failure():
    put("in/notes.txt", b"nothing")
    assert "no image among the inputs; 1 passed" in refusal("run", "", "in", "-o", "o", status=1)
    assert not Path("o").exists()


def test_names_that_collide_are_refused_before_any_work():
    for name in ("in/0.npy", "in/sub/a.jpg", "in/sub/a.png"):
        put(name, 1)
    for shard in ("0/2", "1/2"):
        message = refusal("run", "", "in", "-o", "out", "--format", "pgm", "--shard", shard)
        assert "in/sub/a.jpg and in/sub/a.png would both become out/sub/a.pgm" in message
    assert not Path("out").exists()


def test_outputs_inside_the_input_folder_are_never_read():
    put("in/a.npy", 1)
    os.symlink("out", "in/also out")
    for _ in range(2):
        pixfuse("run", "add 1", "in", "-o", "in/out")
        assert levels("in/out") == {"a.npy": 2}


def test_outputs_beside_their_inputs_are_never_read():
    put("in/a.npy", 1)
    for _ in range(2):
        summary = pixfuse("run", "add 1", "in", "-o", "in", "--format", "png").stderr
        assert np.asarray(Image.open("in/a.png")).max() == 2
    assert "1 passed over (1 written before)" in summary
    # Once it is changed, it is the user's.
    Image.fromarray(noise(4, 4)).save("in/a.png")
    assert "a.png" in refusal("run", "add 1", "in", "-o", "in", "--format", "png")


def test_an_output_that_is_a_link_to_an_input_is_refused():
    put("in/a.npy", 1)
    os.symlink("in", "out")
    assert "would overwrite the input in/a.npy" in refusal("run", "add 1", "in", "-o", "out")
    assert levels("in") == {"a.npy": 1}


@pytest.mark.parametrize(
    "text",
    [
        b"in/b.npy\n\nin/sub\nin/a.npy",
        b"\xef\xbb\xbfin/b.npy\r\nin/sub/\r\nin/a.npy\r\n",
        b"in/b.npy\0in/sub\0in/a.npy\0",
        "in/b.npy\r\nin/sub\r\nin/a.npy\r\n".encode("utf-16"),
    ],
)
def test_lists(text):
    for name in ("a", "b", "sub/c"):
        put(f"in/{name}.npy", 1)
    put("list", text)
    assert files("--from", "list") == ["in/b.npy", "in/sub/c.npy", "in/a.npy"]


def test_a_list_from_standard_input_follows_the_other_inputs():
    put("a\n.npy", 1)
    put("b.npy", 1)
    assert files("--from", "-", "b.npy", stdin=b"a\n.npy\0") == ["b.npy", "a\n.npy"]
    assert "only once" in refusal("run", "count", "-", "--from", "-")
    assert "--from gone: No such file" in refusal("run", "count", "--from", "gone", status=1)


def test_odd_names_survive_a_run_and_its_journal():
    names = ["a b", "line\nbreak", "back\\n", "=1+1", "$(x)", "-o", "%d", "é" * 120, "caf\udce9"]
    for level, name in enumerate(names):
        put(f"in/{name}/{name}.npy", level)
    pixfuse("run", "", "in", "-o", "out")
    assert levels("out") == levels("in")
    assert "9 done before" in pixfuse("run", "", "in", "-o", "out", "--resume").stderr


def test_a_name_cannot_command_the_terminal():
    put("in/a\x1b[2J.png", b"bad")
    assert "in/a?[2J.png" in refusal("run", "count", "in", status=1)


def test_a_dry_run_changes_nothing():
    put("in/a.npy", 1)
    put("in/sub/=b\n.npy", 2)
    arguments = ("", "in", "-o", "out", "--format", "png", "--dry-run")
    result = pixfuse("run", *arguments)
    assert result.text == "in/a.npy -> out/a.png\nin/sub/=b?.npy -> out/sub/=b?.png\n"
    assert result.stderr == "pixfuse: 2 would be done\n"
    assert rows(*arguments)[1] == {"file": "in/sub/=b\n.npy", "output": "out/sub/=b\n.png"}
    pixfuse("run", "invert", "in", "--in-place", "--dry-run")
    assert os.listdir() == ["in"]
    assert sorted(os.listdir("in")) == ["a.npy", "sub"]
    assert levels("in")["a.npy"] == 1


def test_each_file_is_in_one_shard_however_they_are_listed():
    names = [f"in/{index}.npy" for index in range(60)]
    for name in names:
        put(name, 1)
    shards = [files("in", "--shard", f"{index}/3") for index in range(3)]
    assert sorted(name for shard in shards for name in shard) == sorted(names)
    assert min(map(len, shards)) >= 10
    assert files(*reversed(names), "--shard", "0/3") == shards[0][::-1]
    # Nor does it matter where the folder is mounted, or what has arrived since.
    os.rename("in", "mnt")
    put("mnt/00.npy", 1)
    later = files("mnt", "--shard", "1/3")
    assert [name.replace("mnt", "in") for name in later if name != "mnt/00.npy"] == shards[1]


def test_shards_share_an_output_folder_and_its_journal():
    for index in range(200):
        put(f"in/{index % 3}/{index}.npy", index)
    shards = [start("", "in", "-o", "out", "--shard", f"{index}/4") for index in range(4)]
    assert [(shard.communicate()[0], shard.returncode) for shard in shards] == [(b"", 0)] * 4
    assert levels("out") == levels("in")
    assert "200 done before" in pixfuse("run", "", "in", "-o", "out", "--resume").stderr


@pytest.mark.parametrize("shard", ["4/4", "1", "-1/2", "0/0", "a/b"])
def test_a_wrong_shard_is_refused(shard):
    assert "counts from 0" in refusal("run", "count", "a.npy", f"--shard={shard}")


def test_a_note_comes_once_and_quiet_leaves_only_errors():
    for name in "abc":
        put(f"in/{name}.npy", np.zeros((4, 4), np.uint16))
    note, summary = pixfuse("run", "", "in", "-o", "out", "--format", "jpg").stderr.splitlines()
    assert note.startswith("pixfuse: note: in/a.npy: u16 was scaled")
    assert "3 of 3" in summary
    assert pixfuse("run", "", "in", "-o", "out", "--format", "jpg", "--quiet").stderr == ""
    put("in/d.npy", b"bad")
    (error,) = refusal("run", "", "in", "-o", "out", "-q", status=1).splitlines()
    assert "in/d.npy" in error
