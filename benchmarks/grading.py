"""Time `scrollkit course grade` on a simulated class, and `nbgrader autograde` on a few of the same submissions."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import nbformat
import pandas as pd
from measure import measured
from nbgrader.api import Gradebook

SOURCE = Path(__file__).resolve().parents[1] / "nbs" / "course"


def run(module: str, *words: str | Path, folder: Path) -> None:
    program = shutil.which(module, path=Path(sys.executable).parent) or module
    subprocess.run([program, *words], cwd=folder, check=True, capture_output=True)


def hand_in(folder: Path, name: str, students: int) -> None:
    """Write submissions in nbgrader's layout. They solve all four exercises, then three, and so on down to none."""
    solutions = nbformat.read(SOURCE / f"{name}.ipynb", as_version=4)
    for student in range(students):
        notebook = nbformat.read(folder / "release" / name / f"{name}.ipynb", as_version=4)
        stubs = [pair for pair in zip(notebook.cells, solutions.cells, strict=True) if "CODE HERE" in pair[0].source]
        for stub, solution in stubs[: 4 - student % 5]:
            stub.source = re.sub(r" *### .* SOLUTION\n?", "", solution.source)
        path = folder / "submitted" / f"student-{student}" / name / f"{name}.ipynb"
        path.parent.mkdir(parents=True)
        nbformat.write(notebook, path)


@click.command(help=__doc__)
@click.option("--assignment", "name", default="1-laplacian")
@click.option("--students", default=80)
@click.option("--few", default=5, help="How many submissions both graders get.")
def main(name: str, students: int, few: int) -> None:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "source" / name).mkdir(parents=True)
        shutil.copy(SOURCE / f"{name}.ipynb", folder / "source" / name)
        run("nbgrader", "generate_assignment", name, folder=folder)
        hand_in(folder, name, few)
        with measured(f"nbgrader autograde, {few} submissions"):
            run("nbgrader", "autograde", name, folder=folder)
        with measured(f"scrollkit course grade, {few} submissions"):
            run("scrollkit", "course", "grade", "submitted", "--source", SOURCE, folder=folder)
        with Gradebook(f"sqlite:///{folder / 'gradebook.db'}") as book:
            theirs = {each.student_id: each.code_score for each in book.assignment_submissions(name)}
        ours = pd.read_csv(folder / "grades" / name / "grades.csv", index_col="student")["code"].to_dict()
        if ours != theirs:
            raise SystemExit(f"The marks differ. Ours: {ours}. nbgrader's: {theirs}.")
        print("Both give the marks", list(ours.values()))

        shutil.rmtree(folder / "submitted")
        hand_in(folder, name, students)
        archive = shutil.make_archive(str(folder / "class"), "zip", folder / "submitted")
        with measured(f"scrollkit course grade, a zip of {students} submissions"):
            run("scrollkit", "course", "grade", archive, "--source", SOURCE, "-o", "class", folder=folder)


if __name__ == "__main__":
    main()
