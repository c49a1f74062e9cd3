from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import average_precision_score

from scrollkit import InputError, ink
from scrollkit.ink.algorithms.crops import Cropper, LabelledCells
from scrollkit.ink.algorithms.training import RECIPES
from scrollkit.ink.algorithms.unet import UNet, predict_tiled


def test_simulation_is_seeded_and_says_so():
    once, again, other = (ink.simulate(1, size=48, seed=seed)[0] for seed in (1, 1, 2))
    np.testing.assert_array_equal(once.heightmap.heights, again.heightmap.heights)
    assert (once.mask != other.mask).any()
    assert "simulated" in repr(once)


def test_held_out_ink_is_found(model, samples):
    for sample in samples[4:]:
        scores = ink.score(model.predict(sample.heightmap), sample)
        assert scores["dice"] > scores["all_ink_dice"] + 0.3


def test_another_trace_is_found_and_none_is_not():
    def held_out(trace):
        maps = ink.simulate(6, size=128, trace=trace)
        # Letters lie in the middle of their maps, which would be a clue.
        if trace == "none":
            shifts = np.random.default_rng(0).integers(128, size=(6, 2))
            maps = [
                replace(one, mask=np.roll(one.mask, shift, (0, 1))) for one, shift in zip(maps, shifts, strict=True)
            ]
        model = ink.train(maps[:3], steps=60)
        return np.mean(
            [ink.score(model.predict(one.heightmap), one)["average_precision"] - one.mask.mean() for one in maps[3:]]
        )

    assert held_out("raised") > 0.4
    assert abs(held_out("none")) < 0.1


def test_tilt_offset_unit_and_spikes_change_little(model, samples):
    heightmap = samples[5].heightmap
    y, x = np.mgrid[:128, :128]
    plain = model.predict(heightmap)
    moved = model.predict(replace(heightmap, heights=1e-6 * (heightmap.heights + 9 * x - 4 * y + 1e5)))
    np.testing.assert_allclose(moved, plain, atol=1e-3)
    spiked = heightmap.heights + 1e4 * (np.random.default_rng(0).random(x.shape) < 0.005)
    assert ((model.predict(replace(heightmap, heights=spiked)) > 0.5) == (plain > 0.5)).mean() > 0.97


def test_tiles_leave_no_seam():
    torch.manual_seed(0)
    network, cells = UNet(3, RECIPES["compact"].widths).eval(), 100 * torch.randn(150, 131, 3)
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=0.2)
    torch.testing.assert_close(predict_tiled(network, cells, 50), predict_tiled(network, cells, 999), atol=1e-4, rtol=0)


def test_finer_maps_are_resampled_and_coarser_refused(model, samples):
    sample = samples[5]
    finer = ink.Heightmap(sample.heightmap.heights.repeat(2, 0).repeat(3, 1), (0.7 / 2, 0.7 / 3))
    probability = model.predict(finer)
    assert probability.shape == finer.shape
    assert ((probability[::2, 1::3] > 0.5) == (model.predict(sample.heightmap) > 0.5)).mean() > 0.95
    coarse = ink.degrade(sample.heightmap, 4)
    with pytest.raises(InputError, match=r"2\.8 µm, too coarse.*0\.7 µm"):
        model.predict(coarse)
    assert model.predict(coarse, allow_coarse=True).shape == coarse.shape


def test_a_model_file_repeats_the_prediction(model, samples, tmp_path):
    model.save(tmp_path / "model.safetensors")
    loaded = ink.load_model(tmp_path / "model.safetensors")
    np.testing.assert_array_equal(loaded.predict(samples[5].heightmap), model.predict(samples[5].heightmap))
    assert repr(loaded) == repr(model)


def test_unlabelled_pixels_are_skipped_and_training_repeats(samples):
    known = np.tri(128, dtype=bool)
    partly = [replace(sample, known=known) for sample in samples[:2]]
    spoilt = [replace(sample, mask=sample.mask ^ ~known) for sample in partly]
    first, second = (ink.train(maps, steps=4).predict(samples[0].heightmap) for maps in (partly, spoilt))
    np.testing.assert_array_equal(first, second)
    assert ink.score(first, partly[0]) == ink.score(first, spoilt[0])


