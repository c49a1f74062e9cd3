from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from scrollkit import InputError, words
from scrollkit.words.algorithms.line_cutting import KnownLine, cut_box, cut_lines
from scrollkit.words.data.boxes import BOX, box_around, overlaps, rectangle


@pytest.fixture(scope="module")
def truth():
    return words.simulate(1, lines=8, seed=3)


def segment(image, **options):
    return words.segment([words.Page("p1", image.shape[::-1], image)], **options)


def centres(manuscript):
    return manuscript.table[BOX].to_numpy().reshape(-1, 2, 2).mean(axis=1)


def test_the_simulator_is_seeded_and_its_boxes_hold_all_the_ink(truth):
    image = truth.pages[0].image()
    assert np.array_equal(image, words.simulate(1, lines=8, seed=3).pages[0].image())
    assert not np.array_equal(image, words.simulate(1, lines=8, seed=4).pages[0].image())
    assert truth.summary()["data"] == "simulated" and all(crop.min() < 120 for crop in truth.crops())
    rest = image.copy()
    for x0, y0, x1, y1 in truth.table[BOX].to_numpy():
        rest[y0:y1, x0:x1] = 255
    assert rest.min() > 160
    with pytest.raises(InputError, match="script"):
        words.simulate(script="runes")


@pytest.mark.parametrize("script", ["latin", "greek"])
@pytest.mark.parametrize("lines", [1, 6])
def test_words_are_found_in_reading_order(script, lines):
    truth = words.simulate(1, lines=lines, script=script, seed=5)
    found = words.segment(truth.pages)
    assert list(found.ids) == list(truth.ids)
    assert abs(centres(found) - centres(truth)).max() < 9


@pytest.mark.parametrize("factor", [0.45, 2.5])
def test_the_scale_comes_from_the_page(truth, factor):
    found = segment(cv2.resize(truth.pages[0].image(), None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA))
    assert abs(centres(found) / factor - centres(truth)).max() < 9


@pytest.mark.parametrize("degrees", [-12, 7])
def test_a_tilted_photograph_of_two_pages_on_a_dark_table(truth, degrees):
    rng, image = np.random.default_rng(0), truth.pages[0].image()
    turn = cv2.getRotationMatrix2D((1000, 330), degrees, 1) + np.array([[0, 0, 150], [0, 0, 300]])
    table = cv2.resize(rng.normal(45, 12, (200, 40)), (2300, 1250))
    photo = cv2.warpAffine(
        np.hstack([image, image]) * 1.0, turn, (2300, 1250), table, borderMode=cv2.BORDER_TRANSPARENT
    )
    photo *= 0.75 + 0.25 * np.tanh(np.linspace(-20, 10, 2300))
    found = segment(photo.clip(0, 255).astype(np.uint8))
    expected = np.vstack([centres(truth), centres(truth) + np.array([1000, 0])]) @ turn[:, :2].T + turn[:, 2]
    assert len(found.words) == len(expected) and abs(centres(found) - expected).max() < 12


def test_ruled_paper(truth):
    image = truth.pages[0].image().copy()
    for rules in (np.s_[110::64], np.s_[111::64], np.s_[:, 40:43]):
        image[rules] = np.minimum(image[rules], 140)
    assert words.score_segmentation(segment(image), truth).f1 > 0.97


def test_right_to_left(truth):
    found = segment(truth.pages[0].image()[:, ::-1].copy(), rtl=True)
    assert abs(1000 - centres(found)[:, 0] - centres(truth)[:, 0]).max() < 9 and found.lines.rtl.all()


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (400, 300)])
def test_a_page_without_writing_has_no_words(shape):
    grain = np.random.default_rng(0).normal(200, 4, shape).astype(np.uint8)
    assert not any(segment(image).words for image in (grain, np.zeros(shape, np.uint8), np.full(shape, 255, np.uint8)))


def test_a_box_is_cut_into_as_many_words_as_its_text_has(truth):
    word, image = max(truth.words, key=lambda word: len(word.text)), truth.pages[0].image()
    left, right = cut_box(image, word.box, [word.text[:3], word.text[3:]])
    assert word.box[0] <= left[0] < right[0] and left[2] < right[2] <= word.box[2]
    assert cut_box(image, (0, 0, 60, 30), ["ab", "cd"], rtl=True) == [(30, 0, 60, 30), (0, 0, 30, 30)]


def test_a_line_that_runs_down_the_margin(truth):
    line, image = truth.lines.iloc[0], truth.pages[0].image()

    def turned(points):
        return np.column_stack([len(image) - points[:, 1], points[:, 0]])

    outline = rectangle(*line[BOX])
    (found,) = cut_lines(
        np.rot90(image, -1).copy(), [KnownLine(turned(outline), line.text.split(), baseline=turned(outline[:2]))]
    )
    true = [box_around(turned(rectangle(*word.box))) for word in truth.words[: len(found)]]
    assert overlaps(np.array([*map(box_around, found)]), np.array(true)).diagonal().min() > 0.7


def test_the_score_counts_each_true_word_once(truth):
    first = truth.table.iloc[[0, 0, 1]].assign(id=["a", "b", "c"])
    scores = words.score_segmentation(replace(truth, table=first), truth)
    assert (scores.precision, scores.recall) == (2 / 3, 2 / len(truth.words))


def test_a_real_page(data):
    washington = words.read_manuscript(data / "words" / "washington")
    truth = washington.select(washington.ids[washington.table.page == "273"])
    assert words.score_segmentation(words.segment(truth.pages), truth).f1 > 0.86


def test_the_command_writes_a_table_and_keeps_an_existing_one(truth, tmp_path, scrollkit):
    for name in ("IMG_10", "IMG_2"):
        Image.fromarray(truth.pages[0].image()[:260]).save(tmp_path / f"{name}.jpg")
    assert scrollkit("words", "segment", tmp_path, "--report", tmp_path / "boxes.html").exit_code == 0
    assert "IMG_2-01-01" in (tmp_path / "boxes.html").read_text("utf-8")
    assert list(words.read_manuscript(tmp_path / "words.csv").table.page.unique()) == ["IMG_2", "IMG_10"]
    (tmp_path / "words.csv").write_text("my work")
    again = scrollkit("words", "segment", tmp_path)
    assert again.exit_code == 2 and (tmp_path / "words.csv").read_text() == "my work"
    assert scrollkit("words", "segment", tmp_path, "--overwrite").exit_code == 0
