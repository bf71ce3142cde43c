PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
BUILD_INPUTS := pyproject.toml hatch_build.py labjudge/sandbox/build_supervisor.py $(wildcard labjudge/sandbox/supervisor/*)

.PHONY: demo test lint setup clean

demo: setup
	$(BIN)/judge grade submissions --problems problems

test: $(VENV)/with-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	@# The problems' programs share file names, so mypy takes them one at a time.
	for program in problems/*/reference.py reference/*/*.py; do $(BIN)/mypy $$program || exit; done
	$(BIN)/lint-imports
	$(CC) -O2 -Wall -Wextra -Werror -o /dev/null labjudge/sandbox/supervisor/*.c

setup: $(VENV)/installed

clean:
	rm -rf $(VENV) dist labjudge/sandbox/built

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo 'Python 3.11 or newer is needed. Name one with: make PYTHON=python3.12' >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: $(BUILD_INPUTS) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/with-%: $(BUILD_INPUTS) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $(VENV)/installed $@
