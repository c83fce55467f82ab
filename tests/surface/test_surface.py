"""Runs what later releases must keep working, and checks that it leaves no public name out."""

import inspect
import os
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

import pixfuse as pf
from clips import needs_ffmpeg
from program import PROGRAM, pixfuse, refusal

HERE = Path(__file__).parent
CPP_PROGRAM = PROGRAM.parent / "tests" / "surface"
SETTINGS = {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", "SDL_VIDEODRIVER": "dummy"}


@needs_ffmpeg
@pytest.mark.parametrize("program", [CPP_PROGRAM, HERE / "surface.sh"], ids=lambda path: path.name)
def test_a_program_of_the_first_release_works(program):
    subprocess.run([program], env=os.environ | SETTINGS, check=True, timeout=300)


def test_the_cpp_program_calls_every_exported_function():
    def functions(path, kind):
        listing = subprocess.check_output(["nm", "-DC", path], text=True)
        return set(re.findall(rf" {kind} (pixfuse::.*)", listing))

    exported = functions(PROGRAM.parent / "libpixfuse.so", "T")
    assert len(exported) > 100
    private = {name for name in exported if re.search(r"::State\b|::state\(", name)}
    # These are declared in include/pixfuse/internal, which is not installed.
    private |= {name for name in exported if name.startswith("pixfuse::jobs::")}
    assert exported - private - functions(CPP_PROGRAM, "U") == set()


def test_the_shell_script_gives_every_flag_to_every_command():
    script = (HERE / "surface.sh").read_text().replace("\\\n", "")

    def offers(*words):
        return set(re.findall(r"^\S+", pixfuse("complete", "--", *words).text, re.M))

    for command in offers(""):
        uses = re.findall(rf"pixfuse {command} .*", script)
        assert uses, command
        assert (
            offers(command, "--") - {"--help", *re.findall(r"--[a-z-]+", " ".join(uses))} == set()
        )


def test_the_python_script_works_and_names_everything():
    dask = pytest.importorskip("pixfuse.dask")
    given = {}
    for step, values in runpy.run_path(str(HERE / "surface.py"))["STEPS"]:
        given.setdefault(step, {"self"}).update(values)
    for step, names in given.items():
        assert set(inspect.signature(getattr(pf.Pipeline, step)).parameters) == names

    def public(owner):
        return {name: value for name, value in vars(owner).items() if not name.startswith("_")}

    def names_in(value):
        if inspect.isfunction(value):
            parameters = inspect.signature(value).parameters.values()
            return {each.name for each in parameters if each.kind != each.VAR_KEYWORD} - {"self"}
        if not inspect.isclass(value) or value is pf.DeviceArray:
            return set(public(value)) if inspect.isclass(value) else set()
        calls = ["__call__"] if value is pf.Prepared else ["__call__", "__init__"]
        members = [*public(value).values(), *map(vars(value).get, calls)]
        return set(public(value)).union(*map(names_in, members))

    things = public(pf) | {name: getattr(dask, name) for name in dask.__all__}
    names = set(things).union(*map(names_in, things.values()))
    assert names - set(re.findall(r"\w+", (HERE / "surface.py").read_text())) == set()


def pgm(level):
    return b"P5\n1 1\n255\n" + bytes([level])


def test_a_journal_of_the_first_release_is_resumed():
    """Its run died while it recorded that `unrecorded` was replaced. Level 10 is an original."""
    Path("work").mkdir()
    shutil.copy(HERE / "journal-1.txt", "work/.pixfuse-journal")
    files = {"done": 30, "line\nbreak": 30, "unrecorded": 30, "pending": 10, "waiting": 10}
    for name, level in files.items():
        Path(f"work/{name}.pgm").write_bytes(pgm(level))
    Path("dark.pgm").write_bytes(pgm(5))
    command = ("run", "box 3 | subtract $dark | multiply $gain", "work", "--in-place", "--resume")
    command += ("--set", "dark=@dark.pgm", "--orient=false", "--save", "bits=8", "--set")
    assert "another pipeline or options" in refusal(*command, "gain=7")
    pixfuse(*command, "gain=6")
    assert {Path(f"work/{name}.pgm").read_bytes() for name in files} == {pgm(30)}
