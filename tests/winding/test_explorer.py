import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from scrollkit import InputError, winding
from scrollkit.winding.algorithms import mending
from scrollkit.winding.data.solution import turns_off
from scrollkit.winding.widgets import explorer as explorer_module
from scrollkit.winding.workflows.colourings import Colourings


@pytest.fixture(scope="module")
def solved():
    graph = winding.simulate(2000, turns=5, errors="hard")
    return graph, winding.solve(graph)


@pytest.fixture
def explorer(solved, monkeypatch):
    monkeypatch.setattr(mending, "NEARBY", 300)  # so that a piece is solved, as on a real scroll
    return winding.Explorer(*solved)


def table(rows, names=None):
    """A graph without geometry, from rows of source, target and turns."""
    rows = np.array(rows)
    edges, count = len(rows), rows[:, :2].max() + 1
    ids = None if names is None else np.array(names, object)
    return winding.PatchGraph(
        rows[:, :2], 360.0 * rows[:, 2], np.ones(edges), np.zeros(edges, bool), np.zeros(count), ids, direction=1
    )


def test_pins_hold_through_any_run_of_actions(explorer, tmp_path):
    random, graph, wanted = np.random.default_rng(0), explorer.graph, {}
    for step in range(6):
        explorer.select([*list(explorer.corrections.anchors)[:1], random.integers(graph.num_nodes)])
        explorer.grow()
        layers = explorer.solution.layer[explorer.selection] + random.integers(-2, 3)
        explorer.pin(explorer.selection, layers)
        wanted |= dict(zip(explorer.selection.tolist(), layers.tolist(), strict=True))
        explorer.unpin(freed := random.choice(list(wanted)))
        del wanted[freed]
        explorer.cut(random.integers(graph.num_edges))
        solution = explorer.solve(whole=step == 3)
        assert solution.layer[list(wanted)].tolist() == list(wanted.values())
        assert (solution.believed == (graph.residuals(solution.angle) == 0)).all()

    loaded = winding.read_corrections(explorer.save(tmp_path / "saved.json"), graph)
    assert loaded.cuts == explorer.corrections.cuts
    turns = np.rint((winding.solve(graph, corrections=loaded).angle - solution.angle) / 360)
    assert (turns[list(wanted)] == np.median(turns)).all()


def test_pinning_what_is_wrong_in_doubtful_regions_mends_the_scroll(explorer, solved):
    graph, solution = solved
    regions = [explorer.next_doubtful() for _ in range(8)]
    assert len({region[0] for region in regions}) == 8
    assert explorer.selection.tolist() == [regions[-1][0]]
    assert abs(graph.height[regions[-1][0]] - explorer.height) < 1e-6
    patches, off = np.concatenate(regions), turns_off(graph, solution)
    assert solution.confidence[patches].mean() < solution.confidence.mean() - 0.1
    wrong = patches[graph.labels.sound[patches] & (off[patches] != 0)]
    explorer.pin(wrong, solution.layer[wrong] - solution.direction * off[wrong])
    assert winding.accuracy(graph, explorer.solve()) > winding.accuracy(graph, solution)
    assert (explorer.solution.layer == solution.layer).mean() > 0.95


def test_a_large_pinned_region_moves_and_leaves_the_rest(explorer, solved):
    graph, solution = solved
    region = graph.height < np.quantile(graph.height, 0.15)
    explorer.move(region, 1)
    for whole in (False, True):
        moved = explorer.solve(whole=whole).layer - solution.layer
        assert (moved[region] == 1).all()
        assert (moved[~region] == 0).mean() > 0.7


def test_cuts_hold_and_can_be_taken_back():
    graph = replace(table([(0, 1, 0), (1, 2, 0), (0, 2, 2), (0, 3, 0)]), certainty=np.array([1, 1, 0.1, 1]))
    explorer = winding.Explorer(graph)
    explorer.cut(1)
    assert explorer.solve().layer.tolist() == [0, 0, 2, 0]
    explorer.restore(1)
    explorer.cut(3)
    assert explorer.solve().layer.tolist() == [0, 0, 0, 0]
    assert explorer.solution.placed.tolist() == [True, True, True, False]
    for _ in range(3):
        explorer.undo()
    assert (explorer.corrections.cuts, explorer.solution.layer[2], explorer.status()["pending"]) == ((1,), 2, False)
    explorer.redo()
    assert (explorer.corrections.cuts, explorer.status()["pending"]) == ((), True)


