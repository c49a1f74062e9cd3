"""The manual's `scrollkit` commands run as written, on small generated files, with training cut short."""

import re
import shlex
import shutil
from pathlib import Path
from zipfile import ZipFile

import click
import cv2
import numpy as np
import pytest
import tifffile
import zarr

from scrollkit import ink, winding, words
from scrollkit.cli.main import main

ROOT = Path(__file__).parents[1]
# The commands of the pages on clusters and teaching are run by `make cluster` and `make course`.
COMMAND = re.compile(r"^(?: {4})?scrollkit ((?:winding|ink|words) (?!.*--scheduler).+)", re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = {page.name: found for page in PAGES if (found := COMMAND.findall(page.read_text(encoding="utf-8")))}
SHORT = {"--steps": "2", "--factors": "1,2", "--folds": "2", "--seeds": "1", "--workers": "1"}


def write_graphs(folder):
    graph, other = (winding.simulate(400, turns=3, seed=seed) for seed in (0, 1))
    solution = winding.solve(graph)
    for name in ("graph.bin", "graph.pkl", "scroll_graph_angular.pkl"):
        winding.write_graph(folder / name, graph)
    winding.write_graph(folder / "other.pkl", other)
    winding.write_solution(folder / "solved.pkl", graph, solution, drop_noise=0.3)
    from_bin = winding.read_graph(folder / "graph.bin")
    (explorer := winding.Explorer(from_bin)).pin(0, layer=1)
    explorer.save(folder / "corrections.json")


def write_scan(folder):
    winding.write_tracing(folder, winding.simulate_tracing(winding.SimulatedScroll(turns=3), surfaces=12))
    zarr.save_array(folder / "scan.zarr", tifffile.imread(sorted((folder / "volume").glob("*.tif"))))


def write_heightmaps(folder):
    for sample, group in zip(ink.simulate(4, size=64), ["pherc0248", "pherc0250"] * 2, strict=True):
        (place := folder / "my_scans" / group).mkdir(parents=True, exist_ok=True)
        with ZipFile(place / f"{sample.name}.plux", "w") as file:
            sizes = "<IMAGE_SIZE_X>64</IMAGE_SIZE_X><IMAGE_SIZE_Y>64</IMAGE_SIZE_Y><FOV_X>1</FOV_X><FOV_Y>1</FOV_Y>"
            file.writestr("index.xml", f"<xml><GENERAL>{sizes}</GENERAL></xml>")
            file.writestr("LAYER_0.raw", sample.heightmap.heights.astype("<f4").tobytes())
        cv2.imencode(".png", np.uint8(255) * sample.mask)[1].tofile(place / f"{sample.name}_label.png")
    shutil.copy(file.filename, folder / "scan.plux")


def write_pages(folder):
    manuscript = words.simulate(1, lines=4)
    words.write_manuscript(folder / "my-pages", manuscript)
    table = folder / "my-pages" / "words.csv"
    table.write_text(re.sub(rf"\b{manuscript.words[0].text}\b", "Orders", table.read_text("utf-8")), "utf-8")
    cv2.imwrite(str(folder / "crop.png"), manuscript.crops()[0])


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for write in (write_graphs, write_scan, write_heightmaps, write_pages):
        write(folder)
    return folder


def stand_in_for_nnunet(export):
    """Predict no ink in each input, where the export's run.sh would have put nnU-Net's masks."""
    for path in (export / "inputs").rglob("*_0000.*"):
        target = export / "predictions" / path.parent.relative_to(export / "inputs") / path.name.replace("_0000", "")
        target.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(target), np.zeros(cv2.imread(str(path)).shape[:2], np.uint8))


def cut_short(typed):
    group = main.get_command(click.Context(main), typed[0])
    known = {name for option in group.commands[typed[1]].params for name in option.opts}
    added = [] if "--nnunet" in typed else [name for name in SHORT if name in known and name not in typed]
    return typed + [word for name in added for word in (name, SHORT[name])]


@pytest.mark.parametrize("page", COMMANDS)
def test_the_commands_run_and_write_their_output(page, users_files, scrollkit, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(users_files, tmp_path / "files"))
    monkeypatch.setattr("scrollkit.cli.transcribe.open_in_lab", lambda path, **_: Path(path).read_text())
    for command in COMMANDS[page]:
        typed = shlex.split(command, comments=True)
        if "--nnunet" in typed:
            stand_in_for_nnunet(Path(typed[typed.index("--nnunet") + 1]))
        result = scrollkit(*cut_short(typed))
        assert result.exit_code == 0, (command, result.output)
        assert "-o" not in typed or Path(typed[typed.index("-o") + 1]).exists(), command
