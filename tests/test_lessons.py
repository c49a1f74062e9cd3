"""The lessons' conventions. `make lessons` runs the lessons themselves."""

import ast
import json
import re
from importlib import import_module
from pathlib import Path

import pytest

NOTEBOOKS = Path(__file__).parents[1] / "nbs"
LESSONS = sorted((NOTEBOOKS / "tutorials").glob("*.ipynb"))
PARTS = {"winding", "ink", "words"}
each_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)


def cells(path, kind):
    return ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == kind]


def code_of(path):
    """The lesson's own cells, parsed. The first one installs the package, and is the same everywhere."""
    return [ast.parse(source) for source in cells(path, "code") if not source.startswith("# Installs scrollkit")]


def is_import(node):
    return isinstance(node, ast.Import | ast.ImportFrom)


def test_the_tour_links_to_ten_lessons_in_order():
    linked = re.findall(r"\]\((tutorials/.+?)\)", "\n".join(cells(NOTEBOOKS / "index.ipynb", "markdown")))
    assert [NOTEBOOKS / link for link in linked] == LESSONS
    assert [int(path.name[:2]) for path in LESSONS] == list(range(1, 11))


@each_lesson
def test_a_lesson_opens_with_a_question_and_closes_with_its_limits_and_your_own_data(path):
    text = "\n".join(cells(path, "markdown"))
    assert re.match(rf"# {int(path.name[:2])}\. .+\n\n> .+\?\n", text)
    assert re.findall(r"^## (.+)", text, re.MULTILINE)[-2:] == ["What this shows, and what it doesn't", "Your own data"]
    assert "simulated" in text
    assert sum(bool(re.search(r"# Change th(is|ese) to your own", source)) for source in cells(path, "code")) == 1
    assert all((path.parent / link).exists() for link in re.findall(r"\]\((\w+\.ipynb)\)", text))


@each_lesson
def test_a_lesson_uses_only_public_names(path):
    nodes = [node for tree in code_of(path) for node in ast.walk(tree)]
    imports = [ast.unparse(node) for node in nodes if is_import(node)]
    assert [line for line in imports if re.search(r"scrollkit\.|matplotlib", line)] == []
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    assert [node.attr for node in attributes if node.attr.startswith("_")] == []
    used = {(node.value.id, node.attr) for node in attributes if getattr(node.value, "id", None) in PARTS}
    used |= set(re.findall(r"`(winding|ink|words)\.(\w+)", "\n".join(cells(path, "markdown"))))
    assert used
    assert [(part, name) for part, name in used if name not in import_module(f"scrollkit.{part}").__all__] == []


@each_lesson
def test_imports_have_cells_of_their_own(path):
    assert [ast.unparse(tree) for tree in code_of(path) if len(set(map(is_import, tree.body))) > 1] == []


@each_lesson
def test_a_lesson_that_trains_shows_how_to_keep_the_work(path):
    code = "\n".join(cells(path, "code"))
    trains = bool(re.search(r"\.(train|build_index|resolution_study)\(", code))
    assert trains == ("drive.mount(" in code)
    assert trains == bool(re.search(r"checkpoint=folder|resolution_study\(\w+, folder", code))
