import json
import pickle
import struct
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from scrollkit import InputError, winding
from scrollkit.winding.formats.points import read_point_collections


class ScrollGraph:
    """Stands where upstream's class does when it runs as a script."""

    __module__ = "__main__"


@pytest.fixture(autouse=True)
def upstream(monkeypatch):
    monkeypatch.setattr(sys.modules["__main__"], "ScrollGraph", ScrollGraph, raising=False)


@pytest.fixture(scope="module")
def graph():
    return winding.simulate(600, turns=3, errors="easy")


@pytest.fixture(scope="module")
def solution(graph):
    return winding.solve(graph)


A, B, C = (0, 0, 0, 0), (0, 0, 0, 1), (25, 0, 0, 0)


def pickled(path, *, old=False, protocol=4, **changes):
    stored = ScrollGraph()
    stored.nodes = {
        key: {"centroid": np.array([200.0, 150, 300 + n]), "winding_angle": np.float64(n), "sample_points": np.eye(3)}
        for n, key in enumerate((A, B, C))
    }
    claim = {"certainty": np.float32(0.5), "sheet_offset_k": 361.0, "same_block": True, "bad_edge": False}
    stored.edges = {(A, B): claim} if old else {(A, B): {-359.0: claim, 1.0: claim | {"bad_edge": True}}}
    stored.overlapp_threshold = {"winding_direction": -1.0}
    vars(stored).update(changes)
    path.write_bytes(pickle.dumps(stored, protocol))
    return path


@pytest.mark.parametrize(("old", "protocol", "offset"), [(True, 3, 361), (False, 4, -359), (False, 5, -359)])
def test_pickles_old_and_new(tmp_path, old, protocol, offset):
    graph = winding.read_graph(pickled(tmp_path / "graph.pkl", old=old, protocol=protocol))
    assert (graph.names(), graph.edges.tolist(), graph.offset.tolist()) == ([A, B, C], [[0, 1]], [offset])
    assert (graph.centroid[0].tolist(), graph.direction, graph.labels) == ([700, 300, 100], -1, None)


def test_a_pickle_cant_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    for extra in (Trap(), np.array([{}], dtype=object)):
        with pytest.raises(InputError, match=r"could run code|not of plain numbers"):
            winding.read_graph(pickled(tmp_path / "graph.pkl", extra=extra))
    assert not (tmp_path / "sprung").exists()


def test_a_pickle_cant_ask_for_memory_that_it_doesnt_fill(tmp_path):
    for lie in (pickle.LONG_BINPUT + b"\xff\xff\xff\x0f", pickle.BINBYTES8 + struct.pack("<Q", 2**36)):
        (tmp_path / "graph.pkl").write_bytes(b"\x80\x04N" + lie + b".")
        with pytest.raises(InputError, match="cut off"):
            winding.read_graph(tmp_path / "graph.pkl")


def test_a_solved_pickle_keeps_what_upstream_stored(tmp_path):
    graph = winding.read_graph(pickled(tmp_path / "graph.pkl", start_block=(1, 2, 3)))
    solution = winding.solve(graph)
    winding.write_solution(tmp_path / "solved.pkl", graph, solution)
    solved = pickle.loads((tmp_path / "solved.pkl").read_bytes())
    assert (type(solved), solved.start_block, list(solved.nodes)) == (ScrollGraph, (1, 2, 3), [A, B])
    assert solved.nodes[B]["winding_angle"] == 1 - 360 * solved.nodes[B]["assigned_k"] == solution.angle[1]
    assert (solved.nodes[B]["sample_points"] == np.eye(3)).all()


def packed(node_format, blocks):
    records = {"f": [(n,) for n in (5, 6, 7)], "ff": [(130, n) for n in (5, 6, 7)]}
    records["ff?f"] = [(130, n, n == 6, n + 360) for n in (5, 6, 7)]
    content = struct.pack("<I", 3) + b"".join(struct.pack(f"<{node_format}", *row) for row in records[node_format])
    for node, neighbours in blocks.items():
        content += struct.pack("<II", node, len(neighbours)) + b"".join(struct.pack("<Iff?", *n) for n in neighbours)
    return content


BLOCKS = {2: [(0, 0.5, -362, True)], 0: [(2, 0.5, 362, True)]}


@pytest.mark.parametrize("layout", ["f", "ff", "ff?f"])
def test_three_layouts_of_graph_bin(tmp_path, layout):
    (tmp_path / "graph.bin").write_bytes(packed(layout, BLOCKS))
    graph = winding.read_graph(tmp_path / "graph.bin")
    assert (graph.angle.tolist(), graph.edges.tolist(), graph.offset.tolist()) == ([5, 6, 7], [[0, 2]], [362])
    assert graph.height is None if layout == "f" else graph.height.tolist() == [20] * 3
    assert graph.labels.sound.tolist() == [False, True, False] if layout == "ff?f" else graph.labels is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (packed("ff", BLOCKS)[:-3], "cut off"),
        (packed("ff", {2: BLOCKS[2]}), "only one of their ends"),
        (packed("ff", {0: [(9, 1, 0, False)]}), "patch 9"),
        (packed("ff", BLOCKS | {2: [(0, np.nan, -362, True)]}), "NaN"),
        (struct.pack("<I", 4_000_000_000) + bytes(50), "claims 4,000,000,000"),
        (b"", "can't be read"),
    ],
)
def test_damaged_graph_bin(tmp_path, content, cause):
    (tmp_path / "graph.bin").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        winding.read_graph(tmp_path / "graph.bin")


