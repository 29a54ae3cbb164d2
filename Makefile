# Each target installs what it is missing, then drives CMake. docs/building.md describes them.

BUILD := build/release
UNITY := build/sanitize
VENV := .venv
PYTHON ?= python3
JOBS ?= $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)

BUILD_PACKAGES := g++ cmake ninja-build libfmt-dev libhwy-dev libprotozero-dev nlohmann-json3-dev libcli11-dev
BUILD_PACKAGES += libxxhash-dev libstb-dev libminizip-dev zlib1g-dev
TEST_PACKAGES := graphviz pkgconf ccache libgtest-dev clang-format-19 clang-tidy-19
ARM64_PACKAGES := g++-aarch64-linux-gnu qemu-user googletest
# Debian splits these off its own Python. Any other Python comes with them.
PYTHON_PACKAGES := $(if $(filter-out /usr/bin/% /bin/%,$(shell command -v $(PYTHON))),,python3-venv python3-dev)

CXX_FILES := $(shell find bench cli examples include python src tests tools -name '*.[ch]pp' -o -name '*.[ch]')

CONFIGURE := cmake -S . -G Ninja --log-level=WARNING
WITH_PYTHON := -DWEFTNN_BUILD_PYTHON=ON -DWEFTNN_BUILD_BENCH=ON -DPython_EXECUTABLE="$(CURDIR)/$(VENV)/bin/python"
ONLY_TESTS := -DWEFTNN_BUILD_TESTS=ON -DWEFTNN_BUILD_CLI=OFF
CTEST := ctest --output-on-failure --no-tests=error -j $(JOBS) --test-dir

ifdef MODEL
RUN := "$(MODEL)" --random-inputs
else
RUN := examples/digits/digits.onnx $(if $(filter -i --input --input=%,$(ARGS)),,--input image=examples/digits/seven.npy)
endif

MAKEFLAGS += --no-print-directory
.PHONY: run bench test test-all setup format clean
.PHONY: configure configure-unity lint test-release test-sanitize test-models test-install test-arm64

run:
	@tools/install-packages $(BUILD_PACKAGES)
	@test -f $(BUILD)/build.ninja || $(CONFIGURE) -B $(BUILD)
	@cmake --build $(BUILD) -j $(JOBS) --target weftnn_cli
	$(BUILD)/weftnn run $(RUN) $(ARGS)

bench: $(VENV)/bench.installed
	@tools/install-packages $(BUILD_PACKAGES)
	$(CONFIGURE) -B $(BUILD) $(WITH_PYTHON)
	cmake --build $(BUILD) -j $(JOBS) --target weftnn_python weftnn_cli
	PYTHONPATH=$(BUILD)/python $(VENV)/bin/python -m bench $(ARGS)

test: lint test-release test-sanitize

test-all: test test-models test-install test-arm64

format: setup
	clang-format-19 -i $(CXX_FILES)
	$(VENV)/bin/ruff check --select I --fix
	$(VENV)/bin/ruff format

clean:
	rm -rf build dist .mypy_cache .pytest_cache .ruff_cache

# Installing

setup: $(VENV)/tests.installed
	@tools/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)

$(VENV)/bin/pip:
	@tools/install-packages $(PYTHON_PACKAGES)
	$(PYTHON) -m venv $(VENV)

$(VENV)/%.installed: %/requirements.txt | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

$(VENV)/bench.installed: $(VENV)/tests.installed

# The parts of `make test`

configure: setup
	$(CONFIGURE) -B $(BUILD) $(WITH_PYTHON) -DWEFTNN_BUILD_TESTS=ON -DWEFTNN_WERROR=ON

# clang-tidy and the sanitizers spend most of their time on the standard headers, so each target is one file for them.
configure-unity: setup
	$(CONFIGURE) -B $(UNITY) $(WITH_PYTHON) -DWEFTNN_BUILD_TESTS=ON -DWEFTNN_SANITIZE=ON \
	  -DCMAKE_CXX_FLAGS_RELEASE="-O1 -g1" -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0

lint: configure configure-unity
	@clang-format-19 --dry-run --Werror $(CXX_FILES)
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	cmake --build $(BUILD) -j $(JOBS) --target weftnn_python_operators
	$(VENV)/bin/mypy
	cmake --build $(UNITY) -j $(JOBS) --target weftnn_generated
	run-clang-tidy-19 -quiet -j $(JOBS) -p $(UNITY) '^(?!.*/(nanobind[-/]|_deps/|build_id))'

test-release: configure
	cmake --build $(BUILD) -j $(JOBS)
	$(CTEST) $(BUILD)
	$(VENV)/bin/pytest --quiet --ignore tests/models

test-sanitize: configure-unity
	cmake --build $(UNITY) -j $(JOBS) --target weftnn_tests
	$(CTEST) $(UNITY)

# The further parts of `make test-all`

test-models: configure $(VENV)/bench.installed
	cmake --build $(BUILD) -j $(JOBS) --target weftnn_python weftnn_cli
	$(VENV)/bin/pytest --quiet tests/models

test-install: setup
	$(PYTHON) -m venv --clear build/install
	build/install/bin/pip install --quiet --disable-pip-version-check .
	. build/install/bin/activate && test "$$(command -v weftnn)" -ef build/install/bin/weftnn && \
	  weftnn run examples/digits/digits.onnx --input image=examples/digits/seven.npy && \
	  python -c 'import weftnn; print(weftnn.load("examples/digits/digits.onnx"))'

test-arm64: setup
	@tools/install-packages $(ARM64_PACKAGES)
	$(CONFIGURE) -B build/arm64 $(ONLY_TESTS) --toolchain cmake/arm64.cmake -DCMAKE_UNITY_BUILD=ON \
	  -DFETCHCONTENT_SOURCE_DIR_GOOGLETEST=/usr/src/googletest
	cmake --build build/arm64 -j $(JOBS)
	$(CTEST) build/arm64
