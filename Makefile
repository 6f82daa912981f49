PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
SELECTION := $(if $(filter true,$(CI)),,-m 'not slow')

.PHONY: run test lint oldest peers bench pins

run: .venv/with-postgresql
	@$(BIN)/grader serve $(ARGS)

test: .venv/with-test
	@# The tests start many servers, which must not each compile the source again.
	@$(BIN)/python -m compileall -q grader
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(SELECTION) $(ARGS)

lint: .venv/with-lint .venv/with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

oldest:
	PYTHON=$(PYTHON) .ci/oldest .venv/oldest --numprocesses auto --maxprocesses 4 $(SELECTION) $(ARGS)

peers: .venv/with-peers

bench: .venv/with-test
	$(BIN)/python -m benchmarks.marking_quality
	$(BIN)/python -m benchmarks.wrong_lines
	$(BIN)/python -m benchmarks.marking_speed
	$(BIN)/python -m benchmarks.speed

# Run this in a fresh checkout, after `rm constraints.txt && touch constraints.txt` to upgrade.
pins: .venv/with-test .venv/with-lint .venv/with-peers
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+.*//' > constraints.txt

.venv/with-%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv ($*) ..."
	@$(INSTALL) '.[$*]'
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv || (rm -rf .venv; exit 1)
