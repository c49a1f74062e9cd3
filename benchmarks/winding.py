"""The winding solver's accuracy, confidence and speed. Every graph here is simulated.

python benchmarks/winding.py accuracy            the test data's graphs, beside the two baselines
python benchmarks/winding.py variants            our simulator's, with other seeds, rates, pitches and directions
python benchmarks/winding.py hard                more hard graphs, to show the spread
python benchmarks/winding.py compile             the first solve after installing
python benchmarks/winding.py scale 1000000 80    so many patches on so many turns, from a graph.bin
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd
from measure import measured, real_data
from sklearn.metrics import roc_auc_score

from scrollkit import winding
from scrollkit.winding.data.graph import PatchGraph
from scrollkit.winding.data.solution import layers_of, on_right_turn

VARIANTS = {
    "7 turns": {"turns": 7},
    "40 turns, wound the other way": {"turns": 40, "direction": 1},
    "25 turns, pitch 45, squashed": {"turns": 25, "pitch": 45, "squash": 0.5},
}


def given(name: str) -> PatchGraph:
    return winding.read_graph(real_data() / "winding" / "simulated" / f"{name}.npz")


def score(graph: PatchGraph, method: str = "cuts") -> dict[str, float]:
    """Solve a labelled graph, and measure the answer."""
    start = time.perf_counter()
    solution = winding.solve(graph, method=method)
    row = {"s": time.perf_counter() - start, "accuracy": winding.accuracy(graph, solution)}
    true_layer = layers_of(graph.labels.angle, graph.labels.sound, solution.direction)
    row["exact layer"] = (solution.layer == true_layer)[graph.labels.sound].mean()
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
        graph = given(name)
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


@main.command()
def hard() -> None:
    whole = bare(given("hard"))
    masks = np.random.default_rng(400).random((4, whole.num_edges)) > 0.1
    kinds = {
        "hard, less a tenth of its edges": map(whole.with_edges, masks),
        "our hard": (bare(winding.simulate(20_000, turns=30, errors="hard", seed=seed)) for seed in range(400, 410)),
    }
    for name, graphs in kinds.items():
        print(name, np.sort([score(graph)["accuracy"] for graph in graphs]).round(3))


@main.command("compile")
def first_solve() -> None:
    code = "from scrollkit import winding; winding.solve(winding.simulate(500, turns=3))"
    with TemporaryDirectory() as cache:
        for name in ("compiling", "compiled"):
            with measured(f"import and solve 500 patches, {name}"):
                subprocess.run([sys.executable, "-c", code], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)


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
