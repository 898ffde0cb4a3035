PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint bench lock clean

install: .venv/installed

.venv/installed: setup.py requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "lakecrawl needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev,train]'
	@# conf/local.properties looks for Delta's jars here.
	jars="$$($(BIN)/lakecrawl jars)" && ln -sfn "$$(dirname "$${jars%%,*}")" .venv/jars
	touch $@

demo: install
	$(BIN)/lakecrawl demo

test: lint
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make bench ARGS="speed --html ~/pages"
bench: install
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[bench]'
	$(BIN)/python -m tests.bench $(ARGS)

# Pins the newest versions that setup.py allows.
lock:
	$(PYTHON) -m venv --clear build/lock
	build/lock/bin/pip install --quiet '.[dev,train]'
	build/lock/bin/pip freeze --exclude lakecrawl > requirements.lock

clean:
	rm -rf .venv build dist *.egg-info
