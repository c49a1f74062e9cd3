"""The real manuscripts and their indexes, for the benchmarks of `words`."""

from pathlib import Path

from measure import real_data

from scrollkit import words

COLLECTIONS = ("washington", "peraire")
KEPT = Path(__file__).resolve().parent.parent / "build" / "bench" / "indexes"


def collection(name: str) -> words.Manuscript:
    return words.read_manuscript(real_data() / "words" / name)


def index_path(name: str, engine: str) -> Path:
    return KEPT / f"{name}-{engine}.index"


def index_of(name: str, engine: str) -> words.Index:
    """The index that `word_search.py accuracy` built last, since training takes minutes, or else a new one."""
    if not (path := index_path(name, engine)).exists():
        words.build_index(collection(name).without_text(), engine=engine).save(path)
    return words.load_index(path)
