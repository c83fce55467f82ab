"""Uses every public name of the Python package, and every argument by its name.

Later releases must pass it as it stands, so add to it, and change nothing. It writes in the current
folder.
"""

import contextlib
import os
import pickle

import numpy as np

import pixfuse as pf
from pixfuse.dask import FileResult, map_chunks, map_files

board = np.uint8(np.add(*np.mgrid[:24, :32] // 4) % 2 * -160 + 200)
colour = np.dstack([board] * 3)
style = {"layout": None, "order": "rgb", "alpha": False}
engine = {"device": "cpu", "threads": 1, "max_pixels": 10**7}

# Steps: the arguments that fill each parameter, in Python and as text.
EDGE = {"border": "constant", "fill": 9}
STEPS = [
    *((name, {}) for name in ("gray", "rgb", "invert", "planar", "histogram", "stats", "count")),
    ("threshold", {"level": 100, "invert": True}),
    ("histogram", {"range": (10, 200)}),
    ("gaussian", {"sigma": 6, "like": "opencv"}),
    ("posterize", {"bits": 3}),
    ("mix", {"matrix": (0.5, 0.5, 0)}),
    ("expr", {"formula": "v*2", "type": "u16"}),
    ("sharpen", {"sigma": 6, "like": "opencv"}),
    ("levels", {"range": (10, 200), "gamma": 2}),
    ("convert", {"type": "u16", "scale": 2}),
    ("convert", {"type": "u16", "bits": 12}),
    ("normalize", {"preset": "imagenet"}),
    ("normalize", {"mean": 0.5, "std": 0.25}),
    ("channels", {"indices": (2, 0, 1)}),
    ("flatten", {"colour": "black"}),
    *((name, {"operand": 3, "scale": 2}) for name in ("add", "subtract", "absdiff")),
    *((name, {"operand": 3, "scale": 2}) for name in ("multiply", "divide")),
    ("mask", {"operand": 1}),
    ("flatfield", {"flat": "$flat", "dark": 5}),
    ("convolve", {"kernel": (1, 2, 1), "divisor": 3, "offset": 1, **EDGE}),
    ("box", {"size": 3, **EDGE}),
    ("gaussian", {"sigma": 1, "size": 5, **EDGE}),
    ("sharpen", {"sigma": 2, "amount": 0.5, **EDGE}),
    ("sobel", {"axis": "x", **EDGE}),
    ("laplacian", EDGE),
    ("median", {"size": 3, **EDGE}),
    *((name, {"size": 3, "shape": "disk", **EDGE}) for name in ("erode", "dilate")),
    *((name, {"size": 3, "shape": "disk", **EDGE}) for name in ("open", "close")),
    ("adaptive", {"size": 5, "offset": 2, **EDGE}),
    ("sauvola", {"size": 5, "k": 0.3, "range": 100, **EDGE}),
    ("resize", {"size": 40, "fit": "pad", "fill": 9, "enlarge": False}),
    ("resize", {"scale": 0.5, "filter": "cubic", "antialias": False}),
    *(("resize", {side: 10}) for side in ("width", "height", "long", "short")),
    ("resize", {"short": 10, "max": 12, "like": "pillow"}),
    ("resize", {"multiple": 4, "min_area": 16, "max_area": 400}),
    ("letterbox", {"size": 16, "fill": 9}),
    ("patches", {"size": 4, "merge": 2, "repeat": 2}),
    ("crop", {"size": 9, "round": "down"}),
    ("pad", {"to": 40, "anchor": "centre"}),
    ("pad", {"multiple": 5}),
    ("rotate", {"degrees": 90, "canvas": "keep"}),
    ("translate", {"shift": (1, 2), **EDGE}),
    ("crop", {"size": 8, "at": (1, 2)}),
    ("pad", {"margins": (1, 2, 3, 4), **EDGE}),
    ("flip", {"direction": "vertical"}),
    ("rotate", {"degrees": 9, "expand": True, "filter": "nearest", **EDGE}),
    ("affine", {"matrix": (1, 0, 2, 0, 1, 0), "size": 9, "filter": "nearest", **EDGE}),
    ("perspective", {"matrix": (1, 0, 2, 0, 1, 0, 0, 0, 1), "size": 9, "filter": "linear", **EDGE}),
    ("focus", {"measure": "smoothed", "grid": 2, "sigma": 2, "dark": 5}),
]
for step, values in STEPS:
    texts = (f"{name}={','.join(map(str, np.ravel(value)))}" for name, value in values.items())
    parsed = pf.Pipeline(text=" ".join([step, *texts]))
    assert getattr(pf.Pipeline(), step)(**values) == parsed == pickle.loads(pickle.dumps(parsed))
    np.testing.assert_equal(
        getattr(pf, step)(colour, **values, variables={"flat": board}),
        parsed(image=colour, variables={"flat": board}, device="reference"),
    )

assert pf.Pipeline().name(label="a").use(label="a") == pf.Pipeline("name a | use a")
assert (pf.name(board, "a") == board).all()
with contextlib.suppress(pf.Error):
    pf.use(board, "a")
both = pf.Pipeline().output(label="a").count().output("n")
assert both.output_names == ["a", "n"]
assert both(board, out={"a": np.empty_like(board)}).keys() == {"a", "n"}
assert both.only("a")(board).keys() == pf.output(board, "a").keys()

# Running.
darker = pf.Pipeline() | "subtract $by"
by = {"variables": {"by": 50}}
assert darker.variable_names == ["by"]
assert not darker.measures
out = np.empty((1, 2, 2), np.uint8)
assert darker(board, out=out, regions=[(0, 0, 2, 2)], **by, **style, **engine) is out
assert (out == 150).all()
size = {"example": (32, 24), "channels": 1}
ready = darker.prepare(**size, dtype="uint8", store_measured=False, **by, **style, **engine)
assert isinstance(ready, pf.Prepared)
assert (ready.device, ready.shape, ready.dtype) == ("cpu", (24, 32), "uint8")
assert ready(image=board, out=None, variables=None)[0, 0] == 150
plan = darker.explain(**size, dtype="uint8", **by, **style, device="cuda", max_pixels=1000)
assert plan == pf.Explanation(
    device="cuda:0", shape=(24, 32), dtype="uint8", kernels=1, passes=plan.passes
)
assert pf.Pipeline("translate 3,0").transform(**size, variables={}, layout=None)[0, 2] == 3
try:
    pf.Pipeline("guassian 2")
except pf.Error as error:
    category = error.category
assert category == "pipeline"

# Batches.
levels = pf.per_frame(values=[50, 60])
assert isinstance(levels, pf.PerFrame)
assert pf.PerFrame(values=[1]).values == [1]
assert darker(pf.Batch(images=[board, board]), variables={"by": levels})[1, 0, 0] == 140
corners = {"regions": [(4, 0, 6, 2)], "box_format": "xyxy"}
assert (darker(board, **corners, variables={"by": 10}) == 30).all()
to_pixel = pf.Pipeline("resize 1x1").prepare(board, **corners)
assert to_pixel(board, **corners).item() == 40
vit = pf.Pipeline.from_huggingface(config={"image_processor_type": "ViTImageProcessor"})
assert vit(colour).shape == (3, 224, 224)

# Devices.
assert pf.__version__.count(".") == 2
cpu, *_, gpu = pf.devices()
assert cpu == pf.DeviceInfo(name="cpu", usable=True, description=cpu.description)
for each in pf.cameras():
    assert each == pf.CameraInfo(each.path, each.usable, each.description, each.modes)
with contextlib.suppress(() if gpu.usable else RuntimeError), pf.pinned(array=board, device="cuda"):
    remote = pf.read(pf.encode(board, "png"), device="cuda")
    assert isinstance(remote, pf.DeviceArray)
    assert (remote.shape, remote.dtype, remote.device) == ((24, 32), "uint8", "cuda:0")
    assert (remote.numpy() == board).all()

# Files.
meta = pf.Metadata(profile=b"", resolution=(300, 300), exif=b"", duration=0)
blank = pf.Metadata(xmp=b"", iptc=b"", comments=(), native=b"")
assert not any((blank.xmp, blank.iptc, blank.comments, blank.native))
pf.read(pf.encode(np.zeros((2, 2), np.uint8), "png"), keep_all=True, strip_gps=True)
next(pf.pages(pf.encode(np.zeros((2, 2), np.uint8), "png"), keep_all=True, strip_gps=True))
assert meta.after(pipeline="resize scale=0.5", image=board, variables={}).resolution == (150, 150)
pf.write(path="stack.tif", image=[board] * 2, meta=meta, **style, compression="lzw", bits=8)
reading = {"device": "cpu", "orient": True, "keep_exif": False, "layout": None, "max_pixels": 1000}
assert [each for _, each in pf.pages(source="stack.tif", meta=True, **reading)] == [meta] * 2
jpeg = pf.encode(image=colour, extension="jpg", meta=None, **style, quality=80, subsampling=444)
draft = pf.read(source=jpeg, meta=False, decode="draft", draft_size=(8, 6), threads=1, **reading)
assert draft.shape == (6, 8, 3)
webp = pf.encode(np.dstack([board] * 4), "webp", alpha=True, lossless=True, effort=1)
assert isinstance(pf.read(webp), pf.AlphaArray)
assert len(pf.read([webp], max_memory="50M", formats=["webp"])) == 1
assert isinstance(pf.read([webp], batch=True), pf.Batch)
order = {"shuffle": True, "seed": 1, "shard": (0, 1), "drop_last": False, "start": 0, "ahead": 2}
loader = pf.Loader(files=[jpeg, b""], pipeline="gray", batch_size=2, errors="skip", **order)
loader.set_epoch(epoch=1)
assert [indices.tolist() for _, indices in loader] == [[0]]
assert [(type(each), each.index) for each in loader.failed] == [(pf.Failure, 1)]
assert isinstance(loader.failed[0].error, pf.Error)
assert len(pf.Loader([jpeg], device="cpu", kind="numpy", decode="cpu")) == 1
dapi = pf.Channel(name="DAPI", colour=(0, 0, 255), excitation=0, emission=0)
stack = pf.Stack(kind="imagej", planes=1, channels=2, times=1, order="czt", spacing=0, interval=0)
stack = stack._replace(loops=0, name="", channel_list=(dapi, pf.Channel()), axes=(), page_axes="")
stack = stack._replace(pixel_unit="", spacing_unit="", time_unit="", display_mode="")
assert (stack.pages, stack.shape) == (2, (1, 1, 2))
pf.write("channels.tif", [board, board // 2], meta=pf.Metadata(stack=stack, per_page=()))
picks = {"series": 0, "level": 0, "channel": 1, "plane": 0, "time": 0, "palette": "indices"}
assert np.array_equal(pf.read("channels.tif", **picks), board // 2)
assert np.array_equal(pf.read("channels.tif", **picks, type="f32", nodata=0), board // 2)
about: pf.FileInfo = pf.info(source="channels.tif", orient=True, layout=None, formats=["tif"])
assert (about.format, about.type, about.channels, about.pages) == ("TIFF", "u8", 1, 2)
assert (about.size, about.fps, about.notes) == (board.shape[::-1], None, ())
series: pf.SeriesInfo = about.series[0]
assert (series.stack.channels, series.levels, series.white) == (2, (about.size,), 255)
assert not any((series.alpha, series.resolution, series.profile, series.metadata))
assert (series.integers, series.no_data) == (None, None)

# Video.
with pf.VideoReader(source="test", live=True, size=(32, 24), fps=100, timeout=9) as camera:
    camera.pause()
    assert (camera.size, camera.fps, camera.dropped) == ((32, 24), 100, 0)
    writer = pf.VideoWriter(path="a.y4m", fps=10, source=camera, sound=False, **style, threads=1)
    pf.VideoWriter("unused.y4m", source=camera, keep_all=True, strip_gps=True)
    writer.write(image=board, time=0, duration=0.1)
    writer.write(board)
    writer.close()
clip = pf.VideoReader("a.y4m", first=1, end=2, orient=True, **engine)
assert [frame[0, 0] for frame in clip] == [200]
assert (clip.index, clip.time, clip.duration, clip.frames) == (1, 0.1, 0.1, 2)
assert (clip.count(), clip.total_duration) == (2, 0.2)
assert clip.get(indices=[1, 0]).shape == clip.at(times=[0, 0.1]).shape == (2, *board.shape, 1)
clip.close()
clips = pf.read_clips(files=["a.y4m"], count=3, fps=None, pipeline="invert", orient=True, threads=1)
assert clips.shape[:2] == (1, 3)

# Focus.
stack = [pf.gaussian(board, np.hypot(0.5, 0.4 * (z - 3))) for z in range(7)]
part = {"pre": "invert", "region": (0, 0, 16, 16), "grid": (2, 1), "variables": {}}
found = pf.best_focus(stack=stack, measure="tenengrad", **part, **style, **engine)
assert isinstance(found, pf.FocusResult)
assert (found.best, round(found.peak), found.rivals, found.stray_light) == (3, 3, [], False)
assert found.cells[0][1].strength > 0
assert pf.judge_focus(scores=found.scores[:4]).status == "edge"
sharp = pf.sharpness(photo=board, **style, **engine)
assert sharp == pf.Sharpness(score=sharp.score, sharpest=sharp.sharpest)
search = pf.Autofocus(
    low=0, high=100, tolerance=1, backlash=2, resolution=1, max_frames=40, start=0
)
while move := search.ask():
    assert isinstance(move, pf.Move)
    if move.grab:
        search.tell(score=np.exp(-(((move.position - 60) / 20) ** 2)))
assert search.result == pf.AutofocusResult(60, "ok", rivals=[], samples=search.result.samples)
assert (found.clipped, found.unlit) == (False, ())
search = pf.Autofocus(0, 6, resolution=1)
for move in search:
    if move.grab:
        search.tell_frame(frame=stack[round(move.position)], **style)
assert search.result.position == 3

# Dask.
lazy = map_chunks(pipeline=darker, image=board, **by, **style, device="cpu", threads=1)
assert lazy.compute(scheduler="sync")[0, 0] == 150
path, output = map(os.path.abspath, ("stack.tif", "b.tif"))
files = {"paths": [path], "outputs": [output], "files_per_task": 1}
bag = map_files(darker, **files, **by, device="cpu", decode="exact", save={"bits": 8}, threads=1)
assert bag.compute(scheduler="sync") == [FileResult(path=path, value=output, error=None)]

clear = np.zeros((1, 5, 4), np.uint8).view(pf.AlphaArray)
moved = clear.squeeze().reshape(5, 1, 4).swapaxes(0, 1).repeat(2, 0).take([0], 0).compress([1], 0)
assert isinstance(moved.transpose(2, 0, 1), pf.AlphaArray)
assert not any(isinstance(each, pf.AlphaArray) for each in (clear.ravel(), clear.flatten()))
assert clear.T.shape == (4, 5, 1)

sensor = pf.convert(board, "u16", bits=12)
assert isinstance(sensor, pf.ImageArray)
assert (sensor.white, sensor.no_data, sensor.profile) == (4095, None, None)
