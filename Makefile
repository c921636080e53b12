PYTHON ?= python3
BIN := .venv/bin
BENCHMARKS ?= $(basename $(notdir $(wildcard benchmarks/[a-z]*.py)))

.PHONY: demo serve test lint bench

demo: .venv/run.installed ## watch the App work against a GitHub stand-in
	$(BIN)/firstfail demo

serve: .venv/run.installed ## run the App; the first time, a page sets it up
	$(BIN)/firstfail serve

test: .venv/dev.installed
	$(BIN)/pytest --numprocesses=auto --maxprocesses=8 --dist=worksteal

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/dev.installed .venv/bench.installed ## all, or BENCHMARKS="logs reports"
	@status=0; for name in $(BENCHMARKS); do \
		echo "== $$name"; $(BIN)/python -m benchmarks.$$name || status=1; \
	done; exit $$status

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "firstfail needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/run.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@
