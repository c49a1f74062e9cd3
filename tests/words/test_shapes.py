import cv2
import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import RBFInterpolator

from scrollkit import InputError, words
from scrollkit.words.algorithms.clustering import cluster_graph, uncertainty
from scrollkit.words.algorithms.discriminant import DISTANCES
from scrollkit.words.algorithms.shape_matching import chi_squared
from scrollkit.words.algorithms.shapes import describe, own_ink, ring_edges, shape_contexts
from scrollkit.words.algorithms.spline import fit_spline


@pytest.fixture(scope="module")
def chosen():
    manuscript = words.simulate(2, seed=11, distortion=1.5)
    common = manuscript.table[manuscript.table.text.isin(manuscript.table.text.value_counts().index[:6])]
    return manuscript.select(common.groupby("text").head(5).id)


@pytest.fixture(scope="module")
def crops(chosen):
    return chosen.crops()


@pytest.fixture(scope="module")
def pairs(chosen):
    return words.compare_words(chosen)


def test_contexts_equal_a_plain_count():
    points = np.random.default_rng(0).normal(size=(100, 2)).astype(np.float32)
    contexts = shape_contexts(points)
    plain = np.zeros((100, 60))
    for row, point in enumerate(points):
        x, y = (np.delete(points, row, axis=0) - point).T
        ring, sector = np.digitize(np.hypot(x, y), ring_edges(5)[:-1]), np.degrees(np.arctan2(y, x)) % 360 // 30
        np.add.at(plain[row], (12 * ring + sector).astype(int), 1)
    assert (contexts.sum(axis=1) == 99).all()
    # The look-up grid moves only vectors that lie on the edge of a bin.
    assert abs(plain - contexts).sum() / 2 < 0.04 * plain.sum()


def test_chi_squared_equals_the_formula(crops):
    first, second = (describe(crop, words.ShapeSettings(points=37)).contexts for crop in crops[:2])
    g, h = first[:, None] / 36, second / 36
    assert chi_squared(first, second) == pytest.approx(((g - h) ** 2 / (g + h + 1e-12)).sum(axis=2) / 2, abs=1e-5)


def test_the_spline_equals_scipys_and_stiffness_lowers_its_energy():
    source, moves, elsewhere = np.random.default_rng(0).normal(size=(3, 20, 2)).astype(np.float32)
    target = source + 0.1 * moves
    # SciPy's kernel is r² log r, half of ours.
    expected = RBFInterpolator(source, target, smoothing=1.5)(elsewhere)
    assert fit_spline(source, target, 3)(elsewhere) == pytest.approx(expected, abs=2e-3)
    assert fit_spline(source, target, 0).bending_energy > 5 * fit_spline(source, target, 3).bending_energy > 0
    assert fit_spline(source, 2 * source + 1, 0).bending_energy == pytest.approx(0, abs=1e-4)


def test_any_picture_gets_a_symmetric_answer_that_is_zero_on_itself(crops):
    blank = np.full((40, 60), 255, np.uint8)
    dot, level, upright = blank.copy(), blank.copy(), blank.copy()
    dot[20, 30], level[20, 5:55], upright[:, 30] = 0, 0, 0
    noise = np.random.default_rng(0).integers(0, 256, (30, 30), np.uint8)
    pictures = [blank, 0 * blank, blank[:1, :1], dot, level, level[20:21], upright, noise, *crops[:2]]
    for first in pictures:
        assert words.shape_distances(first, first.copy()) == (0, 0, 0)
        for second in pictures:
            distances = words.shape_distances(first, second)
            assert distances == words.shape_distances(second, first) and all(0 <= value < 1e3 for value in distances)
    assert words.shape_distances(blank, dot).appearance > 0
    assert words.match_words(crops[0], crops[0]).distances == pytest.approx((0, 0, 0), abs=2e-3)


def test_size_margin_and_shade_matter_less_than_the_hand(crops, pairs):
    larger = cv2.resize(np.pad(crops[0], 15, constant_values=218), None, fx=2, fy=2) // 2 + 60
    assert words.shape_distances(crops[0], larger).appearance < pairs.appearance[pairs.same].median()


def test_a_bit_of_the_next_word_is_ignored(crops):
    clean = np.pad(crops[0], 25, constant_values=218)
    crowded = clean.copy()
    crowded[30:50, -4:] = 60
    assert words.shape_distances(clean, crowded).matching < 0.03


def test_pale_rules_are_no_ink():
    clean = cv2.circle(np.full((80, 120), 220, np.uint8), (60, 40), 25, 10, 9)
    squared = clean.copy()
    for rules in (np.s_[5::30], np.s_[:, 5::30]):
        squared[rules] = np.minimum(squared[rules], 140)
    assert np.array_equal(own_ink(squared) > 0, clean < 100)


def test_bad_arguments(crops, pairs, chosen):
    for call in (
        lambda: words.shape_distances(np.zeros((0, 5), np.uint8), crops[0]),
        lambda: words.ShapeSettings(kept=0),
        lambda: words.fit_discriminant(pairs[~pairs.same]),
        lambda: words.cluster_words(chosen, clusters=31, pairs=pairs),
        lambda: words.compare_words(chosen.select(chosen.ids[:1])),
        lambda: words.plot_shape_context(crops[0], 100),
    ):
        with pytest.raises(InputError):
            call()


