"""Work that was stopped goes on from its checkpoint, and ends as if it had never been stopped."""

import subprocess
import sys
from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

from scrollkit import InputError, ink, winding, words
from scrollkit.core.checkpoints import Checkpoint, digest_of
from scrollkit.core.learner import Learner
from scrollkit.core.store import save_arrays
from scrollkit.winding.workflows import ablation
from scrollkit.words.algorithms import engines
from scrollkit.words.formats.word_table import write_word_table
from scrollkit.words.workflows import describing, indexing


class Dropped(Exception):
    """Stands for the end of the runtime."""


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    """Checkpoints are written at every step, and not at the end of a failed block, which a kill wouldn't reach."""
    monkeypatch.setattr(Checkpoint, "is_due", lambda self, interval_s=0: self.path is not None)
    finish = Checkpoint.__exit__
    monkeypatch.setattr(
        Checkpoint, "__exit__", lambda self, error, *_: None if error is Dropped else finish(self, error)
    )


@pytest.fixture
def stop(monkeypatch):
    """`stop(owner, name, at)` makes one call of a function fail, and gives the list of its calls."""

    def install(owner, name, at=None, error=Dropped):
        original, numbers, calls = getattr(owner, name), count(1), []

        def counted(*arguments, **options):
            if next(numbers) == at:
                raise error
            calls.append(name)
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, staticmethod(counted) if name == "compare" else counted)
        return calls

    return install


@pytest.fixture(scope="module")
def samples():
    return ink.simulate(2, size=64)


@pytest.fixture(scope="module")
def graph():
    return winding.simulate(500, turns=4, seed=1)


@pytest.fixture(scope="module")
def book():
    return words.simulate(3, lines=2)


def assert_same_weights(a, b):
    torch.testing.assert_close(a.network.state_dict(), b.network.state_dict(), rtol=0, atol=0)


def assert_same_index(a, b):
    np.testing.assert_array_equal(a.neighbours, b.neighbours)
    np.testing.assert_array_equal(a.similarities, b.similarities)
    np.testing.assert_equal(a.engine.arrays, b.engine.arrays)


def test_an_ink_training_resumes_between_two_checks(samples, stop, tmp_path):
    whole, path = ink.train(samples, steps=30), tmp_path / "ink.checkpoint"
    steps = stop(Learner, "step", at=17)
    with pytest.raises(Dropped):
        ink.train(samples, steps=30, checkpoint=path)
    for _ in range(2):  # A finished checkpoint gives the model with no further step.
        resumed = ink.train(samples, steps=30, checkpoint=path)
        assert_same_weights(resumed, whole)
        pd.testing.assert_frame_equal(resumed.curve, whole.curve)
        assert len(steps) == whole.curve.step.max()


def test_a_winding_training_resumes_with_its_dropout(graph, stop, tmp_path):
    options = {"task": "layer", "features": "basic", "dropout": 0.5, "steps": 20}
    whole, steps = winding.train(graph, **options), stop(Learner, "step", at=12)
    with pytest.raises(Dropped):
        winding.train(graph, **options, checkpoint=tmp_path)
    resumed = winding.train(replace(graph, source=tmp_path / "moved.npz"), **options, checkpoint=tmp_path)
    assert_same_weights(resumed, whole)
    pd.testing.assert_frame_equal(resumed.history, whole.history)
    assert len(steps) == 20


@pytest.fixture(scope="module")
def whole_index(book):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(indexing, "_SAMPLE", 30)
        return words.build_index(book, steps=8)


@pytest.mark.parametrize(
    ("owner", "name", "at"),
    [
        (describing, "_prepare_page", 3),
        (Learner, "step", 4),
        (Learner, "step", 6),
        (engines.ColumnEngine, "describe", 1),
    ],
)
def test_an_index_resumes_in_each_stage(book, whole_index, stop, tmp_path, monkeypatch, owner, name, at):
    monkeypatch.setattr(indexing, "_SAMPLE", 30)
    monkeypatch.setattr("scrollkit.core.parallel.cpu_count", lambda: 1)
    stop(owner, name, at)
    pages, steps = stop(describing, "_prepare_page"), stop(Learner, "step")
    with pytest.raises(Dropped):
        words.build_index(book, steps=8, checkpoint=tmp_path / "index.checkpoint")
    assert_same_index(words.build_index(book, steps=8, checkpoint=tmp_path / "index.checkpoint"), whole_index)
    assert len(pages) + len(steps) == 3 + 10 + (name != "describe")  # Only the call that failed is made again.


def test_a_finished_index_is_not_compared_again(book, stop, tmp_path):
    first = words.build_index(book, engine="quick", checkpoint=tmp_path)
    stop(engines.ColumnEngine, "compare", at=1)
    assert_same_index(words.build_index(book.without_text(), engine="quick", checkpoint=tmp_path), first)


def test_an_index_cut_short_by_ctrl_c_is_not_taken_for_the_whole(book, whole_index, stop, tmp_path, monkeypatch):
    monkeypatch.setattr(indexing, "_SAMPLE", 30)
    stop(Learner, "step", at=4, error=KeyboardInterrupt)
    with pytest.warns(UserWarning, match="Interrupted"):
        words.build_index(book, steps=8, checkpoint=tmp_path)
    assert_same_index(words.build_index(book, steps=8, checkpoint=tmp_path), whole_index)


def test_a_transcription_resumes_its_index_and_tidies_up(book, stop, tmp_path, monkeypatch):
    monkeypatch.setattr("scrollkit.core.parallel.cpu_count", lambda: 1)
    pages = stop(describing, "_prepare_page", at=3)
    with pytest.raises(Dropped):
        words.Transcription(tmp_path / "work.sqlite", book, index="quick")
    with words.Transcription(tmp_path / "work.sqlite", book, index="quick"):
        assert len(pages) == 3
    assert [path.name for path in tmp_path.iterdir()] == ["work.sqlite"]


