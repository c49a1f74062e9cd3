"""The install cell and the badges. `make colab` runs the cell with the real pip."""

import importlib.util
import subprocess
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import SimpleNamespace

import project
import pytest
from click import ClickException
from colab_cells import add_install_cell, install_source, with_badge
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

WHEEL = "scrollkit-0.1.0-py3-none-any.whl"


@pytest.fixture
def pip(monkeypatch, tmp_path):
    """Stands in for pip in an empty folder, and lists what it was asked to install."""
    pip = SimpleNamespace(asked=[], returncode=0, stderr="No space left on device")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(subprocess, "run", lambda command, **_: pip.asked.append(str(command[-1])) or pip)
    return pip


@pytest.fixture(params=[None, ModuleSpec("scrollkit", None)], ids=["absent", "only a folder of that name"])
def missing(monkeypatch, request):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: request.param)


@pytest.mark.parametrize("repository", [None, "owner/scrollkit"])
def test_nothing_is_installed_where_the_package_is(pip, repository):
    exec(install_source(repository), {})
    assert pip.asked == []


def test_with_an_address_it_installs_from_there(pip, missing):
    exec(install_source("owner/scrollkit"), {})
    assert pip.asked == ["git+https://github.com/owner/scrollkit.git"]


def test_on_colab_it_asks_for_the_wheel_once(pip, missing, monkeypatch):
    uploaded = Path(WHEEL.replace(".whl", " (1).whl"))
    files = SimpleNamespace(upload=uploaded.touch)
    monkeypatch.setitem(sys.modules, "google", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace(files=files))
    exec(install_source(None), {})
    del files.upload
    exec(install_source(None), {})
    assert pip.asked == [WHEEL, WHEEL] and Path(WHEEL).exists()


def test_without_a_wheel_it_says_so_and_never_asks_pypi_for_the_name(pip, missing):
    with pytest.raises(RuntimeError, match="Put scrollkit's wheel beside this notebook"):
        exec(install_source(None), {})
    assert pip.asked == []


def test_a_failed_install_stops_the_notebook_with_pips_reason(pip, missing):
    pip.returncode = 1
    with pytest.raises(RuntimeError, match="No space left"):
        exec(install_source("owner/scrollkit"), {})


def test_a_new_address_replaces_the_cell_and_the_badge():
    title = "# A lesson\n\n> Its question?\n\nIts text."
    notebook = new_notebook(cells=[new_markdown_cell(title), new_code_cell("1 + 1")])
    for repository in (None, "old/name", "new/name"):
        add_install_cell(notebook, repository)
    assert [cell.source for cell in notebook.cells] == [title, install_source("new/name"), "1 + 1"]
    badged = with_badge(with_badge(title, "a.ipynb", "old/name"), "a.ipynb", "new/name")
    assert "old/name" not in badged and badged.count("/github/new/name/blob/main/a.ipynb") == 1
    assert with_badge(badged, "a.ipynb", None) == title


def test_the_address_is_one_on_github(tmp_path, monkeypatch):
    def repository(address):
        (tmp_path / "settings.ini").write_text(f"[DEFAULT]\nrepository = {address}\n")
        return project.repository()

    monkeypatch.setattr(project, "ROOT", tmp_path)
    assert repository("") is None
    assert {repository(f"https://github.com/owner/kit{end}") for end in ("", "/", ".git")} == {"owner/kit"}
    with pytest.raises(ClickException, match="OWNER/NAME"):
        repository("scrollkit")
