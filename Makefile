PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test proofs bench lint

demo: .venv/.demo
	$(BIN)/verifier demo

test: .venv/.dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

proofs: .venv/.dev
	proofs/lean/verify $(BIN)/python -m pytest --numprocesses 2 tests/lean

# Set DATA to the folder of real data; without it, only the random data is timed.
bench: .venv/.dev
	$(BIN)/python -m benchmarks.speed $(if $(DATA),--data $(DATA))

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One stamp file an extra, so that the demo does not wait for the test tools.
.venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[$*]'
	touch $@