@pytest.mark.parametrize("suffix", [".npz", ".bin", ".pkl", ".csv"])
def test_graphs_come_back_with_the_same_answer(tmp_path, graph, suffix):
    winding.write_graph(tmp_path / f"edges{suffix}", graph)
    again = winding.read_graph(tmp_path / f"edges{suffix}")
    angle = winding.solve(again).angle
    assert winding.accuracy(graph, graph.angle - angle if suffix == ".csv" else angle) > 0.99
    np.testing.assert_allclose(again.height, graph.height, atol=1e-3)
    assert again.certainty.sum() == pytest.approx(graph.certainty.sum())
    assert again.simulated == (suffix == ".npz")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("suffix", [".npz", ".bin", ".pkl", ".csv"])
def test_damaged_copies_raise_only_input_errors(tmp_path, graph, suffix):
    path, random, refused = tmp_path / f"edges{suffix}", np.random.default_rng(0), 0
    winding.write_graph(path, graph.subgraph(np.arange(12)))
    whole = path.read_bytes()
    for trial in range(60):
        content = bytearray(whole[: random.integers(len(whole))] if trial < 10 else whole)
        for place in random.integers(len(content), size=2) if trial >= 10 else ():
            content[place] = random.integers(256)
        path.write_bytes(content)
        try:
            winding.read_graph(path)
        except InputError:
            refused += 1
    assert refused >= 10


@pytest.mark.parametrize(
    ("initial", "output"), [(".pkl", ".pkl"), (".bin", ".bin"), (".bin", ".pkl"), (".pkl", ".csv")]
)
def test_solutions_become_labels(tmp_path, graph, solution, initial, output):
    for suffix in {initial, ".pkl"}:
        winding.write_graph(tmp_path / f"graph{suffix}", graph)
    keyed, in_range = winding.read_graph(tmp_path / "graph.pkl"), graph.height < 450
    cut = replace(solution, placed=in_range, believed=np.ones(keyed.num_edges, bool))
    winding.write_solution(tmp_path / f"solved{output}", keyed, cut, drop_noise=0.5)
    labels = winding.read_graph(tmp_path / f"graph{initial}", solved=tmp_path / f"solved{output}").labels
    assert (labels.labelled == in_range).all()
    assert labels.noisy.any()
    assert (labels.noisy == in_range & (solution.noise >= 0.5)).all()
    np.testing.assert_allclose(labels.angle[labels.sound], solution.angle[labels.sound], atol=1e-3)

    winding.write_graph(tmp_path / f"other{initial}", replace(graph, angle=graph.angle[::-1]))
    with pytest.raises(InputError, match="another graph"):
        winding.read_graph(tmp_path / f"other{initial}", solved=tmp_path / f"solved{output}")


def test_tables_keep_order_and_text(tmp_path):
    (tmp_path / "edges.csv").write_text("Source;Target;Turns\nNA;007;1\n=1+1;7;-2\n7;NA;0\n")
    graph = winding.read_graph(tmp_path)
    assert graph.names() == ["NA", "007", "=1+1", "7"]
    winding.write_solution(tmp_path / "out.csv", graph, winding.solve(graph))
    assert "\n'=1+1,720.0,2," in (tmp_path / "out.csv").read_text()
    assert winding.read_graph(tmp_path, solved=tmp_path / "out.csv").labels.angle.tolist() == [0, 360, 720, 0]

    (tmp_path / "nodes.csv").write_text("id,x,y,z\n7,1,2,3\nNA,1,2,3\n007,1,2,3\n")
    with pytest.raises(InputError, match=r"row 3: source is '=1\+1'"):
        winding.read_graph(tmp_path)


