PYTHON ?= python3
EXTRAS ?= dev
BIN := .venv/bin

.PHONY: install demo test lint egg

install: .venv/installed

.venv/installed: setup.cfg pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[$(EXTRAS)]'
	touch $@

demo: install
	$(BIN)/scrapy crawl demo

egg: install
	$(BIN)/python -c 'import setuptools; setuptools.setup()' --quiet bdist_egg

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint
	$(BIN)/python -m pytest --numprocesses=auto --dist=worksteal
