# make          sets everything up in .venv and plans the example
# make test     runs the engine's tests, the Python tests and those on a real control plane
# make lint     checks formatting, C++, Python, types and the extension's stub
# make format   formats all code
# make docs     puts the real output of their commands into the README and the manual, and writes the API reference
# make wheel    builds a wheel in dist/

SHELL := bash -o pipefail
PYTHON ?= python3
JOBS ?= $(shell nproc)

BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check
PACKAGES := cmake ninja-build python3-dev python3-venv libeigen3-dev libtbb-dev libyaml-dev \
            libcurl4-openssl-dev libssl-dev libcli11-dev libcpp-httplib-dev libbrotli-dev zlib1g-dev \
            prometheus-cpp-dev libpugixml-dev libtomlplusplus-dev pkg-config \
            nlohmann-json3-dev libbenchmark-dev libgmock-dev libgtest-dev openssl
CXX_FOLDERS := $(wildcard benchmarks bindings engine fuzz tests)
CXX_FILES := $(shell find $(CXX_FOLDERS) -name '*.[ch]pp')
# The build whose translation units clang-tidy reads.
TIDY_BUILD ?= build
# Built only where a library is missing, so the build has no command for it.
STAND_IN := cmake/missing_program.cpp
PACKAGE_FILES := CMakeLists.txt pyproject.toml \
                 $(shell find bindings cmake deploy/chart/crds engine examples python -type f -not -path '*/__pycache__/*')

# Of all that pip prints: each target as it is compiled, and the installation.
PROGRESS := sed -unE 's|^ *(\[[0-9/]+\]) Building .*CMakeFiles/([^/]+)\.dir.*|  \1 \2|p; s/^(Installing) collected.*/\1 the Python packages/p'

.PHONY: example install test lint format docs wheel clean

example: install
	$(BIN)/nodesmith plan -f examples/shop

install: .venv/nodesmith.done

test: install .venv/test.done
	cmake --build build --parallel $(JOBS)
	ctest --test-dir build --parallel $(JOBS) --output-on-failure --no-tests=error
	$(BIN)/pytest
	$(BIN)/pytest tests/cluster --numprocesses 3 --dist loadfile

lint: install .venv/test.done .venv/lint.done
	@echo clang-format; $(BIN)/clang-format --dry-run --Werror $(CXX_FILES) $(STAND_IN)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/stubtest nodesmith._engine
	@# clang knows neither GCC's precompiled headers nor its parameters.
	@mkdir -p build/tidy; sed -E 's/ (-include [^ ]*cmake_pch.hxx|--param=[^ ]*)//g' $(TIDY_BUILD)/compile_commands.json >build/tidy/compile_commands.json
	@echo clang-tidy; sed -n '/cmake_pch/!s/^ *"file": "\(.*\)".*/\1/p' build/tidy/compile_commands.json | \
	  xargs -d '\n' -n 1 -P $(JOBS) $(BIN)/clang-tidy -p build/tidy --config-file .clang-tidy --quiet
	@$(BIN)/clang-tidy --quiet $(STAND_IN) -- -std=c++20 -DADVICE='""' -DSTREAM=stderr

format: .venv/lint.done
	@$(BIN)/clang-format -i $(CXX_FILES) $(STAND_IN)
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format

docs: install .venv/test.done
	$(BIN)/python scripts/api_reference.py
	$(BIN)/python scripts/refresh_docs.py

wheel: .venv/created
	$(PIP) wheel --no-deps --wheel-dir dist .

clean:
	rm -rf .venv build dist

.venv/created: Makefile
	@scripts/install-packages $(PACKAGES)
	$(PYTHON) -m venv .venv
	@touch $@

.venv/%.done: requirements/%.txt .venv/created
	$(PIP) install --quiet --requirement $<
	@touch $@

# One build serves the wheel, the tests and the benchmarks: pip builds only the extension's part of it.
.venv/nodesmith.done: $(PACKAGE_FILES) .venv/build.done
	@echo "Compiling the engine. The first time takes about 4 minutes on two cores."
	@SKBUILD_BUILD_DIR=build CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) \
	  SKBUILD_CMAKE_DEFINE='NODESMITH_PYTHON=ON;NODESMITH_TESTS=ON;NODESMITH_BENCHMARKS=ON' \
	  $(PIP) install --verbose --no-build-isolation '.[sweep]' 2>&1 | tee .venv/install.log | $(PROGRESS) || \
	  { cat .venv/install.log; exit 1; }
	@touch $@
