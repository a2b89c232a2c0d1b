PYTHON ?= python3
BIN := .venv/bin
LOCK := requirements.lock
CATALOGS := tooling/prata/catalogs
PYTEST := $(BIN)/pytest -n 2 --dist loadfile

export PATH := $(CURDIR)/$(BIN):$(PATH)
export DO_NOT_TRACK := 1

.DELETE_ON_ERROR:
.PHONY: demo generate catalogs lint test test-slow test-engines test-windows bench bench-spark lock

demo: .venv/.has-prata
	$(BIN)/prata run
	$(BIN)/prata report

generate: .venv/.has-prata
	$(BIN)/prata generate

# Adds new messages to the catalogs, untranslated, and drops those that are gone.
catalogs: .venv/.has-prata
	$(BIN)/pybabel extract -F $(CATALOGS)/babel.cfg --no-default-keywords -k phrase -k plural:1,2 --no-location \
		--project prata -o .venv/messages.pot tooling/prata
	for language in pt es; do $(BIN)/pybabel update -i .venv/messages.pot -o $(CATALOGS)/$$language.po -l $$language \
		--no-fuzzy-matching --ignore-obsolete --ignore-pot-creation-date --no-wrap || exit; done

lint: .venv/.has-dev .venv/.has-spark  # mypy reads the types of pyspark.
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/prata validate
	$(BIN)/prata generate --check

test: .venv/.has-dev
	$(PYTEST) -m "not slow and not engines"

test-slow: .venv/.has-dev .venv/schedulers/.has-all
	$(PYTEST) -m "slow and not engines"

test-engines: .venv/.has-dev .venv/.has-spark .venv/engines/exports
	. .venv/engines/exports && $(PYTEST) -m engines

# Not part of .ci/run. wine.sh says what it needs.
test-windows: .venv/.has-dev .venv/.has-spark $(BIN)/uv
	$(BIN)/mypy --platform win32
	tests/windows/wine.sh -m pytest -p no:cacheprovider tests/windows/smoke.py

bench: .venv/.has-dev .venv/.has-bench
	$(BIN)/python -m benchmarks $(ARGS)

# The exports' PYTHONPATH is left out, since it holds another DuckDB.
bench-spark: .venv/.has-dev .venv/.has-spark .venv/engines/exports
	. .venv/engines/exports && PYTHONPATH= $(BIN)/python -m benchmarks --only spark $(ARGS)

# Keeps the pins that still fit pyproject.toml. `make lock ARGS=--upgrade` moves them all.
lock: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-annotate --no-emit-package prata --custom-compile-command "make lock" --output-file $(LOCK) $(ARGS)
	$(BIN)/uv pip compile pyproject.toml tests/schedulers/requirements.in --quiet --python-version 3.11 \
		--no-annotate --no-emit-package prata --custom-compile-command "make lock" --output-file tests/schedulers/requirements.txt $(ARGS)

$(BIN)/uv: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "prata needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.has-prata: pyproject.toml $(LOCK) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint $(LOCK) --editable .
	@touch $@

# Apart from the rest, since it holds another version of DuckDB.
.venv/engines/exports: tests/engines/requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target $(@D) --requirement $<
	$(BIN)/python tests/engines/environment.py $(@D) > $@

# An environment of its own, since Dagster and Airflow hold some of prata's libraries back.
.venv/schedulers/.has-all: tests/schedulers/requirements.txt pyproject.toml | $(BIN)/uv
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --quiet --python $(@D) --requirement $< --editable .
	@touch $@

# .has-dev installs the extra `dev`, and so on.
.venv/.has-%: pyproject.toml $(LOCK) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint $(LOCK) --editable ".[$*]"
	@touch $@ .venv/.has-prata
