"""Build the documentation site into _docs with nbdev and quarto.

The site is the README, the manual, the tour, the lessons and the library. They are first gathered in build/site as a
small nbdev project, so the course, which holds solutions, can't reach it.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import click
import nbformat
import plotly.io
import yaml
from joblib import Parallel, delayed
from nbformat import NotebookNode
from notebooks import LESSONS, README, TOUR, execute
from plotly.offline import get_plotlyjs
from project import NOTEBOOKS, ROOT, repository

PROJECT, SITE = ROOT / "build" / "site", ROOT / "_docs"
PAGES = PROJECT / "nbs"
FIGURE, WIDGET = "application/vnd.plotly.v1+json", "application/vnd.jupyter.widget-view+json"
# The library is written to be read, so its pages keep their code in place of nbdev's signatures.
NBDEV_SETTINGS = """\
[project]
name = "scrollkit"

[tool.nbdev]
custom_sidebar = true
skip_procs = "add_show_docs,exec_show_docs,rm_export,add_links"
"""
# The pages are written in GitHub's Markdown, where a list needs no empty line before it, and @ cites nothing.
MARKDOWN = "markdown+lists_without_preceding_blankline+gfm_auto_identifiers-citations"
STYLE = "pre, pre code { font-size: 0.72rem !important } table { font-size: 0.85rem }"  # 120 columns fit
LAYERS = ["data", "formats", "algorithms", "workflows", "plots", "reports", "widgets"]


def page_of(source: Path) -> Path:
    """Where a file or folder of the repository stands among the site's sources."""
    named = {README: "index.qmd", TOUR: "tour.ipynb", NOTEBOOKS / "src": "src/init.ipynb", LESSONS: lessons()[0]}
    source = Path(named.get(source, source))
    page = source.relative_to(NOTEBOOKS if NOTEBOOKS in source.parents else ROOT) if source.is_absolute() else source
    return page.with_suffix(".qmd") if page.suffix == ".md" else page


def lessons() -> list[Path]:
    return sorted(LESSONS.glob("*.ipynb"))


def relinked(markdown: str, source: Path) -> str:
    """Markdown from the file `source`, with its links leading to the site's pages, or else to the repository."""

    def relink(link: re.Match[str]) -> str:
        text, target, anchor = link[1], (source.parent / link[2]).resolve(), link[3] or ""
        if target in (README, TOUR, LESSONS) or {ROOT / "docs", LESSONS, NOTEBOOKS / "src"} & {target, *target.parents}:
            return f"[{text}](/{page_of(target).as_posix()}{anchor})"
        if not repository():
            return text
        return f"[{text}](https://github.com/{repository()}/blob/main/{target.relative_to(ROOT).as_posix()})"

    return re.sub(r"\[([^][]*)\]\((?!https?:)([\w./-]*[./][\w./-]*|LICENSE)(#[\w-]+)?\)", relink, markdown)


def as_html(data: dict[str, Any]) -> str | None:
    """What stands on a static page for an output, or None where quarto can show it as it is."""
    if FIGURE in data:
        return plotly.io.to_html(data[FIGURE], include_plotlyjs=False, full_html=False, validate=False, auto_play=False)
    if WIDGET in data:
        return "<p><em>A live widget stands here when the notebook runs.</em></p>"
    return data.get("text/html")


def make_static(notebook: NotebookNode) -> None:
    """Turn rich outputs into raw HTML. Given HTML outputs, quarto would load scripts from other hosts."""
    script = '<script src="/plotly.min.js"></script>'
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        if html := as_html(output.get("data", {})):
            if FIGURE in output.data:
                html, script = script + html, ""
            output.data = {"text/markdown": f"```{{=html}}\n{html}\n```"}


def gather_notebook(source: Path, with_run: bool) -> None:
    """Copy a notebook to the site. Lessons store no outputs, and no notebook stores a large figure, so those run."""
    notebook = nbformat.read(source, as_version=4)
    if with_run and any("plot" in cell.source for cell in notebook.cells if cell.cell_type == "code"):
        with tempfile.TemporaryDirectory() as folder:
            execute(notebook, Path(folder))
    make_static(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = relinked(cell.source, source)
    (page := PAGES / page_of(source)).parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, page)


