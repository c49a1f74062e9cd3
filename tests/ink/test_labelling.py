"""Strokes, undo, the journal, and saving."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from scrollkit import InputError, ink


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def heightmap():
    heights = np.random.default_rng(0).normal(1e4, size=(40, 90))
    heights[3, 4] = np.nan
    return ink.Heightmap(heights, (2.0, 0.75))


def labels(holder):
    sample = holder if isinstance(holder, ink.Sample) else holder.sample()
    return sample.labelled * (1 + sample.mask)


def painted(source, **options):
    explorer = ink.Explorer(source, **options)
    explorer.paint("ink", [(10, 10), (50, 60)], 5)
    explorer.paint("papyrus", [(0, 0), (40, 0), (40, 50), (0, 50)], keep=True)
    return explorer


@pytest.mark.parametrize("seed", range(12))
def test_a_brush_covers_the_pixels_within_its_radius(heightmap, seed):
    rng = np.random.default_rng(seed)
    path, radius = rng.uniform(-15, 90, (1 + seed % 4, 2)), rng.uniform(1, 20)
    path[-1, seed % 2] = path[0, seed % 2]
    (explorer := ink.Explorer(heightmap)).paint("ink", path, radius)
    centres = (np.indices(heightmap.shape).transpose(1, 2, 0) + 0.5)[..., ::-1] * (0.75, 2.0)
    distance = np.linalg.norm(centres - path[0], axis=2)
    for start, step in zip(path, np.diff(path, axis=0), strict=False):
        along = ((centres - start) @ step / (step @ step)).clip(0, 1)
        distance = np.minimum(distance, np.linalg.norm(centres - start - along[..., None] * step, axis=2))
    assert np.array_equal(explorer.sample().mask, distance <= radius)


def test_undo_and_redo_retrace_every_step(heightmap):
    explorer, rng = ink.Explorer(heightmap), np.random.default_rng(0)
    history = [labels(explorer)]
    for paint in ("ink", "papyrus", "unknown", "ink"):
        explorer.paint(paint, rng.uniform(0, 60, (4, 2)), 9)
        history.append(labels(explorer))
    for act, states in ((explorer.undo, [*history[-2::-1], history[0]]), (explorer.redo, history[1:])):
        for state in states:
            act()
            assert np.array_equal(labels(explorer), state)


def test_a_lasso_can_keep_what_is_painted(heightmap):
    values = labels(painted(heightmap))
    assert (values[5, 13], values[20, 5], values[35, 5]) == (2, 1, 0)


def test_saved_labels_are_read_back_with_the_map(heightmap):
    explorer = painted(heightmap, name="α 1.5")
    assert explorer.save().backup is None and explorer.save().backup is None
    [sample] = ink.read_samples("labels")
    assert sample.name == "α 1.5" and np.array_equal(labels(sample), labels(explorer))
    assert np.array_equal(sample.heightmap.heights, heightmap.heights, equal_nan=True)
    assert sample.heightmap.pixel_size == heightmap.pixel_size


@pytest.mark.parametrize("simulated", [False, True])
def test_a_saved_map_keeps_its_unit_and_says_whether_it_is_simulated(heightmap, simulated):
    painted(replace(heightmap, simulated=simulated)).save()
    saved = ink.read_samples("labels")[0].heightmap
    assert (saved.simulated, saved.note) == (simulated, "")


def test_an_existing_label_is_backed_up_and_the_map_is_left_alone(heightmap):
    np.savetxt("scan.txt", heightmap.heights)
    Image.fromarray(heightmap.heights > 1e4).save("scan_label.tif")
    before = {name: Path(name).read_bytes() for name in ("scan.txt", "scan_label.tif")}
    explorer = ink.Explorer("scan.txt", pixel_size=1)
    assert np.array_equal(explorer.sample().mask, heightmap.heights > 1e4)
    explorer.paint("unknown", (20, 20), 8)
    backup = explorer.save().backup
    assert (backup / "scan_label.tif").read_bytes() == before["scan_label.tif"]
    assert Path("scan.txt").read_bytes() == before["scan.txt"]
    [sample] = ink.read_samples(".", pixel_size=1)
    assert np.array_equal(labels(sample), labels(explorer))


def test_a_full_label_replaces_an_earlier_partial_one(heightmap):
    partial = painted(heightmap).sample()
    ink.write_sample(partial, "set")
    ink.write_sample(replace(partial, known=None), "set")
    assert ink.read_samples("set")[0].known is None


def test_labels_never_land_beside_another_map(heightmap):
    painted(heightmap, name="scan").save()
    before = {path: path.read_bytes() for path in Path("labels").glob("scan*")}
    other = painted(replace(heightmap, heights=heightmap.heights[::-1]), name="scan")
    for name, message in (("scan", "another map"), ("../scan", "can't name"), ("scan_label", "can't name")):
        with pytest.raises(InputError, match=message):
            other.save(name=name)
    assert {path: path.read_bytes() for path in Path("labels").glob("scan*")} == before
    assert other.labels.unsaved


def test_strokes_come_back_whether_the_map_or_its_saved_labels_are_opened(heightmap):
    explorer = painted(heightmap, name="scan")
    explorer.save()
    explorer.undo()
    explorer.paint("ink", (60, 10), 4)
    for source in (heightmap, ink.read_samples("labels")[0], "labels/scan.tif"):
        assert np.array_equal(labels(again := ink.Explorer(source)), labels(explorer))
        assert "earlier strokes" in again.labels.notice


def test_strokes_are_not_put_on_labels_that_were_changed_elsewhere(heightmap):
    painted(heightmap)
    edited = ink.Sample("scan", "group", heightmap, np.eye(*heightmap.shape))
    assert np.array_equal(labels(ink.Explorer(edited)), labels(edited))


def test_a_torn_journal_loses_only_its_last_stroke(heightmap):
    explorer = painted(heightmap)
    [journal] = Path("labels/.strokes").iterdir()
    journal.write_bytes(journal.read_bytes()[:-9])
    (again := ink.Explorer(heightmap)).paint("papyrus", (60, 10), 4)
    assert np.array_equal(again.sample().mask, explorer.sample().mask)
    assert np.array_equal(labels(ink.Explorer(heightmap)), labels(again))


def test_painting_goes_on_where_the_journal_cant_be_written(heightmap):
    explorer = painted(heightmap)
    shutil.rmtree("labels")
    Path("labels").touch()
    explorer.paint("ink", (60, 10), 4)
    assert "can't be kept" in explorer.labels.notice
    explorer.save("elsewhere")
    assert np.array_equal(labels(ink.read_samples("elsewhere")[0]), labels(explorer))
    explorer.undo()
    assert np.array_equal(labels(ink.Explorer(ink.read_samples("elsewhere")[0], folder="elsewhere")), labels(explorer))
