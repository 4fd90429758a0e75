PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test setup parsers

demo: setup
	@$(BIN)/python examples/demo.py

test: setup parsers
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

setup: .venv/installed

parsers: setup
	$(BIN)/python tests/install_parsers.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@
