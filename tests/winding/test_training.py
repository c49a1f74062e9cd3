from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score

from scrollkit import InputError, winding
from scrollkit.core.store import load_arrays, save_arrays
from scrollkit.core.weights import weights_of
from scrollkit.winding.algorithms.batches import Cutter
from scrollkit.winding.algorithms.features import article_features, invariant_features
from scrollkit.winding.algorithms.learning import smoothness_loss
from scrollkit.winding.algorithms.networks import ARCHITECTURES
from scrollkit.winding.data.umbilicus import wrap180

TINY = {"layers": 1, "width": 8, "steps": 3}


@pytest.fixture(scope="module")
def graph():
    return winding.simulate(900, turns=4)


@pytest.fixture(scope="module")
def unseen():
    return winding.simulate(1500, turns=7, direction=1, pitch=60, seed=1)


@pytest.fixture(scope="module")
def judge():
    return winding.train(winding.simulate(3000, turns=6, seed=2), task="edge", layers=2, width=16, steps=60)


def wrong_edges(graph):
    return graph.residuals(graph.labels.angle) != 0


def moved(graph, degrees=70, scale=3):
    """The same scroll in a mirror, turned, enlarged and shifted, with every edge named from its other end."""
    radius, _ = graph.umbilicus.polar(graph.centroid)
    axis = winding.Umbilicus(graph.umbilicus.points * scale + 500)
    angle = wrap180(degrees - graph.angle)
    centroid = axis.positions(radius * scale, angle, graph.height * scale + 500)
    changes = {"angle": angle, "centroid": centroid, "umbilicus": axis, "direction": -graph.direction}
    return replace(graph, edges=graph.edges[:, ::-1], certainty=graph.certainty * 8, labels=None, **changes)


def test_invariant_features_and_predictions_ignore_place_size_rotation_and_direction(graph, judge):
    graph = graph.with_edges(np.unique(np.sort(graph.edges), axis=0, return_index=True)[1])
    solution, other = winding.solve(graph), moved(graph)
    mirrored = replace(solution, angle=70 - solution.angle, direction=other.direction)
    one, two = invariant_features(graph, solution), invariant_features(other, mirrored)
    np.testing.assert_allclose(one.nodes, two.nodes, atol=1e-4)
    np.testing.assert_allclose(
        one.edges * np.where(one.edges.columns.str.contains("signed"), -1, 1), two.edges, atol=1e-2
    )
    np.testing.assert_allclose(
        judge.predict(graph, solution=solution), judge.predict(other, solution=mirrored), atol=1e-2
    )


def test_noise_is_found_on_an_unseen_scroll(graph, unseen):
    noise = winding.train([graph], task="noise", layers=2, width=16, steps=40).predict(unseen)
    assert 0 <= noise.min() < noise.max() <= 1
    assert roc_auc_score(unseen.labels.noisy, noise) > 0.85


def test_edges_are_judged_on_an_unseen_scroll_with_or_without_geometry(judge, unseen):
    for scroll in (unseen, replace(unseen, centroid=None, umbilicus=None)):
        assert roc_auc_score(~wrong_edges(unseen), judge.predict(scroll)) > 0.85
        assert winding.accuracy(unseen, winding.solve(scroll, model=judge)) > 0.93


def test_the_model_mends_patches_on_the_wrong_turn(judge, unseen):
    plain, wrong = winding.solve(unseen), np.arange(unseen.num_nodes) % 10 == 0
    spoilt = replace(plain, angle=plain.angle + 360 * wrong, confidence=np.where(wrong, 0.5, plain.confidence))
    assert winding.accuracy(unseen, spoilt) < 0.92
    assert winding.accuracy(unseen, judge.improve(unseen, spoilt)) > 0.97


def test_a_model_that_does_not_suit_the_graph_is_left_out(graph):
    solution = winding.solve(graph, model=winding.train(graph, "edge", **TINY))
    np.testing.assert_array_equal(solution.angle, winding.solve(graph).angle)
    assert "not used" in solution.notes[-1]


def test_edges_are_learnt_without_labels(graph, unseen):
    model = winding.train(replace(graph, labels=None), task="edge", layers=2, width=16, steps=40)
    assert "solver" in model.taught_by
    assert roc_auc_score(~wrong_edges(unseen), model.predict(unseen)) > 0.8


def test_default_layers_and_angles_reach_more_turns_than_training_saw(judge, unseen):
    solution = winding.solve(unseen, model=judge)
    for task in ("layer", "angle"):
        model = winding.train(winding.simulate(300, turns=2), task=task, layers=2, width=16, steps=1)
        model.network.load_state_dict(judge.network.state_dict())
        np.testing.assert_array_equal(model.predict(unseen), getattr(solution, task))
    assert solution.layer.max() >= 6


@pytest.mark.parametrize(("task", "passes"), [("layer", lambda x: x > 0.75), ("angle", lambda x: x < 90)])
def test_the_articles_model_fits_its_own_scroll_and_refuses_another(graph, unseen, task, passes):
    model = winding.train(graph, task=task, features="article", layers=2, steps=60)
    scores = winding.evaluate(model, [graph, unseen])
    assert scores.scroll.tolist() == ["same", "unseen"]
    assert [passes(score) for score in scores.model] == [True, False]
    with pytest.raises(InputError, match=r"another scroll.*solve\(graph, model="):
        model.predict(unseen)
    assert model.predict(unseen, force=True).shape == (unseen.num_nodes,)


