"""Lists, kept batches and boxes give each frame what a call on that frame alone would."""

import pickle

import numpy as np
import pytest

import pixfuse as pf
from libraries import cupy_on_gpu, reference, same, torch_on_gpu
from program import noise

TENSOR = "rgb | resize short=24 | crop 20 | normalize imagenet | planar"
SIZES = np.random.default_rng(5).integers(1, 90, (40, 2)).tolist()
PHOTOS = [noise(height, width, 3) for height, width in SIZES]
FRAME = noise(70, 100, 3)
BOXES = np.array([(3, 4, 50, 20), (-9, 60.4, 30.2, 99), (99, 0, 1, 1)], np.float32)
PARTS = [FRAME[4:24, 3:53], FRAME[60:, :21], FRAME[:1, 99:]]


def one_by_one(text, images, **options):
    return np.stack([reference(text, image, **options) for image in images])


@pytest.mark.parametrize("text", [TENSOR, "letterbox 33x20 | dilate 3", "invert | resize 9x7"])
def test_a_list_and_a_kept_batch(library, text):
    images = [library.make(photo) for photo in PHOTOS]
    pipeline, kept, expected = pf.Pipeline(text), pf.Batch(images), one_by_one(text, PHOTOS)
    for given in (images, kept, kept, kept[:]):
        same(library.host(pipeline(given)), expected)
    out = library.make(np.zeros_like(expected))
    assert pipeline(kept, out=out) is out
    same(library.host(out), expected)


def test_frames_of_several_kinds_and_strides_share_a_stack(library):
    hosts = [PHOTOS[0], PHOTOS[1][..., 0], PHOTOS[2], PHOTOS[3][::2, 1:], PHOTOS[4]]
    images = [library.make(host) for host in (*hosts[:3], PHOTOS[3])]
    images[3] = images[3][::2, 1:]
    images.append(library.permuted(library.make(PHOTOS[4].transpose(2, 0, 1)), 1, 2, 0))
    same(library.host(pf.Pipeline(TENSOR)(pf.Batch(images))), one_by_one(TENSOR, hosts))


def test_channels_first(library):
    hosts = [photo.transpose(2, 0, 1) for photo in PHOTOS]
    result = pf.resize([library.make(host) for host in hosts], (9, 8), layout="chw")
    same(library.host(result), one_by_one("resize 9x8", hosts, layout="chw"))


@pytest.mark.parametrize("columns", [slice(None), slice(None, None, 2)], ids=["in place", "copied"])
def test_a_kept_batch_sees_new_samples(library, columns):
    images = [library.make(np.zeros_like(photo)) for photo in PHOTOS[:3]]
    kept, shrink = pf.Batch([image[:, columns] for image in images]), pf.Pipeline("resize 5x4")
    assert not library.host(shrink(kept)).any()
    for image, photo in zip(images, PHOTOS, strict=False):
        image[...] = library.make(photo)
    same(library.host(shrink(kept)), one_by_one("resize 5x4", [p[:, columns] for p in PHOTOS[:3]]))


def test_a_batch_is_a_sequence_that_pickles():
    kept = pf.Batch(iter(PHOTOS[:3]))
    pf.resize(kept, (4, 4))
    assert len(kept) == 3
    assert kept[-1] is PHOTOS[2]
    same(pickle.loads(pickle.dumps(kept))[1], PHOTOS[1])
    assert [each.shape for each in pf.invert(kept)] == [photo.shape for photo in PHOTOS[:3]]
    assert pf.invert(pf.Batch([])) == []


def test_measurements_and_named_results_of_a_list(library):
    both = pf.Pipeline("resize 12x9 | gray | output small | threshold 128 | count | output area")
    results = both(pf.Batch([library.make(photo) for photo in PHOTOS]))
    small = one_by_one("resize 12x9 | gray", PHOTOS)
    same(library.host(results["small"]), small[..., None])
    same(library.host(results["area"]), (small >= 128).sum((1, 2)).astype(np.float64))


def test_a_frame_that_a_step_refuses_is_named(library):
    images = [library.make(noise(side, side)) for side in (30, 40, 12)]
    with pytest.raises(ValueError, match=r"(?s)input 2: .*does not fit"):
        pf.crop(images, 10, at=(9, 9))


