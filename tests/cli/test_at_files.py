"""`@FILE`: pipelines and kernels, as people and spreadsheets save them."""

import json
from pathlib import Path

import pytest

from program import pixfuse, refusal


def parsed(pipeline):
    return json.loads(pixfuse("explain", pipeline, "--size", "9x9", "--json").text)["pipeline"]


def save(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_any_editor(encoding, line_end):
    save("k.csv", "Größe\n1,2\n3,4\n".replace("\n", line_end), encoding)
    steps = "# für @anna\ngray # not @this\n\nconvolve @k.csv\n# the end"
    save("steps.txt", steps.replace("\n", line_end), encoding)
    assert parsed("@steps.txt") == "gray | convolve 1,2/3,4"


@pytest.mark.parametrize(
    "table",
    [
        "1,-2.5,3\n4,5,0.125",
        "1, -2.5, +3,\n\n4, 5, 1.25e-1,\n,,,\n",
        "1\t-2.5\t3\n4\t5\t0.125\n",
        "1\t-2,5\t3\n4\t5\t0,125\n",
        "1;-2,5;3\n4;5;0,125\n",
        "  1  -2.5  3\n  4   5    0.125\n",
        '"1","-2,5","3"\n"4","5","0,125"\n',
        "sep=;\n1;-2.5;3\n4;5;0.125\n",
        "Sharpen; 3x2, second try\n\nleft,middle,right\n1,-2.5,3\n4,5,0.125\n",
        ",,,\n,1,-2.5,3\n,4,5,0.125\n",
        "# 1,2,3\n1,-2.5,3 # top\n4,5,0.125\n#\n",
        "1,\u22122.5,\u00a03\n4,5,0.125\n",
    ],
)
def test_any_table(table):
    save("k.csv", table)
    assert parsed("convolve @k.csv") == "convolve 1,-2.5,3/4,5,0.125"


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("1,2,1\n\n2,4\n", "line 3: this row has 2 numbers, but line 1 has 3"),
        ("1,,1\n2,4,2\n", "line 1: a cell is empty"),
        ("l,2,1\n2,4,2\n", "line 1: 'l' is not a number"),
        ("#N/A,2,1\n2,4,2\n", "line 1: '#N/A' is not a number"),
        ("1/9,1/9\n1/9,1/9\n", "line 1: '1/9' is not a number"),
        ("1,2\n3,4\nTotal,10\n", "line 3: 'Total' is not a number"),
        ("1,2\n3,4|gray\n", "line 2: '4|gray' is not a number"),
        ("1\t1,024\n2\t3\n", "line 1: '1,024' could be thousands or a decimal"),
        ("1;1.024\n2;3\n", "line 1: '1.024' could be thousands or a decimal"),
        ("0,25\n0,5\n0,25\n", "line 1: '0,25' could be two numbers"),
        ("1,2;3,4\n", "line 1: '1,2;3,4' could be several rows"),
        ("0,1,2\n1,2,1\n2,4,2\n1,2,1\n", "line 1: '0,1,2' is ambiguous"),
        ('Blur\n"0";"1"\n0,5;1\n1;0,5\n', """line 2: '"0";"1"' is ambiguous"""),
        (",0,1,2\n0,1,2,1\n", "line 1: ',0,1,2' is ambiguous"),
        ("0,1,2,1\n1,2,4,2\n2,1,2,1\n", "line 1: the first column is ambiguous"),
        ("1,2\n3,nan\n", "line 2: 'nan' is not a number"),
        ("A title\n", "there is no row of numbers"),
        ("", "there is no row of numbers"),
        ("PK\3\4\0", "this is not a text file"),
    ],
)
def test_a_doubtful_table_is_never_guessed_at(table, cause):
    save("k.csv", table)
    assert f"k.csv: {cause}" in refusal("explain", "convolve @k.csv")


@pytest.mark.parametrize(
    ("table", "kernel"),
    [
        ("0.0,1\n2,3\n4,5\n", "0,1/2,3/4,5"),  # as the refusal advises
        ("0,1,2\n-1,0,1\n-2,-1,0\n", "0,1,2/-1,0,1/-2,-1,0"),  # a diagonal Sobel kernel
        ("0\n1\n", "0/1"),
    ],
)
def test_taps_that_count_up_are_no_header(table, kernel):
    save("k.csv", table)
    assert parsed("convolve @k.csv") == f"convolve {kernel}"


def test_one_plain_decimal_settles_what_a_mark_means():
    save("k.csv", "1.024;2\n3;0.5\n")
    assert parsed("convolve @k.csv") == "convolve 1.024,2/3,0.5"


def test_files_stand_anywhere_and_are_found_beside_the_file_that_names_them():
    save("my jobs/my kernel.csv", "1,2,1")
    save("my jobs/blur.txt", "convolve kernel=@'my kernel.csv' border=wrap # soft")
    blur = "convolve 1,2,1 border=wrap"
    assert parsed("@my jobs/blur.txt") == blur
    assert parsed('gray|@"my jobs/blur.txt"|threshold 9') == f"gray | {blur} | threshold 9"


def test_a_mistake_names_the_file_and_line():
    save("k.csv", "1,2\n3,4\n")
    save("steps.txt", "convolve @k.csv\nbxo 3\n")
    assert "steps.txt: line 2: unknown step 'bxo'" in refusal("explain", "@steps.txt")


def test_files_that_cannot_be_used():
    save("loop.txt", "@loop.txt")
    save("empty.txt", "")
    save("huge.txt", " " * (16 << 20) + "gray")
    assert "nested more than 16 deep" in refusal("explain", "@loop.txt")
    assert "empty.txt: the file is empty" in refusal("explain", "@empty.txt")
    assert "limit of 16 MiB" in refusal("explain", "@huge.txt")
    assert "gone.csv: No such file" in refusal("explain", "convolve @gone.csv")
    assert "Is a directory" in refusal("explain", "convolve @.")
    assert "must follow @" in refusal("explain", "convolve @ k.csv")
    assert "never closed" in refusal("explain", "convolve @'k.csv")