def test_one_pin_places_a_whole_loose_component(monkeypatch):
    monkeypatch.setattr(mending, "NEARBY", 5)
    explorer = winding.Explorer(table([(patch, patch + 1, 0) for patch in range(99) if patch != 59]))
    explorer.pin(70, 4)
    assert explorer.solve().layer.tolist() == [0] * 60 + [4] * 40
    assert explorer.solution.placed.all()


def test_saving_never_loses_corrections(explorer, solved, tmp_path):
    explorer.pin(5, 1)
    path = explorer.save(tmp_path / "mine.json")
    explorer.cut(7)
    explorer.save()
    assert list(tmp_path.iterdir()) == [path]

    other, saved = winding.Explorer(*solved), path.read_bytes()
    other.pin(6, 2)
    with pytest.raises(InputError, match="other work"):
        other.save(path)
    with pytest.raises(InputError, match="already exists"):
        winding.write_corrections(path, other.graph, other.corrections)
    assert path.read_bytes() == saved
    other.load(path)
    other.save()
    assert winding.Explorer(*solved, corrections=path).solution.layer[[5, 6]].tolist() == [1, 2]
    with pytest.raises(InputError, match="other work"):  # it has changed since this one wrote it
        explorer.save()

    saved = path.read_bytes()
    other.unpin(5)
    other.save()
    assert "mine.1.json" in other.message
    assert (tmp_path / "mine.1.json").read_bytes() == saved


def test_saved_corrections_reach_the_command_line_after_a_table_is_sorted(scrollkit, tmp_path):
    rows = ["a,b,1", "b,c,1", "c,d,1", "a,e,0", "e,f,0", "a,f,3"]
    (edges := tmp_path / "edges.csv").write_text("\n".join(["source,target,turns", *rows]))
    explorer = winding.Explorer(winding.read_graph(edges))
    explorer.find("d")
    explorer.pin(explorer.selection, 7)
    explorer.cut(4)
    path = explorer.save(tmp_path / "saved.json")
    edges.write_text("\n".join(["source,target,turns", *rows[::-1]]))
    scrollkit("winding", "solve", edges, "-o", tmp_path / "out.csv", "--corrections", path)
    layers = pd.read_csv(tmp_path / "out.csv", index_col="id")["layer"]
    assert layers[list("abcdef")].tolist() == explorer.solve().layer.tolist()
    assert layers[["d", "f"]].tolist() == [7, 3]


VERSION_1 = {
    "scrollkit_corrections": 1,
    "graph": {"patches": 3, "named": False},
    "pins": [[2, 1080.0]],
    "ties": [[0, 1, 720.0]],
    "cuts": [[0, 0, 1, 1]],
    "anchors": [[0, 0.0]],
    "patches": [[0, "0", 0.0], [1, "1", 0.0], [2, "2", 0.0]],
}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scrollkit_corrections": 2}, "Update scrollkit"),
        ({"graph": {"patches": 4, "named": False}}, "graph of 4 patches"),
        ({"patches": [[0, "0", 90.0]]}, "another graph"),
        ({"cuts": [[0, 0, 1, 5]]}, "isn't there"),
        ({"pins": [[2, float("nan")]]}, "damaged"),
        ({"pins": [[9, 0]]}, "damaged"),
    ],
)
def test_a_file_of_version_1_opens_and_a_wrong_one_is_refused(tmp_path, change, message):
    graph, path = table([(0, 1, 1), (1, 2, 0)]), tmp_path / "saved.json"
    path.write_text(json.dumps(VERSION_1))
    assert winding.solve(graph, corrections=winding.read_corrections(path, graph)).layer.tolist() == [0, 2, 3]
    path.write_text(json.dumps(VERSION_1 | change))
    with pytest.raises(InputError, match=message):
        winding.read_corrections(path, graph)


