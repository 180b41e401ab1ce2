BIN := .venv/bin
READY := .venv/.ready

ifdef ROS_DISTRO
# Use the sourced ROS 2, with the NumPy that it was built against and the machine's own torch.
PYTHON ?= python3
VENV_OPTIONS := --system-site-packages
LISTS := run dev
PINS = "numpy==$(shell $(PYTHON) -c 'import numpy; print(numpy.__version__)')"
export LD_LIBRARY_PATH := $(CURDIR)/.venv/lib:$(LD_LIBRARY_PATH)
export AMENT_PREFIX_PATH := $(CURDIR)/.venv:$(AMENT_PREFIX_PATH)
else
PYTHON ?= $$(tools/find_python.sh)
LISTS := run torch ros-wheels ros-wheels-build dev
PINS := --constraint requirements/pins.txt
endif

.PHONY: help setup demo test lint format bench gpu-check models check-install clean

help: ## List these targets.
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 15

setup: $(READY) ## Make .venv, and build the messages into it.

demo: setup ## Play the simulated kitchen through the three live nodes.
	$(BIN)/anticipation demo

test: setup ## Run the tests.
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: setup ## Check the format, the code, the types and the layers.
	$(BIN)/ruff format --check . scripts/*
	$(BIN)/ruff check . scripts/*
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: setup ## Format the code.
	$(BIN)/ruff check --select I --fix . scripts/*
	$(BIN)/ruff format . scripts/*

bench: setup ## Measure the speed.
	$(BIN)/python benchmarks/run.py

gpu-check: setup ## Hold this machine's GPU to its CPU's answers, and time it.
	$(BIN)/python benchmarks/gpu_check.py

models: setup ## Retrain the shipped models. ANTICIPATION_DATA names the folder with Breakfast.
	$(BIN)/python tools/train_shipped.py

check-install: ## Install the last commit in every supported way, and run each.
	PYTHON="$(PYTHON)" tools/check_install.sh

clean: ## Remove .venv and what was built.
	rm -rf .venv build *.egg-info

.venv/.libraries: .python-version $(wildcard requirements/*.txt)
ifndef ROS_DISTRO
	@"$(PYTHON)" -c 'import sys; from anticipation_ros.core.ros_wheels import FIT, NEED; \
	sys.exit(0 if FIT else f"Without ROS 2, this needs {NEED}: source ROS 2, or set PYTHON.")'
endif
	@# An environment of another Python, as after an upgrade, is made anew.
	test -x $(BIN)/pip && test "$$($(BIN)/python -V)" = "$$("$(PYTHON)" -V)" || \
		"$(PYTHON)" -m venv --clear $(VENV_OPTIONS) .venv
	$(BIN)/python -m pip install $(PINS) $(LISTS:%=--requirement requirements/%.txt)
	touch $@

$(READY): .venv/.libraries CMakeLists.txt package.xml setup.py pyproject.toml msg \
		$(wildcard msg/* launch/*.py config/* scripts/*)
	$(BIN)/python -m pip install --no-build-isolation --no-deps --editable .
	touch $@