def test_an_ablation_keeps_its_finished_runs_and_no_half_run(graph, stop, tmp_path):
    configs = [winding.NetworkConfig("layer", features="basic", steps=20)]
    options = {"unseen": winding.simulate(300, turns=3, seed=2), "seeds": 2, "workers": 1}
    whole = winding.ablate(graph, configs, **options)
    stop(Learner, "step", at=35, error=KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        winding.ablate(graph, configs, **options, checkpoint=tmp_path)
    runs = stop(ablation, "train")
    resumed = winding.ablate(graph, configs, **options, checkpoint=tmp_path)
    pd.testing.assert_frame_equal(resumed.drop(columns="seconds"), whole.drop(columns="seconds"))
    assert len(runs) == 1


def test_other_work_is_refused_and_left_alone(samples, tmp_path):
    ink.train(samples, steps=1, checkpoint=(path := tmp_path / "ink.checkpoint")).save(model := tmp_path / "model")
    (notes := tmp_path / "notes.txt").write_text("my notes")
    save_arrays(later := tmp_path / "later", {}, {}, kind="checkpoint", version=99)
    (torn := tmp_path / "torn").write_bytes(path.read_bytes()[:-100])
    relabelled = [replace(samples[0], mask=~samples[0].mask), samples[1]]
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for data, options in [(samples, {"steps": 2}), (samples, {"steps": 1, "seed": 1}), (relabelled, {"steps": 1})]:
        with pytest.raises(InputError, match="other data, other settings"):
            ink.train(data, **options, checkpoint=path)
    for file, message in [(model, "ink model"), (notes, "another format"), (later, "later"), (torn, "damaged")]:
        with pytest.raises(InputError, match=f"{message}.*left as it is"):
            ink.train(samples, steps=1, checkpoint=file)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_checkpoint_of_an_index_belongs_to_the_images_content(book, tmp_path):
    write_word_table(tmp_path / "book" / "words.csv", book)
    for page in book.pages:
        Image.fromarray(page.image()).save(tmp_path / "book" / f"{page.name}.png")
    path = tmp_path / "index.checkpoint"
    words.build_index(words.read_manuscript(tmp_path / "book"), engine="quick", checkpoint=path)
    moved = words.read_manuscript((tmp_path / "book").rename(tmp_path / "moved"))
    words.build_index(moved, engine="quick", checkpoint=path)
    moved.pages[0].source.write_bytes(moved.pages[1].source.read_bytes())
    with pytest.raises(InputError, match="other data"):
        words.build_index(moved, engine="quick", checkpoint=path)


def test_a_disk_that_fails_is_refused_at_first_but_later_costs_no_work(tmp_path):
    (blocked := tmp_path / "drive").write_text("a file where a folder should be")
    with pytest.raises(InputError, match="can't be written"):
        Checkpoint(blocked / "checkpoint").keep("stage", 1)
    with pytest.warns(UserWarning, match="goes on"), Checkpoint(path := tmp_path / "checkpoint") as checkpoint:
        checkpoint.keep("stage", 1)
        path.unlink()
        path.mkdir()
        assert checkpoint.once("next stage", lambda: 2) == 2


def test_values_that_differ_have_different_digests():
    large = np.zeros(5000)
    changed = np.where(np.arange(5000) == 2500, 1.0, large)
    values = [large, changed, large.reshape(50, 100), large.view(int), [[1], 2], [1, [2]], [1, 2], [12], "12", None]
    assert len({digest_of(value) for value in [*values, large.astype(object), changed.astype(object)]}) == 12


def test_ctrl_c_leaves_the_commands_checkpoint_for_the_next_run(scrollkit, samples, stop, tmp_path, monkeypatch):
    monkeypatch.setattr(ink, "read_samples", lambda *_, **__: samples)
    command = "ink", "train", tmp_path / "maps", "-o", tmp_path / "ink.safetensors", "--steps", 10
    steps = stop(Learner, "step", at=6, error=KeyboardInterrupt)
    with pytest.warns(UserWarning, match="Interrupted"):
        assert "Run the same command again" in scrollkit(*command).output
    assert "Going on" in scrollkit(*command).output
    assert len(steps) == 10 and [path.name for path in tmp_path.iterdir()] == ["ink.safetensors"]


# The process kills itself without any clean-up, as SIGKILL does on POSIX, once its checkpoint has been written.
KILLED = """
import psutil
from scrollkit.cli.main import main
from scrollkit.core.checkpoints import Checkpoint

write = Checkpoint._write
Checkpoint._write = lambda self, **how: (write(self, **how), psutil.Process().kill())
main()
"""


def test_a_killed_command_resumes(scrollkit, graph, stop, tmp_path):
    winding.write_graph(tmp_path / "graph.npz", graph)
    command = ["winding", "train", tmp_path / "graph.npz", "--task", "layer", "--features", "basic", "--steps", "20"]
    command += ["-o", tmp_path / "model"]
    assert subprocess.run([sys.executable, "-c", KILLED, *command], check=False).returncode not in (0, 1, 2)
    assert len(list(tmp_path.glob("model.checkpoints/*"))) == 1
    whole = winding.train(winding.read_graph(tmp_path / "graph.npz"), "layer", features="basic", steps=20)
    steps = stop(Learner, "step")
    assert scrollkit(*command).exit_code == 0
    assert_same_weights(winding.load_model(tmp_path / "model"), whole)
    assert len(steps) == 19 and not (tmp_path / "model.checkpoints").exists()
