PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint boards faults mnist

demo: $(BIN)/mp-hdl
	$(BIN)/mp-hdl build counter:8

$(BIN)/mp-hdl: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

test: $(BIN)/mp-hdl
	$(BIN)/pytest --quiet --numprocesses auto

lint: $(BIN)/mp-hdl
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The long runs, which CI leaves out.

boards: $(BIN)/mp-hdl
	$(BIN)/python benchmarks/boards.py

faults: $(BIN)/mp-hdl
	$(BIN)/python -m tests.proof.faults
