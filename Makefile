PYTHON ?= python3
, := ,
BIN := .venv/bin
SHELL := bash
.SHELLFLAGS := -o pipefail -c
# $(call add,VENV,ARGUMENTS) installs with uv, which is several times faster than pip. It does not read pip's
# settings, so pip takes over where uv cannot reach an index.
add = $(BIN)/uv pip install --quiet --compile-bytecode --python $(1) $(2) || $(BIN)/pip --python $(1) install --quiet $(2)
add_extras = $(call add,.venv,--constraint requirements.lock --editable '.[$(1)]')

.PHONY: install demo test test-services test-oldest soak services lint airflow environment bench screenshot lock clean

install: .venv/archived

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "lakecrawl needs Python 3.11 to 3.14: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

# It also compiles the HTML reader, if that has changed.
.venv/installed: setup.py requirements.lock crawler_lib/tables/jars.py $(shell find crawler_lib/extract -name '*.py') | $(BIN)/uv
	$(call add,.venv,--constraint requirements.lock --editable .)
	@# Where the machine has no Java that Spark can use, this brings one.
	$(BIN)/python -c 'from crawler_lib.tables.java import find_java; find_java()' 2>/dev/null || { $(call add_extras,java); }
	$(BIN)/python -m compileall -q crawler_lib
	@# conf/local.properties looks for Delta's jars here.
	jars="$$($(BIN)/lakecrawl jars)" && ln -sfn "$$(dirname "$${jars%%,*}")" .venv/jars
	touch $@

# Crawls work without the archive, so a failure here is no failure of the installation.
.venv/archived: .venv/installed
	-$(BIN)/lakecrawl jars --archive >/dev/null
	touch $@

.venv/installed-dev: .venv/installed
	$(call add_extras,dev$(,)train)
	touch $@

demo: .venv/installed
	$(BIN)/lakecrawl demo

# Each of pytest's workers has one Spark session. ARGS goes to pytest.
test: lint install
	$(BIN)/pytest --numprocesses 2 $(ARGS)

# The tests that start servers and drivers of their own. They wait a lot, so there are more workers than cores.
test-services: services
	$(BIN)/pytest --numprocesses 3 tests/services $(ARGS)

# The tests on the oldest Spark and Delta that setup.py allows, which hosted clusters have.
test-oldest: .venv/installed-dev
	$(BIN)/uv pip install --quiet --python .venv --target build/oldest --no-deps pyspark==4.1.1 delta-spark==4.2.0
	PYTHONPATH="$(CURDIR)/build/oldest" XDG_CACHE_HOME="$(CURDIR)/build/oldest/cache" $(BIN)/pytest --numprocesses 2 $(ARGS)

# Random commands, changes to the sites and kills, against a model. make soak ARGS="7 --steps 100" runs one seed.
soak: install .venv/installed-dev
	$(BIN)/python -m tests.soak $(ARGS)

services: install .venv/installed-dev .services/airflow/installed .services/seaweedfs/bin/weed dist/environment.tar.gz
	$(call add_extras,notebooks$(,)readers$(,)browser)
	$(BIN)/lakecrawl jars --s3 >/dev/null

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

airflow: install .services/airflow/installed
	airflow_dags/run-local

.services/airflow/installed: airflow_dags/requirements.txt | $(BIN)/uv
	$(PYTHON) -m venv --without-pip .services/airflow
	$(call add,.services/airflow,--requirement $<)
	touch $@

.services/seaweedfs/bin/weed:
	@command -v micromamba >/dev/null || { echo "Install micromamba: it fetches SeaweedFS from conda-forge."; exit 1; }
	micromamba create --yes --quiet --prefix "$(CURDIR)/.services/seaweedfs" --channel conda-forge seaweedfs=4.18

# For --archives. Spark brings its own pyspark.
environment: dist/environment.tar.gz

dist/environment.tar.gz: setup.py requirements.lock $(shell find crawler_lib -type f -not -name '*.pyc') | $(BIN)/uv
	rm -rf build/lib
	$(PYTHON) -m venv --clear --without-pip build/environment
	$(call add,build/environment,--constraint requirements.lock .)
	mkdir -p dist
	tar --create --directory build/environment --exclude '*/site-packages/pyspark' . | $(BIN)/python -m zlib_ng.gzip_ng -1 >$@.part
	mv $@.part $@

# make bench ARGS="speed --html ~/pages"
bench: install .venv/installed-dev
	$(call add_extras,bench)
	$(BIN)/python -m tests.bench $(ARGS)

# docs/report.png, of the demo's crawl. It needs Chromium.
screenshot: .venv/installed
	rm -rf build/screenshot
	$(BIN)/lakecrawl demo build/screenshot/demo >/dev/null
	$(BIN)/lakecrawl curate build/screenshot/demo
	$(BIN)/lakecrawl report build/screenshot/demo --out build/screenshot/report.html
	chromium --headless --no-sandbox --hide-scrollbars --host-resolver-rules='MAP * ~NOTFOUND' --window-size=1200,1000 \
	  --user-data-dir=build/screenshot/browser --screenshot=docs/report.png build/screenshot/report.html 2>/dev/null

# Pins the newest versions that setup.py allows.
lock: | $(BIN)/uv
	$(PYTHON) -m venv --clear --without-pip build/lock
	$(call add,build/lock,'.[dev$(,)train$(,)notebooks$(,)readers$(,)browser$(,)java]')
	$(BIN)/pip --python build/lock freeze --exclude lakecrawl > requirements.lock

clean:
	rm -rf .venv .services build dist *.egg-info crawler_lib/extract/compiled.*.sha256
	find crawler_lib -name '*.so' -delete
