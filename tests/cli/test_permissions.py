"""Modes, owners, attributes and links: of files in place, of outputs, and of the journal."""

import os
import shutil
import stat
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest
from PIL import Image

from folders import JOURNAL, levels, put, tree
from program import PROGRAM, noise, pixfuse, refusal

ANN, BOB, TEAM = 61001, 61002, 61100


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.fixture
def as_user(monkeypatch):
    """Gives the arguments that run the program as another user, in a folder that all may enter."""
    if os.geteuid() != 0:
        pytest.skip("only root can act as other users")
    if subprocess.run(["test", "-x", PROGRAM], user=ANN).returncode != 0:
        pytest.skip("other users cannot reach the program")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        monkeypatch.chdir(folder)
        yield lambda user, *groups: {"user": user, "group": user, "extra_groups": groups}


@pytest.mark.parametrize("bits", [0o444, 0o400])
def test_a_read_only_file_is_refused_in_place(bits):
    put("t/a.npy", 10)
    put("t/b.npy", 20)
    os.chmod("t/a.npy", bits)
    rehearsal = pixfuse("run", "add 1", "t", "--in-place", "--dry-run", status=1)
    assert rehearsal.text == "t/b.npy -> t/b.npy\n"
    cause = refusal("run", "add 1", "t", "--in-place", "--allow-loss", status=1).splitlines()[0]
    assert cause.startswith("pixfuse: t/a.npy: it is read-only")
    assert cause in rehearsal.stderr
    assert levels("t") == {"a.npy": 10, "b.npy": 21}


def test_links_out_of_a_folder_are_passed_over_in_place():
    for name in ("t/a.npy", "away/b.npy", "away/deep/c.npy", "t2/d.npy"):
        put(name, 10)
    os.symlink("../away/b.npy", "t/b.npy")
    os.symlink("../away/deep", "t/deep")
    os.symlink("../t2/d.npy", "t/d.npy")  # its folder's name starts as this one's does
    os.symlink("a.npy", "t/again.npy")
    said = pixfuse("run", "add 1", "t", "--in-place").stderr
    assert "t/b.npy: it is passed over, since a link leads out of the folder" in said
    assert "4 passed over (4 linked)" in said
    assert levels("t")["a.npy"] == 11
    assert set(levels("away").values()) == set(levels("t2").values()) == {10}
    assert os.path.islink("t/again.npy")

    pixfuse("run", "add 1", "t", "-o", "out/")
    assert len(tree("out")) == 5
    pixfuse("run", "add 1", "t/b.npy", "--in-place")  # whoever names a link means its file
    assert levels("away")["b.npy"] == 11


