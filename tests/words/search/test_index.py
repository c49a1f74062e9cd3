import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from scrollkit import InputError, words
from scrollkit.core.store import load_arrays, save_arrays
from scrollkit.words.algorithms.relinking import make_lists
from scrollkit.words.workflows import indexing


@pytest.fixture(scope="module")
def manuscript():
    return words.simulate(2, lines=8)


@pytest.fixture(scope="module")
def index(manuscript):
    return words.build_index(manuscript, engine="quick")


@pytest.fixture(scope="module")
def folder(manuscript, tmp_path_factory):
    words.write_manuscript(path := tmp_path_factory.mktemp("pages"), manuscript)
    return path


def commonest(manuscript):
    return list(manuscript.ids[manuscript.table.text == manuscript.table.text.mode()[0]])


def test_search_finds_the_other_writings_best_first(manuscript, index):
    query, *twins = commonest(manuscript)
    found = index.search(query, k=len(twins))
    assert list(found) == ["id", "score"]
    assert set(found.id) == set(twins)
    everything = index.search(query, k=10_000)
    assert sorted(everything.id) == sorted(manuscript.ids.drop(query))
    assert everything.score.is_monotonic_decreasing
    assert everything.score.between(0, 1).all()
    assert everything.id[: len(found)].tolist() == found.id.tolist()


def test_greek():
    greek = words.simulate(1, script="greek", seed=3)
    assert words.mean_average_precision(words.build_index(greek, engine="quick"), greek) > 0.95


def test_the_index_sees_no_text(manuscript, index):
    assert words.build_index(manuscript.without_text(), engine="quick").to_bytes() == index.to_bytes()


@pytest.mark.parametrize("zoom", [0.6, 1, 3])
def test_a_crop_of_any_resolution_finds_its_word(manuscript, index, zoom):
    some = manuscript.words[::6]
    crops = [cv2.resize(crop, None, fx=zoom, fy=zoom) for crop in manuscript.crops(word.id for word in some)]
    found = [manuscript.word(index.search(crop, k=1).id[0]).text for crop in crops]
    assert np.mean([text == word.text for text, word in zip(found, some, strict=True)]) >= 0.9


def test_a_crop_may_be_coloured_deep_or_a_pillow_image(manuscript, index):
    (crop,) = manuscript.crops([manuscript.ids[5]])
    forms = [np.dstack([crop] * 3), crop.astype(np.uint16) * 257, crop / 255, Image.fromarray(crop).convert("P")]
    assert {index.search(form, k=1).id[0] for form in forms} == {manuscript.ids[5]}


def test_lists_similarity_and_nearest_agree(index):
    word, among = index.ids[7], np.arange(0, len(index), 7)
    assert index.similarity(word, index.neighbours[7]) == pytest.approx(index.similarities[7], abs=1e-5)
    assert index.nearest(word, 5)[0].tolist() == index.neighbours[7, :5].tolist()
    others = among[among != 7]
    assert (
        index.nearest(word, 3, among=among)[0].tolist()
        == others[np.argsort(-index.similarity(word, others))][:3].tolist()
    )
    assert len(index.nearest(word, among=[])[0]) == 0


def test_clusters_hold_one_text(manuscript, index):
    texts = manuscript.table.text
    labels = index.cluster(texts.nunique()).labels
    assert (texts.groupby(labels).transform(lambda group: group.mode()[0]) == texts).mean() > 0.9


@pytest.mark.parametrize("count", [1, 2, 3])
def test_tiny_manuscripts(manuscript, count):
    tiny = words.build_index(manuscript.select(manuscript.ids[:count]))
    assert len(tiny.search(tiny.ids[0])) == count - 1
    assert len(tiny.cluster().labels) == count
    assert words.mean_average_precision(tiny.add(manuscript), manuscript, queries=30) > 0.8


def test_blank_pages(manuscript):
    blank = replace(
        manuscript, pages=[replace(page, source=np.full_like(page.source, 200)) for page in manuscript.pages]
    )
    assert np.isfinite(words.build_index(blank, engine="quick").search(blank.ids[0]).score).all()


def test_removing_and_adding_words_gives_the_lists_of_a_fresh_search(manuscript, index):
    fewer = index.remove(manuscript.ids[10:25])
    again = fewer.add(manuscript)
    assert list(again.ids) == [*fewer.ids, *manuscript.ids[10:25]]
    for changed in (fewer, again):
        assert np.array_equal(changed.neighbours, make_lists(changed.features, changed.engine)[0])
    assert again.search(index.ids[12]).id.tolist() == index.search(index.ids[12]).id.tolist()
    assert len(index) == len(manuscript.ids)
    assert len(index.remove(index.ids).add(manuscript)) == len(index)


