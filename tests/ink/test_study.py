import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import tifffile
from sklearn.model_selection import KFold

from scrollkit import InputError, ink
from scrollkit.ink.algorithms import trial
from scrollkit.ink.algorithms.baselines import fit_roughness, missing_pixel_control
from scrollkit.ink.algorithms.design import design
from scrollkit.ink.algorithms.statistics import coarsest_pixel
from scrollkit.ink.data.study import FACTORS

MAPS = ink.simulate(4, size=48, groups=2)
TINY = {"factors": (1, 2, 4), "folds": 2, "steps": 1, "workers": 1}


@pytest.fixture
def trainings(monkeypatch, model):
    """Records each training's samples, and hands out a ready model instead."""
    calls = []

    def train(samples, **options):
        calls.append({sample.name for sample in samples})
        return replace(model, pixel_size=samples[0].heightmap.pixel_size)

    monkeypatch.setattr(trial, "train", train)
    return calls


def test_the_papers_design_has_48_models():
    maps = [replace(MAPS[0], name=f"{number:02}", group=str(number % 3)) for number in range(14)]
    big = ink.Heightmap(np.zeros((256, 256)), 1)
    maps = [replace(sample, heightmap=big, mask=np.tri(256)) for sample in maps]
    planned = design(maps[::-1], FACTORS, 5)
    assert (len(planned.trials), planned.notes) == (48, ())
    expected = [val.tolist() for _, val in KFold(5, shuffle=True, random_state=12345).split(maps)]
    assert [sorted(map(int, one.held_out)) for one in planned.trials[:5]] == expected
    given = [replace(sample, fold=number % 5) for number, sample in enumerate(maps)]
    assert design(given, [1], 5).trials[0].held_out == ("00", "05", "10")
    assert {len({int(name) % 3 for name in one.held_out}) for one in design(maps, [2], 5, by_group=True).trials} == {1}


def test_each_sample_has_one_held_out_score_for_each_condition(trainings, tmp_path):
    study = ink.resolution_study(MAPS, tmp_path, **TINY)
    scores = pd.read_csv(tmp_path / "scores.csv")
    counts = scores.groupby(["experiment", "factor"])["sample"].agg(["size", "nunique"])
    assert len(counts) == 4 * 3 + 2
    assert (counts == 4).all(axis=None)
    for row in scores.query("experiment in ('matched', 'leave_one_group_out') and factor == 1").itertuples():
        assert row.sample not in trainings[row.fold]
    pd.testing.assert_series_equal(study.dice("matched")[0.7], study.dice("native_model")[0.7])
    assert scores[["dice", "all_ink_dice", "average_precision"]].notna().all(axis=None)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("All-ink Dice", "Friedman", "Held-out papyrus", "simulated maps"))
    reopened = ink.read_study(tmp_path)
    pd.testing.assert_frame_equal(reopened.scores, study.scores)
    assert (reopened.answer, len(reopened.examples)) == (study.answer, 2)


def test_a_study_resumes_but_only_its_own_results(trainings, tmp_path, monkeypatch):
    monkeypatch.setattr("scrollkit.ink.reports.study.write_report", lambda *_: None)
    monkeypatch.setattr("scrollkit.ink.reports.study._sections", lambda _: {})
    options, counted = TINY | {"factors": [2, 4]}, trial.train

    def interrupted(samples, **settings):
        if len(trainings) == 3:
            raise KeyboardInterrupt
        return counted(samples, **settings)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trial, "train", interrupted)
        ink.resolution_study(MAPS, tmp_path, **options)
    resumed = ink.resolution_study(MAPS, tmp_path, **options)
    assert len(trainings) == 4
    pd.testing.assert_frame_equal(resumed.scores, ink.resolution_study(MAPS, **options).scores)
    other_mask = [replace(MAPS[0], mask=MAPS[1].mask), *MAPS[1:]]
    for maps, change in ((other_mask, {}), (MAPS, {"steps": 2}), (MAPS, {"optics": ink.Optics(noise_um=0.1)})):
        trainings.clear()
        ink.resolution_study(maps, tmp_path, **options | change)
        assert len(trainings) == 4


def test_few_maps_in_one_group_from_the_command_line(scrollkit, write_folder, tmp_path):
    folder = write_folder(tmp_path / "maps", [replace(sample, group="one") for sample in MAPS[:2]])
    output = scrollkit(
        "ink", "study", folder, "-o", tmp_path / "out", "--factors", "1,32", "--steps", 1, "--workers", 1
    ).output
    for note in ("Left out factor 32", "Ran 2 folds, not 5", "Left out leave-one-papyrus-out", "Left out Friedman"):
        assert note in output
    with pytest.raises(InputError, match="two maps or more"):
        ink.resolution_study(MAPS[:1])


