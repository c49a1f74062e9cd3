from dataclasses import replace

import numpy as np
import pytest

from scrollkit import InputError, words
from scrollkit.words.algorithms.line_typing import Slot, Widths, align


@pytest.fixture
def same(truth):
    """The ids of the commonest word."""
    return list(truth.table.id[truth.table.text == truth.table.text.mode()[0]])


def firsts(work, word_ids):
    return [suggestions[0].text if (suggestions := work.suggest(word_id)) else None for word_id in word_ids]


def test_the_typist_is_helped_and_confidence_means_something(work, truth):
    right, confidence = [], []
    for word in truth.words:
        suggestions = work.suggest(word.id)
        confidences = [suggestion.confidence for suggestion in suggestions]
        assert confidences == sorted(confidences, reverse=True)
        assert sum(confidences) <= 1
        right.append(bool(suggestions) and suggestions[0].text == word.text)
        confidence.append(max(confidences, default=0))
        work.confirm(word.id, word.text)
    right, confidence = np.array(right), np.array(confidence)
    assert right.mean() > 0.8 * (1 - truth.table.text.nunique() / len(right))
    assert abs(confidence.mean() - right.mean()) < 0.12
    assert right[confidence > 0.8].mean() > 0.85 > 0.25 > right[confidence < 0.2].mean()


def test_suggestions_are_never_confirmed_or_learnt_from(work, ids, same):
    assert work.suggest(same[1]) == []
    work.confirm(same[0], "typed")
    before = work.suggest(same[1])
    table = work.table()
    assert (table.text == "typed").sum() > 3
    assert table.confirmed.sum() == len(work.history()) == 1
    assert work.suggest(same[1]) == before
    work.undo()
    assert set(firsts(work, ids)) == {None}


def test_a_rejected_text_is_no_longer_suggested(work, same):
    work.confirm(same[0], "typed")
    work.reject(same[1], "typed")
    assert work.suggest(same[1]) == []
    work.undo()
    assert work.suggest(same[1])[0].text == "typed"


def test_corrections_move_clusters_at_once(work, same):
    work.confirm(same[0], "vnto")
    assert set(work.cluster(same[0]).id) & set(same[2:])
    work.confirm(same[1], "unto")
    assert not set(work.cluster(same[0]).id) & set(work.cluster(same[1]).id), "words confirmed different part"
    work.confirm(same[0], "unto")
    assert {same[0], same[1]} <= set(work.cluster(same[0]).id), "words confirmed alike join"
    assert set(firsts(work, same[2:])) == {"unto"}
    stranger = work.cluster(same[0]).id.iloc[-1]
    work.review("unto", [], [stranger])
    assert work.suggest(stranger) == []
    assert stranger not in set(work.cluster(same[0]).id)


def test_imported_text_is_offered_but_neither_confirmed_nor_spread(start, truth, same):
    work = start(manuscript=replace(truth, table=truth.table.assign(text=np.where(truth.ids == same[0], "guess", ""))))
    assert [(s.text, s.source) for s in work.suggest(same[0])] == [("guess", "imported")]
    assert work.text(same[0]) is None
    assert work.suggest(same[1]) == []
    assert work.accept_imported() == 1
    assert work.text(same[0]) == work.suggest(same[1])[0].text == "guess"


def test_imported_text_that_keeps_being_wrong_loses_trust(start, truth):
    work = start(manuscript=replace(truth, table=truth.table.assign(text="noise" + truth.table.id)))
    assert work.suggest(truth.ids[-1])[0].confidence > 0.5
    for word in truth.words[:80]:
        work.confirm(word.id, word.text)
    assert sum(s.confidence for s in work.suggest(truth.ids[-1], k=20) if s.source == "imported") < 0.2


def test_a_prefix_narrows_the_suggestions(work, truth):
    for word in truth.words[:60]:
        work.confirm(word.id, word.text)
    wanted = max((word.text for word in truth.words[:60]), key=len)
    texts = [suggestion.text for suggestion in work.suggest(truth.ids[-1], prefix=wanted[:2])]
    assert wanted in texts
    assert all(text.startswith(wanted[:2]) for text in texts)


