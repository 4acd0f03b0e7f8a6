PYTHON ?= $(firstword $(shell command -v python$$(cat .python-version)) python3)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.txt

.PHONY: setup run test test-release lint openapi bench fuzz pins

setup: .venv/.dev

run: .venv/.service
	$(BIN)/galton serve

test: .venv/.dev
	$(BIN)/pytest --ignore tests/release

# These install packages: the container's steps, an install from git, and generated clients.
test-release: .venv/.dev
	$(BIN)/pytest tests/release

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

openapi: .venv/.service
	$(BIN)/galton openapi

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(ONLY)

fuzz: .venv/.fuzz
	for reader in expression formula model file; do $(BIN)/python -m tests.fuzz.readers $$reader -max_total_time=600 || exit 1; done

# Needs uv. requirements.txt pins every extra, and each install takes from it what it needs.
pins:
	uv pip compile --universal --upgrade --python-version $$(cat .python-version) --all-extras --no-header --no-annotate pyproject.toml -o requirements.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.service: pyproject.toml requirements.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

.venv/.dev .venv/.bench .venv/.fuzz: .venv/.%: pyproject.toml requirements.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev,$*]'
	@touch $@ .venv/.service
