"""The memory that each network's tensors need at their peak, counted without a GPU: python benchmarks/gpu_memory.py

A card holds the same tensors, and besides them the CUDA context, cuDNN's workspace and the allocator's spare blocks.
"""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from scrollkit import winding
from scrollkit.ink.algorithms.channels import channel_count
from scrollkit.ink.algorithms.training import RECIPES
from scrollkit.ink.algorithms.unet import UNet
from scrollkit.winding.algorithms.batches import Cutter
from scrollkit.winding.algorithms.patch_network import batch_of
from scrollkit.winding.workflows.model import features_for
from scrollkit.words.algorithms.column_network import ColumnNetwork
from scrollkit.words.algorithms.strips import COLUMN, HEIGHT, MOST_COLUMNS


class Tally(TorchDispatchMode):
    """Adds up the storage of the tensors that are made inside it and still live."""

    def __init__(self) -> None:
        super().__init__()
        self.live: weakref.WeakKeyDictionary[torch.UntypedStorage, int] = weakref.WeakKeyDictionary()
        self.peak = 0

    def __torch_dispatch__(self, operation: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = operation(*args, **kwargs or {})
        for tensor in filter(torch.is_tensor, tree_leaves(result)):
            self.live[tensor.untyped_storage()] = tensor.untyped_storage().nbytes()
        self.peak = max(self.peak, sum(self.live.values()))
        return result


def peak_gb(work: Callable[..., object], *arguments: Any, **options: Any) -> float:
    with Tally() as tally:
        work(*arguments, **options)
    return tally.peak / 1e9


def run_unet(size: str, count: int, side: int, *, learning: bool) -> None:
    """In float32, on tensors that have shapes but no memory."""
    recipe = RECIPES[size]
    with torch.device("meta"), torch.set_grad_enabled(learning):
        network = UNet(inputs := channel_count("levelled", recipe.widest_cell), recipe.widths).train(learning)
        optimiser = torch.optim.AdamW(network.parameters())
        for _ in range(2):  # Adam's averages exist from the second step on.
            total = network(torch.empty(count, inputs, side, side)).sum()
            if learning:
                total.backward()
                optimiser.step()


def ink() -> None:
    for size, recipe in RECIPES.items():
        stride = 2 ** (len(recipe.widths) - 1)
        tile = max(384, 16 * stride) + 8 * stride
        step = peak_gb(run_unet, size, recipe.batch, recipe.crop, learning=True)
        check = peak_gb(run_unet, size, 4 * recipe.batch, recipe.crop, learning=False)
        predict = peak_gb(run_unet, size, 1, tile, learning=False)
        print(f"ink, {size}: a step {step:.3f} GB, a check {check:.3f} GB, a tile of {tile} cells {predict:.3f} GB")


def words() -> None:
    network, longest = ColumnNetwork(), np.zeros((HEIGHT, 33 * (MOST_COLUMNS + 5) * COLUMN), np.uint8)
    step = peak_gb(lambda: network([longest[:, :1024]] * 2).sum().backward())
    print(
        f"words: a step {step:.3f} GB, describing 32 of the longest words {peak_gb(network.describe, longest):.3f} GB"
    )


def graphs() -> None:
    graph = winding.simulate(20_000, turns=30, seed=1)
    features, _ = features_for(winding.NetworkConfig(), graph, None)
    piece = Cutter(graph.edges, graph.num_nodes).piece(np.arange(graph.num_nodes), 0)
    print(f"winding, task 'edge', on {graph.num_nodes:,} patches and {graph.num_edges:,} edges:")
    with Tally() as training:
        network = winding.train(graph, "edge", steps=3, device="cpu").network
    with torch.no_grad():
        per_edge = peak_gb(network, batch_of(features, piece, network.device)) / graph.num_edges
    print(f"  training {training.peak / 1e9:.3f} GB, predicting {1e6 * per_edge:.2f} kB for each edge")
    large = winding.simulate(1_000_000, turns=80, seed=4)
    cutter = Cutter(large.edges, large.num_nodes)
    most = max(len(cutter.piece(slab, network.config.layers + 2).edges) for slab in cutter.slabs(100_000))
    print(f"  of a million patches, the largest slab with its margin has {most:,} edges: {most * per_edge:.2f} GB")


if __name__ == "__main__":
    ink()
    words()
    graphs()
