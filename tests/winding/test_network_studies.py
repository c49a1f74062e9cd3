from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from scrollkit import InputError, winding
from scrollkit.winding.formats.archives import write_archive
from scrollkit.winding.workflows.ablation import one_change_each
from scrollkit.winding.workflows.evaluation import score, true_layers

TINY = {"layers": 1, "width": 8, "steps": 3}
TINY_FLAGS = ["--layers", 1, "--width", 8, "--steps", 3]


@pytest.fixture(scope="module")
def graph():
    return winding.simulate(400, turns=3)


@pytest.fixture(scope="module")
def unseen():
    return winding.simulate(300, turns=3, seed=1)


@pytest.fixture
def files(tmp_path, graph, unseen):
    for name, scroll in {"a.npz": graph, "b.npz": unseen}.items():
        write_archive(tmp_path / name, scroll)
    return tmp_path / "a.npz", tmp_path / "b.npz"


def test_scores_allow_one_shift_and_no_more(graph):
    sound = graph.labels.sound
    shifted = np.arange(graph.num_nodes) < 100
    angle = graph.labels.angle + 720 + 360 * shifted
    assert score("edge", graph, angle, sound) == pytest.approx(1 - shifted[sound].mean())
    assert score("angle", graph, angle, sound) == pytest.approx(360 * shifted[sound].mean())
    assert score("layer", graph, true_layers(graph) + shifted, sound) == pytest.approx(1 - shifted[sound].mean())


def test_a_score_never_stands_without_an_unseen_scroll_and_the_solver(graph):
    scores = winding.evaluate(winding.train(graph, **TINY), graph)
    assert scores.scroll.tolist() == ["same", "unseen"]
    assert "simulated" in scores.graph[1]
    assert (scores.solver > 0.6).all()


def test_an_ablation_gives_the_mean_and_spread_of_its_runs(graph, unseen):
    configs = winding.NetworkConfig("noise", **TINY).varied(edge_features=[True, False])
    table = winding.ablate(graph, configs, unseen=unseen, seeds=2, workers=1)
    runs = [winding.evaluate(winding.train(graph, seed=seed, **TINY), unseen).model[0] for seed in (0, 1)]
    assert table.index.tolist() == ["dgcnn", "dgcnn, edge_features=False"]
    assert table.unseen_scroll.iloc[0] == pytest.approx(np.mean(runs))
    assert table.unseen_spread.iloc[0] == pytest.approx(np.std(runs, ddof=1))
    assert list(winding.plot_comparison(table).data[1].x) == table.unseen_scroll.tolist()
    with pytest.raises(InputError, match="trained on"):
        winding.ablate(graph, configs, unseen=graph)


def test_the_default_ablation_varies_all_five_parts():
    configs = pd.DataFrame(one_change_each(winding.NetworkConfig("angle", features="article"))).nunique()
    varied = {"architecture": 5, "features": 2, "edge_features": 2, "smoothness": 3, "jumping_knowledge": 2}
    assert configs[configs > 1].to_dict() == varied


def test_plots_show_the_held_out_figures(graph, unseen):
    model = winding.train(graph, **TINY)
    scores = winding.evaluate(model, [graph, unseen])
    curves = winding.plot_roc(model, [graph, unseen]).data[1:]
    assert [curve.name[-5:] for curve in curves] == [f"{auc:.3f}" for auc in scores[["model", "solver"]].stack()]
    assert winding.plot_confusion(model, graph).data[0].text.sum() == model.untrained_patches(graph).sum()
    assert list(winding.plot_training(model).data[0].y) == model.history.loss.tolist()
    assert len(winding.plot_embedding(model, replace(graph, labels=None), sample=30).data[0].x) == 30
    with pytest.raises(InputError, match="layer can't be 2"):
        winding.plot_embedding(model, graph, layer=2)


def test_eigenvector_heatmaps_show_each_vector(graph):
    traces = winding.plot_eigenvectors(graph, k=2).data
    assert len(traces) == 2
    for trace, vector in zip(traces, winding.laplacian_eigenvectors(graph, 2).T, strict=True):
        assert np.corrcoef(trace.marker.color, vector)[0, 1] > 0.99


def test_clusters_come_without_labels_and_are_scored_beside_baselines(graph):
    clustering = winding.cluster_patches(replace(graph, labels=None), 3, steps=20)
    np.testing.assert_array_equal(clustering.cluster, winding.cluster_patches(graph, 3, steps=20).cluster)
    assert (np.ptp(clustering.cluster[graph.edges], axis=1) == 0).mean() > 0.7
    perfect = replace(clustering, cluster=9 - true_layers(graph)).scores(graph)
    assert perfect.layers["ARGVA and k-means"] == 1 > perfect.layers["k-means on the features"]


def test_the_latency_table_has_both_solvers_and_both_networks(graph, unseen):
    table = winding.latency_table(graph, unseen=unseen, **TINY)
    assert table.needs_labels.tolist() == [False, False, True, True]
    assert table.unseen_scroll["solver"] == winding.accuracy(unseen, winding.solve(unseen).angle)


@pytest.mark.parametrize("task", ["noise", "edge", "layer"])
def test_train_then_predict(scrollkit, files, tmp_path, task):
    model, table, report = tmp_path / "model.safetensors", tmp_path / "out.csv", tmp_path / "report.html"
    extra = ["--report", report] if task == "noise" else []
    result = scrollkit(
        "winding", "train", files[0], "-o", model, "--task", task, "--unseen", files[1], *TINY_FLAGS, *extra
    )
    assert all(word in result.output for word in ("same", "unseen", "solver"))
    assert not extra or "Confusion matrix" in report.read_text(encoding="utf-8")
    assert scrollkit("winding", "predict", model, files[1], "-o", table).exit_code == 0
    expected = winding.load_model(model).predict(winding.read_graph(files[1]))
    np.testing.assert_allclose(pd.read_csv(table).iloc[:, -1], expected, rtol=1e-6)


def test_predict_refuses_another_scroll_unless_forced(scrollkit, files, tmp_path):
    model, table = tmp_path / "model", tmp_path / "out.csv"
    winding.train(winding.read_graph(files[0]), "layer", features="article", **TINY).save(model)
    refusal = scrollkit("winding", "predict", model, files[1], "-o", table)
    assert (refusal.exit_code, "--force" in refusal.output, table.exists()) == (2, True, False)
    assert scrollkit("winding", "predict", model, files[1], "-o", table, "--force").exit_code == 0


def test_ablate_writes_a_table_and_a_report(scrollkit, files, tmp_path):
    table, report = tmp_path / "table.csv", tmp_path / "report.html"
    study = ["--unseen", files[1], "--vary", "edge-features=true,false", "--seeds", 1, "--workers", 1, *TINY_FLAGS]
    assert scrollkit("winding", "ablate", files[0], "-o", table, "--report", report, *study).exit_code == 0
    assert pd.read_csv(table).model.tolist() == ["dgcnn", "dgcnn, edge_features=False"]
    assert "Models compared" in report.read_text(encoding="utf-8")


def test_commands_keep_their_inputs(scrollkit, files):
    before = files[0].read_bytes()
    for command in ("train", "ablate"):
        assert scrollkit("winding", command, files[0], "-o", files[0]).exit_code == 2
    assert files[0].read_bytes() == before
