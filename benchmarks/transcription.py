"""How much typing a transcription saves, and how fast it answers. docs/transcribing.md holds the figures."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import click
import numpy as np
import pandas as pd
from measure import measured
from word_data import collection, index_of

from scrollkit import InputError, words
from scrollkit.words.algorithms.box_scores import ink_boxes
from scrollkit.words.algorithms.retrieval import normalise_label
from scrollkit.words.data.boxes import overlaps
from scrollkit.words.data.manuscript import Manuscript, Word
from scrollkit.words.data.page import Page
from scrollkit.words.data.readings import FAINT
from scrollkit.words.workflows.index import Index

NAME = click.argument("name", default="washington")
MENDING_KEYS = 6  # What a word costs on top of its letters if its box has to be drawn or mended by hand.


@contextmanager
def fresh(manuscript: Manuscript, index: Index | str) -> Iterator[words.Transcription]:
    with TemporaryDirectory() as folder, words.Transcription(Path(folder, "w.sqlite"), manuscript, index=index) as work:
        yield work


def keys_for(work: words.Transcription, word_id: str | None, text: str) -> int:
    """Keys for a word within a line: letters until the inline suggestion is right, then Tab, or else Space."""
    for typed in range(len(text) if word_id else 0):
        best = work.suggest(word_id, 1, prefix=text[:typed])
        if not best and typed:
            break
        if best and best[0].text == text and (typed or best[0].confidence >= FAINT):
            return typed + 1
    return len(text) + 1


def share_right(work: words.Transcription, truth: Manuscript) -> float:
    read = [work.text(word.id) or next((s.text for s in work.suggest(word.id, 1)), None) for word in truth.words]
    return np.mean(
        [
            text is not None and normalise_label(text) == normalise_label(true)
            for text, true in zip(read, truth.table.text, strict=True)
        ]
    )


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@NAME
def typist(name: str) -> None:
    """Go through the words in reading order, ask for suggestions, and confirm the truth."""
    truth, index = collection(name), index_of(name, "learnt")
    rows, typed = [], set()
    with measured("typing"), fresh(truth.without_text(), index) as work:
        for word in truth.words:
            suggestions = work.suggest(word.id)
            texts = [suggestion.text for suggestion in suggestions]
            standing = (suggestions[0].confidence, suggestions[0].colour) if suggestions else (0, "red")
            right = word.text in texts[:1], word.text in texts
            rows.append((*right, word.text in typed, *standing, keys_for(work, word.id, word.text)))
            work.confirm(word.id, word.text)
            typed.add(word.text)
    table = pd.DataFrame(rows, columns=["first", "five", "repeat", "confidence", "colour", "keys"])
    print(f"ceiling {table.repeat.mean():.1%}")
    for kind in ("first", "five"):
        whole, repeats = table[kind].sum() / table.repeat.sum(), table[kind][table.repeat].mean()
        print(f"{kind}: {table[kind].mean():.1%} saved, {whole:.1%} of the ceiling, {repeats:.1%} by repeats alone")
    plain = sum(len(text) + 1 for text in truth.table.text)
    print(f"keystrokes: {table['keys'].sum() + len(truth.lines):,} against {plain:,}")
    by_colour = table.groupby("colour").agg(
        share=("first", "size"), right=("first", "mean"), said=("confidence", "mean")
    )
    print(by_colour.assign(share=by_colour.share / len(table)).round(4))


@main.command()
@NAME
def spread(name: str) -> None:
    """Type the 30% of the words that `next_word` chooses, or the first 30%, and take the suggestions for the rest."""
    truth, index = collection(name), index_of(name, "learnt")
    plain = sum(len(text) + 1 for text in truth.table.text)
    for way in ("chosen", "in reading order"):
        with measured(way), fresh(truth.without_text(), index) as work:
            keys = 0
            for place in range(int(0.3 * len(truth.words))):
                word = truth.word(work.next_word()) if way == "chosen" else truth.words[place]
                work.confirm(word.id, word.text)
                keys += len(word.text) + 1
            print(f"{share_right(work, truth):.1%} right, for {keys / plain:.1%} of the keystrokes")


@main.command()
@click.option("--engine", default="shapes")
@click.option("--sets", default=30)
def article(engine: str, sets: int) -> None:
    """Random sets of 42 words of 11 types, each indexed alone. 12 words are typed, which is 71% fewer."""
    truth, rng = collection("washington"), np.random.default_rng(0)
    crops, labels = truth.crops(), truth.table.text.map(normalise_label)
    kinds = [rows for label, rows in labels.groupby(labels).indices.items() if label and len(rows) >= 4]
    scores = []
    for _ in range(sets):
        chosen = zip(rng.choice(len(kinds), 11, replace=False), [4] * 9 + [3] * 2, strict=True)
        rows = rng.permutation(np.concatenate([rng.choice(kinds[kind], size, replace=False) for kind, size in chosen]))
        pages = [Page(truth.ids[row], crops[row].shape[::-1], crops[row]) for row in rows]
        table = pd.DataFrame(
            [(p.name, p.name, 0, 0, *p.size) for p in pages], columns=["id", "page", "x0", "y0", "x1", "y1"]
        )
        sample = Manuscript(tuple(pages), table.assign(text=truth.table.text[rows].to_numpy()))
        with fresh(sample.without_text(), engine) as work:
            keys = 0
            for _ in range(12):
                word = sample.word(work.next_word())
                work.confirm(word.id, word.text)
                keys += len(word.text) + 1
            scores.append((share_right(work, sample), keys / sum(len(text) + 1 for text in sample.table.text)))
    (right, keys), error = np.mean(scores, axis=0), np.std(scores, axis=0)[0] / np.sqrt(sets)
    print(f"{right:.1%} ± {error:.1%} right, with {1 - keys:.1%} fewer keystrokes")


def words_by_line(found: Manuscript, truth: Manuscript, page: Page) -> dict[str | None, list[Word]]:
    """The true words that a reader sees in each found line of a page. Those under None have no box."""
    boxes, true = ([word for word in source.words if word.page == page.name] for source in (found, truth))
    shares = overlaps(ink_boxes(page.image(), true, masked=True), ink_boxes(page.image(), boxes, masked=False))
    lines: dict[str | None, list[Word]] = {word.line: [] for word in boxes} | {None: []}
    for word, share in zip(true, shares, strict=True):
        lines[boxes[share.argmax()].line if share.max() > 0.03 else None].append(word)
    return {line: sorted(held, key=lambda word: word.box[0] + word.box[2]) for line, held in lines.items()}


@main.command()
@click.option("--engine", default="quick")
@click.option("--pages", default=15)
def bare(engine: str, pages: int) -> None:
    """Find the words of bare pages, and type each line straight through without mending a box."""
    truth = collection("washington")
    truth = truth.select(truth.table.id[truth.table.page.isin([page.name for page in truth.pages[:pages]])])
    found = words.segment(truth.pages)
    keys, on_place, boxless = 0, 0, 0
    with measured("typing"), fresh(found, engine) as work:
        for page in truth.pages:
            image = page.image()
            for line, held in words_by_line(found, truth, page).items():
                if line is None or not held:
                    keys += sum(len(word.text) + 1 + MENDING_KEYS for word in held) if line is None else 2
                    boxless += len(held)
                    continue
                start, texts = found.table.id[found.table.line == line].iloc[0], [word.text for word in held]
                for count, text in enumerate(texts):
                    keys += keys_for(work, work.preview_line(start, " ".join(texts[:count]))[1], text)
                keys += 1
                try:
                    typed = [work.entry(word_id) for word_id in work.type_line(start, " ".join(texts))]
                except InputError:
                    keys, boxless = keys + MENDING_KEYS * len(held), boxless + len(held)
                    continue
                shares = overlaps(ink_boxes(image, typed, masked=False), ink_boxes(image, held, masked=True))
                on_place += (shares.diagonal() >= 0.5).sum()
    total, plain = len(truth.words), sum(len(text) + 1 for text in truth.table.text)
    astray = total - on_place - boxless
    print(f"{total:,} words: {on_place / total:.1%} on their own box, {astray} on a poor one, {boxless} without")
    print(f"keystrokes: {keys:,} against {plain:,}, {1 - keys / plain:.1%} fewer")
    print(f"with {MENDING_KEYS} more for each poor box: {1 - (keys + MENDING_KEYS * astray) / plain:.1%} fewer")


def repeated(truth: Manuscript, index: Index, copies: int) -> tuple[Manuscript, Index]:
    """A book of several copies of the pages, to time with. Its index is the copies' indexes side by side."""
    table = pd.concat(
        truth.table.assign(**{n: f"{c}/" + truth.table[n] for n in ("id", "page", "line")}) for c in range(copies)
    )
    pages = tuple(replace(page, name=f"{copy}/{page.name}") for copy in range(copies) for page in truth.pages)
    book = Manuscript(pages, table)
    return book, replace(
        index,
        ids=book.ids,
        neighbours=np.concatenate([index.neighbours + copy * len(index) for copy in range(copies)]),
        prints=np.tile(index.prints, (copies, 1)),
        boxes=np.tile(index.boxes, (copies, 1)),
        similarities=np.tile(index.similarities, (copies, 1)),
        features=index.features.take(np.tile(np.arange(len(index)), copies)),
    )


