import os
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from scenes import focus, frame, scene, sweep

SVG = {"": "http://www.w3.org/2000/svg"}


def plot_of(name, frames, *flags):
    with open(name, "wb") as file:
        np.save(file, frames[..., None])
    result = focus(name, "--plot", "plot.svg", *flags)
    return result, ElementTree.parse("plot.svg").getroot()


def test_the_plot_puts_each_score_where_its_axes_say():
    result, svg = plot_of("a.npy", sweep(4), "--start", "10", "--step", "2", "--unit", "µm")
    texts = {text.text: text for text in svg.findall("text", SVG)}
    assert {"position (µm)", "focus score (smoothed)", "peak 18.00 µm"} <= texts.keys()
    assert any(text.startswith("ok: ") for text in texts)

    marks = np.array([[float(c.get(a)) for a in ("cx", "cy")] for c in svg.findall("circle", SVG)])
    assert marks[[0, 5, 10], 0] == pytest.approx(
        [float(texts[z].get("x")) for z in ("10", "20", "30")]
    )
    ticks = [t for t in texts.values() if t.get("text-anchor") == "end"]
    line = np.polyfit([float(t.text) for t in ticks], [float(t.get("y")) - 4 for t in ticks], 1)
    assert marks[:, 1] == pytest.approx(np.polyval(line, result["scores"]), abs=0.05)


def test_the_plot_names_its_data_without_the_folders_above():
    os.mkdir("private")
    _, svg = plot_of("private/a.npy", sweep(4))
    assert svg.find("title", SVG).text == "Focus of a.npy"


def test_a_name_stays_text_in_the_plot():
    name = os.fsdecode(b'<script>&"\x01\xff\xed\xa0\x80\xc3\xa9.npy')
    _, svg = plot_of(name, sweep(4), "--unit", "<b>")
    assert svg.find("title", SVG).text == 'Focus of <script>&"' + 5 * "\ufffd" + "é.npy"
    assert {child.tag.split("}")[1] for child in svg} == {"title", "rect", "text", "path", "circle"}


@pytest.mark.parametrize("shape", [(1, 8, 8), (5, 8, 8), (300, 9, 900), (2, 900, 9)])
def test_blank_sweeps_of_any_shape_are_drawn(shape):
    _, svg = plot_of("a.npy", np.zeros(shape, np.uint8), "--map", "map.png")
    assert "nan" not in ElementTree.tostring(svg).decode()
    assert not any(text.text.startswith("peak") for text in svg.findall("text", SVG))
    assert max(Image.open("map.png").size) > 1600


def yellowness(columns, rows):
    """Of each cell of the map of a 4:3 picture. It rises along the colour scale."""
    pixels = np.asarray(Image.open("map.png"), float)[24:1224, 24:1624]
    cells = (pixels[..., 1] - pixels[..., 2]).reshape(rows, -1, columns, 1600 // columns)
    return np.median(cells, axis=(1, 3))


def test_the_map_of_a_sweep_shows_a_tilt():
    subject = scene(120, 160)
    tilted = np.array(
        [
            np.hstack([frame(i - 2 - 2 * x, subject)[:, 40 * x : 40 * x + 40] for x in range(4)])
            for i in range(11)
        ]
    )
    np.save("a.npy", tilted[..., None])
    result = focus("a.npy", "--map", "map.png", "--grid", "4x3")
    assert [[cell["best"] for cell in row] for row in result["cells"]] == [[2, 4, 6, 8]] * 3
    assert (np.diff(yellowness(4, 3), axis=1) > 10).all()

    legend = np.asarray(Image.open("map.png"))[1319, 48:848]
    assert legend[0].tolist() == [68, 1, 84]
    assert legend[-1].tolist() == pytest.approx([253, 231, 37], abs=1)


def test_the_map_of_one_frame_shows_where_it_is_sharp():
    subject = scene(120, 160)
    picture = frame(4, subject)
    picture[40:80, 80:120] = frame(0, subject)[40:80, 80:120]
    np.save("a.npy", picture)
    result = focus("a.npy", "--map", "map.png", "--grid", "4x3")
    assert np.argmax([[cell["score"] for cell in row] for row in result["cells"]]) == 6
    assert np.argmax(yellowness(4, 3)) == 6
    assert Image.open("map.png").getpixel((1024, 624)) == (253, 231, 37), "the scale's top colour"
