"""Nothing is lost: crashes, full disks, moved folders and second writers."""

import multiprocessing
import random
import shutil
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from scrollkit import InputError, words

needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="forks, to start many writers quickly")


def is_whole(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def confirm_for_ever(path, ids, name, acknowledge):
    work = words.Transcription(path)
    for number in count():
        work.confirm([ids[number % len(ids)], ids[-1 - number % len(ids)]], f"{name} {number}")
        acknowledge.send(number)


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_killed_process_loses_no_confirmation(work, ids):
    work.close()
    chance, context = random.Random(0), multiprocessing.get_context("fork")
    for attempt in range(20):
        heard, acknowledge = context.Pipe(duplex=False)
        writer = context.Process(target=confirm_for_ever, args=(work.path, ids[:100], f"run{attempt}", acknowledge))
        writer.start()
        assert heard.poll(60)
        time.sleep(chance.uniform(0, 0.04))
        writer.kill()
        writer.join()
        while heard.poll():
            last = heard.recv()
        with words.Transcription(work.path) as reopened:
            written = reopened.history().text.value_counts()
        assert all(f"run{attempt} {number}" in written for number in range(last + 1))
        assert (written == 2).all(), "a step of two words was half written"
        assert is_whole(work.path)


def test_a_full_disk_is_explained_and_loses_nothing(work, ids):
    work.confirm(ids[0], "safe")
    file = work.ledger.file
    file.query(f"PRAGMA max_page_count = {file.value('PRAGMA page_count')}")
    with pytest.raises(InputError, match="disk is full"):
        work.confirm(ids, "long" * 200)
    assert [work.text(word) for word in ids[:2]] == ["safe", None]
    assert is_whole(work.path)
    file.query("PRAGMA max_page_count = 1000000")
    work.confirm(ids[1], "later")
    assert work.undo() == [ids[1]]
    assert work.undo() == [ids[0]]


def confirm_past_the_limit(path, ids, report):
    import resource

    work = words.Transcription(path)
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size,) * 2)
    try:
        work.confirm(ids, "long" * 200)
    except InputError as error:
        report.send((str(error), work.text(ids[0])))


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_write_that_the_system_refuses_leaves_the_file_whole(work, ids):
    work.confirm(ids[0], "safe")
    work.close()
    context = multiprocessing.get_context("fork")
    heard, report = context.Pipe(duplex=False)
    writer = context.Process(target=confirm_past_the_limit, args=(work.path, ids, report))
    writer.start()
    writer.join()
    assert heard.poll()
    message, text = heard.recv()
    assert "disk is full" in message
    with words.Transcription(work.path) as reopened:
        assert text == reopened.text(ids[0]) == "safe"
    assert is_whole(work.path)


def test_undo_goes_back_step_by_step_after_reopening(work, ids):
    work.confirm(ids[0], "vnto")
    work.confirm(ids[0], "unto")
    left, _ = work.split(ids[1], work.entry(ids[1]).box[0] + 5)
    work.confirm(left, "a")
    with words.Transcription(work.path) as reopened:
        assert [reopened.undo(), reopened.undo(), reopened.undo()] == [[left], [ids[1]], [ids[0]]]
        assert reopened.text(ids[0]) == "vnto"
        assert list(reopened.manuscript.ids) == ids
        assert [reopened.undo(), reopened.undo()] == [[ids[0]], []]


def test_the_history_says_who_and_when(start, ids):
    start(author="teacher").confirm(ids[0], "vnto")
    (work := start(author="student")).confirm(ids[0], "unto")
    history = work.history(ids[0])
    assert history[["author", "text"]].to_numpy().tolist() == [["teacher", "vnto"], ["student", "unto"]]
    assert abs(history.time.iloc[-1].timestamp() - time.time()) < 600


def test_a_moved_folder_opens_without_training(work, folder, truth, tmp_path, monkeypatch):
    for word in truth.words[:40]:
        work.confirm(word.id, word.text)
    expected = [work.suggest(word_id)[0].text for word_id in truth.ids[40:60]]
    work.close()
    moved = shutil.move(folder, tmp_path / "ἀλλοῦ #1?")
    monkeypatch.setattr("scrollkit.words.workflows.stored_index.build_index", None)
    with words.Transcription(moved / "work.sqlite") as reopened:
        assert [reopened.suggest(word_id)[0].text for word_id in truth.ids[40:60]] == expected
        assert reopened.page_image(truth.pages[0].name).shape == truth.pages[0].size[::-1]


