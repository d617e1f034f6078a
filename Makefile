VERSION := $(strip $(file < .python-version))
PYTHON ?= python$(VERSION)
VENV ?= .venv
BIN := $(VENV)/bin
# Named after the version, so that an environment of another Python counts as missing.
MADE := $(VENV)/made-for-$(VERSION)

.PHONY: demo test lint benchmark

demo: $(VENV)/installed data/demo
	$(BIN)/zxell run

test: $(VENV)/installed-dev
	$(BIN)/pytest -n auto --dist loadgroup

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --python-version $(VERSION)
	$(BIN)/lint-imports

benchmark: $(VENV)/installed-dev
	$(BIN)/python -m benchmarks.pipeline $(ARGS)

data/demo: | $(VENV)/installed
	$(BIN)/python -m zxell_assets.demo $@

$(MADE):
	@$(PYTHON) --version 2>/dev/null | grep -qF "Python $(VERSION)." || { \
		echo "zxell needs Python $(VERSION): get it with \`uv python install $(VERSION)\` or from python.org, or name it with PYTHON=PATH." >&2; \
		exit 2; }
	@test ! -e $(VENV) || test -f $(VENV)/pyvenv.cfg || { echo "$(VENV) is no virtual environment. Move it away." >&2; exit 2; }
	$(PYTHON) -m venv --clear $(VENV)
	touch $@

$(VENV)/installed: pyproject.toml constraints.txt $(MADE)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml constraints.txt $(MADE)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ $(VENV)/installed
