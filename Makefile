PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
LOWEST := .tools/lowest
LOWEST_EXTRAS := sklearn statsmodels demo dask baselines
UV := $(BIN)/uv

.PHONY: demo test slow planted lowest proofs bench lint

demo: .venv/.demo
	$(BIN)/verifier demo

test: .venv/.dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile -m "not slow"

slow: .venv/.dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile -m slow

planted: .venv/.dev
	$(BIN)/python -m tests.planted

# Each direct dependency is at the lower bound in pyproject.toml. The README's examples run before the test tools
# are installed, so that they cannot lean on those.
lowest: .venv/.dev
	$(UV) venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(UV) pip install --quiet --python $(LOWEST) --resolution lowest-direct --requirements pyproject.toml \
		$(addprefix --extra ,$(LOWEST_EXTRAS))
	$(UV) pip install --quiet --python $(LOWEST) --no-deps --reinstall .
	$(LOWEST)/bin/python tests/lowest/first_steps.py $(LOWEST_EXTRAS)
	$(UV) pip install --quiet --python $(LOWEST) pytest hypothesis odfpy openpyxl
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/kernels $(LOWEST)/bin/python -m pytest --quiet \
		tests/compatibility tests/tables tests/baselines tests/proofs tests/engine/test_cluster.py

proofs: .venv/.dev
	proofs/lean/verify $(BIN)/python -m pytest --numprocesses 2 tests/lean

# Set DATA to the folder of real data; without it, only the random data is timed.
bench: .venv/.dev
	$(BIN)/python -m benchmarks.speed $(if $(DATA),--data $(DATA))

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One stamp file an extra, so that the demo does not wait for the test tools.
.venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[$*]'
	touch $@
