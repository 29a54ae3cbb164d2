# Each target installs what it is missing, then drives CMake. docs/building.md describes them.

BUILD := build/release
VENV := .venv
PYTHON ?= python3
JOBS ?= $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)

BUILD_PACKAGES := g++ cmake ninja-build libfmt-dev libhwy-dev libprotozero-dev nlohmann-json3-dev libcli11-dev
TEST_PACKAGES := pkgconf ccache libgtest-dev clang-format-19 clang-tidy-19
ARM64_PACKAGES := g++-aarch64-linux-gnu qemu-user googletest
# Debian splits these off its own Python. Any other Python comes with them.
PYTHON_PACKAGES := $(if $(filter-out /usr/bin/% /bin/%,$(shell command -v $(PYTHON))),,python3-venv python3-dev)

CXX_FILES := $(shell find bench cli examples include python src tests tools -name '*.[ch]pp' -o -name '*.[ch]')
TIDY_STAMPS := $(patsubst %,build/tidy/%.passed,$(filter %.cpp,$(CXX_FILES)))

CONFIGURE := cmake -S . -G Ninja --log-level=WARNING
WITH_PYTHON := -DWEFTNN_BUILD_PYTHON=ON -DWEFTNN_BUILD_BENCH=ON -DPython_EXECUTABLE="$(CURDIR)/$(VENV)/bin/python"
ONLY_TESTS := -DWEFTNN_BUILD_TESTS=ON -DWEFTNN_BUILD_CLI=OFF
CTEST := ctest --output-on-failure --no-tests=error -j $(JOBS) --test-dir

ifdef MODEL
RUN := "$(MODEL)" --random-inputs
else
RUN := examples/digits/digits.onnx $(if $(findstring image=,$(ARGS)),,--input image=examples/digits/seven.npy)
endif

MAKEFLAGS += --no-print-directory
.PHONY: run bench test test-all setup format clean
.PHONY: configure lint tidy test-release test-sanitize test-models test-install test-arm64

run:
	@tools/install-packages $(BUILD_PACKAGES)
	@test -f $(BUILD)/build.ninja || $(CONFIGURE) -B $(BUILD)
	@cmake --build $(BUILD) -j $(JOBS) --target weftnn_cli
	$(BUILD)/weftnn run $(RUN) $(ARGS)

bench: $(VENV)/bench.installed
	@tools/install-packages $(BUILD_PACKAGES)
	$(CONFIGURE) -B $(BUILD) $(WITH_PYTHON)
	cmake --build $(BUILD) -j $(JOBS) --target weftnn_python weftnn-limits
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

lint: configure
	cmake --build $(BUILD) -j $(JOBS) --target weftnn_generated weftnn_python_operators
	@clang-format-19 --dry-run --Werror $(CXX_FILES)
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy
	@$(MAKE) -j $(JOBS) --keep-going --output-sync tidy

tidy: $(TIDY_STAMPS)

# A file is checked again only when it or a header of its own changes. clang-tidy drops -M options unless -Wp hides them.
build/tidy/%.passed: % .clang-tidy
	@echo clang-tidy $<
	@mkdir -p $(@D)
	@clang-tidy-19 --quiet -p $(BUILD) $< --extra-arg="-Wp,-dependency-file,$(CURDIR)/$@.d,-MT,$@,-MP"
	@touch $@

-include $(wildcard $(TIDY_STAMPS:=.d))

test-release: configure
	cmake --build $(BUILD) -j $(JOBS)
	$(CTEST) $(BUILD)
	$(VENV)/bin/pytest --quiet --ignore tests/models

test-sanitize: setup
	$(CONFIGURE) -B build/sanitize $(ONLY_TESTS) -DWEFTNN_SANITIZE=ON -DCMAKE_CXX_FLAGS_RELEASE="-O1 -g1"
	cmake --build build/sanitize -j $(JOBS)
	$(CTEST) build/sanitize

# The further parts of `make test-all`

test-models: configure $(VENV)/bench.installed
	cmake --build $(BUILD) -j $(JOBS) --target weftnn_python
	$(VENV)/bin/pytest --quiet tests/models

test-install: setup
	$(PYTHON) -m venv --clear build/install
	build/install/bin/pip install --quiet --disable-pip-version-check .
	. build/install/bin/activate && test "$$(command -v weftnn)" -ef build/install/bin/weftnn && \
	  weftnn run examples/digits/digits.onnx --input image=examples/digits/seven.npy && \
	  python -c 'import weftnn; print(weftnn.load("examples/digits/digits.onnx"))'

test-arm64: setup
	@tools/install-packages $(ARM64_PACKAGES)
	$(CONFIGURE) -B build/arm64 $(ONLY_TESTS) --toolchain cmake/arm64.cmake \
	  -DFETCHCONTENT_SOURCE_DIR_GOOGLETEST=/usr/src/googletest
	cmake --build build/arm64 -j $(JOBS)
	$(CTEST) build/arm64
