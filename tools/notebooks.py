"""Edit the notebooks from a terminal, and export them.

python tools/notebooks.py open nbs/src/core/files.ipynb    writes .scratch/src/core/files.py
python tools/notebooks.py save .scratch/src/core/files.py  formats, exports and runs it, and stores the notebook
python tools/notebooks.py export                           writes the package, install cells and badges anew
python tools/notebooks.py check                            fails if that changes anything
"""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import jupytext
import nbformat
from colab_cells import add_install_cell, with_badge
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbdev.export import nb_export
from nbformat import NotebookNode
from project import NOTEBOOKS, ROOT, repository

SCRATCH, PACKAGE, README = ROOT / ".scratch", ROOT / "scrollkit", ROOT / "README.md"
LESSONS, COURSE = NOTEBOOKS / "tutorials", NOTEBOOKS / "course"
TOUR, PACKAGED_TOUR = NOTEBOOKS / "index.ipynb", PACKAGE / "cli" / "static" / "tour.ipynb"
KERNEL = {"display_name": "python3", "language": "python", "name": "python3"}
QUIET = ["--log-level=ERROR", "--HistoryManager.enabled=False"]
LARGEST_OUTPUT_BYTES = 120_000
PATHS = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)


def is_worth_storing(output: NotebookNode) -> bool:
    """Live widgets, curves and progress bars mean nothing without a kernel, and large figures bloat the history."""
    is_widget = "application/vnd.jupyter.widget-view+json" in output.get("data", {})
    text = json.dumps(output)
    is_progress = output.get("name") == "stderr" or "it/s]" in text or "s/it]" in text
    is_curve = output.output_type == "display_data" and "scrollkit-curves" in text
    return not (is_widget or is_progress or is_curve) and len(text) <= LARGEST_OUTPUT_BYTES


def execute(notebook: NotebookNode, folder: Path) -> None:
    """Run a notebook in a new kernel, and fill in its outputs."""
    os.environ["PLOTLY_RENDERER"] = "plotly_mimetype"
    client = NotebookClient(
        notebook, timeout=None, record_timing=False, store_widget_state=False, extra_arguments=QUIET
    )
    try:
        client.execute(cwd=str(folder))
    except CellExecutionError as error:
        raise click.ClickException(str(error)) from None


def run(notebook: NotebookNode, folder: Path) -> None:
    """Fill in the outputs that are worth storing."""
    execute(notebook, folder)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if is_worth_storing(output)]
            for place in (str(ROOT), tempfile.gettempdir() + os.sep):
                if place in json.dumps(cell.outputs):
                    raise click.ClickException(f"This cell shows a path under {place}:\n{cell.source}")


def store(notebook: NotebookNode, path: Path) -> None:
    """Write a notebook whose bytes depend on its content alone, so that diffs stay small."""
    notebook.metadata, notebook.nbformat_minor = {"kernelspec": KERNEL}, 5
    sources: list[str] = []
    for cell in notebook.cells:
        cell.id = hashlib.sha256(f"{sources.count(cell.source)}{cell.source}".encode()).hexdigest()[:8]
        sources.append(cell.source)
        cell.metadata = {key: value for key, value in cell.metadata.items() if key == "nbgrader"}
        for counted in (cell, *cell.get("outputs", [])):
            if "execution_count" in counted:
                counted.execution_count = None
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)


def fit_for_colab(notebook: NotebookNode, path: Path) -> None:
    """Give a lesson or an assignment its install cell, and a lesson its badge."""
    if path.parent in (LESSONS, COURSE):
        add_install_cell(notebook, repository())
    if path.parent == LESSONS:  # An assignment's badge would open its solutions.
        title = notebook.cells[0]
        title.source = with_badge(title.source, path.relative_to(ROOT).as_posix(), repository())


def teaching_notebooks() -> list[Path]:
    return [*sorted(LESSONS.glob("*.ipynb")), *sorted(COURSE.glob("*.ipynb"))]


