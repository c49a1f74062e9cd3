import networkx as nx
import numpy as np
import pytest

from scrollkit import InputError
from scrollkit.winding.algorithms.simulation import simulate
from scrollkit.winding.algorithms.spectral import laplacian_eigenvectors
from scrollkit.winding.data.graph import PatchGraph


def patch_graph(shape):
    edges = np.array(list(shape.edges())).reshape(-1, 2)
    zeros = np.zeros(len(edges))
    return PatchGraph(edges, zeros, zeros + 1, zeros > 0, np.zeros(len(shape)))


SHAPES = {
    "small": nx.disjoint_union_all([nx.path_graph(9), nx.path_graph(2), nx.empty_graph(2)]),
    "strays": nx.disjoint_union_all([nx.empty_graph(5), nx.grid_2d_graph(40, 9), *[nx.path_graph(2)] * 50]),
    "two large": nx.disjoint_union(nx.grid_2d_graph(50, 5), nx.grid_2d_graph(37, 8)),
    "a small one is the slowest": nx.disjoint_union(nx.random_regular_graph(5, 400, seed=0), nx.path_graph(30)),
    "equal eigenvalues": nx.cycle_graph(500),
    "star": nx.star_graph(400),
    "pairs": nx.disjoint_union_all([nx.path_graph(2)] * 200),
    "forest": nx.disjoint_union_all([nx.random_labeled_tree(size, seed=size) for size in range(2, 35)]),
}


@pytest.mark.parametrize("name", SHAPES)
def test_they_are_the_smallest_modes_above_zero(name):
    shape = SHAPES[name]
    laplacian = nx.normalized_laplacian_matrix(shape).toarray()
    spectrum = np.linalg.eigvalsh(laplacian)
    values = spectrum[spectrum > 1e-9][:3]
    vectors = laplacian_eigenvectors(patch_graph(shape))
    assert (np.linalg.norm(laplacian @ vectors - values * vectors, axis=0) < 2e-3 * values).all()
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(3), atol=1e-6)


def test_they_repeat_and_follow_the_order_of_patches():
    graph = simulate(2000, turns=6)
    vectors = laplacian_eigenvectors(graph)
    np.testing.assert_array_equal(vectors, laplacian_eigenvectors(graph))
    order = np.random.default_rng(0).permutation(graph.num_nodes)
    np.testing.assert_allclose(laplacian_eigenvectors(graph.subgraph(order)), vectors[order], atol=1e-3)


def test_duplicates_and_loops_change_nothing():
    plain = nx.lollipop_graph(4, 6)
    messy = nx.MultiGraph([*plain.edges, (1, 0), (5, 5)])
    np.testing.assert_allclose(*(laplacian_eigenvectors(patch_graph(shape), k=2) for shape in (plain, messy)))


def test_a_graph_with_too_few_modes_gets_zeros():
    assert not laplacian_eigenvectors(patch_graph(nx.empty_graph(4))).any()
    assert laplacian_eigenvectors(patch_graph(nx.path_graph(3))).any(axis=0).tolist() == [True, True, False]
    with pytest.raises(InputError, match="at least 1"):
        laplacian_eigenvectors(patch_graph(nx.path_graph(3)), k=0)