def test_the_work_file_alone_still_gives_its_text(work, folder, ids, tmp_path):
    work.confirm(ids[0], "kept")
    alone = shutil.copy(work.path, tmp_path / "alone.sqlite")
    shutil.rmtree(folder / "pages")
    with words.Transcription(alone) as reopened:
        reopened.export(tmp_path / "out.txt")
        assert reopened.suggest(ids[1])[0].text == "kept"
    assert "kept" in (tmp_path / "out.txt").read_text(encoding="utf-8")


def test_pages_that_exist_only_in_memory_are_kept(tmp_path):
    manuscript = words.simulate(pages=1, lines=2)
    words.Transcription(tmp_path / "w.sqlite", manuscript, index="quick").close()
    with words.Transcription(tmp_path / "w.sqlite") as work:
        assert (work.page_image(manuscript.pages[0].name) == manuscript.pages[0].image()).all()
        assert work.summary()["data"] == "simulated"


def test_two_notebooks_write_at_once(start, ids):
    first, second = start(author="one"), start(author="two")
    with ThreadPoolExecutor(3) as threads:
        jobs = [
            threads.submit(lambda work, some: [work.confirm(word, word) for word in some], work, ids[part:60:3])
            for part, work in enumerate((first, second, second))
        ]
    assert all(job.result() for job in jobs)
    assert [first.text(word) for word in ids[:60]] == [second.text(word) for word in ids[:60]] == ids[:60]


def test_a_second_notebook_sees_new_boxes_and_cannot_type_on_old_ones(start, ids):
    first, second = start(), start()
    left, right = first.split(ids[0], first.entry(ids[0]).box[0] + 9)
    with pytest.raises(InputError, match="split"):
        second.confirm(ids[0], "late")
    second.confirm(left, "new")
    assert first.suggest(right)[0].text == "new"


def test_undo_leaves_other_peoples_work_alone(start, ids):
    teacher, student = start(author="teacher"), start(author="student")
    teacher.confirm(ids[:2], "mine")
    left, _ = teacher.split(ids[5], teacher.entry(ids[5]).box[0] + 9)
    student.confirm([ids[1], left], "corrected")
    assert teacher.undo() == [ids[0]]
    assert teacher.text(ids[1]) == teacher.text(left) == "corrected"


def test_files_that_are_not_ours_are_refused_untouched(work, truth, tmp_path):
    with pytest.raises(InputError, match="doesn't exist"):
        words.Transcription(tmp_path / "absent.sqlite")
    assert not (tmp_path / "absent.sqlite").exists()
    (notes := tmp_path / "notes.txt").write_text("years of notes " * 20)
    with closing(sqlite3.connect(other := tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE accounts (sum)")
    for path in (notes, other):
        before = path.read_bytes()
        with pytest.raises(InputError, match="isn't a transcription"):
            words.Transcription(path, truth)
        assert path.read_bytes() == before
    (short := tmp_path / "short.sqlite").write_bytes(work.path.read_bytes()[:20_000])
    with pytest.raises(InputError, match="damaged"):
        words.Transcription(short)
    work.ledger.file.query("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="later scrollkit"):
        words.Transcription(work.path)


@pytest.mark.parametrize("text", ["", "  ", None, "a\x00b", "two\nlines", "\ud800", "x" * 1001])
def test_text_that_no_export_could_hold_is_refused(work, ids, text):
    with pytest.raises(InputError):
        work.confirm(ids[0], text)
    assert work.history().empty


def test_format_1_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.sqlite")) as connection:
        connection.executescript(Path(__file__).with_name("format_1.sql").read_text(encoding="utf-8"))
    with words.Transcription(tmp_path / "old.sqlite", author="teacher") as work:
        assert [word.text for word in work.manuscript.words] == ["fiat", None, "φῶς", "φῶς", None]
        assert (work.reading("w1").rejected, work.reading("w3").marks) == ({"lnx"}, {"illegible"})
        assert work.disagreements()[["theirs", "author"]].to_numpy().tolist() == [["fiet", "student"]]
        assert work.page_image("1r").shape == (30, 200)
        assert work.undo() == ["w3"]