def test_a_later_page_may_have_another_resolution(manuscript):
    table, (first, second) = manuscript.table.copy(), manuscript.pages
    table.loc[table.page == second.name, ["x0", "y0", "x1", "y1"]] *= 3
    large = cv2.resize(second.image(), None, fx=3, fy=3)
    mixed = words.Manuscript((first, words.Page(second.name, large.shape[::-1], large)), table)
    index = words.build_index(mixed.select(table.id[table.page == first.name]), engine="quick").add(mixed)
    assert words.mean_average_precision(index, mixed) > 0.95


def test_a_changed_box_is_noticed_and_can_be_replaced(manuscript, index):
    table, sides = manuscript.table.copy(), ["x0", "y0", "x1", "y1"]
    table.loc[0, sides] = table.loc[9, sides]
    changed = replace(manuscript, table=table)
    with pytest.raises(InputError, match="another box"):
        index.add(changed)
    mended = index.add(changed, [table.id[0]])
    mended.check_fits(changed)
    assert len(mended) == len(index)
    assert mended.ids[mended.nearest(table.id[0], 1)[0][0]] == table.id[9]


def mirrored(manuscript, number):
    pages = list(manuscript.pages)
    pages[number] = replace(pages[number], source=pages[number].image()[:, ::-1].copy())
    return replace(manuscript, pages=pages)


def test_a_changed_page_image_is_noticed_and_described_anew(manuscript, index):
    changed = mirrored(manuscript, 0)
    with pytest.raises(InputError, match="image of page p1 has changed"):
        words.plot_search(index, changed, index.ids[0])
    renewed = index.add(changed)
    renewed.check_fits(changed)
    moved = abs(renewed.features.vectors[renewed.rows(index.ids)] - index.features.vectors).max(axis=1) > 0
    assert moved.tolist() == (manuscript.table.page == "p1").tolist()


def test_a_page_file_is_known_by_its_pixels(manuscript, index, tmp_path):
    words.write_manuscript(tmp_path, manuscript)
    on_disk = words.read_manuscript(tmp_path)
    assert index.add(on_disk) is index
    stored = words.Index.from_bytes(words.build_index(on_disk, engine="quick").to_bytes())
    Image.fromarray(manuscript.pages[1].image()).save(tmp_path / "pages/p2.png", compress_level=9)
    stored.check_fits(on_disk)
    Image.fromarray(mirrored(manuscript, 1).pages[1].image()).save(tmp_path / "pages/p2.png")
    with pytest.raises(InputError, match="image of page p2 has changed"):
        stored.check_fits(on_disk)


def test_an_index_of_version_1_opens(manuscript, index, tmp_path):
    index.save(path := tmp_path / "a.index")
    stored = load_arrays(path, kind="word index", version=2)
    del stored.arrays["lists/prints"]
    save_arrays(path, stored.arrays, stored.details, kind="word index", version=1)
    old = words.load_index(path)
    pd.testing.assert_frame_equal(old.search(index.ids[0]), index.search(index.ids[0]))
    assert old.add(manuscript) is old


def test_the_clusters_of_a_grown_index_are_drawn_with_their_own_words(manuscript, index):
    clustering = index.add(manuscript, manuscript.ids[:7]).cluster()
    labels = words.plot_similarity_graph(manuscript, clustering, most_words=200).data[-1].text
    largest = np.bincount(clustering.labels).max()
    assert len({label.split()[-1] for label in labels[:largest]}) == 1


def test_the_number_of_clusters_follows_the_number_of_different_words(manuscript, index):
    clustering, texts = index.cluster(), manuscript.table.text
    assert len(set(clustering.labels)) == pytest.approx(texts.nunique(), rel=0.1)
    assert clustering.accuracy(texts).accuracy["all"] > 0.95


def test_crops_join_under_their_own_ids(manuscript, index):
    grown = index.add_crops(["lent"], manuscript.crops([index.ids[3]]))
    assert grown.ids[grown.neighbours[3, 0]] == "lent"
    with pytest.raises(InputError, match="id of its own"):
        index.add_crops(["a", "a"], manuscript.crops(index.ids[:2]))


def test_a_large_book_learns_from_a_sample(manuscript, monkeypatch):
    monkeypatch.setattr(indexing, "_SAMPLE", 50)
    assert words.mean_average_precision(words.build_index(manuscript, engine="quick"), manuscript) > 0.95


def test_shape_contexts_as_the_engine(manuscript):
    small = manuscript.select(manuscript.ids[:30])
    index = words.build_index(small.select(small.ids[:25]), engine="shapes")
    index = words.Index.from_bytes(index.to_bytes()).add(small)
    assert words.mean_average_precision(index, small) > 0.7
    assert index.search(small.crops([small.ids[4]])[0], k=1).id[0] == small.ids[4]
    assert len(set(index.cluster(12).labels)) == 12


