"""Each lesson runs from top to bottom in a new kernel, as `make lessons` has it."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

LESSONS = sorted((Path(__file__).parents[1] / "nbs" / "tutorials").glob("*.ipynb"))


@pytest.mark.lessons
@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lesson_runs_and_draws_its_pictures(path, tmp_path, monkeypatch):
    monkeypatch.setenv("PLOTLY_RENDERER", "plotly_mimetype")
    notebook = NotebookClient(nbformat.read(path, as_version=4), timeout=900).execute(cwd=str(tmp_path))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("application/vnd.plotly.v1+json" in output.get("data", {}) for output in outputs) >= 3
    assert [output.text for output in outputs if "Warning" in output.get("text", "")] == []
