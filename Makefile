# A thin layer over CMake. Every tool and library comes from environment.yml.
BUILD = build
TOOLS = $(BUILD)/env
ENVIRONMENT = environment.yml
PREFIX = /usr/local
# For Ninja, such as -j2. By default it uses every core.
NINJA_FLAGS =

BIN = $(abspath $(TOOLS))/bin
CONDA := $(or $(shell command -v micromamba || command -v mamba || command -v conda), \
              $(MAMBA_EXE),$(CONDA_EXE))
CXX_FILES = $(shell find $(wildcard include src python examples tests bench) -name '*.[ch]pp' -o -name '*.cu')
PYTHON_FILES = $(shell find $(wildcard python examples bench) -name '*.py')
export PATH := $(BIN):$(PATH)

.PHONY: cinch all tools install bundle demo test lint format
.DELETE_ON_ERROR:
.NOTPARALLEL:

cinch: $(BUILD)/build.ninja
	@"$(BIN)/ninja" -C $(BUILD) $(NINJA_FLAGS) cinch backends

all: $(BUILD)/build.ninja
	@"$(BIN)/ninja" -C $(BUILD) $(NINJA_FLAGS)

tools: $(TOOLS)/.stamp

install: $(BUILD)/build.ninja
	@"$(BIN)/ninja" -C $(BUILD) $(NINJA_FLAGS) cinch cinch_shared backends
	"$(BIN)/cmake" --install $(BUILD) --prefix "$(PREFIX)"

bundle: all
	bundle/pack.sh $(BUILD)

demo: cinch
	@printf '\nCan a small change to every pixel make the classifier misread a digit?\n'
	$(BUILD)/bin/cinch verify examples/digits.onnx examples/digits_robust.vnnlib
	@printf '\nCan the controller speed up while it closes in on the car ahead?\n'
	$(BUILD)/bin/cinch verify examples/cruise.onnx examples/cruise_closing.vnnlib

test: all
	"$(BIN)/ctest" --test-dir $(BUILD) --output-on-failure
	CINCH="$(abspath $(BUILD))/bin/cinch" PYTHONPATH="$(abspath $(BUILD))/python" \
	    "$(BIN)/python" -m pytest

# GCC searches the environment's headers by itself, so the compile commands do not name them.
lint: $(BUILD)/build.ninja
	@"$(BIN)/clang-format" --dry-run --Werror $(CXX_FILES)
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	@"$(BIN)/mypy" $(PYTHON_FILES)
	"$(BIN)/run-clang-tidy" -quiet -p $(BUILD) -extra-arg="-isystem$(abspath $(TOOLS))/include" '\.c(pp|xx)$$'

format: $(TOOLS)/.stamp
	@"$(BIN)/clang-format" -i $(CXX_FILES)
	"$(BIN)/ruff" format

# Packages keep their own file times, so Ninja cannot tell that an update has changed a header.
$(BUILD)/build.ninja: $(TOOLS)/.stamp
	"$(BIN)/cmake" --fresh -S . -B $(BUILD) -G Ninja -DCMAKE_CXX_COMPILER="$(BIN)/c++" \
	    -DCMAKE_PREFIX_PATH="$(abspath $(TOOLS))"
	@"$(BIN)/ninja" -C $(BUILD) -t clean >/dev/null

$(TOOLS)/.stamp: $(ENVIRONMENT)
	$(if $(CONDA),,$(error Install micromamba, mamba or conda first: see https://mamba.readthedocs.io))
	CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$(CONDA)" env \
	    $(if $(wildcard $(TOOLS)/conda-meta),update,create) -p "$(abspath $(TOOLS))" -f "$(ENVIRONMENT)"
	@touch $@
