"""Conventions that hold across the whole package."""

import inspect
import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_the_help_loads_no_heavy_library():
    script = (
        "import sys; from scrollkit import ink, winding, words; from scrollkit.cli.main import main;"
        "main(['--help'], standalone_mode=False);"
        "print('loaded:', sorted({'torch', 'numpy', 'pandas', 'plotly'} & set(sys.modules)))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "winding" in run.stdout
    assert run.stdout.endswith("loaded: []\n")


@pytest.mark.parametrize("part", ["winding", "ink", "words"])
def test_every_public_name_loads_and_has_a_docstring(part):
    package = import_module(f"scrollkit.{part}")
    values = {name: getattr(package, name) for name in dir(package)}
    assert values
    assert [name for name, value in values.items() if callable(value) and not inspect.getdoc(value)] == []


def test_bad_input_ends_in_one_message_and_status_2(scrollkit, tmp_path):
    (tmp_path / "edges.csv").write_text("from,to\n1,2\n")
    result = scrollkit("winding", "solve", tmp_path / "edges.csv", "-o", tmp_path / "out.csv")
    assert result.exit_code == 2
    assert len(result.output.splitlines()) == 1 and "edges.csv" in result.output


def test_every_library_notebook_opens_with_a_title_and_a_sentence():
    paths = [path for path in (ROOT / "nbs/src").rglob("*.ipynb") if ".ipynb_checkpoints" not in path.parts]
    openings = {path: "".join(json.loads(path.read_bytes())["cells"][0]["source"]) for path in paths}
    assert openings
    assert [path for path, text in openings.items() if not (text.startswith("# ") and "\n> " in text)] == []
