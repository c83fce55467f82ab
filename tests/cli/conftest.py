import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def with_fault(tmp_path_factory):
    """Gives the environment for the faults of faults.c."""
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    source = Path(__file__).with_name("faults.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library, "-ldl"], check=True)
    return lambda **faults: {**os.environ, "LD_PRELOAD": str(library), **faults}
