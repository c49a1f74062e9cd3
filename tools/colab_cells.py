"""The cell that installs scrollkit, and the badge that opens a notebook on Colab."""

import re

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

FIRST_LINE = "# Installs scrollkit where it is missing, as on Colab. Elsewhere it does nothing."
INSTALL = """\
import importlib.util

if not getattr(importlib.util.find_spec("scrollkit"), "origin", None):
{find_source}
    command = [sys.executable, "-m", "pip", "install", "--quiet", source]
    if (pip := subprocess.run(command, capture_output=True, text=True)).returncode:
        raise RuntimeError(pip.stderr)
    importlib.invalidate_caches()"""
FROM_GITHUB = """\
    import subprocess
    import sys

    source = "git+https://github.com/{repository}.git\""""
FROM_WHEEL = r"""    import re
    import subprocess
    import sys
    from pathlib import Path

    if "google.colab" in sys.modules and not any(Path().glob("scrollkit-*.whl")):
        from google.colab import files

        print("Upload scrollkit's wheel: the file whose name ends in .whl.")
        files.upload()
    if not (wheels := sorted(Path().glob("scrollkit-*.whl"), key=lambda wheel: wheel.stat().st_mtime)):
        raise RuntimeError("Put scrollkit's wheel beside this notebook. In a clone, `make wheel` builds it.")
    source = wheels[-1].replace(re.sub(r" ?\(\d+\)", "", wheels[-1].name))  # pip refuses a browser's "(1)"."""
BADGE = re.compile(r"\n\n\[!\[Open in Colab\].*")


def install_source(repository: str | None) -> str:
    """The install cell. Without an address it takes a wheel, since the name on PyPI isn't ours."""
    find_source = FROM_GITHUB.format(repository=repository) if repository else FROM_WHEEL
    return f"{FIRST_LINE}\n{INSTALL.format(find_source=find_source)}"


def add_install_cell(notebook: NotebookNode, repository: str | None) -> None:
    """Put the install cell after the title, in place of any earlier one."""
    title, *rest = (cell for cell in notebook.cells if FIRST_LINE not in cell.source)
    notebook.cells = [title, new_code_cell(install_source(repository)), *rest]


def with_badge(markdown: str, notebook: str, repository: str | None) -> str:
    """Markdown with a badge after its title and first paragraph, or with none if there is no address.

    `notebook` is the path in the repository that the badge opens.
    """
    markdown = BADGE.sub("", markdown)
    if not repository:
        return markdown
    link = f"https://colab.research.google.com/github/{repository}/blob/main/{notebook}"
    badge = f"[![Open in Colab](https://colab.research.google.com/assets/colab-badge.svg)]({link})"
    paragraphs = markdown.split("\n\n")
    return "\n\n".join([*paragraphs[:2], badge, *paragraphs[2:]])
