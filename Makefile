PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
# AutoGluon has no build for a later one.
AUTOML_PYTHON ?= python3.13
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --no-compile
PEERS := .peers/bin/python
DATA ?= ../shared/data

# Modules are compiled as they are first used, which spares compiling all of PyTorch.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench bench-advice bench-automl pin

demo: .venv/product
	$(BIN)/orthogon demo

test: lint
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile

lint: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# Run the benchmarks on an idle machine: their times and budgets are by the clock.
bench: .peers/ready .venv/product
	$(PEERS) benchmarks/metrics.py
	$(PEERS) benchmarks/slices.py speed
	$(PEERS) benchmarks/labels.py speed
	$(PEERS) benchmarks/split.py speed
	$(PEERS) benchmarks/mismatch.py speed
	$(PEERS) benchmarks/nets.py $(DATA)/tabular/letter.parquet letter
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/scale.py

bench-advice: .venv/product
	$(BIN)/python benchmarks/advice/run.py .benchmark_cache/advice

# Half an hour, so it stands apart from `bench`.
bench-automl: .peers-automl/ready .venv/product
	$(BIN)/python benchmarks/improve.py run orthogon random --data $(DATA)/tabular
	.peers-automl/bin/python benchmarks/improve.py run flaml autogluon --data $(DATA)/tabular
	$(BIN)/python benchmarks/improve.py show

# Rewrites constraints.txt from what is installed: run it after upgrading packages in .venv.
pin:
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Unpinned, as a user gets it.
.venv/product: pyproject.toml | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/development: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --constraint constraints.txt --editable '.[nets,spark,dask,dev]'
	touch $@

.peers/ready: benchmarks/peers.txt pyproject.toml
	$(PYTHON) -m venv .peers
	$(PEERS) -m pip install --quiet --requirement $< --editable . safetensors
	$(PEERS) -m pip install --quiet --no-deps pysubgroup==0.9.0 erroranalysis==0.5.5
	touch $@

.peers-automl/ready: benchmarks/peers-automl.txt
	$(AUTOML_PYTHON) -m venv .peers-automl
	.peers-automl/bin/python -m pip install --quiet --requirement $<
	touch $@
