PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test check interop mutants bench format recordings tables commands shapes screenshot

demo: $(READY)
	$(BIN)/signoff demo

test: $(READY)
	$(BIN)/pytest -n auto --dist loadgroup

check: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy --platform win32
	$(BIN)/lint-imports

NODE_AGENTS := tests/interop/agents/node/node_modules tests/interop/agents/node/strands/node_modules

# Needs Node.js 22. Each Python server gets an environment of its own, through uv.
interop: $(READY) tests/node_modules $(NODE_AGENTS)
	$(BIN)/pytest -m interop -n 3 --dist loadgroup

# `make mutants ONLY=core/rules` takes only the modules with that in their path.
mutants: $(READY)
	$(BIN)/python -m tests.mutants $(ONLY)

bench: $(READY) tests/node_modules
	$(BIN)/python -m compileall -q cli plugins/signoff_plugins
	$(BIN)/python -m tests.benchmarks.compare
	$(BIN)/python -m tests.benchmarks.interfaces
	$(BIN)/python -m tests.benchmarks.features
	$(BIN)/python -m tests.benchmarks.audit

format: $(READY)
	$(BIN)/ruff format
	$(BIN)/ruff check --fix

recordings: $(READY)
	$(BIN)/signoff run scenarios --record recordings

tables: $(READY)
	$(BIN)/python -m tests.interop.tables

commands: $(READY)
	$(BIN)/python -m tests.support.command_reference

shapes: $(READY)
	$(BIN)/python -m tests.support.shapes

screenshot: $(READY)
	$(BIN)/python -m tests.support.screenshot docs/approval.svg

# The shipped scenarios are copied into the environment, for `signoff demo`.
$(READY): pyproject.toml $(wildcard scenarios/*.yaml)
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

%/node_modules: %/package.json
	npm install --prefix $* --silent --no-package-lock
	touch $@
