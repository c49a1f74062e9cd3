"""What is written reads back the same, for drawn contents. The draws are the same in every run."""

from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as drawn

from scrollkit import ink, winding, words
from scrollkit.core.grids import read_grid
from scrollkit.core.store import load_arrays, save_arrays
from scrollkit.core.tables import read_table, write_table
from scrollkit.ink.data.study import Answer
from scrollkit.ink.formats.labels import read_mask, write_mask
from scrollkit.ink.formats.study import write_study
from scrollkit.winding.data.corrections import PointCollection
from scrollkit.winding.formats.points import read_point_collections, write_point_collections
from scrollkit.winding.formats.tifxyz import write_surface

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=15, suppress_health_check=[*HealthCheck])
AWKWARD = ["NA", "null", "007", "7", "nan", "None", "TRUE", "1e3", "=1+1", "'=x", "-", 'a,"b";c', "#x", "<&>", "λόγος"]
TEXT = st.sampled_from(AWKWARD) | st.text(st.characters(categories="LNPS"), min_size=1, max_size=6)
NAMES = st.lists(TEXT, min_size=2, max_size=8, unique=True)
SEEDS = st.integers(0, 2**32).map(np.random.default_rng)
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)
SHAPES = drawn.array_shapes(min_dims=2, max_dims=2, min_side=2)


@pytest.fixture
def new(tmp_path):
    """A path in a new folder, since one test runs many examples."""
    return lambda name: Path(mkdtemp(dir=tmp_path), name)


@seeded
@given(rows=st.lists(st.tuples(TEXT, NUMBERS), max_size=6))
def test_tables(new, rows):
    write_table(path := new("table.csv"), pd.DataFrame(rows, columns=["name", "value"]))
    table = read_table(path, ["name", "value"])
    assert list(zip(table.text("name"), table.numbers("value"), strict=True)) == rows


@seeded
@given(values=drawn.arrays(float, SHAPES, elements=NUMBERS | st.just(np.nan)), separator=st.sampled_from(",;\t "))
def test_grids(new, values, separator):
    np.savetxt(path := new("grid.txt"), values, delimiter=separator)
    np.testing.assert_equal(read_grid(path)[0], values)


@seeded
@given(arrays=st.dictionaries(TEXT, drawn.arrays(st.sampled_from(["?", "u1", ">i4", "f2", "f8"]), SHAPES)), text=TEXT)
def test_stored_arrays(new, arrays, text):
    turned, details = {name: array.T for name, array in arrays.items()}, {text: [text, 0.1, None, np.nan]}
    save_arrays(path := new("a.safetensors"), turned, details, kind="test", version=1)
    stored = load_arrays(path, kind="test", version=1)
    np.testing.assert_equal((stored.arrays, stored.details), (turned, details))


def random_graph(names, rng):
    """A graph with loops, repeated pairs and isolated patches, whose numbers single precision can hold."""
    edges = np.vstack([[0, 1], rng.integers(len(names), size=(rng.integers(12), 2))])
    angle, centroid = rng.integers(-179, 180, len(names)), rng.integers(0, 9000, (len(names), 3))
    offset = np.diff(angle[edges])[:, 0] + 360 * rng.integers(-2, 3, len(edges))
    certainty, same_block = rng.integers(1, 99, len(edges)) / 8, rng.random(len(edges)) < 0.5
    return winding.PatchGraph(
        edges, offset, certainty, same_block, angle, np.array(names, object), centroid, direction=1
    )


def claims(graph):
    """The certainty of each distinct claim, whichever way round it is listed."""
    total = {}
    for (source, target), turns, certainty in zip(graph.edges.tolist(), graph.turns, graph.certainty, strict=True):
        claim = min((source, target, turns), (target, source, -turns))
        total[claim] = total.get(claim, 0) + certainty
    return total


KEPT = {
    "graph.npz": ["ids", "edges", "offset", "certainty", "same_block", "angle", "centroid", "direction"],
    "graph.bin": ["angle", "height"],
    "graph.pkl": ["angle", "centroid", "direction"],
    "edges.csv": ["ids", "edges", "certainty", "centroid", "direction"],
}


@pytest.mark.parametrize("name", KEPT)
@seeded
@given(names=NAMES, rng=SEEDS)
def test_graphs(new, name, names, rng):
    winding.write_graph(path := new(name), graph := random_graph(names, rng))
    back = winding.read_graph(path)
    assert claims(back) == claims(graph)
    for field in KEPT[name]:
        np.testing.assert_equal(getattr(back, field), getattr(graph, field), field)


@pytest.mark.parametrize(("initial", "solved"), [("a.npz", "b.csv"), ("a.bin", "b.bin"), ("a.pkl", "b.pkl")])
@settings(seeded, max_examples=8)
@given(names=NAMES, rng=SEEDS)
def test_solutions(new, initial, solved, names, rng):
    winding.write_graph(path := new(initial), random_graph(names, rng))
    solution = winding.solve(graph := winding.read_graph(path))
    winding.write_solution(path.with_name(solved), graph, solution)
    labels = winding.read_graph(path, solved=path.with_name(solved)).labels
    np.testing.assert_equal(labels.angle, np.where(solution.placed, solution.angle, np.nan))


