PYTHON ?= python3
EXTRAS ?= dev
BIN := .venv/bin
# With USE_UV=1, uv installs the packages. It is ten times as fast, but ignores pip's configuration.
install_into = $(if $(USE_UV),$(BIN)/uv pip install --python $(1),$(1)/bin/python -m pip install) --quiet

.PHONY: install demo bench test lint pytest floors models egg

install: .venv/installed

.venv/installed: setup.cfg pyproject.toml
	$(PYTHON) -m venv .venv
	$(if $(USE_UV),$(BIN)/python -m pip install --quiet uv)
	$(call install_into,.venv) --editable '.[$(EXTRAS)]'
	$(BIN)/python -m compileall -q crawler dust fingerprints migrations
	touch $@

demo: install
	$(BIN)/scrapy crawl demo

bench: install
	$(BIN)/python -m benchmarks

egg: install
	$(BIN)/python -c 'import setuptools; setuptools.setup()' --quiet bdist_egg

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The tests download nothing. Those whose model is not in the cache are skipped, with a message.
models: install
	-$(BIN)/python -c 'from crawler.topic import encoder as e; list(map(e.load, e.REVISIONS))'

# pywb pins old versions of what we use, so it gets an environment of its own.
.venv/pywb/installed: | install
	$(PYTHON) -m venv $(if $(USE_UV),--without-pip) .venv/pywb
	$(call install_into,.venv/pywb) pywb 'setuptools<80'
	touch $@

test: lint pytest

# The tests, with each dependency at the lowest version that setup.cfg allows. TESTS chooses some.
floors: models .venv/pywb/installed
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --seed --python $(BIN)/python .venv/floors
	$(BIN)/uv pip install --quiet --python .venv/floors --resolution lowest-direct -e '.[multilingual,postgresql]'
	$(BIN)/uv pip install --quiet --python .venv/floors -e '.[dev]'
	.venv/floors/bin/python -m pytest --numprocesses=auto $(TESTS)

# Many tests wait for a server, so there are more processes than cores.
pytest: models .venv/pywb/installed
	$(BIN)/python -m pytest --numprocesses=$$((2 * $$(getconf _NPROCESSORS_ONLN))) --maxprocesses=16 --dist=worksteal
