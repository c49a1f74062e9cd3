"""Every feature of `winding` on simulated scrolls: python benchmarks/sweep_winding.py graphs|networks|surfaces"""

import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from sweep import Call, sweep

from scrollkit import winding

Steps = Iterator[tuple[str, Call]]
STEPS = 30  # of training, which take the same time on a graph of any size


def simulated(patches: int) -> winding.PatchGraph:
    return winding.simulate(patches, turns=round(patches**0.33), seed=300)


def files(graph: winding.PatchGraph, solution: winding.Solution, folder: Path) -> Steps:
    def write_tables() -> None:
        (folder / "tables" / "nodes.csv").unlink(missing_ok=True)
        winding.write_graph(folder / "tables" / "edges.csv", graph)

    for name in ("graph.npz", "graph.bin", "graph.pkl", "tables"):
        yield f"write {name}", write_tables if name == "tables" else partial(winding.write_graph, folder / name, graph)
        yield f"read {name}", partial(winding.read_graph, folder / name)
    for name in ("solved.csv", "solved.bin", "solved.pkl", "solved.json"):
        yield f"write {name}", partial(winding.write_solution, folder / name, graph, solution)
    yield "read labels from solved.csv", lambda: winding.read_graph(folder / "graph.npz", solved=folder / "solved.csv")
    yield "read corrections", lambda: winding.read_corrections(folder / "solved.json", graph)
    yield "to NetworkX and back", lambda: winding.from_networkx(graph.to_networkx())
    yield "to PyG and back", lambda: winding.from_pyg(graph.to_pyg())


def views(graph: winding.PatchGraph, solution: winding.Solution, folder: Path) -> Steps:
    for name in ("plot_scroll", "plot_section", "plot_unrolled", "plot_unrolling"):
        yield name, lambda name=name: getattr(winding, name)(graph, solution).to_json()
    yield "explorer: open", lambda: winding.Explorer(graph, solution).on_start()
    explorer = winding.Explorer(graph, solution)
    explorer.on_start()
    actions = {
        "colour_by": {"colour": "confidence"},
        "next_doubtful": {},
        "grow": {},
        "move": {"turns": 1},
        "save": {"path": folder / "corrections.json"},
    }
    for method, arguments in actions.items():
        yield f"explorer: {method}", partial(explorer.on_do, method, arguments)
    yield "explorer: solve again, undo", lambda: [explorer.on_do(method, {}) for method in ("solve", "undo")]


def graphs(patches: int, folder: Path) -> Steps:
    """The solver, the formats, the plots and the explorer's kernel side. The size is in patches."""
    yield "simulate", lambda: simulated(patches)
    graph, solved = simulated(patches), []
    winding.write_graph(folder / "graph.bin", graph)
    yield "command: solve graph.bin", ["winding", "solve", folder / "graph.bin", "-o", folder / "output.bin"]
    yield "command: convert graph.bin", ["winding", "convert", folder / "graph.bin", "-o", folder / "copy.npz"]
    yield "solve", lambda: solved.append(winding.solve(graph))
    solution = solved[0] if solved else winding.solve(graph)
    yield from files(graph, solution, folder)
    yield from views(graph, solution, folder)


def networks(patches: int, folder: Path) -> Steps:
    """The networks, with a short training. The size is in patches."""
    graph = simulated(patches)
    solution, paths = winding.solve(graph), {task: folder / f"{task}.safetensors" for task in ("noise", "edge")}
    winding.write_graph(source := folder / "graph.npz", graph)
    yield "eigenvectors", lambda: winding.laplacian_eigenvectors(graph)
    yield "invariant features", lambda: winding.invariant_features(graph, solution)
    yield "train and save: edge", lambda: winding.train(graph, "edge", steps=STEPS).save(paths["edge"])
    yield "improve a solution", lambda: winding.load_model(paths["edge"]).improve(graph, solution)
    training = ["winding", "train", source, "--steps", str(STEPS), "-o", paths["noise"]]
    yield "command: train noise, with its report", [*training, "--report", folder / "report.html"]
    yield "command: predict noise", ["winding", "predict", paths["noise"], source, "-o", folder / "noise.csv"]
    yield "cluster", lambda: winding.cluster_patches(graph, 7, steps=STEPS)


def surfaces(count: int, folder: Path) -> Steps:
    """From traced surfaces to a picture. The size is in surfaces, of about 900 vertices each."""
    scroll = winding.SimulatedScroll(turns=2.5 * count**0.33, height=round(80 * count**0.4), seed=300)
    tracing = winding.simulate_tracing(scroll, surfaces=count, step=7, coverage=2, seed=300)
    winding.write_tracing(folder, tracing)
    given = [folder / "surfaces", "--umbilicus", folder / "umbilicus.json"]
    yield "read surfaces", lambda: winding.read_surfaces(folder / "surfaces")
    yield "solve surfaces", lambda: winding.solve_surfaces(tracing.surfaces, tracing.umbilicus)
    windings = winding.solve_surfaces(tracing.surfaces, tracing.umbilicus)
    yield "write windings", lambda: winding.write_windings(folder / "windings", windings)
    yield "plot_surface", lambda: winding.plot_surface(windings).to_json()
    yield "flatten", lambda: winding.flatten_sheet(windings)
    sheet = winding.flatten_sheet(windings)
    yield "write the sheet", lambda: winding.write_sheet(folder / "flat", sheet)
    yield "unroll 9 layers", lambda: winding.unroll(sheet, folder / "volume")
    unrolled = winding.unroll(sheet, folder / "volume", layers=1)
    yield "plot_picture", lambda: winding.plot_picture(unrolled).to_json()
    yield "command: solve", ["winding", "solve", *given, "-o", folder / "solved"]
    yield "command: unroll", ["winding", "unroll", *given, "--volume", folder / "volume", "-o", folder / "unrolled"]


if __name__ == "__main__":
    sweeps = {"graphs": (graphs, 20_000), "networks": (networks, 13_500), "surfaces": (surfaces, 100)}
    if len(sys.argv) < 2 or sys.argv[1] not in sweeps:
        sys.exit(__doc__)
    with TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache  # so that the first solve compiles, as it does on Colab
        sweep(*sweeps[sys.argv.pop(1)])