def test_a_saved_index_searches_alike(index, tmp_path):
    index.save(tmp_path / "ü.index")
    loaded = words.load_index(tmp_path / "ü.index")
    pd.testing.assert_frame_equal(loaded.search(index.ids[0]), index.search(index.ids[0]))
    assert loaded.summary() == index.summary()


@pytest.mark.parametrize("name", ["lists/neighbours", "features/lengths", "features/columns", "features/vectors"])
def test_an_index_whose_parts_do_not_fit_is_refused(index, tmp_path, name):
    index.save(path := tmp_path / "a.index")
    stored = load_arrays(path, kind="word index", version=2)
    array = stored.arrays[name]
    changed = array + 1000 if array.dtype == np.int32 else array[:-1]
    save_arrays(path, stored.arrays | {name: changed}, stored.details, kind="word index", version=2)
    with pytest.raises(InputError, match="damaged"):
        words.load_index(path)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda index, _: index.search("nowhere"), "ids look like"),
        (lambda index, _: index.search(7), "as its id"),
        (lambda index, _: index.search(np.zeros((0, 5))), "shape"),
        (lambda index, _: index.search(index.ids[0], k=0), "whole number"),
        (lambda index, _: index.similarity(index.ids[0], [len(index)]), "Rows"),
        (lambda index, _: words.Index.from_bytes(index.to_bytes()[:-9]), "damaged"),
        (lambda _, pages: words.build_index(pages, engine="fast"), "Choose from"),
        (lambda _, pages: words.build_index(pages, engine="quick", steps=5), "steps"),
        (lambda _, pages: words.build_index(pages.select([])), "has 0"),
        (lambda *_: words.build_index("pages"), "read_manuscript"),
    ],
)
def test_bad_input(index, manuscript, call, message):
    with pytest.raises(InputError, match=message):
        call(index, manuscript)


def test_the_quick_engine_needs_no_torch():
    code = (
        "import sys; from scrollkit import words; pages = words.simulate(1, lines=1);"
        "words.build_index(pages, engine='quick').search(pages.ids[0]); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_plot_shows_each_word_and_keeps_text_as_text(manuscript, index):
    marked = replace(manuscript, table=manuscript.table.assign(text="<script>"))
    figure = words.plot_search(index, marked, index.ids[0], k=6)
    assert len(figure.layout.images) == 7
    assert all("&lt;script&gt;" in note.text for note in figure.layout.annotations)
    assert "Simulated" in figure.layout.title.text


def test_search_command(scrollkit, manuscript, folder, tmp_path):
    query, *twins = commonest(manuscript)
    text = manuscript.word(query).text
    result = scrollkit("words", "search", folder, text.upper(), "-k", len(twins), "-o", tmp_path / "a.csv", "--score")
    assert set(pd.read_csv(tmp_path / "a.csv").id) == set(twins)
    assert float(result.output.split("mAP:")[1]) > 95
    assert scrollkit("words", "search", folder).exit_code == 0


def test_index_command_and_search_by_picture(scrollkit, manuscript, folder, tmp_path):
    assert scrollkit("words", "index", folder, "-o", tmp_path / "a.index", "--engine", "quick").exit_code == 0
    Image.fromarray(manuscript.crops([manuscript.ids[5]])[0]).save(tmp_path / "word.png")
    options = ["--index", tmp_path / "a.index", "-k", 1, "-o", tmp_path / "a.html"]
    assert manuscript.ids[5] in scrollkit("words", "search", folder, tmp_path / "word.png", *options).output
    assert "data:image" in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_search_command_refuses(scrollkit, folder, tmp_path):
    words.build_index(words.simulate(1, lines=2, seed=5), engine="quick").save(tmp_path / "other.index")
    before = (folder / "words.csv").read_bytes()
    for options, message in [
        (["nowhere"], "no word's id"),
        (["-o", folder / "words.csv"], "overwrite"),
        (["-o", tmp_path / "a.png"], "must end in"),
        (["--index", tmp_path / "other.index"], "another box"),
    ]:
        result = scrollkit("words", "search", folder, *options)
        assert (result.exit_code, message in result.output) == (2, True)
    assert (folder / "words.csv").read_bytes() == before


@pytest.mark.parametrize(("name", "floor"), [("washington", 0.8), ("peraire", 0.65)])
def test_real_hands(data, name, floor):
    manuscript = words.read_manuscript(data / "words" / name)
    manuscript = manuscript.select(manuscript.ids[:700])
    assert words.mean_average_precision(words.build_index(manuscript, engine="quick"), manuscript, queries=200) > floor
