"""The figures in docs/networks.md. `python benchmarks/networks.py --help` lists the parts."""

from copy import deepcopy
from dataclasses import replace

import click
import numpy as np
import psutil
import torch
from measure import measured, real_data
from scipy.sparse import csgraph
from torch_geometric.nn import EdgeConv

from scrollkit import winding
from scrollkit.core.device import pick_device
from scrollkit.winding.algorithms.links import adjacency_matrix
from scrollkit.winding.workflows.evaluation import score


def given(name: str) -> winding.PatchGraph:
    return winding.read_graph(real_data() / "winding" / "simulated" / f"{name}.npz")


def fresh(errors: str, seed: int, direction: int = 1) -> winding.PatchGraph:
    """A scroll from our own simulator, which is not the one that made the test data."""
    return winding.simulate(20_000, turns=30, errors=errors, direction=direction, seed=seed)


def show(model: winding.Model, graphs: dict[str, winding.PatchGraph]) -> None:
    scores = winding.evaluate(model, list(graphs.values())).assign(graph=list(graphs))
    print(scores.to_string(index=False, float_format="{:.4f}".format), flush=True)


def trained(names: list[str], task: str, **options: str) -> winding.Model:
    graphs = [given(name) for name in names]
    with measured(f"train {task} on {', '.join(names)} {options or ''}"):
        return winding.train(graphs, task, **options)


@click.group()
def main() -> None:
    """Benchmarks of the graph networks."""


@main.command()
@click.option("--device", default="cpu", help="cpu, cuda or auto.")
def speed(device: str) -> None:
    """A training step of the DGCNN, beside the same network on PyG's EdgeConv."""
    graph, target = given("medium"), pick_device(device)
    edge_index = torch.tensor(np.concatenate([graph.edges, graph.edges[:, ::-1]]).T, dtype=torch.long).to(target)
    x, layers = torch.randn(graph.num_nodes, 13).to(target), torch.randint(40, (graph.num_nodes,)).to(target)
    ours = winding.DGCNN(13, 64, 40).to(target)
    stock = deepcopy(ours)
    stock.convs = torch.nn.ModuleList(EdgeConv(conv.nn) for conv in stock.convs)

    def stock_forward() -> torch.Tensor:
        hidden = x
        for conv in stock.convs:
            hidden = conv(hidden, edge_index)
        return stock.mlp(stock.dropout(hidden))

    runs = {"ours": (ours, lambda: ours(x, edge_index)), "stock": (stock, stock_forward)}
    optimisers = {name: torch.optim.Adam(network.parameters()) for name, (network, _) in runs.items()}
    resident = psutil.Process().memory_info().rss / 1e9
    count = 5 if target.type == "cpu" else 50

    def take_steps(name: str, steps: int) -> None:
        for _ in range(steps):
            optimisers[name].zero_grad()
            torch.nn.functional.cross_entropy(runs[name][1](), layers).backward()
            optimisers[name].step()

    for name in runs:
        take_steps(name, 1)  # The first step pays for loading kernels.
        with measured(f"{name}, {count} steps on {target} with {torch.get_num_threads()} thread(s)", target) as cost:
            take_steps(name, count)
        memory = f"{cost.gpu_peak_gb or cost.peak_gb - resident:.2f} GB more memory"
        print(f"  a step takes {cost.wall / count:.3f} s and {cost.cpu / count:.3f} CPU s, in {memory}")


@main.command()
def article() -> None:
    """The article's recipe on its own scroll and on another, and its proposed clustering."""
    graphs = {name: given(name) for name in ("seven_a", "seven_b")}
    show(trained(["seven_a"], "layer", features="article"), graphs)
    model = trained(["seven_a"], "angle", features="article")
    show(model, graphs)
    print(f"validation error before rounding to whole turns: {model.history.validation_error_degrees.min():.0f}°")
    print(winding.cluster_patches(graphs["seven_a"], 7).scores(graphs["seven_a"]).round(3))


@main.command()
def noise() -> None:
    """Noisy patches on unseen scrolls."""
    others = {"seven_b": given("seven_b"), "fresh medium": fresh("medium", 1)}
    show(trained(["medium", "hard"], "noise"), {"medium": given("medium"), **others})
    show(trained(["easy", "hard"], "noise"), {"medium": given("medium")})


@main.command()
def edges() -> None:
    """The solver with a model of edges, learnt with labels and without."""
    graphs = {name: given(name) for name in ("medium", "hard", "easy", "scattered", "seven_b")}
    graphs |= {"fresh hard": fresh("hard", 2), "fresh hard, other way": fresh("hard", 3, -1)}
    graphs["hard without centroids"] = replace(graphs["hard"], centroid=None, umbilicus=None)
    model = trained(["medium", "seven_a"], "edge")
    show(model, graphs)
    for name in ("hard", "seven_b"):
        graph = graphs[name]
        layer = winding.solve(graph, model).layer
        print(f"{name}: exact layer accuracy {score('layer', graph, layer, graph.labels.sound):.3f}", flush=True)
    unlabelled = trained(["medium", "seven_a"], "edge", labels="solver")
    show(unlabelled, {name: graphs[name] for name in ("hard", "seven_b", "fresh hard")})


@main.command()
def latency() -> None:
    """The article's table of times, for both solvers and both kinds of network."""
    print(winding.latency_table(given("seven_a"), unseen=given("seven_b")).round(3).to_string())


@main.command()
@click.option("--seeds", default=3)
def ablation(seeds: int) -> None:
    """The article's ablation: regressing angles, with one change at a time."""
    table = winding.ablate(given("seven_a"), unseen=given("seven_b"), seeds=seeds)
    print(table.drop(columns=["metric", "simulated"]).round(1).to_string())


@main.command()
def million() -> None:
    """Eigenvectors, training and prediction on a million patches."""
    graph = winding.simulate(1_000_000, turns=80, seed=4)
    with measured(f"eigenvectors of {graph.num_nodes:,} patches"):
        vectors = winding.laplacian_eigenvectors(graph)
    images = csgraph.laplacian(adjacency_matrix(graph.edges, graph.num_nodes), normed=True) @ vectors
    values = (images * vectors).sum(axis=0)
    print("  eigenvalues", values, "residuals over them", np.linalg.norm(images - values * vectors, axis=0) / values)
    with measured("train, with the plain solve and the features"):
        model = winding.train(graph, "edge")
    with measured("plain solve"):
        plain = winding.solve(graph)
    with measured("predict, and solve again"):
        improved = model.improve(graph, plain)
    print("  accuracy on the scroll trained on:", *(f"{winding.accuracy(graph, one):.4f}" for one in (plain, improved)))


if __name__ == "__main__":
    main()
