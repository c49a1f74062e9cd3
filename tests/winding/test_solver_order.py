"""A solution belongs to the graph, and not to the order in which its patches and edges are listed."""

from dataclasses import replace

import numpy as np
import pytest

from scrollkit import winding


def as_table(graph):
    """The graph as edges.csv holds it, where no angle or certainty tells the patches apart."""
    zeros, ones = np.zeros(graph.num_nodes), np.ones(graph.num_edges)
    ids = np.arange(graph.num_nodes).astype(str).astype(object)
    offset = 360.0 * graph.turns * graph.direction
    return winding.PatchGraph(graph.edges, offset, ones, ones == 0, zeros, ids=ids, direction=1)


FORMS = {
    "whole": lambda graph: graph,
    "edges only": lambda graph: replace(graph, centroid=None, umbilicus=None, direction=None),
    "no umbilicus or direction": lambda graph: replace(graph, umbilicus=None, direction=None),
    "table": as_table,
    "table with centroids": lambda graph: replace(as_table(graph), centroid=graph.centroid.round(-1)),
}


def relisted(graph, rng):
    """The graph with its patches and edges shuffled and half of its edges turned round, and both orders."""
    patches, edges = rng.permutation(graph.num_nodes), rng.permutation(graph.num_edges)
    turned = rng.random(graph.num_edges) < 0.5
    ends, offset = np.where(turned[:, None], graph.edges[:, ::-1], graph.edges), graph.offset * (1 - 2 * turned)
    return replace(graph, edges=ends, offset=offset).with_edges(edges).subgraph(patches), patches, edges


def assert_order_is_moot(graph, rng):
    other, patches, edges = relisted(graph, rng)
    solution, again = winding.solve(graph), winding.solve(other)
    for field in ("angle", "layer", "component", "placed", "noise", "confidence"):
        np.testing.assert_allclose(getattr(again, field), getattr(solution, field)[patches], atol=1e-5, err_msg=field)
    np.testing.assert_array_equal(again.believed, solution.believed[edges])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("errors", "kept"), [("hard", 1), ("scattered", 1), ("medium", 0.15)])
def test_noisy_and_broken_scrolls(form, errors, kept, seed=0):
    rng, graph = np.random.default_rng(seed), winding.simulate(800, turns=4, errors=errors, seed=seed)
    assert_order_is_moot(FORMS[form](graph.with_edges(rng.random(graph.num_edges) < kept)), rng)


@pytest.mark.parametrize("seed", range(30))
def test_small_graphs_full_of_contradictions_and_ties(seed):
    rng = np.random.default_rng(seed)
    patches, count = rng.integers(2, 14), rng.integers(1, 25)
    edges = np.vstack([[0, 1], rng.integers(patches, size=(count - 1, 2))])
    offset, ones = 360.0 * rng.integers(-1, 2, count), np.ones(count)
    ids = np.arange(patches).astype(str).astype(object)
    assert_order_is_moot(winding.PatchGraph(edges, offset, ones, ones == 0, np.zeros(patches), ids=ids), rng)
