"""Accuracy and cost of word search and clustering."""

import time
from dataclasses import replace
from typing import Any

import click
import cv2
import numpy as np
import pandas as pd
from measure import measured
from word_data import COLLECTIONS, collection, index_of, index_path

from scrollkit import words
from scrollkit.words.algorithms.retrieval import average_precisions, normalise_label

ENGINE = click.option("--engine", default="learnt")
DEVICE = click.option("--device", default="auto")


@click.group(help=__doc__)
def main() -> None:
    pass


def pixel_map(manuscript: words.Manuscript, queries: int | None) -> float:
    """The baseline: the mAP of the correlation between the crops, each shrunk to 32 × 12 pixels."""
    small = [cv2.resize(crop, (32, 12), interpolation=cv2.INTER_AREA).ravel() for crop in manuscript.crops()]
    alike = np.corrcoef(small)
    np.fill_diagonal(alike, -np.inf)
    return average_precisions(lambda row: np.argsort(-alike[row])[:-1], manuscript.table.text, queries=queries).mean()


@main.command()
@ENGINE
@DEVICE
@click.option("--queries", type=int, help="Score a random sample of the queries.")
def accuracy(queries: int | None, **options: Any) -> None:
    """The mAP of an index that saw no text. The index is kept for the other benchmarks."""
    for name in COLLECTIONS:
        manuscript = collection(name)
        with measured(f"{name}, {len(manuscript.ids):,} words, {options['engine']}", options["device"]):
            index = words.build_index(manuscript.without_text(), **options)
        index.save(index_path(name, options["engine"]))
        ours = words.mean_average_precision(index, manuscript, queries=queries)
        print(f"  mAP {100 * ours:.1f}, against {100 * pixel_map(manuscript, queries):.1f} by pixels", flush=True)


def b_cubed(labels: np.ndarray, texts: pd.Series) -> float:
    """The F1 of two means over the words: how much of a word's cluster has its text, and the other way round."""
    table = pd.DataFrame({"label": labels, "text": texts})
    both = table.groupby(["label", "text"]).label.transform("size")
    precision, recall = ((both / table.groupby(side).label.transform("size")).mean() for side in table)
    return 2 * precision * recall / (precision + recall)


@main.command()
def clusters() -> None:
    """Automatic clusters beside the true words, and beside the baseline that leaves each word alone."""
    books = {name: (collection(name), index_of(name, "learnt")) for name in COLLECTIONS}
    for script in ("latin", "greek"):
        book = words.simulate(3, script=script, distortion=2, seed=11)
        books[f"simulated {script}, quick engine"] = book, words.build_index(book, engine="quick")
    for name, (manuscript, index) in books.items():
        texts = manuscript.table.text.map(normalise_label)
        with measured(name):
            clustering = index.cluster()
        ours, alone = b_cubed(clustering.labels, texts), b_cubed(np.arange(len(texts)), texts)
        print(f"{len(set(clustering.labels))} clusters for {texts.nunique()} words, F1 {ours:.2f} against {alone:.2f}")
        print(clustering.accuracy(texts).round(3).T)


def long_book(count: int) -> words.Manuscript:
    """Both collections' pages, mixed and repeated to `count` words. Each box is moved a little, so no two are equal."""
    rng = np.random.default_rng(0)
    sources = [collection(name) for name in COLLECTIONS]
    originals = [(page, source.table.iloc[rows]) for source in sources for page, rows in source.by_page()]
    pages, tables, order = [], [], rng.permutation(len(originals))
    while sum(map(len, tables)) < count:
        page, table = originals[order[len(pages) % len(order)]]
        pages.append(replace(page, name=f"page{len(pages)}"))
        moved = {side: table[side] + rng.integers(-4, 5, len(table)) for side in ("x0", "y0", "x1", "y1")}
        tables.append(table.assign(page=pages[-1].name, id=f"{pages[-1].name}-" + table.id, **moved))
    return words.Manuscript(tuple(pages), pd.concat(tables).head(count))


@main.command()
@ENGINE
@DEVICE
@click.option("--words", "count", default=5000)
@click.option("--steps", type=int)
def scale(count: int, **options: Any) -> None:
    """The cost of building, searching and growing an index of a given size."""
    book = long_book(count + 250)
    with measured(f"{count:,} words, {options['engine']}", options["device"]):
        index = words.build_index(book.select(book.ids[:count]), **options)
    sample = np.random.default_rng(0).choice(len(index), 100)
    ids = list(index.ids[sample])
    for kind, queries in (("id", ids), ("crop", book.crops(ids[:20]))):
        index.search(queries[0])
        start = time.perf_counter()
        for query in queries:
            index.search(query)
        print(f"a search by {kind}: {1000 * (time.perf_counter() - start) / len(queries):.1f} ms")
    found = [np.isin(index.nearest(index.ids[row], 32)[0], index.neighbours[row]).mean() for row in sample]
    print(f"the stored lists hold {np.mean(found):.1%} of the 32 neighbours that a pass over all vectors finds")
    with measured("adding 250 words"):
        index.add(book)
    with measured("saving and loading"):
        content = index.to_bytes()
        words.Index.from_bytes(content)
    print(f"file: {len(content) / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