def test_ids_that_a_spreadsheet_respelled_are_refused(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target,turns\n1.0,2,1\n2.0,3,1\n")
    with pytest.raises(InputError, match="row 3: source"):
        winding.read_graph(tmp_path)


def test_an_umbilicus_is_checked_and_never_guessed(tmp_path, graph):
    x, y, z = graph.umbilicus.points.T
    path, named = tmp_path / "axis.txt", [dict(zip("xyz", point, strict=True)) for point in zip(x, y, z, strict=True)]
    for frame, columns in {"thaumato": [y + 500, z + 500, x + 500], "vc3d": [z, y, x]}.items():
        np.savetxt(path, np.transpose(columns), delimiter=", ", header="traced in a viewer")
        for found in (winding.read_umbilicus(path, graph=graph), winding.read_umbilicus(path, frame=frame)):
            np.testing.assert_allclose(found.points, graph.umbilicus.points)
        with pytest.raises(InputError, match="nothing here settles"):
            winding.read_umbilicus(path)
    for content in ({"control_points": named}, {"points": named}, named):
        (tmp_path / "axis.json").write_text(json.dumps(content))
        np.testing.assert_allclose(winding.read_umbilicus(tmp_path / "axis.json").points, graph.umbilicus.points)
    np.savetxt(path, np.transpose([z, y, x]) / 2)
    with pytest.raises(InputError, match="another resolution"):
        winding.read_umbilicus(path, graph=graph)


def test_point_collections_carry_a_whole_solution(tmp_path, graph, solution):
    wrong = replace(solution, angle=solution.angle - 360 * (bumped := np.arange(graph.num_nodes) % 50 == 7))
    winding.write_solution(tmp_path / "points.json", graph, replace(wrong, layer=solution.layer + bumped))
    corrections = winding.read_corrections(tmp_path / "points.json", graph)
    assert corrections.rejected.empty
    assert np.ptp(winding.solve(graph, corrections=corrections).angle - wrong.angle) < 1e-6


def test_the_command_reports_and_obeys_points(tmp_path, scrollkit, graph, solution):
    def collection(patches, windings):
        points = zip(np.r_[graph.centroid + 1, [[0, 0, -900]]][patches].tolist(), windings, strict=True)
        return {"points": {str(n): {"p": point, "wind_a": winding} for n, (point, winding) in enumerate(points)}}

    marked = {"0": collection([20, 21, -1], [0, 2, 0]), "1": collection([20, 21], [None, None])}
    points, source, out = tmp_path / "points.json", tmp_path / "graph.npz", tmp_path / "out.csv"
    points.write_text(json.dumps({"vc_pointcollections_json_version": "1", "collections": marked}))
    winding.write_graph(source, graph)
    printed = scrollkit("winding", "solve", source, "-o", out, "--corrections", points).output
    assert all(words in printed for words in ("1 matching no patch", "1 in conflict", "simulated"))
    assert np.diff(pd.read_csv(out)["angle"][20:22]) == pytest.approx(np.diff(solution.angle[20:22]) - 720)


def test_the_commands_convert_and_protect_their_input(tmp_path, scrollkit, graph):
    winding.write_graph(tmp_path / "edges.csv", graph)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for command, name in (("solve", "edges.csv"), ("solve", "nodes.csv"), ("solve", "out.txt"), ("convert", "e.csv")):
        assert scrollkit("winding", command, tmp_path, "-o", tmp_path / name).exit_code == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert scrollkit("winding", "convert", tmp_path, "-o", tmp_path / "graph.bin").exit_code == 0
    assert scrollkit("winding", "solve", tmp_path / "graph.bin", "-o", tmp_path / "out.bin").exit_code == 0
    assert (tmp_path / "out.bin").stat().st_size == 4 + 5 * graph.num_nodes
    assert "centroids" in scrollkit("winding", "solve", tmp_path / "graph.bin", "-o", tmp_path / "out.pkl").output


@pytest.mark.parametrize("initial", ["scroll_graph_angular.pkl", "graph.bin"])
@pytest.mark.parametrize("solved", ["graph_BP_solved.pkl", "output_graph.bin"])
def test_upstreams_own_files(data, initial, solved):
    graph = winding.read_graph(data / "winding/thaumato" / initial, solved=data / "winding/thaumato" / solved)
    assert (graph.num_nodes, graph.num_edges, graph.labels.sound.sum(), graph.labels.noisy.sum()) == (759, 1734, 376, 3)
    solution = winding.solve(graph)
    assert winding.accuracy(graph, solution) > 0.98
    assert solution.direction == -1


def test_real_umbilici_and_point_collections(data):
    folder = data / "winding"
    sample = folder / "thaumato/scroll_graph_angular.pkl"
    graph = winding.read_graph(sample, folder / "umbilici/thaumato_scroll3_umbilicus.txt")
    np.testing.assert_allclose(graph.umbilicus.points, winding.read_graph(sample).umbilicus.points)
    assert winding.read_graph(folder / "pherc1218", folder / "pherc1218/umbilicus.json").umbilicus
    for graph, other in (
        (sample, "thaumato_scroll1_umbilicus.txt"),
        (folder / "pherc1218", "PHerc0191_umbilicus.json"),
    ):
        with pytest.raises(InputError, match="doesn't fit"):
            winding.read_graph(graph, folder / "umbilici" / other)
    for kind, windings in (("relative", {0, 1}), ("same", {0})):
        collections = read_point_collections(folder / f"pherc1218/{kind}_windings_first200.json")
        assert (len(collections), set(collections[0].windings)) == (200, windings)
