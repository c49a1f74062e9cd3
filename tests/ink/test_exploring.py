"""The Explorer's views: windows, light, profiles, the coarser instrument, and predictions."""

from concurrent.futures import CancelledError
from dataclasses import replace
from threading import Event

import numpy as np
import pytest

from scrollkit import InputError, ink
from scrollkit.ink.algorithms.look import Instrument
from scrollkit.ink.algorithms.relief import relief_of
from scrollkit.ink.algorithms.windows import Window
from scrollkit.ink.plots.picture import TINTS


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def sample():
    return ink.simulate(1, size=128)[0]


@pytest.fixture(scope="module")
def model(sample):
    return ink.train([sample], steps=10, cell=4)


def frame(explorer, **look):
    return explorer.answer({"action": "frame", "box": explorer.field.box, "side": 200, "look": look})


def tinted(explorer, name, **options):
    return (np.array(explorer.picture(**options)) == TINTS[name]).all(axis=2)


@pytest.mark.parametrize(("azimuth", "facing"), [(0, (26, 30)), (90, (30, 34)), (180, (34, 30)), (270, (30, 26))])
def test_the_side_of_a_bump_that_faces_the_lamp_is_bright(azimuth, facing):
    y, x = np.indices((61, 61)) - 30
    light = ink.raking_light(ink.Heightmap(np.exp(-(x**2 + y**2) / 32) + 3 * x, 1), azimuth=azimuth)
    assert light[facing] > 0.5 > light[60 - facing[0], 60 - facing[1]]


def test_a_picture_has_the_files_orientation_and_true_proportions():
    heights = np.random.default_rng(0).normal(size=(40, 120))
    heights[:10, :30] = np.nan
    holes = tinted(ink.Explorer(ink.Heightmap(heights, (3, 1))), "hole", side=240)
    assert holes.shape == (240, 240)
    assert holes[:60, :60].all() and holes.sum() == 60 * 60


@pytest.mark.parametrize("heights", [np.zeros((2, 2)), np.full((3, 500), 7.0), np.diag([3e38, np.nan, 1, 1, 1])])
def test_odd_maps_can_be_shown(heights):
    explorer = ink.Explorer(ink.Heightmap(heights, 1))
    explorer.profile((0, 0), (2, 2))
    assert frame(explorer, colours="height", bin_um=0.5)["image"]["jpeg"].startswith(b"\xff\xd8")


def test_a_profile_follows_a_plane_and_has_gaps_at_holes_and_off_the_map():
    y, x = (np.indices((50, 80)) + 0.5) * np.array([2, 0.5])[:, None, None]
    heights = 3 * x - y
    heights[:, 40] = np.nan
    table = ink.height_profile(ink.Heightmap(heights, (2, 0.5)), (5, 10), (45, 40))
    measured = table.dropna().query("x < 39.7")
    assert np.allclose(measured["height"], 3 * measured["x"] - measured["y"])
    assert table["distance"].iloc[-1] == pytest.approx(50)
    assert table["height"].isna().equals(table["x"].between(19.75, 20.75, "neither") | (table["x"] > 40))


@pytest.mark.parametrize("instrument", [Instrument(3), Instrument(4, 1.5), Instrument(7, 0.3)])
def test_the_heights_on_show_are_those_that_the_study_would_use(sample, instrument):
    whole = instrument.measure(sample.heightmap).heights
    seen = relief_of(sample.heightmap).seen(Window.on((30, 20, 70, 50), 200), instrument)
    (top, left), (rows, columns) = seen.corner, seen.values.shape
    assert np.allclose(seen.values, whole[top : top + rows, left : left + columns], atol=1e-4)


def test_the_prediction_on_show_is_the_models(sample, model):
    explorer = ink.Explorer(sample, model)
    expected = model.predict(sample.heightmap)
    threshold = float(np.median(expected))
    explorer.show(prediction=1, label=0, threshold=threshold)
    assert np.array_equal(tinted(explorer, "prediction", side=128), expected > threshold)
    assert frame(explorer, factor=4, bin_um=2.8)["preview"] is None
    coarse = ink.degrade(sample.heightmap, 4, binned=True)
    assert np.array_equal(explorer.prediction(), model.predict(coarse, allow_coarse=True))


