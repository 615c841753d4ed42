PYTHON ?= python3
BIN := .venv/bin

.PHONY: run demo test

run: .venv/installed
	@test -n "$(ARCHIVE)" || { echo "Name the folder: make run ARCHIVE=folder"; exit 2; }
	$(BIN)/drscreen run "$(ARCHIVE)"

demo: .venv/installed
	$(BIN)/drscreen demo

test: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist worksteal

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

# grad-cam asks for the desktop build of OpenCV, which would overwrite the headless one.
.venv/installed-for-tests: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[test]"
	$(BIN)/pip install --quiet --no-deps "grad-cam>=1.5.5"
	touch $@ .venv/installed