def test_each_distance_is_smaller_for_the_same_word(pairs):
    medians = pairs.groupby("same")[DISTANCES].median()
    assert len(pairs) == 30 * 29 / 2 and (medians.loc[True] < 0.8 * medians.loc[False]).all()


def test_the_discriminant_recovers_a_planted_direction_and_is_calibrated():
    rng = np.random.default_rng(0)
    same = rng.random(20_000) < 0.2
    planted = pd.DataFrame(np.exp(rng.normal(-np.outer(same, [1.2, 0, 1.6]), 1)), columns=DISTANCES).assign(same=same)
    fitted = words.fit_discriminant(planted)
    assert fitted.weights == pytest.approx((0.6, 0, 0.8), abs=0.03)
    for discriminant in (fitted, words.fit_discriminant(planted, weights=words.ARTICLE_WEIGHTS)):
        similarity = discriminant.similarity(planted)
        assert same[abs(similarity - 0.7) < 0.05].mean() == pytest.approx(0.7, abs=0.06)
        assert discriminant.distance((0, 0, 0)) < 0 and 0.99 < discriminant.similarity((0, 0, 0)) <= 1


def test_clusters_of_simulated_words(chosen, pairs):
    given = words.cluster_words(chosen.without_text(), clusters=6, pairs=pairs)
    assert len(set(given.labels)) == 6 and given.accuracy(chosen.table.text).accuracy["all"] > 0.9
    automatic = words.cluster_words(chosen, pairs=pairs)
    assert len(set(automatic.labels)) <= 15 and automatic.accuracy(chosen.table.text).accuracy["all"] > 0.9


def test_the_filter_skips_unlike_pairs_and_keeps_like_ones(chosen, pairs):
    few = words.compare_words(chosen, candidates=5)
    assert len(few) < len(pairs) / 3 and few.same.sum() > 0.8 * pairs.same.sum()
    assert words.compare_words(chosen.select(chosen.ids[:3]).without_text()).same.isna().all()


@pytest.mark.parametrize("clusters", [1, 2, 3, 7, 12])
def test_the_number_of_clusters_is_exact_even_if_the_graph_is_in_pieces(clusters):
    word = np.arange(12)[:, None]
    neighbours = word // 4 * 4 + (word + np.array([1, 2, 3])) % 4
    labels = cluster_graph(neighbours, np.ones((12, 3)), clusters).labels
    assert len(set(labels)) == clusters
    assert clusters != 3 or (labels.reshape(3, 4) == labels[::4, None]).all()


def test_words_that_are_all_unlike_stay_alone():
    assert len(set(cluster_graph(np.array([[1], [0], [0]]), np.array([[0.05], [0.05], [0.01]])).labels)) == 3


def test_words_that_only_the_wanted_number_joined_are_red():
    neighbours = np.array([[1, 2], [0, 2], [0, 1], [4, 0], [3, 1]])
    similarities = np.array([[0.9, 0.9]] * 3 + [[0.9, 0.1]] * 2)
    assert list(cluster_graph(neighbours, similarities, k=2).labels) == [0, 0, 0, 1, 1]
    assert list(cluster_graph(neighbours, similarities, 1, k=2).colours) == ["green"] * 3 + ["red"] * 2


def test_the_colours_follow_the_article():
    neighbours = np.array([[1, 2, 3], [0, 2, 4], [4, 5, 0], [0, 4, -1], [5, -1, -1], [-1, -1, -1]])
    colours = uncertainty(neighbours, np.array([0, 0, 0, 0, 1, 1]), np.ones((6, 3)))
    assert list(colours) == ["green", "pink", "red", "red", "green", "red"]


def test_only_close_neighbours_decide_a_colour():
    neighbours = np.array([[1, 2, 3], [0, 2, 3], [3, 0, 1], [2, 0, 1]])
    strengths = np.array([[1, 0.1, 0.1], [0.7, 0.1, 0.1], [0.3, 0.1, 0.1], [1, 0.9, 0.1]])
    assert list(uncertainty(neighbours, np.array([0, 0, 1, 1]), strengths)) == ["green", "pink", "red", "red"]


def test_the_plots_show_the_match(crops):
    first, second = crops[:2]
    assert [len(trace.x) for trace in words.plot_contours(first, second).data] == [0, 100, 0, 100]
    assert np.sum(words.plot_shape_context(first, 7).data[-1].z) == 99
    match = words.match_words(first, second)
    assert len(words.plot_matches(first, second).data[3].x) == 3 * match.pairs.shape[1]
    frames = words.plot_warp(first, second).frames
    assert np.nanmax(abs(np.array(frames[0].data[1].x, float) - np.array(frames[-1].data[1].x, float))) > 0.5
    assert len(words.plot_difference(first, second).layout.images) == 5


def test_the_plots_show_the_groups(chosen, pairs):
    discriminant = words.fit_discriminant(pairs)
    figure = words.plot_fisher_plane(pairs, discriminant)
    plane = np.array([figure.data[-1].x, figure.data[-1].y, figure.data[-1].z]).T
    assert plane @ discriminant.weights == pytest.approx([discriminant.midpoint] * 4)
    clustering = words.cluster_words(chosen, clusters=6, pairs=pairs)
    graph = words.plot_similarity_graph(chosen, clustering)
    assert len(graph.layout.images) == 30 and "Simulated" in graph.layout.title.text + figure.layout.title.text
    assert len(words.plot_similarity_graph(chosen, clustering, most_words=12).layout.images) <= 12
