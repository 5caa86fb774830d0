PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test test-gpu gpu lint docs bench

demo: $(INSTALLED)
	$(BIN)/gdlbench demo

test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist worksteal

test-gpu: $(INSTALLED)
	$(BIN)/pytest -m gpu

gpu: test-gpu
	$(BIN)/python scripts/bench.py recipes defaults models nodes --gpu

bench: $(INSTALLED)
	$(BIN)/python scripts/bench.py $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python scripts/reference.py --check
	$(BIN)/mkdocs build --strict

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