@pytest.mark.parametrize(("task", "features"), [("noise", "invariant"), ("edge", "invariant"), ("layer", "article")])
def test_test_labels_do_not_reach_the_model(graph, task, features):
    masks = winding.split_masks(graph)
    angle, noisy, labelled = vars(graph.labels).values()
    spoilt = replace(graph, labels=winding.Labels(angle + 3600 * masks.test, noisy ^ masks.test, labelled))
    one, two = (winding.train(scroll, task, features=features, masks=masks, **TINY) for scroll in (graph, spoilt))
    np.testing.assert_equal(weights_of(one.network), weights_of(two.network))
    pd.testing.assert_frame_equal(one.history, two.history)


def test_test_positions_do_not_reach_the_weights_or_the_scaling(graph):
    masks = winding.split_masks(graph)
    spoilt = replace(graph, centroid=graph.centroid + 1e5 * masks.test[:, None])
    options = {"features": "article", "smoothness": "offset", "masks": masks, **TINY}
    np.testing.assert_equal(
        *(weights_of(winding.train(scroll, "angle", **options).network) for scroll in (graph, spoilt))
    )


def test_training_stops_early_when_validation_gets_worse(graph):
    masks = winding.split_masks(graph)
    contrary = replace(graph, labels=replace(graph.labels, noisy=masks.validation | (np.arange(graph.num_nodes) < 9)))
    model = winding.train(contrary, masks=masks, **TINY | {"steps": 100})
    assert model.history.step.max() < 100


def test_the_seed_decides_the_model(graph):
    one, again, other = (winding.train(graph, seed=seed, **TINY).predict(graph) for seed in (0, 0, 1))
    np.testing.assert_array_equal(one, again)
    assert not np.allclose(one, other)


def test_only_the_plain_smoothness_loss_punishes_the_truth():
    graph = winding.simulate(300, turns=3, errors="none")
    angle, edge_index = torch.tensor(graph.labels.angle), torch.tensor(graph.edges.T)
    assert smoothness_loss(angle, edge_index, torch.tensor(graph.offset)) < 1e-12
    assert smoothness_loss(angle, edge_index) > 360**2 * 0.9 * graph.same_block.mean()


def test_each_option_changes_the_model(graph):
    options = [{}, {"smoothness": "plain"}, {"smoothness": "offset"}, {"edge_features": False}, {"neighbours": 3}]
    options += [{"jumping_knowledge": True}, {"features": "basic"}, {"architecture": "gat"}]
    models = [winding.train(graph, "angle", **{"features": "article"} | TINY | option) for option in options]
    assert len({model.history.validation_loss.iloc[-1] for model in models}) == len(options)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_slabs_give_the_whole_graphs_answer(graph, architecture):
    network = winding.train(graph, "edge", architecture=architecture, features="article", **TINY).network
    inputs = article_features(graph), Cutter(graph.edges, graph.num_nodes)
    for whole, parts in zip(network.in_slabs(*inputs), network.in_slabs(*inputs, slab_nodes=150), strict=True):
        np.testing.assert_allclose(whole, parts, atol=1e-5)


def test_a_model_comes_back_whole_from_its_file(judge, unseen, tmp_path):
    judge.save(tmp_path / "model")
    loaded = winding.load_model(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict(unseen), judge.predict(unseen))
    np.testing.assert_equal(loaded.held_out, judge.held_out)
    pd.testing.assert_frame_equal(loaded.history, judge.history)
    assert repr(loaded) == repr(judge)


def test_a_damaged_model_is_refused(judge, tmp_path):
    path = tmp_path / "model"
    judge.save(path)
    stored = load_arrays(path, kind="winding model", version=1)
    save_arrays(path, stored.arrays, stored.details | {"sizes": [1, 2, 3]}, kind="winding model", version=1)
    with pytest.raises(InputError, match="damaged"):
        winding.load_model(path)


def test_odd_graphs_get_an_answer(judge):
    edges = np.array([[0, 1], [0, 1], [2, 2], [3, 1]])
    odd = winding.PatchGraph(edges, [0, 360, 0, 0], [0, 0, 0, 1], [0, 1, 0, 0], np.zeros(6), centroid=np.zeros((6, 3)))
    assert np.isfinite(judge.predict(odd)).all()
    assert np.isfinite(winding.solve(odd, model=judge).angle).all()


def test_bad_requests_are_refused(graph):
    everyone = np.ones(graph.num_nodes, bool)
    requests = {
        "one or more graphs": ([], {}),
        "given twice": ([graph, graph], {}),
        "no labels": (replace(graph, labels=None), {}),
        "no noise": (winding.simulate(200, turns=2, errors="none"), {}),
        "need centroids": (replace(graph, centroid=None), {"features": "article"}),
        "overlap": (graph, {"masks": replace(winding.split_masks(graph), test=everyone)}),
        "task can't be": (graph, {"task": "ink"}),
        "option can't be 'epochs'": (graph, {"epochs": 3}),
        "whole number": (graph, {"steps": 2.5}),
        "regressed angles": (graph, {"smoothness": "plain"}),
    }
    for message, (graphs, options) in requests.items():
        with pytest.raises(InputError, match=message):
            winding.train(graphs, **options)
    with pytest.raises(InputError, match="task='edge'"):
        winding.solve(graph, model=winding.train(graph, "noise", **TINY))


def test_a_solved_pickle_teaches_every_task(data):
    folder = data / "winding" / "thaumato"
    initial, solved = sorted(folder.glob("*.pkl"), key=lambda path: "solved" in path.name)
    graph = winding.read_graph(initial, solved=solved)
    for task in ("edge", "layer"):
        for features in ("invariant", "article"):
            model = winding.train(graph, task, features=features, **TINY)
            assert np.isfinite(model.history.to_numpy()).all()
            assert np.isfinite(model.predict(graph)).all()
