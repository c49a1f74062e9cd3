"""A real JupyterLab in a real browser. `lab(*cells)` opens and runs a notebook in the test's `lab_folder`."""

from pathlib import Path
from runpy import run_path

import pytest

# The benchmarks drive the browser in the same way.
driver = run_path(str(Path(__file__).parents[2] / "benchmarks" / "browser.py"))


@pytest.fixture(scope="session")
def lab_server(tmp_path_factory):
    with driver["running_lab"](tmp_path_factory.mktemp("notebooks"), tmp_path_factory.mktemp("jupyter")) as server:
        yield server


@pytest.fixture(scope="session")
def chromium():
    with driver["running_chromium"]() as browser:
        yield browser


@pytest.fixture
def lab_folder(lab_server, tmp_path):
    """The folder that this test's notebook runs in."""
    (folder := lab_server.root / tmp_path.name).mkdir()
    return folder


@pytest.fixture
def lab(lab_server, lab_folder, chromium):
    with driver["new_tab"](chromium, lab_server, lab_folder) as tab:
        yield tab.open
