PYTHON ?= python3
COLAB_PYTHON ?= python3.13
BIN := .venv/bin
READY := .venv/.ready
# Without a quarto on the PATH, micromamba gets one from conda-forge.
QUARTO := $(if $(shell command -v quarto),,.venv-quarto)

.PHONY: demo lab test lint browser lessons course cluster wheel colab docs bench export

demo: $(READY)  ## Run the three jobs on generated data, and write a report
	$(BIN)/scrollkit demo

lab: $(READY)  ## Open the tour in JupyterLab
	$(BIN)/scrollkit lab nbs/index.ipynb

# These run two workers, so each worker gets one thread.
test lessons course colab docs: export OMP_NUM_THREADS = 1
test: $(READY)  ## Run pytest, the library's notebooks and the tour
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile
	$(BIN)/nbdev-test nbs --n-workers 2 --skip-folder-re '^([_.]|tutorials$$|course$$)'

lint: $(READY)  ## Check style, types, the direction of imports, and that the export is in sync
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python tools/notebooks.py check

browser: $(READY)  ## Test the widgets and the report in the chromium on PATH
	$(BIN)/pytest --quiet -m browser

lessons: $(READY)  ## Run every lesson in a kernel of its own
	$(BIN)/pytest --quiet -m lessons --numprocesses 2 --durations 10

course: wheel  ## Grade right, wrong and blank answers, and look for solutions in the wheel and the site's sources
	$(BIN)/pytest --quiet -m course
	$(BIN)/python tools/website.py --sources-only
	$(BIN)/scrollkit course leaks build/unpacked build/site

cluster: $(READY)  ## Test on a Dask scheduler with two workers on loopback
	$(BIN)/pytest --quiet -m cluster

wheel: $(READY)  ## Build the wheel into dist/, and check that it holds the whole package
	rm -rf build/lib build/unpacked dist
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .
	$(BIN)/python -m zipfile --extract dist/*.whl build/unpacked
	diff -r -x __pycache__ -x _modidx.py scrollkit build/unpacked/scrollkit

colab: wheel  ## Install the wheel beside Colab's versions, and run the tests there
	$(COLAB_PYTHON) tools/colab_check.py

docs: $(READY) $(QUARTO)  ## Build the site into _docs
	$(if $(QUARTO),micromamba run --prefix ./$(QUARTO)) $(BIN)/python tools/website.py
	$(BIN)/scrollkit course leaks _docs

bench: $(READY)  ## Measure the manual's figures: all, or PART=ink, or DEVICE=cuda
	$(BIN)/python benchmarks/run.py $(PART) $(if $(DEVICE),--device $(DEVICE))

export: $(READY)  ## Write the package from the notebooks, and the Colab cells and badges from the address
	$(BIN)/python tools/notebooks.py export

$(READY): settings.ini constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev,lab,instruments,zarr,dask,course]"
	touch $@

.venv-quarto:
	micromamba create --yes --quiet --prefix ./$@ --channel conda-forge quarto
