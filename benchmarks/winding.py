"""The winding solver's accuracy, confidence and speed. Every graph here is simulated.

python benchmarks/winding.py accuracy            the test data's graphs, beside the two baselines
python benchmarks/winding.py variants            our simulator's, with other seeds, rates, pitches and directions
python benchmarks/winding.py scale 1000000 80    so many patches on so many turns, from a graph.bin
"""

import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import pandas as pd
from measure import measured, real_data
from sklearn.metrics import roc_auc_score

from scrollkit import winding
from scrollkit.winding.data.graph import PatchGraph
from scrollkit.winding.data.solution import on_right_turn

VARIANTS = {
    "7 turns": {"turns": 7},
    "40 turns, wound the other way": {"turns": 40, "direction": 1},
    "25 turns, pitch 45, squashed": {"turns": 25, "pitch": 45, "squash": 0.5},
}


def score(graph: PatchGraph, method: str = "cuts") -> dict[str, float]:
    """Solve a labelled graph, and measure the answer."""
    start = time.process_time()
    solution = winding.solve(graph, method=method)
    row = {"CPU s": time.process_time() - start, "accuracy": winding.accuracy(graph, solution)}
    sure, right = solution.confidence >= 0.9, on_right_turn(graph, solution)
    if sure.any():
        row |= {"sure": sure.mean(), "right of sure": right[sure].mean()}
        row["of sure and sound"] = right[sure & graph.labels.sound].mean()
    if graph.labels.noisy.any() and method == "cuts":
        row["noise AUC"] = roc_auc_score(graph.labels.noisy, solution.noise)
    return row


def bare(graph: PatchGraph) -> PatchGraph:
    """The graph as a graph.bin holds it."""
    return replace(graph, centroid=None, umbilicus=None, direction=None)


@click.group(help=__doc__)
def main() -> None:
    graph = winding.simulate(500, turns=3)
    for method in ("cuts", "walk"):  # compile before timing
        winding.solve(graph, method=method)


@main.command()
def accuracy() -> None:
    rows = {}
    for name in ("easy", "medium", "hard", "scattered", "seven_a", "seven_b"):
        graph = winding.read_graph(real_data() / "winding" / "simulated" / f"{name}.npz")
        rows[name, "edges only"] = score(bare(graph))
        if graph.centroid is not None:
            rows[name, "with centroids"] = score(graph)
        rows |= {(name, method): score(bare(graph), method) for method in ("spring", "walk")}
    print(pd.DataFrame(rows).T.round(4).to_string())


@main.command()
def variants() -> None:
    rows = {
        (errors, name): score(bare(winding.simulate(25_000, errors=errors, seed=100 + 10 * level + seed, **options)))
        for level, errors in enumerate(("easy", "medium", "hard", "scattered"))
        for seed, (name, options) in enumerate(VARIANTS.items())
    }
    print(pd.DataFrame(rows).T.round(4).to_string())


def write_scroll(path: Path, patches: int, turns: int) -> None:
    winding.write_graph(path, winding.simulate(patches, turns=turns, seed=200))


@main.command()
@click.argument("patches", type=int)
@click.argument("turns", type=int)
def scale(patches: int, turns: int) -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder, "graph.bin")
        with ProcessPoolExecutor(1) as elsewhere:  # so that the simulator's memory isn't counted
            elsewhere.submit(write_scroll, path, patches, turns).result()
        with measured("read"):
            graph = winding.read_graph(path)
        with measured("solve"):
            solution = winding.solve(graph)
        with measured("write"):
            winding.write_solution(Path(folder, "output_graph.bin"), graph, solution)
    print(f"{graph.num_nodes:,} patches, {graph.num_edges:,} edges, accuracy {winding.accuracy(graph, solution):.4f}")


if __name__ == "__main__":
    main()
