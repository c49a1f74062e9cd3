"""Milliseconds from a click to the paint in the winding explorer and the shape playground, in JupyterLab and chromium.

python benchmarks/explorer_winding.py graphs      the test data's graphs
python benchmarks/explorer_winding.py million     a million simulated patches
python benchmarks/explorer_winding.py playground  two words of the test data
python benchmarks/explorer_winding.py doubt       how often the doubtful regions are wrong, without a browser
"""

import time
from collections.abc import Callable
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import click
import numpy as np
import pandas as pd
import psutil
from browser import Notebook, open_notebook, time_to_paint
from measure import real_data
from playwright.sync_api import Locator

from scrollkit import winding
from scrollkit.winding.data.solution import on_right_turn

REPEATS = 5
Actions = dict[str, Callable[[], object]]


def show(notebook: Notebook, code: str) -> None:
    """Run `code` in place of the notebook's cell, and wait until its widget is painted."""
    run = """async (code) => {
        const cells = jupyterapp.shell.currentWidget.content;
        cells.activeCellIndex = 0;
        cells.activeCell.model.sharedModel.setSource(code);
        await jupyterapp.commands.execute("notebook:run-cell");
    }"""
    notebook.page.evaluate(run, code)
    time_to_paint(notebook.page, notebook.page.locator(".scrollkit[data-answered]").wait_for)


def drag(target: Locator, start: tuple[float, float], end: tuple[float, float]) -> None:
    """One step of a drag, between two places given as shares of the target's size."""
    box, mouse = target.bounding_box(), target.page.mouse
    places = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end)]
    mouse.move(*places[0])
    mouse.down()
    mouse.move(*places[1])
    mouse.up()


def cpu_ms() -> float:
    """CPU time so far in the browser, the server and the kernel. Playwright's driver, which is node, is left out."""
    total = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2]) * (process.name() not in ("node", "MainThread"))
    return 1000 * total


def time_actions(notebook: Notebook, actions: Actions) -> pd.Series:
    """Go through the actions several times, and give each one's median on the clock, with its CPU time in brackets."""
    rows = []
    for name, action in [*actions.items()] * REPEATS:
        before = cpu_ms()
        rows.append({"action": name, "clock": time_to_paint(notebook.page, action), "cpu": cpu_ms() - before})
    medians = pd.DataFrame(rows).groupby("action", sort=False).median()
    return medians.apply(lambda row: f"{row.clock:.0f} ({row.cpu:.0f})", axis=1)


def explorer_actions(notebook: Notebook) -> Actions:
    widget = notebook.page.locator(".winding-explorer")
    colours, heights = cycle(["confidence", "layer bands", "noise", "layer"]), cycle([0.3, 0.6])

    def button(name: str) -> Callable[[], None]:
        return widget.get_by_role("button", name=name).first.click

    return {
        "colour": lambda: widget.get_by_label("Colour by").select_option(next(colours)),
        "turn": lambda: drag(widget.get_by_label("Scroll", exact=True), (0.4, 0.5), (0.6, 0.5)),
        "height": lambda: drag(widget.get_by_label("Height"), (0.5, 0.5), (next(heights), 0.5)),
        "doubtful": button("Most doubtful"),
        "zoom from Python": lambda: notebook.python("explorer.zoom_to(explorer.selection)"),
        "click": widget.get_by_label("Cross-section").click,
        "type a layer": lambda: widget.get_by_label("Layer to pin to").press("ArrowUp"),
        "pin": button("Pin to layer"),
        "solve again": button("Solve again"),
        "undo": button("Undo"),
        "whole sheet": widget.locator(".sheet").get_by_role("button", name="Show all").click,
    }


def time_explorers(sources: dict[str, str]) -> None:
    """`sources` has the code that makes each graph."""
    rows = {}
    with open_notebook("from scrollkit import winding; winding.Explorer") as notebook:
        for name, source in sources.items():
            notebook.python(f"graph = {source}; solution = winding.solve(graph)")
            start = time.perf_counter()
            show(notebook, "(explorer := winding.Explorer(graph, solution))")
            opening = time.perf_counter() - start
            rows[name] = {"open": f"{1000 * opening:.0f}", **time_actions(notebook, explorer_actions(notebook))}
    print(pd.DataFrame(rows).to_string())


def graph_paths() -> dict[str, Path]:
    folder = real_data() / "winding"
    simulated = {name: folder / "simulated" / f"{name}.npz" for name in ("hard", "scattered")}
    return simulated | {name: folder / name for name in ("pherc1218", "pherc0139")}


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
def graphs() -> None:
    time_explorers({name: f"winding.read_graph({str(path)!r})" for name, path in graph_paths().items()})


@main.command()
def million() -> None:
    time_explorers({"million": "winding.simulate(1_000_000, turns=80, seed=200)"})


@main.command()
def playground() -> None:
    pages = str(real_data() / "words" / "washington")
    with open_notebook(f"from scrollkit import words; manuscript = words.read_manuscript({pages!r})") as notebook:
        show(
            notebook, "words.ShapePlayground(*manuscript.crops(manuscript.ids[manuscript.table.text == 'Orders'][:2]))"
        )
        slider, shares = notebook.page.locator(".shape-playground").get_by_label, cycle([0.3, 0.6])
        actions: Actions = {
            "points": lambda: slider("Points").fill("101"),
            "bins": lambda: slider("Angle bins").fill(str(round(24 * next(shares)))),
            "stiffness": lambda: slider("Stiffness").press("PageDown"),
            "400 points": lambda: slider("Points").fill("400"),
        }
        print(time_actions(notebook, actions).to_string())


@main.command()
def doubt() -> None:
    for name in ("medium", "hard", "seven_a", "seven_b"):
        graph = winding.read_graph(real_data() / "winding" / "simulated" / f"{name}.npz")
        explorer, sound = winding.Explorer(graph), graph.labels.sound
        wrong = ~on_right_turn(graph, explorer.solution)
        seen = np.unique(np.concatenate([explorer.next_doubtful() for _ in range(20)]))
        print(f"{name}: {wrong[seen][sound[seen]].mean():.1%} wrong in 20 regions, {wrong[sound].mean():.1%} in all")


if __name__ == "__main__":
    main()
