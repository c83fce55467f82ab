import pytest

from libraries import LIBRARIES


@pytest.fixture(params=LIBRARIES)
def library(request):
    """Each array library and device in turn. It skips those that this machine lacks."""
    return LIBRARIES[request.param]()