def export_address() -> None:
    """Remake every install cell and badge from the address in settings.ini."""
    for path in teaching_notebooks():
        fit_for_colab(notebook := nbformat.read(path, as_version=4), path)
        store(notebook, path)
    first_lesson = teaching_notebooks()[0].relative_to(ROOT).as_posix()
    readme = with_badge(README.read_text(encoding="utf-8"), first_lesson, repository())
    README.write_text(readme, encoding="utf-8", newline="\n")


def export(path: Path) -> None:
    """Export one library notebook, and make each folder on the way to its module a package."""
    nb_export(str(path), str(PACKAGE))
    for folder in path.relative_to(NOTEBOOKS / "src").parents:
        (PACKAGE / folder / "__init__.py").touch()


def export_tour() -> None:
    """Put the tour, without its outputs, where `scrollkit lab` finds it in an installed package."""
    notebook = nbformat.read(TOUR, as_version=4)
    for cell in notebook.cells:
        cell.get("outputs", []).clear()
        if cell.cell_type == "markdown":  # The wheel lacks the files that the links lead to.
            cell.source = re.sub(r"\[([^][]*)\]\((?!https?:)[^)]*\)", r"\1", cell.source)
    store(notebook, PACKAGED_TOUR)


def export_package() -> None:
    """Replace everything that is made from a notebook or from the address."""
    for module in PACKAGE.rglob("*.py"):
        module.unlink()
    for path in sorted((NOTEBOOKS / "src").rglob("*.ipynb")):
        if ".ipynb_checkpoints" not in path.parts:
            export(path)
    export_tour()
    export_address()


def exported_files() -> dict[Path, bytes]:
    paths = [*PACKAGE.rglob("*.py"), PACKAGED_TOUR, README, *teaching_notebooks()]
    return {path.relative_to(ROOT): path.read_bytes() for path in paths if path.name != "_modidx.py"}


@click.group(help=__doc__)
def main() -> None:
    os.chdir(ROOT)


@main.command("open")
@click.argument("paths", nargs=-1, type=PATHS)
def open_notebooks(paths: tuple[Path, ...]) -> None:
    """Write notebooks as plain scripts under .scratch."""
    for path in paths:
        script = SCRATCH / path.relative_to(NOTEBOOKS).with_suffix(".py")
        script.parent.mkdir(parents=True, exist_ok=True)
        notebook = jupytext.read(path)
        notebook.metadata = {"jupytext": {"notebook_metadata_filter": "-all"}}
        jupytext.write(notebook, script, fmt="py:percent")
        click.echo(script.relative_to(ROOT))


@main.command()
@click.argument("scripts", nargs=-1, type=PATHS)
@click.option("--run/--no-run", "with_outputs", default=True, help="Without a run, the notebook has no outputs.")
def save(scripts: tuple[Path, ...], with_outputs: bool) -> None:
    """Turn scripts under .scratch back into notebooks."""
    ruff = [sys.executable, "-m", "ruff"]
    for script in scripts:
        path = NOTEBOOKS / script.relative_to(SCRATCH).with_suffix(".ipynb")
        fit_for_colab(notebook := jupytext.read(script, fmt="py:percent"), path)
        store(notebook, path)
        subprocess.run([*ruff, "check", "--quiet", "--select", "I", "--fix", path], check=True)
        subprocess.run([*ruff, "format", "--quiet", path], check=True)
        notebook = nbformat.read(path, as_version=4)
        store(notebook, path)
        if path.is_relative_to(NOTEBOOKS / "src"):
            export(path)
        elif path == TOUR:
            export_tour()
        if with_outputs:
            run(notebook, path.parent)
            store(notebook, path)


@main.command("export")
def export_all() -> None:
    """Replace every module of the package with a fresh export."""
    export_package()


@main.command()
def check() -> None:
    """Export, and fail if the package was not what the notebooks give."""
    before = exported_files()
    export_package()
    if stale := sorted({str(path) for path, _ in before.items() ^ exported_files().items()}):
        raise click.ClickException(f"These were out of step with their sources, and are now exported: {stale}")


if __name__ == "__main__":
    main()