def access_list(user):
    """Linux's form of u::rw,u:USER:r,g::-,m::r,o::-."""
    entries = [(1, 6, -1), (2, 4, user), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def attributes(path):
    return {name: os.getxattr(path, name) for name in os.listxattr(path)}


def test_extended_attributes_are_kept_in_place():
    put("t/a.npy", 10)
    put("t/plain.npy", 10)
    try:
        os.setxattr("t/a.npy", "user.xdg.tags", b"holiday")
        os.setxattr("t/a.npy", "user.empty", b"")
        os.setxattr("t/a.npy", "system.posix_acl_access", access_list(ANN))
        os.setxattr("t", "system.posix_acl_default", access_list(BOB))
    except OSError:
        pytest.skip("this file system has no extended attributes")
    before = [(attributes(f"t/{name}"), mode(f"t/{name}")) for name in tree("t")]
    pixfuse("run", "add 1", "t", "--in-place")
    assert set(levels("t").values()) == {11}
    assert [(attributes(f"t/{name}"), mode(f"t/{name}")) for name in tree("t")] == before


def owner(path):
    return os.stat(path).st_uid, os.stat(path).st_gid


def test_an_owner_is_kept_or_the_file_is_refused(as_user):
    put("t/a.npy", 10)
    os.chown("t/a.npy", ANN, TEAM)
    os.chmod("t/a.npy", 0o666)
    os.chmod("t", 0o777)
    command = ("run", "add 1", "t/a.npy", "--in-place")
    for more in ([], ["--dry-run"]):
        assert "its owner cannot be kept" in refusal(
            *command, *more, status=1, **as_user(BOB, TEAM)
        )
        assert "its group cannot be kept" in refusal(*command, *more, status=1, **as_user(ANN))
    pixfuse(*command)
    pixfuse(*command, **as_user(ANN, TEAM))
    assert (levels("t"), owner("t/a.npy"), mode("t/a.npy")) == ({"a.npy": 12}, (ANN, TEAM), 0o666)


@pytest.mark.parametrize("bits", [0o777, 0o1777, 0o770, 0o2770])
def test_users_share_an_output_folder(as_user, bits):
    put("a.npy", 1)
    put("b.npy", 2)
    os.mkdir("out")
    os.chown("out", 0, TEAM)
    os.chmod("out", bits)
    for name, user in (("a.npy", ANN), ("b.npy", BOB)):
        pixfuse("run", "", name, "-o", "out/", umask=0o022, **as_user(user, TEAM))
    assert mode(f"out/{JOURNAL}") & 0o002 == bits & 0o002
    assert "2 done before" in pixfuse("run", "", "a.npy", "b.npy", "-o", "out", "--resume").stderr


def test_a_journal_that_is_another_users_alone_is_taken_over(as_user):
    put("a.npy", 1)
    put("b.npy", 2)
    pixfuse("run", "", "a.npy", "-o", "out/")
    os.chmod("out", 0o777)
    assert mode(f"out/{JOURNAL}") & 0o022 == 0
    pixfuse("run", "", "b.npy", "-o", "out/", **as_user(BOB))
    assert "2 done before" in pixfuse("run", "", "a.npy", "b.npy", "-o", "out", "--resume").stderr


@pytest.mark.parametrize(("umask", "bits"), [(0o022, 0o1777), (0o077, 0o777)])
def test_a_folder_may_be_shared_after_its_first_run(as_user, umask, bits):
    put("a.npy", 1)
    put("b.npy", 2)
    pixfuse("run", "", "a.npy", "-o", "out/", umask=umask)
    os.chmod("out", bits)
    for level in (3, 4):
        pixfuse("run", f"add {level}", "b.npy", "-o", "out/", **as_user(BOB))
    assert levels("out") == {"a.npy": 1, "b.npy": 6}
    assert "chmod go+rw" in refusal("run", "", "out/b.npy", "--in-place", status=1, **as_user(BOB))


def test_a_dry_run_sees_a_folder_that_cannot_be_written(as_user):
    put("t/a.npy", 1)
    os.chown("t/a.npy", ANN, ANN)
    command = ("run", "", "t", "--in-place", "--dry-run")
    assert "its folder cannot be written" in refusal(*command, status=1, **as_user(ANN))


def test_a_link_up_the_tree_gives_no_inputs():
    put("p/share/a.npy", 1)
    put("p/private/b.npy", 2)
    os.symlink("..", "p/share/up")
    pixfuse("run", "", "p/share", "-o", "out/")
    assert tree("out") == ["a.npy"]


def test_a_link_in_the_journals_place_is_not_written_through():
    put("a.npy", 1)
    put("precious.txt", b"words")
    os.mkdir("out")
    os.symlink("../precious.txt", f"out/{JOURNAL}")
    assert JOURNAL in refusal("run", "", "a.npy", "-o", "out/", status=1)
    assert Path("precious.txt").read_bytes() == b"words"


@pytest.mark.parametrize(("bits", "expected"), [(0o600, 0o600), (0o640, 0o640), (0o777, 0o644)])
def test_an_output_is_no_more_open_than_its_input(bits, expected):
    os.mkdir("in")
    for index in range(3):
        Image.fromarray(noise(32, 32 + index)[:, :32]).save(f"in/{index}.png")
    pixfuse("run", "", "in", "-o", "clip.y4m")
    shutil.copy("in/0.png", "older.png")
    os.chmod("older.png", 0o644)
    for name in ("in/1.png", "clip.y4m"):
        os.chmod(name, bits)
    commands = {
        "new.png": "run invert in/1.png -o new.png",
        "older.png": "run invert in/1.png -o older.png",
        "out/1.png": "run invert in -o out/",
        "film.y4m": "run invert in -o film.y4m",
        "f/2.png": "run invert clip.y4m -o f/%d.png",
        "best.png": "focus in --best best.png",
        "map.png": "focus in --map map.png",
        "r.y4m": "live invert clip.y4m --no-window --record r.y4m",
    }
    for output, command in commands.items():
        pixfuse(*command.split(), umask=0o022)
        assert mode(output) == expected, command
    piped = Path("in/1.png").read_bytes()
    pixfuse("run", "", "-", "-o", "piped.png", stdin=piped, umask=0o022)
    assert mode("piped.png") == 0o644
