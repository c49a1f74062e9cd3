PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo lab test lint browser wheel export

demo: $(READY)  ## Run the three jobs on generated data, and write a report
	$(BIN)/scrollkit demo

lab: $(READY)  ## Open the tour in JupyterLab
	$(BIN)/scrollkit lab nbs/index.ipynb

# Each runner has two workers, so each worker gets one thread.
test: export OMP_NUM_THREADS = 1
test: $(READY)  ## Run pytest, the library's notebooks and the tour
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile
	$(BIN)/nbdev-test nbs --n-workers 2

lint: $(READY)  ## Check style, types, the direction of imports, and that the export is in sync
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python tools/notebooks.py check

browser: $(READY)  ## Test the widgets and the report in the chromium on PATH
	$(BIN)/pytest --quiet -m browser

wheel: $(READY)  ## Build the wheel into dist/, and check that it holds the whole package
	rm -rf build dist
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .
	$(BIN)/python -m zipfile --extract dist/*.whl build/unpacked
	diff -r -x __pycache__ -x _modidx.py scrollkit build/unpacked/scrollkit

export: $(READY)  ## Write the package from the notebooks
	$(BIN)/python tools/notebooks.py export

$(READY): settings.ini constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev,lab,instruments,zarr]"
	touch $@