def test_a_large_maps_prediction_is_called_a_preview_until_it_is_whole(sample, model):
    heightmap = replace(sample.heightmap, heights=np.tile(sample.heightmap.heights, (4, 5)))
    explorer = ink.Explorer(heightmap, model)
    assert frame(explorer)["preview"]
    assert np.array_equal(explorer.prediction(), model.predict(heightmap))
    assert explorer.answer({"action": "poll"})["preview"] is None
    assert frame(explorer)["preview"] is None
    assert frame(explorer, factor=2)["preview"]


@pytest.mark.parametrize("change", ["slider", "model", "training"])
def test_a_running_prediction_that_nobody_wants_is_stopped(sample, model, change, monkeypatch):
    explorer, started, changed = ink.Explorer(sample, model), Event(), Event()
    predict = ink.Detector.predict

    def held_up(*arguments, **options):
        started.set()
        changed.wait(60)
        return predict(*arguments, **options)

    monkeypatch.setattr(ink.Detector, "predict", held_up)
    running = explorer.predictor.whole(Instrument())
    assert started.wait(60)
    acts = {"slider": lambda: explorer.show(bin_um=1), "model": lambda: explorer.set_model(model)}
    acts.get(change, explorer.trainer)()
    changed.set()
    assert isinstance(running.future.exception(60), CancelledError)
    explorer.show(bin_um=0)
    assert np.array_equal(explorer.prediction(), model.predict(sample.heightmap))


def test_training_ignores_what_unknown_pixels_would_have_been(sample):
    known = np.indices(sample.mask.shape)[1] < 70
    predictions = []
    for hidden in (False, True):
        explorer = ink.Explorer(replace(sample, mask=np.where(known, sample.mask, hidden), known=known))
        explorer.train(steps=5)
        predictions.append(explorer.prediction())
    assert np.array_equal(*predictions)


def test_two_strokes_find_the_rest_of_the_ink():
    heights = np.random.default_rng(0).normal(size=(128, 128))
    heights[:, :50] *= 0.3
    explorer = ink.Explorer(ink.Heightmap(heights, 1))
    explorer.paint("ink", [(25, 10), (25, 60)], 15)
    with pytest.raises(InputError, match="Paint some papyrus"):
        explorer.train()
    explorer.paint("papyrus", [(90, 10), (90, 60)], 15)
    explorer.train(steps=40)
    found = explorer.prediction()[80:] > 0.5
    assert found[:, :40].mean() > 0.8 and found[:, 70:].mean() < 0.25
    explorer.show(factor=2)
    assert explorer.train(steps=1).pixel_size == (2, 2)


def test_a_map_too_coarse_for_the_model_is_refused(sample, model):
    with pytest.raises(InputError, match="too coarse"):
        ink.Explorer(replace(sample.heightmap, pixel_size=5), model)


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("show", {"lamp": 3}, "azimuth"),
        ("show", {"factor": 2.5}, "whole number"),
        ("show", {"threshold": 2}, "from 0 to 1"),
        ("show", {"threshold": "high"}, "number"),
        ("show", {"elevation": 0}, "elevation"),
        ("show", {"bin_um": -1}, "bin_um"),
        ("zoom", {"box": (5, 5, 1, 9)}, "x0 < x1"),
        ("profile", {"start": (0, np.nan), "end": (1, 1)}, "pairs of numbers"),
        ("paint", {"paint": "soot", "points": (1, 1), "radius": 1}, "papyrus"),
        ("paint", {"paint": "ink", "points": (1, 1)}, "radius"),
        ("set_photo", {"photo": np.zeros(5)}, "photograph"),
        ("set_model", {"model": "ink.safetensors"}, "load_model"),
        ("prediction", {}, "no model"),
        ("save", {}, "Nothing is painted"),
    ],
)
def test_bad_arguments_are_named_and_change_nothing(sample, method, arguments, message):
    explorer = ink.Explorer(sample.heightmap)
    before = frame(explorer)
    with pytest.raises(InputError, match=message):
        getattr(explorer, method)(**arguments)
    assert frame(explorer) == before