def test_bad_actions_change_nothing(explorer):
    actions = [("pin", -1, 2), ("pin", 1.5, 2), ("pin", 1, 0.5), ("pin", 1, None), ("cut", 10**7), ("find", "x")]
    for method, *arguments in [*actions, ("colour_by", "model error"), ("slice_at", np.nan), ("load", "missing.json")]:
        with pytest.raises(InputError):
            getattr(explorer, method)(*arguments)
    assert not any(explorer.status().values())
    with pytest.raises(InputError, match="another graph"):
        winding.Explorer(table([(0, 1, 1)]), explorer.solution)


def test_the_panel_says_which_edges_disagree(explorer, solved):
    graph, solution = solved
    explorer.select(patch := graph.edges[~solution.believed][0, 0])
    facts = explorer.on_start()["facts"]
    disagreeing = np.flatnonzero((graph.edges == patch).any(axis=1) & ~solution.believed)
    assert {row["edge"] for row in facts["edges"] if row["claimed_layer"] != facts["layer"]} == set(disagreeing)

    pair = winding.Explorer(table([(0, 1, 0), (1, 2, 0), (2, 3, 0), (3, 4, 0)]))
    pair.load(winding.Corrections().tie(0, 1, 0).tie(1, 2, 360).tie(2, 3, 0).tie(3, 4, -360))
    pair.solve()
    pair.select([2, 3])
    assert pair.on_start()["facts"]["votes"] == [2, 0, 0]


def test_an_outline_selects_within_the_slice(explorer):
    x, y, z = explorer.graph.centroid.T
    explorer.slice_at(300, 100)
    explorer.encircle("section", [(-1e5, -1e5), (1e5, 1e5), (1e5, -1e5)])
    assert explorer.selection.tolist() == np.flatnonzero((x > y) & (abs(z - 300) <= 50)).tolist()


@pytest.mark.parametrize("lacking", [{}, {"umbilicus": None}, {"centroid": None}, {"centroid": None, "height": None}])
def test_any_graph_gets_places_and_every_colour(solved, lacking, monkeypatch):
    monkeypatch.setattr(explorer_module, "MOST_DRAWN", 1500)
    graph, solution = solved
    explorer = winding.Explorer(replace(graph, **lacking), solution, colours={"z": graph.height})
    start = explorer.on_start()
    assert (np.floor(start["places"][3] + 1e-5) == solution.layer[::2]).all()
    assert abs(np.corrcoef(start["places"][2], graph.height[::2])[0, 1]) > 0.8
    assert "One patch in 2 is drawn." in start["notes"]
    for colour in start["colours"]:
        explorer.colour_by(colour)
        paint = explorer.on_start()["paint"]
        assert len(np.unique(paint["codes"])) > 1 and paint["codes"].max() < len(paint["colours"])


class Oracle:
    """A model that knows the labels, but is a turn or a verdict wrong about one patch."""

    def __init__(self, task, graph, solution, patch):
        is_missed = np.arange(graph.num_nodes) == patch
        self.config = SimpleNamespace(task=task)
        angle = graph.labels.angle + 360 * solution.direction * is_missed
        outward = solution.direction * angle
        layer = np.floor((outward - outward[graph.labels.sound].min()) / 360)
        self.answer = {"noise": graph.labels.noisy ^ is_missed, "layer": layer}.get(task, angle)

    def predict(self, graph, solution):
        return 1.0 * self.answer

    def improve(self, graph, solution):
        return replace(solution, angle=self.answer)

    def trained_on(self, graph):
        return True


@pytest.mark.parametrize("task", ["noise", "layer", "angle", "edge"])
def test_a_models_error_is_where_it_errs(solved, task):
    graph, solution = solved
    patch = np.flatnonzero(graph.labels.sound & (solution.layer == 2))[0]
    error = Colourings(graph, solution, Oracle(task, graph, solution, patch)).get("model error", solution)
    assert (error.values[patch], np.nansum(abs(error.values))) == (1, 1)
    assert "learnt from" in error.caption
