import numpy as np
import pytest

from program import noise, pixfuse, public_files


@pytest.fixture(scope="session", params=["gray noise", "colour noise", "photo"])
def image(request, tmp_path_factory):
    """Noise finds every rounding tie; a photo has the smooth areas that noise lacks."""
    if request.param == "gray noise":
        return noise(97, 131)
    if request.param == "colour noise":
        return noise(83, 101, 3)
    copy = tmp_path_factory.mktemp("photo") / "photo.npy"
    pixfuse("run", "", public_files("photos/*.png")[-1], "-o", copy)
    return np.ascontiguousarray(np.load(copy)[150:290, 130:300])


@pytest.fixture(scope="session")
def deep_image(image):
    """The same as u16, with noise in the low bytes."""
    return image.astype(np.uint16) << 8 | noise(*image.shape)[::-1]


@pytest.fixture(scope="session")
def real_image(deep_image):
    return (deep_image / 65535).astype(np.float32)


@pytest.fixture(scope="session", params=["u8", "u16"])
def integer_image(request, image, deep_image):
    return image if request.param == "u8" else deep_image
