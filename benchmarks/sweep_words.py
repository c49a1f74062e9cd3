"""Time every feature of `words`. Sizes are in words, on simulated pages that no setting was tuned on."""

import os
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from sweep import Call, sweep

from scrollkit import words

LINES, WORDS_ON_A_PAGE = 32, 250
Rows = Iterator[tuple[str, Call]]


def pages(book: words.Manuscript, folder: Path, new: Callable[[str], Path]) -> Rows:
    yield "write a manuscript", lambda: words.write_manuscript(new(""), book)
    yield "read words.csv", lambda: words.read_manuscript(folder)
    yield "cut out all words", book.crops
    yield "segment bare pages", lambda: words.read_manuscript(folder / "pages")
    yield "command: segment", ["words", "segment", folder / "pages", "-o", new(".csv"), "--overwrite"]
    yield "plot a page", lambda: words.plot_page(book).to_json()


def shapes(book: words.Manuscript) -> Rows:
    first, second = book.crops(book.ids[:2])
    few = book.select(book.ids[: len(book.ids) // 40])
    pairs = cache(lambda: words.compare_words(few))
    yield "shape distances of a pair", lambda: words.shape_distances(first, second)
    yield "plot a warp", lambda: words.plot_warp(first, second).to_json()
    playground = cache(lambda: words.ShapePlayground(first, second))
    yield "widget: a slider of the playground", lambda: playground().adjust(stiffness=1)
    yield "shape contexts of a fortieth of the words", lambda: (pairs.cache_clear(), pairs())
    yield "plot Fisher's plane", lambda: words.plot_fisher_plane(pairs(), words.fit_discriminant(pairs())).to_json()


def search(book: words.Manuscript, folder: Path, index: Callable[[], words.Index], new: Callable[[str], Path]) -> Rows:
    query, saved, last_page = book.ids[5], new(".index"), book.ids[book.table.page == book.pages[-1].name]
    yield "search by id", lambda: index().search(query)
    yield "search by crop", lambda: index().search(book.crops([query])[0])
    yield "plot a search", lambda: words.plot_search(index(), book, query).to_json()
    yield "cluster", lambda: index().cluster()
    yield "plot the clusters", lambda: words.plot_similarity_graph(book, index().cluster()).to_json()
    yield "index a page again", lambda: index().add(book, last_page)
    yield "save and load an index", lambda: (index().save(saved), words.load_index(saved))
    index().save(saved)
    with patch.dict(os.environ, NUMBA_CACHE_DIR=str(new(""))):
        yield "command: search", ["words", "search", folder, query, "--index", saved, "-o", new(".html")]
    yield "command: index", ["words", "index", folder, "--engine", "quick", "-o", new(".index")]


def by_hand(work: words.Transcription, book: words.Manuscript) -> Rows:
    """Each call works on a line of its own, in the second half of the book."""
    lines = (list(line.id) for _, line in book.table[len(book.ids) // 2 + 20 :].groupby("line", sort=False))
    widget = words.Transcriber(work)

    def ask(action: str, word_id: str, **details: object) -> None:
        reply = widget.answer({"view": "sweep", "action": action, "word": word_id, **details})
        if "error" in reply:
            raise RuntimeError(reply["error"])

    def type_line(line: list[str]) -> None:
        ask("type_line", line[0], text=" ".join(book.word(word_id).text for word_id in line))

    yield "widget: open, with a page's suggestions", lambda: ask("show", next(lines)[0], whole=True)
    yield "widget: Enter", lambda: ask("confirm", next(lines)[0], text="et")
    yield "widget: type a line", lambda: type_line(next(lines))
    yield "widget: join two boxes", lambda: ask("join", next(lines)[0])
    yield "widget: undo", lambda: ask("undo", next(lines)[0])
    yield "widget: a cluster's gallery", lambda: ask("cluster", next(lines)[0])
    yield "widget: search by text", lambda: ask("search", next(lines)[0], draft="lu")
    yield "widget: the most useful word", lambda: ask("jump", next(lines)[0], to="most useful")


def transcribing(book: words.Manuscript, index: Callable[[], words.Index], new: Callable[[str], Path]) -> Rows:
    half_read = words.Manuscript(book.pages, book.table.assign(text=book.table.text[: len(book.ids) // 2]))

    def start(*, with_index: bool) -> words.Transcription:
        return words.Transcription(new(".sqlite"), half_read, index=index() if with_index else None)

    def reopen() -> None:
        with words.Transcription(work.path) as again:
            again.suggest(book.ids[-1])

    def merge() -> None:
        with start(with_index=False) as other:
            other.merge(work.path)

    yield "start a transcription", lambda: start(with_index=True).close()
    with start(with_index=True) as work:
        work.accept_imported()
        yield "reopen, up to a suggestion", reopen
        work.suggest(book.ids[-1])
        yield from by_hand(work, book)
        yield "suggest for all open words", work.table
        yield "merge into a new file", merge
        for format in ("text", "csv", "tei", "page", "alto"):
            yield f"export {format}", lambda format=format: work.export(new(""), format)
        for format in ("page", "alto"):
            work.export(exported := new(""), format)
            yield f"read {format}", lambda exported=exported: words.read_manuscript(exported)
        yield "command: export", ["words", "export", work.path, "-o", new(".csv")]


def features(size: int, folder: Path) -> Rows:
    """Time every feature of `words` on simulated pages. The first calls compile, since numba's cache starts empty."""
    numbers = count()

    def new(suffix: str) -> Path:
        return folder / f"output{next(numbers)}{suffix}"

    words.write_manuscript(folder / "book", words.simulate(max(2, size // WORDS_ON_A_PAGE), lines=LINES, seed=10))
    book = words.read_manuscript(folder / "book")
    index = cache(lambda: words.build_index(book, engine="quick"))
    yield from pages(book, folder / "book", new)
    yield from shapes(book)
    yield "build a quick index", lambda: (index.cache_clear(), index())
    yield from search(book, folder / "book", index, new)
    yield from transcribing(book, index, new)


if __name__ == "__main__":
    with TemporaryDirectory() as empty, patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
        sweep(features, usual=1000)