def gather_markdown(source: Path) -> None:
    """Copy a page of the manual to the site, with its heading as quarto's title."""
    heading, text = source.read_text(encoding="utf-8").split("\n", 1)
    front = yaml.safe_dump({"title": heading.removeprefix("# ")})
    (PAGES / page_of(source)).write_text(f"---\n{front}---\n{relinked(text, source)}", encoding="utf-8")


def library_contents(folder: Path) -> list[Any]:
    """The sidebar of a folder of the library: its notebooks, then its folders in the order of their imports."""
    folders = [inner for inner in folder.iterdir() if inner.is_dir() and not inner.name.startswith(".")]
    folders.sort(key=lambda inner: (LAYERS.index(inner.name) if inner.name in LAYERS else 0, inner.name))
    pages = [page_of(notebook).as_posix() for notebook in sorted(folder.glob("*.ipynb"))]
    return pages + [{"section": inner.name, "contents": library_contents(inner)} for inner in folders]


def quarto_settings() -> dict[str, Any]:
    """The site's look and sidebar. The manual's pages come in the order of the README's table."""
    manual = re.findall(r"\]\((docs/[\w-]+)\.md\)", README.read_text(encoding="utf-8").split("## Manual")[1])
    contents = [
        "index.qmd",
        "tour.ipynb",
        {"section": "Lessons", "contents": [page_of(lesson).as_posix() for lesson in lessons()]},
        {"section": "Manual", "contents": [f"{page}.qmd" for page in dict.fromkeys(manual)]},
        {"section": "The library", "contents": library_contents(NOTEBOOKS / "src")},
    ]
    sidebar = {"style": "docked", "search": True, "collapse-level": 1, "contents": contents}
    look = {"theme": "default", "toc": True, "html-math-method": "mathml", "css": "site.css", "from": MARKDOWN}
    return {
        "project": {"type": "website", "output-dir": "_docs", "resources": ["plotly.min.js"]},
        "website": {"title": "scrollkit", "sidebar": sidebar, "page-navigation": True},
        "format": {"html": look | {"grid": {"body-width": "1000px"}}},
    }


def gather(with_run: bool) -> None:
    """Write the nbdev project from which the site is rendered."""
    shutil.rmtree(PROJECT, ignore_errors=True)
    shutil.copytree(ROOT / "docs", PAGES / "docs", ignore=shutil.ignore_patterns("*.md"))
    (PROJECT / "scrollkit").mkdir()
    (PROJECT / "pyproject.toml").write_text(NBDEV_SETTINGS)
    (PAGES / "_quarto.yml").write_text(yaml.safe_dump(quarto_settings()))
    (PAGES / "site.css").write_text(STYLE)
    (PAGES / "plotly.min.js").write_text(get_plotlyjs(), encoding="utf-8")
    for source in [README, *(ROOT / "docs").glob("*.md")]:
        gather_markdown(source)
    library = [path for path in (NOTEBOOKS / "src").rglob("*.ipynb") if ".ipynb_checkpoints" not in path.parts]
    Parallel(-1)(delayed(gather_notebook)(source, with_run) for source in [*lessons(), TOUR, *library])


@click.command(help=__doc__)
@click.option("--sources-only", is_flag=True, help="Gather the pages, but run no notebook and render nothing.")
def main(sources_only: bool) -> None:
    if not (sources_only or shutil.which("quarto")):
        raise click.ClickException("The site needs quarto on the PATH. `make docs` gets it through micromamba.")
    gather(with_run=not sources_only)
    if not sources_only:
        subprocess.run([Path(sys.executable).with_name("nbdev-docs")], cwd=PROJECT, check=True)
        shutil.rmtree(SITE, ignore_errors=True)
        (PROJECT / "_docs").replace(SITE)


if __name__ == "__main__":
    main()
