import json
import re
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def source():
    return Path(__file__).parents[2] / "nbs" / "course"


@pytest.fixture(scope="session")
def course(source):
    from scrollkit.course.assignments import read_assignments

    return read_assignments(source)


@pytest.fixture(scope="session")
def solved():
    """The cells of a student who got everything right, and then ran some `more` code."""
    from scrollkit.course.assignments import role
    from scrollkit.course.cells import Cell

    def cells(assignment, *more, answer="The sheet is long."):
        pairs = zip(assignment.cells, assignment.released, strict=True)
        kept = [own if role(own) == "stub" else released for own, released in pairs]
        typed = [Cell(cell.is_code, re.sub("YOUR ANSWER HERE", answer, cell.source), cell.nbgrader) for cell in kept]
        return typed + [Cell(True, code, {}) for code in more]

    return cells


@pytest.fixture(scope="session")
def saved():
    """Cells as Colab might save them: an older format, new ids, and none of nbgrader's metadata."""

    def text(cells):
        stored = [
            {"cell_type": "code" if cell.is_code else "markdown", "metadata": {"id": "x"}, "source": [cell.source]}
            for cell in cells
        ]
        return json.dumps({"nbformat": 4, "nbformat_minor": 0, "metadata": {"colab": {}}, "cells": stored})

    return text