def test_rank_tests_on_a_perfect_decline():
    tests = ink.rank_tests(np.array([0.9, 0.7, 0.4]) * np.linspace(0.8, 1, 6)[:, None])
    assert (tests.friedman_chi2, tests.page_l, tests.page_p) == pytest.approx((12, 6 * 14, 6.0**-6))
    assert tests.pairs["holm_p"].tolist() == pytest.approx([3 * 2 / 2**6] * 3)
    assert ink.rank_tests(np.zeros((5, 3))).pairs["holm_p"].tolist() == [1, 1, 1]


@pytest.mark.parametrize("name", ["matched", "fixed_model"])
def test_the_papers_statistics(data, name):
    expected = json.loads((data / "ink/rank_tables.json").read_text(encoding="utf-8"))[name]
    tests = ink.rank_tests(expected["dice"])
    assert (tests.friedman_chi2, tests.page_l) == pytest.approx((expected["friedman_chi2"], expected["page_L"]))
    np.testing.assert_allclose([tests.friedman_p, tests.page_p], [expected["friedman_p"], expected["page_p_normal"]])
    np.testing.assert_allclose(tests.pairs[["p", "holm_p"]].T, [expected["wilcoxon_p"], expected["holm_p"]])


def test_the_answer_stops_at_the_first_failure():
    dice = pd.DataFrame({1.0: 0.9, 2.0: [0.6, 0.65, 0.72, 0.75, 0.8], 4.0: 0.5, 8.0: 0.9})
    answer = coarsest_pixel(dice, 0.4)
    assert (answer.pixel_um, answer.interval, answer.fails_at) == (2, (1, 2), 4)
    assert coarsest_pixel(dice / 2, 0.4).pixel_um is None
    assert "No coarser size was tested" in str(coarsest_pixel(dice + 0.3, 0.4))


@pytest.mark.parametrize(("trace", "strength"), [("smooth", 2), ("rough", 3)])
def test_the_roughness_baseline_learns_either_direction(trace, strength):
    *seen, unseen = ink.simulate(3, size=128, trace=trace, strength=strength)
    assert ink.score(fit_roughness(seen).predict(unseen.heightmap), unseen)["dice"] > 0.75


def test_holes_that_follow_the_ink_are_exposed():
    control = missing_pixel_control(replace(MAPS[0], heightmap=ink.Heightmap(np.where(MAPS[0].mask, np.nan, 0), 1)))
    assert (control["dice"], control["missing_in_ink"], control["missing_in_papyrus"]) == (1, 1, 0)


def test_nnunet_export_and_scoring(scrollkit, write_folder, tmp_path):
    folder, export = write_folder(tmp_path / "maps", MAPS), tmp_path / "export"
    assert scrollkit("ink", "export", folder, "-o", export, "--factors", "1,2", "--folds", 2).exit_code == 0
    maps, raw = ink.read_samples(folder), export / "nnUNet_raw/Dataset501_InkFactor1"
    assert json.loads((raw / "dataset.json").read_text())["numTraining"] == 4
    splits = json.loads((export / "nnUNet_preprocessed" / raw.name / "splits_final.json").read_text())
    assert [(len(split["train"]), len(split["val"])) for split in splits] == [(2, 2)] * 4
    with pytest.raises(InputError, match="is missing"):
        ink.score_nnunet(maps, export)
    for path in export.glob("inputs/[mn]*/*/*.tif"):
        case, factor = path.name.replace("_0000", ""), 48 // len(tifffile.imread(path))
        label = next(export.glob(f"nnUNet_raw/*Factor{factor}/labelsTr/{case}"))
        (export / "predictions" / path.parent.relative_to(export / "inputs") / case).write_bytes(label.read_bytes())
    assert (
        "Left out binned at factor 1"
        in scrollkit("ink", "study", folder, "--nnunet", export, "-o", tmp_path / "out").output
    )
    dice = ink.read_study(tmp_path / "out").dice()
    assert (dice[0.7] == 1).all()
    assert dice[1.4].between(0.75, 0.999).all()
    with pytest.raises(InputError, match="other maps"):
        ink.score_nnunet(maps[1:], export)
    with pytest.raises(InputError, match="new folder"):
        ink.export_nnunet(maps[1:], export)
