from dataclasses import replace
from itertools import product

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from scrollkit import InputError, winding
from scrollkit.winding.algorithms.cuts import descend
from scrollkit.winding.algorithms.cycles import agreement_of, find_bridges
from scrollkit.winding.algorithms.listing import list_claims
from scrollkit.winding.algorithms.merging import merge
from scrollkit.winding.algorithms.slabs import solve_in_slabs
from scrollkit.winding.algorithms.solver import refine
from scrollkit.winding.data.solution import on_right_turn


def table(rows, patches=None, certainty=None):
    """A graph from rows of source, target and turns."""
    rows = np.array(rows)
    certainty = np.ones(len(rows)) if certainty is None else certainty
    angle = np.zeros(patches or rows[:, :2].max() + 1)
    return winding.PatchGraph(rows[:, :2], 360.0 * rows[:, 2], certainty, np.zeros(len(rows), bool), angle, direction=1)


def random_table(seed, patches, edges):
    return table(np.random.default_rng(seed).integers([0, 0, -1], [patches, patches, 2], (edges, 3)), patches)


def bare(graph):
    return replace(graph, centroid=None, umbilicus=None, direction=None)


@pytest.fixture(scope="module")
def graph():
    return winding.simulate(4000, turns=8, seed=1)


@pytest.fixture(scope="module")
def solution(graph):
    return winding.solve(graph)


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(
    ("errors", "floor"), [("none", 1), ("easy", 0.99), ("medium", 0.97), ("hard", 0.85), ("scattered", 0.96)]
)
def test_accuracy_and_direction_from_edges_alone(errors, floor, direction):
    graph = winding.simulate(5000, turns=10, errors=errors, direction=direction, seed=direction + 5)
    solution = winding.solve(bare(graph))
    assert winding.accuracy(graph, solution) >= floor
    assert solution.direction == direction


@pytest.mark.parametrize(("name", "floor"), [("easy", 0.998), ("medium", 0.98), ("hard", 0.92), ("scattered", 0.985)])
def test_the_test_graphs(data, name, floor):
    graph = bare(winding.read_graph(data / "winding" / "simulated" / f"{name}.npz"))
    solution = winding.solve(graph)
    assert winding.accuracy(graph, solution) >= floor
    assert on_right_turn(graph, solution)[(solution.confidence >= 0.9) & graph.labels.sound].mean() >= 0.97


