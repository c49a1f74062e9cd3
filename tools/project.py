"""Where the project lies: on disk, and in public once `repository` in settings.ini says so."""

import re
from configparser import ConfigParser
from pathlib import Path

import click

ROOT = Path(__file__).resolve().parents[1]
NOTEBOOKS = ROOT / "nbs"


def repository() -> str | None:
    """The `OWNER/NAME` of the project on GitHub, the one host from which Colab opens notebooks."""
    config = ConfigParser()
    config.read(ROOT / "settings.ini", encoding="utf-8")
    if not (address := config["DEFAULT"]["repository"]):
        return None
    if not (found := re.fullmatch(r"https://github\.com/([\w.-]+/[\w.-]+?)(\.git)?/?", address)):
        raise click.ClickException(f"repository in settings.ini must be https://github.com/OWNER/NAME, not {address}")
    return found[1]
