"""The pieces under the index, each against a plain version or a planted answer."""

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score

from scrollkit import InputError, words
from scrollkit.words.algorithms import neighbours
from scrollkit.words.algorithms.diffusion import diffuse, walk_steps
from scrollkit.words.algorithms.gradients import columns_of, gradient_columns
from scrollkit.words.algorithms.retrieval import average_precisions, normalise_label
from scrollkit.words.algorithms.strips import COLUMN, HEIGHT, MOST_COLUMNS, cut_strips, ink_of, measure
from scrollkit.words.algorithms.warping import align, warped_similarity
from scrollkit.words.data.features import Features

USUAL = np.array([10.0, 14.0])


@pytest.fixture(scope="module")
def crops():
    return words.simulate(1, lines=4).crops()


def plain_similarity(first, second):
    costs = cdist(first.astype(float), second.astype(float), "cosine") ** 2
    totals = np.full((len(first) + 1, len(second) + 1), np.inf)
    totals[0, 0] = 0
    for (i, j), cost in np.ndenumerate(costs):
        totals[i + 1, j + 1] = min(totals[i, j] + 2 * cost, min(totals[i, j + 1], totals[i + 1, j]) + cost + 0.02)
    return max(0, 1 - np.sqrt(totals[-1, -1] / (len(first) + len(second))))


def features_of(columns):
    return Features({"columns": np.concatenate(columns), "lengths": np.array([len(word) for word in columns])})


def test_warping_equals_the_plain_version_and_is_symmetric():
    rng = np.random.default_rng(0)
    columns = [rng.integers(-60, 127, (length, 12)).astype(np.int8) for length in (1, 2, 7, 7, 30)]
    features, (a, b) = features_of(columns), np.indices((5, 5)).reshape(2, -1)
    table = warped_similarity(features, a, features, b).reshape(5, 5)
    assert table == pytest.approx(np.array([[plain_similarity(x, y) for y in columns] for x in columns]), abs=1e-4)
    assert table == pytest.approx(table.T, abs=1e-5)
    assert table.diagonal() == pytest.approx(1, abs=1e-4)


def test_alignment_recovers_a_planted_stretch():
    word = np.eye(4, dtype=np.int8)
    features = features_of([word, word[[0, 0, 0, 1, 2, 2, 3]]])
    assert align(features, 0, 1).tolist() == [1, 3, 4.5, 6]
    assert align(features, 1, 0).tolist() == [0, 0, 0, 1, 2, 2, 3]


def test_shortlists_are_exact_in_a_small_book_and_nearly_so_through_cells(monkeypatch):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(60, 8)).repeat(25, axis=0) + rng.normal(0, 0.4, (1500, 8))
    features, rows = Features({"vectors": vectors}), np.arange(1500)
    truth = cdist(vectors, vectors).argsort()[:, 1:11]
    assert np.array_equal(neighbours.shortlists(features, rows, 10), truth)
    monkeypatch.setattr(neighbours, "_CELL_WORDS", 20)
    assert max(len(pool) for _, pool in neighbours._cells(features, rows, 10)) < 1000
    found = neighbours.shortlists(features, rows, 10)
    assert (found[:, :, None] == truth[:, None]).any(axis=1).mean() > 0.98
    assert (found != rows[:, None]).all()


def test_trusted_pairs_are_mutual_and_the_most_similar():
    nearest, alike = np.array([[1], [0], [0], [4], [3]]), np.array([[0.6], [0.6], [0.5], [0.9], [0.9]])
    assert neighbours.trusted_pairs(nearest, alike, 1, keep=1).tolist() == [[3, 4], [0, 1]]
    assert neighbours.trusted_pairs(nearest, alike, 1, keep=0.5).tolist() == [[3, 4]]


def test_diffusion_lifts_the_end_of_a_chain_and_leaves_a_lone_word():
    steps = walk_steps(np.array([[1], [0], [1], [0]]), np.array([[0.9], [0.9], [0.85], [0.1]]))
    scores = diffuse(steps, np.array([0.9, 0.7, 0.5, 0.6]))
    assert scores[2] > scores[3] == pytest.approx(0.6, abs=0.01)


def test_strips_ignore_resolution_shade_and_margins(crops):
    changed = [np.pad(cv2.resize(crop, None, fx=2.5, fy=2.5) // 2 + 20, 9, mode="edge") for crop in crops]
    ratios = [new.sum() / old.sum() for old, new in zip(*(cut_strips(c, USUAL) for c in (crops, changed)), strict=True)]
    assert np.median(ratios) == pytest.approx(1, abs=0.15)


def test_ruling_lines_go_and_the_stroke_that_crosses_them_stays():
    crop = np.full((40, 60), 220, np.uint8)
    crop[20], crop[:, 10], crop[8:32, 30:34] = 150, 150, 30
    ink = ink_of(crop)
    assert ink[:, :25].max() < 0.05
    assert ink[8:32, 30:34].min() > 0.9


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 1), (30, 9000), (40, 80)])
@pytest.mark.parametrize("fill", ["white", "black", "noise"])
def test_any_crop_gives_a_strip(shape, fill):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    crop = noise if fill == "noise" else np.full(shape, 255 * (fill == "white"), np.uint8)
    (strip,) = cut_strips([crop], USUAL)
    assert len(strip) == HEIGHT
    assert strip.shape[1] in range(COLUMN, MOST_COLUMNS * COLUMN + 1, COLUMN)
    assert fill == "noise" or np.isnan(measure(ink_of(crop))).all()


def test_a_word_is_described_alike_whatever_lies_beside_it(crops):
    strips = cut_strips(crops, USUAL)
    alone = np.concatenate([columns_of([strip], gradient_columns) for strip in strips])
    assert np.abs(columns_of(strips, gradient_columns) - alone).max() < 0.01


def test_labels():
    texts = ["Orders,", "ORDERſ", "e\u0301té", "l’eau", "ΛΌΓΟΣ", "--", None, "007"]
    assert list(map(normalise_label, texts)) == ["orders", "orders", "été", "leau", "λόγος", "", "", "007"]


def test_average_precision_equals_scikit_learns():
    rng = np.random.default_rng(0)
    texts, scores = np.array([*rng.choice(list("abcd"), 30), "once", "", "", "-", "."]), rng.random((35, 35))

    def rank(row):
        return np.array([other for other in np.argsort(-scores[row]) if other != row])

    expected = [average_precision_score(texts[rank(row)] == texts[row], scores[row, rank(row)]) for row in range(30)]
    assert average_precisions(rank, texts).tolist() == pytest.approx(expected)
    with pytest.raises(InputError, match="twice"):
        average_precisions(rank, ["a", "b", "", ""])