def test_the_fields_mean_what_they_say(graph, solution):
    sure, outward = solution.confidence >= 0.9, -solution.angle
    assert sure.mean() > 0.6
    assert on_right_turn(graph, solution)[sure].mean() > 0.97
    assert roc_auc_score(graph.labels.noisy, solution.noise) > 0.9
    assert (solution.layer == (outward - outward[solution.noise < 0.5].min()) // 360).all()
    assert (solution.believed == np.isclose(np.diff(solution.angle[graph.edges])[:, 0], graph.offset)).all()


def test_positions_help(graph, solution):
    without = winding.solve(bare(graph))
    assert roc_auc_score(graph.labels.noisy, solution.noise) > roc_auc_score(graph.labels.noisy, without.noise)


@pytest.mark.parametrize("as_table", [False, True])
def test_order_and_orientation_of_the_listing_dont_matter(graph, as_table):
    if as_table:
        graph = replace(table(np.c_[graph.edges, graph.turns]), ids=np.arange(graph.num_nodes).astype(str))
    random = np.random.default_rng(0)
    order, turned = random.permutation(graph.num_nodes), random.random(graph.num_edges) < 0.5
    edges, offset = np.where(turned[:, None], graph.edges[:, ::-1], graph.edges), graph.offset * (1 - 2 * turned)
    shuffled = replace(graph, edges=edges, offset=offset).with_edges(random.permutation(len(edges))).subgraph(order)
    solution, again = winding.solve(graph), winding.solve(shuffled)
    for field in ("angle", "layer", "component", "noise", "confidence"):
        np.testing.assert_allclose(getattr(again, field), getattr(solution, field)[order], atol=1e-6)


def test_duplicates_loops_isolated_patches_and_components():
    solution = winding.solve(table([(0, 1, 1), (0, 1, 1), (1, 2, 2), (2, 2, 1), (4, 3, 1)], patches=6))
    assert solution.layer.tolist() == [0, 1, 3, 1, 0, 0]
    assert solution.component.tolist() == [0, 0, 0, 1, 1, 2]
    assert solution.placed.tolist() == [True] * 3 + [False] * 3
    assert solution.believed.tolist() == [True, True, True, False, True]
    assert solution.confidence.max() <= 0.5


@pytest.mark.parametrize("faint", range(3))
@pytest.mark.parametrize("turns", [(0, 0, 1), (1, 1, 1), (1, 1, 3), (2, 3, 1)])
def test_the_faintest_edge_of_a_bad_cycle_breaks(turns, faint):
    certainty = np.where(np.arange(3) == faint, 0.01, 1)
    graph = table([(0, 1, turns[0]), (1, 2, turns[1]), (0, 2, turns[2])], certainty=certainty)
    assert np.flatnonzero(~winding.solve(graph).believed).tolist() == [faint]


@pytest.mark.parametrize("seed", range(12))
def test_small_tangles_get_an_answer_that_keeps_their_bridges(seed):
    graph = random_table(seed, patches=25, edges=30)
    solution, (claims, listing) = winding.solve(graph), list_claims(graph)
    pairs = np.sort(graph.edges, axis=1)
    single = (pairs[:, None] == pairs).all(axis=2).sum(axis=1) == 1
    assert solution.believed[listing.edge][find_bridges(claims) & single[listing.edge]].all()
    assert ((solution.confidence >= 0) & (solution.confidence <= 1)).all()


def test_a_region_on_one_edge_is_doubted_and_a_loose_one_is_placed():
    graph = winding.simulate(3000, turns=5, errors="none")
    top = graph.height > np.percentile(graph.height, 70) // 100 * 100 + 50
    crossing = top[graph.edges].sum(axis=1) == 1
    sure = {}
    for kept in (0, 1, 2, 20):
        solution = winding.solve(graph.with_edges(~crossing | (np.cumsum(crossing) <= kept)))
        assert winding.accuracy(graph, solution) > 0.995
        assert np.median(solution.confidence[~top]) > 0.99
        sure[kept] = solution.confidence[top].max()
    assert sure[0] <= 0.25 < sure[1] <= 0.5 < sure[2] < sure[20]


def test_no_usable_edge_is_an_error():
    for graph in (table([(0, 0, 1)], patches=2), table([(0, 1, 1)], certainty=np.zeros(1))):
        with pytest.raises(InputError, match="no edge"):
            winding.solve(graph)


def test_direction_can_be_overridden():
    assert winding.solve(table([(0, 1, 1), (1, 2, 1)]), direction=-1).layer.tolist() == [2, 1, 0]


@pytest.mark.parametrize("method", ["spring", "walk"])
def test_baselines_solve_a_clean_scroll_and_trail_on_a_faulty_one(graph, solution, method):
    clean = winding.simulate(1500, turns=4, errors="none")
    assert winding.accuracy(clean, winding.solve(clean, method=method)) > 0.98
    assert winding.accuracy(graph, winding.solve(graph, method=method)) < winding.accuracy(graph, solution)


def test_refining_follows_the_evidence(graph, solution):
    truth = -graph.residuals(graph.labels.angle).clip(-3, 3)
    refined = refine(graph, solution, -3.0 * abs(np.arange(-3, 4) - truth[:, None]), graph.labels.noisy * 1.0)
    assert winding.accuracy(graph, refined) > max(0.999, winding.accuracy(graph, solution))
    assert (refined.noise == graph.labels.noisy).all()


def test_pins_and_cuts_are_obeyed(graph, solution):
    first, second = np.argsort(solution.confidence)[[-1, -500]]
    corrections = winding.Corrections().pin(solution, second, 1).pin(solution, first, 5).pin(solution, second, 3)
    pinned = winding.solve(graph, corrections=corrections)
    assert pinned.layer[[first, second]].tolist() == [5, 3]
    assert (pinned.layer == solution.layer).mean() > 0.99

    edges = winding.patch_edges(graph, pinned, first)
    assert len(edges) == (graph.edges == first).sum()
    assert (edges["believed"] == (edges["claimed_layer"] == 5)).all()
    assert edges["claimed_layer"].mode()[0] == solution.layer[first]

    triangle = table([(0, 1, 0), (1, 2, 0), (0, 2, 2)], certainty=np.array([1, 1, 0.1]))
    assert winding.solve(triangle, corrections=winding.Corrections().cut(0)).layer.tolist() == [0, 2, 2]
    with pytest.raises(InputError, match="contradicts"):
        winding.solve(triangle, corrections=winding.Corrections().tie(0, 1, 0).tie(1, 0, 360))


def test_ties_may_leave_nothing_to_solve():
    assert winding.solve(table([(0, 1, 1)]), corrections=winding.Corrections().tie(0, 1, 720)).layer.tolist() == [0, 2]


@pytest.mark.parametrize("seed", range(8))
def test_descent_matches_exhaustive_search(seed):
    claims, _ = list_claims(random_table(seed, patches=5, edges=11))
    fall, rise = np.random.default_rng(seed).integers(1, 9, (2, len(claims.turns)))
    answers = np.array([(0, *turn) for turn in product(range(-4, 5), repeat=4)])

    def cost(turn):
        error = turn[..., claims.target] - turn[..., claims.source] - claims.turns
        return np.maximum(-error * fall, error * rise).sum(axis=-1)

    found = descend(claims, np.column_stack([fall, 0 * fall, rise]) * 1.0, np.zeros(5, np.int32))
    assert cost(found) == cost(answers).min()


def test_descent_ends_on_costs_that_fall_to_the_tables_edge():
    claims, _ = list_claims(table([(0, 1, 1)]))
    assert claims.errors(descend(claims, np.array([[2.0, 1, 0]]), np.zeros(2, np.int32))).tolist() == [1]


@pytest.mark.parametrize("seed", range(4))
def test_cycle_counts_and_bridges_match_networkx(seed):
    claims, _ = list_claims(random_table(seed, patches=14, edges=22))
    network = nx.MultiDiGraph()
    for edge, (source, target, turns) in enumerate(zip(claims.source, claims.target, claims.turns, strict=True)):
        network.add_edges_from([(source, target, edge, {"turns": turns}), (target, source, edge, {"turns": -turns})])
    agreement, seen = agreement_of(claims, rounds=1)
    bridges = {frozenset(pair) for pair in nx.bridges(nx.Graph(network))}
    for edge, pair in enumerate(zip(claims.source, claims.target, strict=True)):
        paths = [path for path in nx.all_simple_edge_paths(network, *pair, cutoff=3) if len(path) > 1]
        closed = sum(sum(network.edges[step]["turns"] for step in path) == claims.turns[edge] for path in paths)
        assert (agreement[edge], seen[edge]) == pytest.approx(((closed + 0.1) / (len(paths) + 0.2), len(paths)))
        assert find_bridges(claims)[edge] == (frozenset(pair) in bridges)


@pytest.mark.parametrize("with_heights", [True, False])
def test_slabs_are_stitched(with_heights):
    graph = winding.simulate(3000, turns=4, errors="none")
    claims, listing = list_claims(graph)
    height = graph.height[listing.patch] if with_heights else None
    turn = solve_in_slabs(claims, height, lambda slab: merge(slab, slab.certainty) + slab.num_nodes, size=500)
    assert not claims.errors(turn).any()


@pytest.mark.parametrize(("name", "patches", "broken"), [("pherc1218", 14_792, 0), ("pherc0139", 717, 1)])
def test_real_tables(data, name, patches, broken):
    solution = winding.solve(winding.read_graph(data / "winding" / name))
    assert (len(solution.angle), (~solution.believed).sum()) == (patches, broken)
    assert np.median(solution.confidence) <= 0.5
