PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test check interop mutants bench format recordings screenshot

demo: $(READY)
	$(BIN)/signoff demo

test: $(READY)
	$(BIN)/pytest -n auto --dist loadgroup

check: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs Node.js. Each framework's server gets an environment of its own, through uv.
interop: $(READY) tests/node_modules
	$(BIN)/pytest -m interop -n 3 --dist loadgroup

# `make mutants ONLY=core/rules` takes only the modules with that in their path.
mutants: $(READY)
	$(BIN)/python -m tests.mutants $(ONLY)

bench: $(READY) tests/node_modules
	$(BIN)/python -m tests.benchmarks.compare
	$(BIN)/python -m tests.benchmarks.interfaces

format: $(READY)
	$(BIN)/ruff format
	$(BIN)/ruff check --fix

recordings: $(READY)
	$(BIN)/signoff run scenarios --record recordings

screenshot: $(READY)
	$(BIN)/python -m tests.support.screenshot docs/approval.svg

# The shipped scenarios are copied into the environment, for `signoff demo`.
$(READY): pyproject.toml $(wildcard scenarios/*.yaml)
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

tests/node_modules: tests/package.json
	npm install --prefix tests --silent --no-package-lock
	touch $@
