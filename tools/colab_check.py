"""Build .venv-colab with Colab's versions, install the wheel in dist/ as a lesson does, and run the tests there.

Run it with Colab's Python, 3.13. It fails if installing changes a version, which on Colab would ask for a restart.
"""

import json
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT, VERSIONS, DIST = ROOT / ".venv-colab", ROOT / "tools" / "colab-versions.txt", ROOT / "dist"
PYTHON = ENVIRONMENT / "bin" / "python"
# JupyterLab shows ipywidgets 7 through the first generation of its widget manager.
FOR_TESTS = ["hypothesis", "jupyterlab_widgets<2", "playwright", "pytest", "pytest-xdist"]


def python(*words: str | Path, folder: Path = ROOT) -> None:
    """Run the environment's Python, which is kept from importing the package's sources in the clone."""
    subprocess.run([PYTHON, "-P", *words], cwd=folder, check=True)


def install(*words: str | Path) -> None:
    python("-m", "pip", "install", "--quiet", "--no-compile", *words)


def installed() -> set[str]:
    return set(subprocess.check_output([PYTHON, "-m", "pip", "freeze"], cwd=DIST, text=True).splitlines())


def install_as_a_lesson_does() -> None:
    lesson = json.loads(min((ROOT / "nbs" / "tutorials").glob("*.ipynb")).read_text(encoding="utf-8"))
    source = next("".join(cell["source"]) for cell in lesson["cells"] if cell["cell_type"] == "code")
    python("-c", f"{source}\nimport scrollkit", folder=DIST)


def main() -> None:
    if sys.version_info[:2] != (3, 13):
        sys.exit("Colab has Python 3.13. Run this with that version.")
    venv.create(ENVIRONMENT, clear=True, with_pip=True)
    install("--requirement", VERSIONS)
    before = installed()
    install_as_a_lesson_does()
    if changed := before - installed():
        sys.exit(f"Installing scrollkit replaced {sorted(changed)}.")
    print(f"Installing scrollkit changed none of the {len(before)} packages that were there.", flush=True)
    install("--constraint", VERSIONS, f"{next(DIST.glob('*.whl'))}[lab,instruments,zarr]", *FOR_TESTS)
    python("-m", "pytest", "--quiet", "--numprocesses", "2", "--dist", "loadfile")
    python("-m", "pytest", "--quiet", "-m", "browser")
    python("-m", "pytest", "--quiet", "-m", "lessons", "--numprocesses", "2")


if __name__ == "__main__":
    main()
