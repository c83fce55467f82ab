"""Builds the C++ examples of the manual against the shared library, and runs them."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from clips import needs_ffmpeg
from pages import blocks, pages_with
from program import PROGRAM, ROOT

OPENCV = Path("/usr/include/opencv4")


def function_of(page):
    """Each example sees the names of those before it. One that needs a GPU runs if there is one."""
    body, depth = "", 0
    for block in blocks(page, "cpp"):
        code = re.sub(r"^#include.*", "", block, flags=re.M)
        if "PIXFUSE_KERNEL" in code:
            continue  # a sketch of generated device code
        if "cv::" in code:
            body += f"#ifdef HAS_OPENCV\n{{ cv::Mat frame(9, 9, CV_8UC3);\n{code}}}\n#endif\n"
        elif "cuda(" in code:
            body += f"if (has_gpu()) {{ PIXFUSE_ON_GPU {{\n{code}}}}}\n"
        else:
            body, depth = f"{body}{{\n{code}", depth + 1
    return f"void {name_of(page)}() {{\n{body}{'}' * depth}}}\n"


def name_of(page):
    return "page_" + page.stem.replace("-", "_")


@needs_ffmpeg
@pytest.mark.usefixtures("users_files")
def test_the_examples_build_and_run():
    pages = pages_with("cpp")
    calls = "".join(f"{name_of(page)}();" for page in pages)
    source = f'#include "given.hpp"\n{"".join(map(function_of, pages))}int main() {{ {calls} }}\n'
    Path("examples.cpp").write_text(source)
    command = [os.environ.get("CXX", "c++"), "-std=c++20", "examples.cpp", "-o", "program"]
    command += [f"-I{ROOT}/include", f"-I{Path(__file__).parent}"]
    command += [f"-L{PROGRAM.parent}", f"-Wl,-rpath,{PROGRAM.parent}", "-lpixfuse"]
    if OPENCV.exists():
        command += ["-DHAS_OPENCV", f"-I{OPENCV}", "-lopencv_core"]
    subprocess.run(command, check=True)
    subprocess.run(["./program"], check=True, timeout=300)
    assert Path("out.png").exists()
