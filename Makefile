PYTHON ?= python3
BIN := .venv/bin
LOWEST ?= .venv-lowest

.PHONY: demo test test-lowest setup parsers written

demo: setup
	@$(BIN)/python examples/demo.py

test: setup parsers
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/python tests/install_parsers.py
	OMP_NUM_THREADS=1 $(LOWEST)/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

written: setup
	$(BIN)/python training/written_documents.py runs/written

bundled-%: written
	$(BIN)/python training/polite_sentences.py runs/written "$$MHNMT_DATA" runs/polite
	$(BIN)/python training/everyday_pronouns.py "$$MHNMT_DATA" runs/everyday
	$(BIN)/python training/joined_sentences.py runs/written runs/polite runs/joined
	$(BIN)/mhnmt train training/recipes/bundled-$*.yaml
	$(BIN)/python training/install_bundled.py $*

study-graph: parsers
study-context: written
study-%: setup
	$(BIN)/python training/studies/run.py training/studies/$*.yaml

setup: .venv/installed

parsers: setup
	$(BIN)/python tests/install_parsers.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

# The dependencies at their lower bounds, then the test tools at versions that fit them.
$(LOWEST)/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --requirements pyproject.toml
	$(LOWEST)/bin/uv pip freeze --quiet --python $(LOWEST) > $(LOWEST)/lowest.txt
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --constraints $(LOWEST)/lowest.txt --editable '.[dev]'
	@touch $@