def test_choosing_the_next_word_beats_reading_order(start, truth):
    chosen, plain = start("chosen"), start("plain")
    for word in truth.words[:50]:
        plain.confirm(word.id, word.text)
        chosen.confirm(word_id := chosen.next_word(), truth.word(word_id).text)
    assert (chosen.table().text == truth.table.text).sum() > (plain.table().text == truth.table.text).sum() + 10


def test_pooled_work_seeds_a_new_manuscript(start, truth, tmp_path):
    (finished := start(manuscript=truth)).accept_imported()
    new = words.simulate(pages=4, lines=8, seed=3)
    new = new.select(new.table.id[new.table.page == new.pages[3].name])
    with words.Transcription(tmp_path / "new.sqlite", new.without_text(), index="quick") as work:
        assert work.pool(finished.path) > 50
        assert work.pool(finished.path) == 0
    with words.Transcription(tmp_path / "new.sqlite") as work:
        assert work.suggest(new.ids[0])[0].source == "pooled"
        assert (firsts(work, new.ids) == new.table.text).mean() > 0.4
        assert work.progress().done == 0


def test_search_by_text_ignores_case_and_accents(work, same):
    work.confirm(same[0], "Ἀρχῇ")
    found = work.find("αρχη")
    assert found.id[0] == same[0]
    assert work.find("αρχηι").empty
    assert set(found.id[~found.confirmed]) & set(same)
    assert work.search(same[0]).id[0] in same


def test_one_word_and_none(truth, tmp_path):
    for count in (1, 0):
        manuscript = replace(truth, table=truth.without_text().table[:count])
        with words.Transcription(tmp_path / f"{count}.sqlite", manuscript, index="quick") as work:
            assert work.next_word() == (truth.ids[0] if count else None)
            work.confirm(work.draw(truth.pages[0].name, truth.words[1].box), "a")
            assert work.suggest(work.draw(truth.pages[0].name, truth.words[2].box))[0].text == "a"


def test_a_typed_line_mends_its_boxes_in_one_step(work, truth):
    for word in truth.words[-60:]:
        work.confirm(word.id, word.text)
    line = work.line(truth.ids[0])
    work.join(line[1].id, line[2].id)
    long = max(line[3:], key=lambda word: word.box[2] - word.box[0])
    work.split(long.id, sum(long.box[::2]) // 2)
    before, text = list(work.manuscript.ids), truth.lines.text.iloc[0]
    typed = work.type_line(line[0].id, text, keystrokes=len(text) // 2)
    assert [work.text(word_id) for word_id in typed] == text.split()
    assert all(
        true.box[0] < sum(work.entry(new).box[::2]) / 2 < true.box[2] for new, true in zip(typed, line, strict=True)
    )
    assert work.after_line(typed[-1]) == truth.ids[len(line)]
    assert work.progress().saved == pytest.approx(0.5, abs=0.05)
    work.undo()
    assert list(work.manuscript.ids) == before
    with pytest.raises(InputError, match="too many words"):
        work.type_line(line[-1].id, "a b c d e f g h")


def test_a_part_of_a_line_stays_on_its_own_boxes():
    slots = [Slot(2.5 * place, 2.5 * place + 2.1, {}) for place in range(8)]
    assert [list(group.slots) for group in align(["four"] * 3, slots, Widths({}))] == [[0], [1], [2]]


def test_requests_after_a_failed_line_are_refused_and_not_misplaced(work, ids):
    widget = words.Transcriber(work)

    def send(action, word, text):
        return widget.answer({"view": "a", "action": action, "word": word, "text": text, "saves": True})

    assert "error" in send("type_line", ids[0], "word " * 70)
    assert "error" in send("confirm", None, "meant for the next line")
    assert work.history().empty
    assert send("confirm", ids[0], "first")["cursor"] == ids[1]
    assert send("confirm", None, "second")["progress"]["done"] == 2


def test_imported_text_with_a_line_break_can_be_accepted(start, truth):
    texts = ["two\nlines", *truth.table.text[1:]]
    work = start(manuscript=words.Manuscript(truth.pages, truth.table.assign(text=texts)))
    assert work.accept_imported() == len(texts)
    assert work.text(truth.ids[0]) == "two lines"
