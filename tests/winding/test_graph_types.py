from dataclasses import fields, replace

import networkx as nx
import numpy as np
import pytest

from scrollkit import InputError, winding


@pytest.fixture(scope="module")
def graph():
    """With a duplicate edge, a self-loop and an isolated patch."""
    scroll = winding.simulate(400, turns=3)
    scroll = scroll.with_edges(np.r_[np.flatnonzero((scroll.edges != 7).all(axis=1))[::-1], 20, 20])
    return replace(scroll, edges=np.vstack([[3, 3], scroll.edges[1:]]))


def assert_same(graph, other):
    for field in fields(graph):
        ours, theirs = getattr(graph, field.name), getattr(other, field.name)
        if field.name in ("labels", "umbilicus") and ours:
            ours, theirs = vars(ours), vars(theirs)
        np.testing.assert_equal(theirs, ours, err_msg=field.name)


@pytest.mark.parametrize("naming", ["numbers", "text", "keys"])
def test_conversions_lose_nothing(graph, naming):
    numbers = np.arange(graph.num_nodes)[::-1]
    ids = {"numbers": None, "text": numbers.astype(str).astype(object), "keys": np.tile(numbers, (4, 1)).T}
    graph = replace(graph, ids=ids[naming])
    assert_same(graph, winding.from_networkx(graph.to_networkx()))
    assert_same(graph, winding.from_pyg(graph.to_pyg()))
    assert graph.to_pyg().validate()


def test_a_plain_networkx_graph_needs_only_offsets():
    assert winding.from_networkx(nx.DiGraph([("a", "b", {"offset": 360})])).turns.tolist() == [1]
    for network in (nx.DiGraph([(0, 1)]), nx.Graph([(0, 1, {"offset": 360})])):
        with pytest.raises(InputError, match="offset"):
            winding.from_networkx(network)


@pytest.mark.parametrize(
    ("field", "value"), [("offset", np.nan), ("angle", np.inf), ("certainty", -1), ("edges", -1), ("edges", 10**6)]
)
def test_impossible_values_are_refused(graph, field, value):
    values = getattr(graph, field).copy()
    values[5] = value
    with pytest.raises(InputError, match="5"):
        replace(graph, **{field: values})


@pytest.mark.parametrize("by", ["node", "slab"])
def test_masks_share_out_the_labelled_patches(graph, by):
    graph = replace(graph, labels=replace(graph.labels, labelled=np.arange(graph.num_nodes) % 5 > 0))
    masks = np.array(list(vars(winding.split_masks(graph, by=by, seed=1)).values()))
    assert (masks.sum(axis=0) == graph.labels.labelled).all()
    assert masks.sum(axis=1) / masks.sum() == pytest.approx([0.7, 0.15, 0.15], abs=0.01)
    assert (winding.split_masks(graph, by=by, seed=1).test == masks[2]).all()
    changes = np.count_nonzero(np.diff(masks.argmax(axis=0)[(order := graph.height.argsort())][masks.any(0)[order]]))
    assert (changes == 2) == (by == "slab")


def test_accuracy_allows_one_shift_only(graph):
    sound, slipped = graph.labels.sound, np.arange(graph.num_nodes) < 100
    assert winding.accuracy(graph, graph.labels.angle - 720) == 1
    for angle in (graph.labels.angle + 360 * slipped, np.where(slipped, np.nan, graph.labels.angle)):
        assert winding.accuracy(graph, angle) == pytest.approx(1 - slipped[sound].mean())


@pytest.mark.parametrize("direction", [1, -1])
def test_a_faultless_simulation_agrees_with_itself(direction):
    graph = winding.simulate(2000, turns=6, errors="none", direction=direction, pitch=40, squash=0)
    radius, angle = graph.umbilicus.polar(graph.centroid)
    assert not graph.residuals(graph.labels.angle).any()
    assert np.allclose(np.exp(1j * np.radians(angle)), np.exp(1j * np.radians(graph.angle)))
    assert np.polyfit(graph.labels.angle / 360, radius, 1)[0] == pytest.approx(40 * direction, rel=0.1)


def test_simulations_are_seeded_and_say_so():
    first, again, other = (winding.simulate(500, turns=3, seed=seed) for seed in (1, 1, 2))
    assert_same(first, again)
    assert first.angle[0] != other.angle[0]
    assert "simulated" in repr(first)
