# Short cuts that also set a Debian or Ubuntu machine up. The build itself is plain CMake.
#
#   make                       the library, and the program build/pixfuse
#   make demo [IMAGE=a.jpg]    five pipelines, with their results and times
#   make test                  every test that this machine can run
#   make bench [IMAGE=a.jpg]   new figures in docs/performance.md, as far as this machine has the means

BUILD ?= build
PYTHON ?= python3
VENV ?= $(BUILD)/venv
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

PACKAGES := g++ cmake ninja-build libhwy-dev libcli11-dev nlohmann-json3-dev libxxhash-dev \
  pkg-config libavdevice-dev libsdl2-dev \
  libjpeg-dev libpng-dev libtiff-dev libwebp-dev libpugixml-dev liblcms2-dev \
  libgtest-dev libgmock-dev libboost-context-dev python3-venv python3-dev

.PHONY: program demo test bench packages configure
.NOTPARALLEL:

program: configure
	cmake --build $(BUILD) -j $(JOBS) --target pixfuse_cli

# IMAGE goes through the environment, so that any file name is safe from the shell.
demo: program
	cmake --build $(BUILD) -j $(JOBS) --target demo
	@$(BUILD)/examples/demo $(BUILD)/demo $${IMAGE:+"$$IMAGE"}

test: PACKAGES += ffmpeg xvfb xdotool zsh fish libimage-exiftool-perl \
  imagej default-jdk-headless
test: configure $(VENV)/installed
	cmake -S . -B $(BUILD) --log-level=WARNING -DPIXFUSE_PYTHON=ON \
	  -DPython_EXECUTABLE=$(abspath $(VENV))/bin/python
	cmake --build $(BUILD) -j $(JOBS)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error
	PIXFUSE_PROGRAM=$(BUILD)/pixfuse PYTHONPATH=$(abspath $(BUILD))/python $(VENV)/bin/python -m pytest -n $(JOBS)

bench: PACKAGES += libvips-tools
bench: program $(VENV)/installed
	cmake --build $(BUILD) -j $(JOBS) --target gpu_targets gpu_everyday gpu_cliffs gpu_calls gpu_host cpu_bench
	$(VENV)/bin/python bench/report.py $(BUILD) $${IMAGE:+--photo "$$IMAGE"}

packages:
	@scripts/install-packages $(PACKAGES)

# As a variable, the generator yields to that of a build folder which is there already.
configure: packages
	CMAKE_GENERATOR=Ninja cmake -S . -B $(BUILD) -DPIXFUSE_TESTS=ON --log-level=WARNING $(CMAKE_FLAGS)

$(VENV)/installed: tests/requirements.txt | packages
	@echo "Installing the Python packages of the tests into $(VENV)"
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@
