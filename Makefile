PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

$(BIN)/mp-hdl: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

demo: $(BIN)/mp-hdl
	$(BIN)/mp-hdl build counter:8

test: $(BIN)/mp-hdl
	$(BIN)/pytest --numprocesses auto

lint: $(BIN)/mp-hdl
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