def test_the_large_size_with_the_papers_preprocessing():
    maps = ink.simulate(2, size=32)
    model = ink.train(maps, size="large", preprocessing="paper", steps=1)
    assert sum(weights.numel() for weights in model.network.parameters()) > 10_000_000
    assert np.isfinite(model.predict(maps[0].heightmap)).all()


def test_flips_turn_each_cells_pixels_too(monkeypatch):
    monkeypatch.setattr("scrollkit.ink.algorithms.crops._WARPED_SHARE", 0)
    image = np.add.outer(100 * np.arange(8.0), np.arange(8.0)) + 1
    cells = torch.tensor(image.reshape(4, 2, 4, 2).swapaxes(1, 2).reshape(4, 4, 4))
    ones = np.ones((4, 4), np.float32)
    crops = torch.pixel_shuffle(Cropper([LabelledCells(cells, ones, ones)], 4, 2, True, 0).batch(60)[0], 2)[:, 0]
    seen = {tuple((crop / crop.min()).round().flatten().tolist()) for crop in crops}
    assert seen == {tuple(np.rot90(side, turns).ravel()) for side in (image, image.T) for turns in range(4)}


def test_bad_training_input(samples):
    with pytest.raises(InputError, match="one or more samples"):
        ink.train([])
    with pytest.raises(InputError, match="some ink and some papyrus"):
        ink.train([replace(samples[0], mask=np.zeros((128, 128), bool))])


def test_scores(samples):
    sample = samples[0]
    probability = (0.3 * sample.mask + 0.7 * np.random.default_rng(0).random((128, 128))).astype(np.float32)
    scores, share, found = ink.score(probability, sample), sample.mask.mean(), probability > 0.5
    assert scores["dice"] == pytest.approx(2 * (found & sample.mask).sum() / (found.sum() + sample.mask.sum()))
    assert scores["all_ink_dice"] == pytest.approx(2 * share / (1 + share))
    assert scores["average_precision"] == pytest.approx(
        average_precision_score(sample.mask.ravel(), probability.ravel()), abs=1e-4
    )


def test_views_keep_the_files_orientation(model, samples):
    sample = replace(samples[5], photo=np.zeros((128, 128, 3), np.uint8))
    relief, found = ink.plot_relief(sample), ink.plot_prediction(sample, model.predict(sample.heightmap), photo=False)
    assert [trace.type for trace in relief.data] == ["surface", "contour", "image"]
    assert relief.layout.scene.yaxis.autorange == "reversed"
    assert all(axis.autorange == "reversed" for figure in (relief, found) for axis in figure.select_yaxes())
    np.testing.assert_array_equal(found.data[2].z, sample.mask)
    assert "Simulated" in found.layout.title.text


def test_commands(scrollkit, write_folder, samples, tmp_path):
    folder, model = write_folder(tmp_path / "maps", samples[:3]), tmp_path / "model.safetensors"
    scan = folder / "data" / samples[2].group / f"{samples[2].name}.txt"
    assert "0.5 µm in y, 0.7 µm in x" in scrollkit("ink", "info", scan, "--pixel-size", "0,5x0.7").output
    trained = scrollkit("ink", "train", folder, "-o", model, "--steps", 3, "--hold-out", samples[2].group)
    assert f"Held out {samples[2].name}: Dice" in trained.output
    assert scrollkit("ink", "predict", model, folder, "-o", folder).output.count("was trained on") == 2
    assert scan.with_name(f"{samples[2].name}_ink.png").exists()
    assert len(ink.read_samples(folder)) == 3
    scrollkit("ink", "predict", model, scan, "-o", tmp_path / "p.npy")
    assert np.load(tmp_path / "p.npy").shape == (128, 128)
    refused = scrollkit("ink", "predict", model, scan, "-o", scan.with_name(f"{samples[2].name}_label.png"))
    assert (refused.exit_code, "overwrite" in refused.output) == (2, True)
