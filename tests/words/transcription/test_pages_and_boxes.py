from dataclasses import replace

import pytest
from PIL import Image

from scrollkit import InputError, words


def on_pages(manuscript, *numbers):
    table = manuscript.table
    return manuscript.select(
        word for number in numbers for word in table.id[table.page == manuscript.pages[number].name]
    )


def texts_by_box(manuscript):
    return {word.box: word.text for word in manuscript.words if word.text}


@pytest.fixture
def typed(work, truth):
    """A transcription in which every tenth word is confirmed."""
    for word in truth.words[::10]:
        work.confirm(word.id, word.text)
    return work


def test_pages_are_added_and_reordered(truth, tmp_path):
    bare, names = truth.without_text(), [page.name for page in truth.pages]
    with words.Transcription(tmp_path / "w.sqlite", on_pages(bare, 0, 1), index="quick") as work:
        work.confirm(truth.ids[0], "kept")
        work.update(on_pages(bare, 2))
        assert list(work.manuscript.ids) == list(truth.ids)
        assert work.suggest(truth.ids[-1])[0].text == "kept"
        work.update(on_pages(bare, 2, 0, 1))
        assert [page.name for page in work.manuscript.pages] == [names[2], names[0], names[1]]
        work.reorder_pages(names[::-1])
        work.update(on_pages(bare, 2, 0, 1))
        assert [page.name for page in work.manuscript.pages] == names[::-1], "the same manuscript again is no news"
        work.remove_page(names[0])
        assert work.suggest(truth.ids[-1]) == []
        work.update(bare)
        assert work.text(truth.ids[0]) == work.suggest(truth.ids[-1])[0].text == "kept"


def test_a_changed_image_freezes_its_page_until_it_is_back(typed, truth, tmp_path):
    image = truth.pages[0].source
    content = image.read_bytes()
    Image.fromarray(truth.pages[0].image()[::-1]).save(image)
    with pytest.warns(UserWarning, match="image has changed"):
        work = words.Transcription(typed.path)
    with work:
        assert work.changed_pages == [truth.pages[0].name]
        assert work.text(truth.ids[0]) is None
        with pytest.raises(InputError, match="image has changed"):
            work.confirm(truth.ids[0], "wrong")
        assert texts_by_box(work.manuscript) == texts_by_box(on_pages(typed.manuscript, 1, 2))
    with pytest.raises(InputError, match="image has changed"):
        typed.page_image(truth.pages[0].name)
    image.write_bytes(content)
    with words.Transcription(typed.path) as work:
        assert work.text(truth.ids[0]) == truth.words[0].text


def test_a_replaced_page_starts_empty_and_its_text_can_be_recovered(typed, truth):
    before, page = texts_by_box(typed.manuscript), truth.pages[0]
    Image.fromarray(page.image() // 2 + 100).save(page.source)
    with pytest.warns(UserWarning, match="set aside"):
        typed.update(truth.without_text())
    assert not texts_by_box(on_pages(typed.manuscript, 0))
    assert texts_by_box(on_pages(typed.manuscript, 1, 2)).items() < before.items()
    assert typed.suggest(truth.ids[0])
    assert typed.recover_page(page.name) > 0
    assert texts_by_box(typed.manuscript) == before


def test_saving_the_same_pixels_again_is_no_change(typed, truth):
    Image.fromarray(truth.pages[0].image()).save(truth.pages[0].source, compress_level=9)
    with words.Transcription(typed.path) as work:
        assert work.changed_pages == []


def test_text_follows_the_picture_when_names_and_ids_are_swapped(typed, truth):
    left, _ = typed.split(truth.ids[1], truth.words[1].box[0] + 9)
    typed.confirm(left, "drawn")
    before, (a, b, c) = texts_by_box(typed.manuscript), truth.pages
    table = truth.table.assign(text="", id=truth.table.id[::-1].to_numpy())
    table["page"] = table.page.map({a.name: b.name, b.name: a.name, c.name: c.name})
    typed.update(replace(truth, pages=(replace(b, name=a.name), replace(a, name=b.name), c), table=table))
    assert texts_by_box(typed.manuscript) == before
    assert typed.text(truth.ids[-1]) == truth.words[0].text
    assert len(typed.manuscript.words) == len(truth.words) + 1
    assert typed.disagreements().empty


def test_new_boxes_on_the_same_picture_take_only_the_text_that_fits(typed, truth):
    table = truth.table.assign(text="", x1=truth.table.x1 + 1)
    table.loc[0, "x1"] = (table.x0[0] + table.x1[0]) // 2 - 2
    typed.update(replace(truth, table=table))
    assert typed.text(truth.ids[10]) == truth.words[10].text
    assert typed.text(truth.ids[0]) is None
    assert typed.disagreements()[["id", "theirs"]].to_numpy().tolist() == [[truth.ids[0], truth.words[0].text]]


def test_mending_boxes_keeps_the_order_and_other_words_text(work, truth, ids):
    for word in truth.words[:6]:
        work.confirm(word.id, word.text)
    joined = work.join(ids[1], ids[2])
    assert work.text(joined) == f"{truth.words[1].text} {truth.words[2].text}"
    pieces = work.split(joined, work.best_cut(joined))
    assert abs(work.entry(pieces[0]).box[2] - truth.words[1].box[2]) < 30
    work.delete(ids[3])
    work.confirm(drawn := work.draw(truth.words[3].page, truth.words[3].box), truth.words[3].text)
    x0, y0, x1, y1 = truth.words[4].box
    mended = work.redraw(ids[4], (x0 - 2, y0 - 2, x1 + 2, y1 + 2))
    with words.Transcription(work.path) as reopened:
        now = reopened.manuscript.words[:6]
        assert [word.id for word in now] == [ids[0], *pieces, drawn, mended, ids[5]]
        assert [(word.text, word.line) for word in now] == [(word.text, word.line) for word in truth.words[:6]]
        assert len(reopened.search(drawn, k=7)) == 7


def test_half_a_box_does_not_inherit_a_confirmed_word(work, ids):
    work.confirm(ids[0], "whole")
    left, right = work.split(ids[0], work.entry(ids[0]).box[0] + 9)
    assert work.text(left) is work.text(right) is None
    assert (work.suggest(left)[0].text, work.suggest(left)[0].source) == ("whole", "imported")


def test_a_box_between_lines_starts_a_line(work, truth):
    second = truth.table[truth.table.line == truth.lines.index[1]]
    for word_id in second.id:
        work.delete(word_id)
    drawn = work.draw(truth.pages[0].name, truth.word(second.id.iloc[2]).box)
    assert work.position(drawn) == second.index[0]
    assert len(work.line(drawn)) == 1


def test_impossible_edits_are_refused(work, truth, ids):
    page, line_end = truth.pages[0].name, len(work.line(ids[0])) - 1
    for edit in (
        lambda: work.split(ids[0], 100_000),
        lambda: work.join(ids[0], ids[2]),
        lambda: work.join(ids[line_end], ids[line_end + 1]),
        lambda: work.draw(page, (-50, -50, -5, -5)),
        lambda: work.draw(page, (1, 2, float("nan"), 9)),
        lambda: work.draw("no such page", (1, 2, 30, 40)),
        lambda: work.mark(ids[0], "pretty"),
        lambda: work.confirm([ids[0], "no such word"], "a"),
        lambda: work.reorder_pages([page]),
    ):
        with pytest.raises(InputError):
            edit()
    assert work.history().empty
