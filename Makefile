# Needs Python 3.11 or newer. To choose one: make lab PYTHON=python3.12
NEW_ENOUGH = -c 'import sys; sys.exit(sys.version_info < (3, 11))'
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$python $(NEW_ENOUGH) 2>/dev/null && echo $$python && break; done)
BIN = .venv/bin
INSTALL = $(BIN)/python -m pip install --disable-pip-version-check --editable
# In the files' own order the slow browser tests start first, and the quick ones fill the gaps.
IN_PARALLEL = --numprocesses=logical --maxprocesses=4 --dist=loadfile --no-loadscope-reorder

.PHONY: lab test lint

lab: .venv/.lab-ready
	$(BIN)/gesr-lab --folder . $(ARGS)

test: .venv/.test-ready
	$(BIN)/python -m pytest $(IN_PARALLEL) $(ARGS)

lint: .venv/.test-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# pip is the last thing that venv writes, so a half-made environment is made again.
$(BIN)/pip:
	@test -n "$(PYTHON)" && $(PYTHON) $(NEW_ENOUGH) || \
		{ echo "gesr-lab needs Python 3.11 or newer; name one with PYTHON=..." >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.lab-ready: pyproject.toml | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/.test-ready: pyproject.toml | $(BIN)/pip
	$(INSTALL) '.[test]'
	touch $@ .venv/.lab-ready
