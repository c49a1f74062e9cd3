import shutil

import pytest

from scrollkit import words


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """A folder of three simulated pages, and a quick index of them."""
    folder = tmp_path_factory.mktemp("original") / "book"
    words.write_manuscript(folder, words.simulate(pages=3, lines=8, seed=3))
    return folder, words.build_index(words.read_manuscript(folder), engine="quick")


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original[0], tmp_path / "book")


@pytest.fixture
def truth(folder):
    return words.read_manuscript(folder)


@pytest.fixture
def ids(truth):
    return list(truth.ids)


@pytest.fixture
def start(original, folder, truth):
    """Start or reopen a transcription of the pages, without their text unless a manuscript is given."""
    opened = []

    def start(name="work", manuscript=None, **options):
        manuscript = manuscript or truth.without_text()
        opened.append(words.Transcription(folder / f"{name}.sqlite", manuscript, index=original[1], **options))
        return opened[-1]

    yield start
    for work in opened:
        work.close()


@pytest.fixture
def work(start):
    return start()
