from dataclasses import replace

import pytest

from scrollkit import words


@pytest.fixture
def ours(start):
    return start("ours", author="teacher")


@pytest.fixture
def theirs(start):
    return start("theirs", author="student")


def test_a_merge_takes_news_and_lists_disagreements(ours, theirs, ids):
    ours.confirm(ids[:3], "ours")
    theirs.confirm(ids[1], "ours")
    theirs.mark(ids[1], "unclear")
    theirs.confirm(ids[2:4], "theirs")
    before = theirs.path.read_bytes()
    listed = ours.merge(theirs.path)
    assert listed[["id", "ours", "theirs", "author"]].to_numpy().tolist() == [[ids[2], "ours", "theirs", "student"]]
    assert [ours.text(word) for word in ids[:4]] == ["ours", "ours", "ours", "theirs"]
    assert ours.reading(ids[1]).marks == {"unclear"}
    assert list(ours.history(ids[3]).author) == ["student"]
    assert ours.next_doubtful(ids[0]) == ids[2]
    assert theirs.path.read_bytes() == before
    changes = len(ours.history())
    assert len(ours.merge(theirs.path)) == 1
    assert len(ours.history()) == changes, "merging again brings nothing"


def test_only_a_settled_disagreement_travels_back(ours, theirs, ids):
    ours.confirm(ids[:2], "ours")
    theirs.confirm(ids[:2], "theirs")
    ours.merge(theirs.path)
    ours.confirm(ids[0], "ours")
    assert list(ours.merge(theirs.path).id) == [ids[1]]
    assert list(theirs.merge(ours.path).id) == [ids[1]]
    assert [theirs.text(word) for word in ids[:2]] == ["ours", "theirs"]


def test_a_later_correction_is_no_disagreement(ours, theirs, ids):
    ours.confirm(ids[0], "vnto")
    theirs.merge(ours.path)
    theirs.confirm(ids[0], "unto")
    assert ours.merge(theirs.path).empty
    assert ours.text(ids[0]) == "unto"


def test_a_merge_can_be_undone_and_done_again(ours, theirs, ids):
    ours.confirm(ids[0], "ours")
    theirs.confirm(ids[:2], "theirs")
    ours.merge(theirs.path)
    ours.undo()
    assert ours.text(ids[1]) is None
    assert ours.disagreements().empty
    assert len(ours.merge(theirs.path)) == 1
    assert ours.text(ids[1]) == "theirs"


def test_mended_boxes_come_along_unless_we_typed_there(ours, theirs, ids):
    for word in (ids[0], ids[2]):
        theirs.confirm(theirs.split(word, theirs.best_cut(word)), "half")
    ours.confirm(ids[2], "whole")
    assert set(ours.merge(theirs.path).id) == {ids[2]}
    assert [word.text for word in ours.manuscript.words[:4]] == ["half", "half", None, "whole"]


def test_words_are_paired_by_their_place_and_not_their_id(ours, truth, tmp_path):
    renamed = replace(truth, table=truth.table.assign(text="", id=truth.table.id[::-1].to_numpy()))
    with words.Transcription(tmp_path / "other.sqlite", renamed, index=None) as other:
        other.confirm(renamed.ids[0], "first")
    ours.merge(other.path)
    assert [ours.text(truth.ids[0]), ours.text(truth.ids[-1])] == ["first", None]


def test_work_on_other_pictures_is_not_merged(ours, tmp_path):
    manuscript = words.simulate(pages=1, lines=2, seed=9)
    with words.Transcription(tmp_path / "other.sqlite", manuscript, index=None) as other:
        other.accept_imported()
    with pytest.warns(UserWarning, match="isn't in this transcription"):
        ours.merge(other.path)
    assert ours.progress().done == 0
