"""Accuracy and cost of word search.

python benchmarks/word_search.py accuracy [--engine quick] [--words 250]
python benchmarks/word_search.py scale --words 5000 [--engine quick]
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from measure import measured, real_data

from scrollkit import words
from scrollkit.words.algorithms.retrieval import average_precisions

COLLECTIONS = ("washington", "peraire")


def accuracy(options: argparse.Namespace) -> None:
    """The mAP of an index that saw no text, with and without diffusion."""
    for name in options.collections:
        manuscript = words.read_manuscript(real_data() / "words" / name)
        manuscript = manuscript.select(manuscript.ids[: options.words])
        with measured(f"{name}, {len(manuscript.ids):,} words, {options.engine}"):
            index = build(manuscript, options)
        if options.save:
            index.save(options.save / f"{name}.index")
        print(f"  mAP {100 * words.mean_average_precision(index, manuscript, queries=options.queries):.1f}", flush=True)
        if options.without_diffusion:
            print(f"  before diffusion {100 * plain_map(index, manuscript, options.queries):.1f}")


def plain_map(index: words.Index, manuscript: words.Manuscript, queries: int | None) -> float:
    """The mAP of the similarities alone."""
    texts = manuscript.table.text
    return average_precisions(lambda row: index.nearest(index.ids[row], len(index))[0], texts, queries=queries).mean()


def build(manuscript: words.Manuscript, options: argparse.Namespace) -> words.Index:
    """An index made from the pictures alone."""
    settings = {name: getattr(options, name) for name in ("engine", "steps", "seed", "device")}
    return words.build_index(manuscript.without_text(), **settings)


def long_book(count: int) -> words.Manuscript:
    """Both collections' pages, mixed and repeated to `count` words. Each box is moved a little, so no two are equal."""
    rng = np.random.default_rng(0)
    sources = [words.read_manuscript(real_data() / "words" / name) for name in COLLECTIONS]
    originals = [(page, source.table.iloc[rows]) for source in sources for page, rows in source.by_page()]
    pages, tables, order = [], [], rng.permutation(len(originals))
    while sum(map(len, tables)) < count:
        page, table = originals[order[len(pages) % len(order)]]
        pages.append(replace(page, name=f"page{len(pages)}"))
        moved = {side: table[side] + rng.integers(-4, 5, len(table)) for side in ("x0", "y0", "x1", "y1")}
        tables.append(table.assign(page=pages[-1].name, id=f"{pages[-1].name}-" + table.id, **moved))
    return words.Manuscript(tuple(pages), pd.concat(tables).head(count))


def scale(options: argparse.Namespace) -> None:
    """The cost of building, searching and growing an index of a given size."""
    book = long_book(options.words + 250)
    with measured(f"{options.words:,} words, {options.engine}"):
        index = build(book.select(book.ids[: options.words]), options)
    if options.save:
        index.save(options.save / "book.index")
    sample = np.random.default_rng(0).choice(len(index), 100)
    ids = list(index.ids[sample])
    index.search(ids[0])
    for kind, queries in (("id", ids), ("crop", book.crops(ids[:20]))):
        wall, cpu = time.perf_counter(), time.process_time()
        for query in queries:
            index.search(query)
        wall, cpu = (1000 * spent / len(queries) for spent in (time.perf_counter() - wall, time.process_time() - cpu))
        print(f"a search by {kind}: {wall:.1f} ms, {cpu:.1f} CPU ms")
    found = [np.isin(index.nearest(index.ids[row], 32)[0], index.neighbours[row]).mean() for row in sample]
    print(f"the stored lists hold {np.mean(found):.1%} of the 32 neighbours that a pass over all vectors finds")
    with measured("adding 250 words"):
        index.add(book)
    with measured("saving and loading"):
        content = index.to_bytes()
        words.Index.from_bytes(content)
    print(f"file: {len(content) / 1e6:.1f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=["accuracy", "scale"])
    parser.add_argument("--engine", default="learnt")
    parser.add_argument("--words", type=int, default=5000, help="the most words to index")
    parser.add_argument("--collections", nargs="+", default=COLLECTIONS)
    parser.add_argument("--queries", type=int, help="score a random sample of the queries")
    parser.add_argument("--without-diffusion", action="store_true", help="also score the plain similarities")
    parser.add_argument("--save", type=Path, help="a folder to keep the indexes in")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    {"accuracy": accuracy, "scale": scale}[arguments.job](arguments)