@pytest.mark.parametrize("text", [TENSOR, "invert | resize 9x7"])
def test_boxes_in_each_format_and_type(library, text):
    pipeline, frame, expected = pf.Pipeline(text), library.make(FRAME), one_by_one(text, PARTS)
    corners = np.hstack([BOXES[:, :2], BOXES[:, :2] + BOXES[:, 2:]])
    for boxes, box_format in (
        (BOXES.tolist(), None),
        (library.make(BOXES), "xywh"),
        (library.make(BOXES.astype(np.float16)), None),
        (library.make(np.round(corners).astype(np.int64)), "xyxy"),
        (library.make(np.hstack([corners, corners]).astype(np.float64))[:, :4], "xyxy"),
    ):
        same(library.host(pipeline(frame, regions=boxes, box_format=box_format)), expected)


@pytest.mark.parametrize("text", ["resize 9x7", "invert"])
def test_boxes_that_name_their_frames(library, text):
    frames = np.stack([FRAME, FRAME[::-1]])
    boxes = library.make(np.array([(1, 3, 4, 53, 24), (0, 0, 0, 5, 6)], np.int32))
    expected = [reference(text, part) for part in (frames[1, 4:24, 3:53], frames[0, :6, :5])]
    for given in (library.make(frames), [library.make(frame) for frame in frames]):
        results = pf.Pipeline(text)(given, regions=boxes, box_format="xyxy")
        for result, wanted in zip(results, expected, strict=True):
            same(library.host(result), wanted)


@pytest.mark.parametrize(
    ("boxes", "box_format", "words"),
    [
        ([(0, 1, 2, 3, 4)], None, "give box_format"),
        ([(0, 0, 0, 4, 4), (1, 0, 0, 4, 4)], "xyxy", "region 1 is of frame 1"),
        ([(0, 0, 4, 4), (9, 9, 4, 4)], "xyxy", "region 1 .* has no pixel"),
        ([(0, 0, 4, float("nan"))], None, "region 0 must be finite"),
        ([(0, 0, 4, 4)], "cxcywh", "unknown box_format"),
    ],
)
def test_wrong_boxes_on_the_host_are_refused(boxes, box_format, words):
    with pytest.raises(ValueError, match=words):
        pf.resize(FRAME, (8, 8), regions=boxes, box_format=box_format)


def test_a_prepared_run_takes_other_sizes_lists_and_boxes(library):
    frame = library.make(FRAME)
    ready = pf.Pipeline(TENSOR).prepare(frame, regions=BOXES)
    same(library.host(ready(frame, regions=library.make(BOXES))), one_by_one(TENSOR, PARTS))
    same(library.host(ready(library.make(PHOTOS[0]))), reference(TENSOR, PHOTOS[0]))
    same(library.host(ready([library.make(p) for p in PHOTOS])), one_by_one(TENSOR, PHOTOS))
    assert ready(frame, regions=[]).shape == (0, 3, 20, 20)


def test_a_box_on_the_gpu_that_has_no_pixel_gives_zeros():
    cupy = cupy_on_gpu()
    boxes = cupy.asarray([BOXES[0].tolist(), [5, 5, -3, 9], [0, 0, np.nan, 9], [1e30, 0, 9, 9]])
    tensors = pf.Pipeline(TENSOR)(cupy.asarray(FRAME), regions=boxes).get()
    same(tensors[0], reference(TENSOR, PARTS[0]))
    assert not tensors[1:].any()
    counts = pf.Pipeline("resize 4x4 | add 1 | count")(cupy.asarray(FRAME), regions=boxes)
    assert counts.tolist() == [16, 0, 0, 0]


def test_a_detectors_loop_replays_with_new_frames_and_boxes():
    torch = torch_on_gpu()
    fit, random = "letterbox 64 | convert f16 | planar", np.random.default_rng(1)
    frame = torch.zeros((70, 100, 3), dtype=torch.uint8, device="cuda")
    boxes = torch.zeros((100, 4), device="cuda")
    to_detector = pf.Pipeline(fit).prepare(frame)
    to_crops = pf.Pipeline(TENSOR).prepare(frame, regions=boxes)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        tensor, crops = to_detector(frame), to_crops(frame, regions=boxes)
    for _ in range(3):
        pixels = random.integers(0, 256, frame.shape, np.uint8)
        table = random.integers((0, 0, 1, 1), (99, 69, 80, 80), (100, 4))
        frame.copy_(torch.from_numpy(pixels))
        boxes.copy_(torch.from_numpy(table))
        graph.replay()
        same(tensor.cpu().numpy(), reference(fit, pixels))
        parts = [pixels[y : y + height, x : x + width] for x, y, width, height in table]
        same(crops.cpu().numpy(), one_by_one(TENSOR, parts))