@main.command()
@click.option("--copies", default=2, help="Copies of washington: 2 make 7,452 words, and 27 make 100,602.")
def speed(copies: int) -> None:
    """Time each call in a book whose first half is confirmed."""
    book, index = repeated(collection("washington"), index_of("washington", "learnt"), copies)
    half, times = len(book.words) // 2, []

    def timed(name: str, call: object, *arguments: object) -> None:
        wall, cpu = perf_counter(), process_time()
        call(*arguments)
        times.append((name, 1000 * (perf_counter() - wall), 1000 * (process_time() - cpu)))

    with fresh(
        replace(book, table=book.table.assign(text=book.table.text.where(book.table.index < half))), index
    ) as work:
        work.accept_imported()
        work.close()
        with measured(f"reopening {len(book.words):,} words, up to the first suggestion"):
            work = words.Transcription(work.path)
            work.suggest(book.ids[half])
        widget = words.Transcriber(work)
        for word in book.words[half : half + 300]:
            timed("suggest", work.suggest, word.id)
            timed("confirm", work.confirm, word.id, word.text)
        for word in book.words[half + 300 : half + 330]:
            request = {"view": "", "action": "confirm", "word": word.id, "text": word.text}
            timed("Enter in the widget", widget.answer, request)
        for word in book.words[half + 330 : half + 335]:
            timed("next_word", work.next_word)
            timed("cluster", work.cluster, word.id)
            request = {"view": "", "action": "split", "word": word.id, "x": word.box[0] + 30}
            timed("split in the widget", widget.answer, request)
        for format in ("csv", "tei"):
            timed(f"export {format}", work.export, work.path.with_name(format), format)
        work.close()
    calls = pd.DataFrame(times, columns=["call", "ms", "CPU ms"]).groupby("call", sort=False)
    print(calls.quantile([0.5, 0.99]).unstack().round(1))


if __name__ == "__main__":
    main()
