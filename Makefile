# Short names for the usual jobs; CMake does the building.
#
#   make build      build the programs into build/bin
#   make run        install what is missing, build, and serve a demo with scripted agents (PORT=8417)
#   make test       install what is missing, build, and run every test (PYTEST_FLAGS='-k merge')
#   make interop    test against the real Gitea, Claude Code, Codex, Jujutsu and a newer git; needs micromamba
#   make package    build a .deb into build
#   make lint       check format and lint
#   make sanitize   run the tests under ASan with UBSan, then under TSan
#   make fuzz       run the fuzz targets

BUILD ?= build
JOBS ?= $(shell nproc)
PORT ?= 8417
CMAKE_FLAGS ?=
PYTEST_FLAGS ?=
# Debian's pytest and git libraries are installed for Debian's own interpreter.
PYTHON ?= /usr/bin/python3
# Other makers' programs call home if they can.
LOOPBACK_ONLY = bwrap --dev-bind / / --unshare-net --die-with-parent

# $(call configure,FT_TESTS): building alone does not need the test libraries.
configure = cmake -S . -B "$(BUILD)" -G Ninja --log-level=WARNING -DFT_TESTS=$(1) $(CMAKE_FLAGS) \
	|| { .ci/setup --explain build; exit 1; }

.PHONY: build run package test interop lint sanitize fuzz
.NOTPARALLEL:

build:
	@$(call configure,OFF)
	ninja -C "$(BUILD)" -j $(JOBS)

run:
	@.ci/setup build
	@$(call configure,OFF)
	ninja -C "$(BUILD)" -j $(JOBS)
	@exec "$(BUILD)/bin/gitd" demo --http "127.0.0.1:$(PORT)"

package:
	@.ci/setup build package
	@$(call configure,OFF)
	ninja -C "$(BUILD)" -j $(JOBS) package

test:
	@.ci/setup build package test
	@$(call configure,ON)
	ninja -C "$(BUILD)" -j $(JOBS) all unit-tests
	ctest --test-dir "$(BUILD)" -j $(JOBS) --output-on-failure --no-tests=error
	FT_BIN="$(BUILD)/bin" $(PYTHON) -m pytest tests/e2e -n 2 $(PYTEST_FLAGS)

interop:
	@.ci/setup build test interop
	@$(call configure,ON)
	ninja -C "$(BUILD)" -j $(JOBS)
	FT_BIN="$(BUILD)/bin" FT_GITEA="$$(.ci/setup --where gitea)" FT_CLIENTS="$$(.ci/setup --where clients)" \
		FT_AGENTS="$$(.ci/setup --where agents)" $(LOOPBACK_ONLY) $(PYTHON) -m pytest tests/e2e/interop $(PYTEST_FLAGS)

lint:
	@.ci/setup build lint
	@$(call configure,ON)
	.ci/lint --jobs $(JOBS) --build "$(BUILD)"

sanitize:
	$(MAKE) test BUILD="$(BUILD)-asan" CMAKE_FLAGS="$(CMAKE_FLAGS) -DFT_SANITIZE=address,undefined"
	$(MAKE) test BUILD="$(BUILD)-tsan" CMAKE_FLAGS="$(CMAKE_FLAGS) -DFT_SANITIZE=thread"

fuzz:
	@.ci/setup build test fuzz
	tests/fuzz/run