@seeded
@given(names=NAMES, rng=SEEDS)
def test_point_collections(new, names, rng):
    ids = [str(number) for number in range(12)]
    written = [PointCollection(name, ids, rng.random((12, 3)).round(3), rng.integers(-9, 9, 12)) for name in names]
    write_point_collections(path := new("points.json"), written)
    np.testing.assert_equal(read_point_collections(path), written)


@seeded
@given(mask=drawn.arrays(bool, SHAPES), rng=SEEDS)
def test_masks_and_surfaces(new, mask, rng):
    write_mask(path := new("μάσκα.png"), mask)
    np.testing.assert_equal(read_mask(path), mask)
    points = np.where(mask[..., None], np.nan, rng.uniform(1, 9000, (*mask.shape, 3))).astype("f4")
    write_surface(path := new("φύλλο"), winding.Surface("φύλλο", points), step=20)
    np.testing.assert_equal(winding.read_surfaces(path)[0].points, points)


def random_manuscript(names, rng):
    page = words.Page("007", (300, 200), rng.integers(256, size=(200, 300), dtype=np.uint8))
    x, y = rng.integers(0, 150, (2, len(names)))
    rows = {"page": "007", "id": names, "x0": x, "y0": y, "x1": x + 40, "y1": y + 20, "text": names[::-1]}
    return words.Manuscript((page,), pd.DataFrame(rows))


def described(manuscript):
    return [(word.id, word.page, word.box, word.text) for word in manuscript.words]


@settings(seeded, max_examples=8)
@given(names=NAMES | st.just(AWKWARD), rng=SEEDS)
def test_manuscripts_transcriptions_and_their_exports(new, names, rng):
    words.write_manuscript(folder := new("βιβλίο"), manuscript := random_manuscript(names, rng))
    back = words.read_manuscript(folder)
    assert described(back) == described(manuscript)
    np.testing.assert_equal(back.pages[0].image(), manuscript.pages[0].image())
    with words.Transcription(folder / "work.sqlite", back.without_text(), index=None) as work:
        for word in back.words:
            work.confirm(word.id, word.text)
    with words.Transcription(folder / "work.sqlite") as work:
        assert [work.text(word.id) for word in back.words] == names[::-1]
        for name, format in (("out.csv", "csv"), ("page", "page"), ("alto", "alto")):
            work.export(path := new(name), format)
            assert described(words.read_manuscript(path)) == described(manuscript)


@settings(seeded, max_examples=3)
@given(rng=SEEDS)
def test_indexes(new, rng):
    index = words.build_index(random_manuscript(AWKWARD, rng), engine="quick")
    index.save(path := new("book.index"))
    pd.testing.assert_frame_equal(words.load_index(path).search("007"), index.search("007"))


@seeded
@given(names=NAMES, rng=SEEDS)
def test_studies(new, names, rng):
    scores = pd.DataFrame({"sample": names, "group": names[::-1], "factor": 2, "dice": rng.random(len(names))})
    sample = ink.Sample(names[0], names[1], ink.Heightmap(rng.random((4, 5)), (0.5, 2)), rng.random((4, 5)) < 0.5)
    examples = ((sample, rng.random((4, 5), np.float32)),)
    study = ink.Study(scores, Answer(0.7, (0.7, 1.4), None, 0.7, 0.4), {"seed": 0}, tuple(names), examples)
    write_study(study, folder := new("study"))
    back = ink.read_study(folder)
    pd.testing.assert_frame_equal(back.scores, scores)
    assert (back.answer, back.settings, back.notes) == (study.answer, study.settings, study.notes)
    np.testing.assert_equal(back.examples[0][0].heightmap.heights, sample.heightmap.heights)
    np.testing.assert_equal(back.examples[0][1], examples[0][1])
    assert read_table(folder / "scores.csv", ["sample"]).text("sample").tolist() == names


def test_ink_models(new):
    samples = [replace(sample, name="NA") for sample in ink.simulate(1, size=128, seed=4)]
    model = ink.train(samples, steps=1, seed=4)
    model.save(path := new("μοντέλο.safetensors"))
    back = ink.load_model(path)
    assert back.trained_on == model.trained_on
    np.testing.assert_equal(back.predict(samples[0].heightmap), model.predict(samples[0].heightmap))


@pytest.mark.parametrize("task", ["noise", "layer"])
def test_winding_models(new, task):
    graph = winding.simulate(400, turns=3, errors="hard", seed=4)
    model = winding.train([graph], task=task, steps=1, seed=4)
    model.save(path := new("μοντέλο.safetensors"))
    np.testing.assert_equal(winding.load_model(path).predict(graph), model.predict(graph))
