PYTHON ?= python3
BIN := .venv/bin
SHELL := bash
.SHELLFLAGS := -o pipefail -c

.PHONY: install demo test test-services lint airflow environment bench lock clean

install: .venv/installed

.venv/installed: setup.py requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "lakecrawl needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev,train,notebooks]'
	@# conf/local.properties looks for Delta's jars here.
	jars="$$($(BIN)/lakecrawl jars)" && ln -sfn "$$(dirname "$${jars%%,*}")" .venv/jars
	touch $@

demo: install
	$(BIN)/lakecrawl demo

test: lint
	$(BIN)/pytest

# The tests that start servers and processes of their own, or that take minutes. ARGS goes to pytest.
test-services: install .services/airflow/installed .services/seaweedfs/bin/weed dist/environment.tar.gz
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[readers]'
	$(BIN)/lakecrawl jars --s3 >/dev/null
	$(BIN)/pytest tests/services $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

airflow: install .services/airflow/installed
	airflow_dags/run-local

.services/airflow/installed: airflow_dags/requirements.txt
	$(PYTHON) -m venv .services/airflow
	.services/airflow/bin/pip install --quiet --requirement $<
	touch $@

.services/seaweedfs/bin/weed:
	@command -v micromamba >/dev/null || { echo "Install micromamba: it fetches SeaweedFS from conda-forge."; exit 1; }
	micromamba create --yes --quiet --prefix "$(CURDIR)/.services/seaweedfs" --channel conda-forge seaweedfs=4.18

# For --archives. Spark brings its own pyspark.
environment: dist/environment.tar.gz

dist/environment.tar.gz: setup.py requirements.lock $(shell find crawler_lib -type f -not -name '*.pyc')
	$(PYTHON) -m venv build/environment
	rm -rf build/lib
	build/environment/bin/pip install --quiet --constraint requirements.lock .
	mkdir -p dist
	tar --create --directory build/environment --exclude '*/site-packages/pyspark' . | gzip -1 >$@.part
	mv $@.part $@

# make bench ARGS="speed --html ~/pages"
bench: install
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[bench]'
	$(BIN)/python -m tests.bench $(ARGS)

# Pins the newest versions that setup.py allows.
lock:
	$(PYTHON) -m venv --clear build/lock
	build/lock/bin/pip install --quiet '.[dev,train,notebooks,readers]'
	build/lock/bin/pip freeze --exclude lakecrawl > requirements.lock

clean:
	rm -rf .venv .services build dist *.egg-info
