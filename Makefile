# Needs only Python 3.11 to 3.13 and make. Everything that it installs stays in this folder.
PYTHON ?= python3
UV := $(shell command -v uv || echo .tools/bin/uv)
INSTALL := $(UV) pip install --quiet --python .venv --constraints constraints.txt --editable .

.PHONY: demo test lint constraints

demo: .venv/product
	.venv/bin/churncast demo

test: .venv/development
	.venv/bin/pytest --quiet --numprocesses auto --maxprocesses 4

lint: .venv/development
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# Pins the newest releases that pyproject.toml allows.
constraints: | $(UV)
	$(UV) export --quiet --upgrade --python $(PYTHON) --all-extras --no-emit-project --no-hashes --no-annotate \
		--no-header --output-file constraints.txt

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet --disable-pip-version-check uv

.venv/pyvenv.cfg: | $(UV)
	$(UV) venv --quiet --no-python-downloads --python $(PYTHON) .venv

.venv/product: pyproject.toml constraints.txt | .venv/pyvenv.cfg $(UV)
	$(INSTALL)
	touch $@

.venv/development: pyproject.toml constraints.txt | .venv/pyvenv.cfg $(UV)
	$(INSTALL) --group dev
	touch $@
