"""Repeat the article's experiment on random sets of 42 words, and time a pair beside OpenCV's shape contexts.

The peer needs opencv-contrib-python-headless in place of opencv-python-headless, so give it an environment of its own.
"""

import time
from dataclasses import replace

import click
import cv2
import numpy as np
import pandas as pd
from measure import measured
from sklearn.metrics import brier_score_loss
from word_data import collection

from scrollkit import words
from scrollkit.core.threads import one_thread
from scrollkit.words.algorithms.discriminant import DEFAULT_DISCRIMINANT
from scrollkit.words.algorithms.neighbours import shortlists
from scrollkit.words.algorithms.retrieval import normalise_label
from scrollkit.words.algorithms.shape_matching import pair_distances
from scrollkit.words.algorithms.shapes import describe_shapes, shape_at
from scrollkit.words.data.features import Features

WORDS, TYPES = 42, 11


def draw_set(manuscript: words.Manuscript, rng: np.random.Generator, *, even: bool = True) -> words.Manuscript:
    """42 words of 11 random types: 3 or 4 of each, or else 2 of each and the rest as often as they occur."""
    labels = pd.Series(manuscript.table.text.map(normalise_label).to_numpy(), manuscript.ids)
    counts = labels[labels != ""].value_counts().sort_index()
    pool = labels[labels.isin(rng.choice(counts.index[counts >= 4], TYPES, replace=False))].sample(
        frac=1, random_state=rng
    )
    turn = pool.groupby(pool).cumcount()
    return manuscript.select((turn if even else turn.clip(upper=2)).sort_values(kind="stable").index[:WORDS])


def fit_default() -> words.Discriminant:
    """The weights that scrollkit ships, from simulated hands alone."""
    rng = np.random.default_rng(0)
    hands = [
        words.simulate(2, distortion=distortion, seed=seed) for seed, distortion in enumerate([1, 1, 1.5, 1.5, 2, 2, 3])
    ]
    return words.fit_discriminant(pd.concat(words.compare_words(draw_set(hand, rng)) for hand in hands))


def experiment(sets: list[words.Manuscript], discriminants: dict[str, words.Discriminant]) -> None:
    compared = [(chosen, words.compare_words(chosen)) for chosen in sets]
    everything = pd.concat(pairs for _, pairs in compared)
    for name, discriminant in discriminants.items():
        tables = [
            words.cluster_words(chosen, clusters=TYPES, discriminant=discriminant, pairs=pairs).accuracy(
                chosen.table.text.map(normalise_label)
            )
            for chosen, pairs in compared
        ]
        counts, right = sum(table.words for table in tables), sum((t.words * t.accuracy).fillna(0) for t in tables)
        shares = ", ".join(
            f"{colour} {right[colour] / max(count, 1):.1%} of {count}" for colour, count in counts.items()
        )
        error = np.std([table.accuracy["all"] for table in tables]) / np.sqrt(len(tables))
        similarity, same = discriminant.similarity(everything), everything.same.to_numpy(bool)
        brier = brier_score_loss(same, similarity)
        print(f"  {name}: {shares} (±{error:.1%}). Brier {brier:.3f}, against {same.var():.3f} for a constant")


def speed_and_filter(manuscript: words.Manuscript) -> None:
    crops = manuscript.crops()
    with measured(f"describing {len(crops):,} words"):
        shapes = describe_shapes(crops)
    labels = manuscript.table.text.map(normalise_label)
    likely = shortlists(Features({"vectors": shapes["profile"]}), np.arange(len(crops)), 41)
    keeps_twin = (labels.to_numpy()[likely] == labels.to_numpy()[:, None]).any(axis=1)
    print(
        f"the filter keeps a twin for {keeps_twin[labels.duplicated(keep=False) & (labels != '')].mean():.1%} of words"
    )

    first, second = np.random.default_rng(0).integers(len(crops), size=(2, 2000))
    pair_distances(shapes, [0], shapes, [1])
    with one_thread():
        start = time.perf_counter()
        pair_distances(shapes, first, shapes, second)
    print(f"scrollkit: {(time.perf_counter() - start) / len(first) * 1000:.2f} ms a pair")
    if not hasattr(cv2, "createShapeContextDistanceExtractor"):
        print("OpenCV: not measured, since this build lacks the contrib modules")
        return
    cv2.setNumThreads(1)
    peer, start = cv2.createShapeContextDistanceExtractor(), time.perf_counter()
    for pair in zip(first[:100], second[:100], strict=True):
        peer.computeDistance(
            *(shape.to_pixels(shape.points)[:, None] for shape in (shape_at(shapes, row) for row in pair))
        )
    print(f"OpenCV {cv2.__version__}: {(time.perf_counter() - start) * 10:.2f} ms a pair")


@click.command(help=__doc__)
@click.option("--sets", default=20, help="How many random sets of each kind. 0 measures the speed instead.")
def main(sets: int) -> None:
    washington = collection("washington")
    washington = replace(washington, pages=tuple(page.loaded() for page in washington.pages))
    if not sets:
        speed_and_filter(washington)
        return
    print("fitted on simulated hands:", fit_default())
    # The settings were tuned on the first seven pages too.
    early, late = (
        washington.select(washington.ids[(washington.table.page < "277") == first]) for first in (True, False)
    )
    rng = np.random.default_rng(0)
    training = pd.concat(words.compare_words(draw_set(early, rng)) for _ in range(5))
    discriminants = {
        "fitted on other pages": words.fit_discriminant(training),
        "the default": DEFAULT_DISCRIMINANT,
        "the article's weights": words.fit_discriminant(training, weights=words.ARTICLE_WEIGHTS),
    }
    print("fitted on other pages:", discriminants["fitted on other pages"])
    kinds = {
        "washington, 3 or 4 of each type": (late, True),
        "washington, uneven": (late, False),
        "washington, boxes without outlines": (replace(late, table=late.table.assign(polygon="")), True),
        "peraire": (collection("peraire"), True),
    }
    for name, (manuscript, even) in kinds.items():
        print(name, flush=True)
        experiment([draw_set(manuscript, rng, even=even) for _ in range(sets)], discriminants)


if __name__ == "__main__":
    main()
