import math
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import torch
from lxml import html

from scrollkit.core import curves
from scrollkit.core.parallel import run_jobs
from scrollkit.core.training import fit


def train(**options):
    network = torch.nn.Linear(1, 1)
    options |= {"validate": lambda: {"validation_loss": 0.5, "accuracy": 0.75, "score": 1}}
    fit(network, lambda step: network.weight.square().sum(), steps=4, learning_rate=0.1, checks=2, **options)


@pytest.fixture
def notebook(monkeypatch):
    """A stand-in for the kernel's shell, in which every training counts as long. `shown` has what it was sent."""
    shell = SimpleNamespace(kernel=None, execution_count=1, shown=[])
    monkeypatch.setattr("IPython.get_ipython", lambda: shell)
    for way in ("display", "update"):
        record = lambda _, content, raw, way=way: shell.shown.append((way, content["text/html"]))  # noqa: E731
        monkeypatch.setattr(f"IPython.display.DisplayHandle.{way}", record)
    monkeypatch.setattr(curves, "_QUIET_S", 0)
    monkeypatch.setattr(curves.LiveCurves, "_handles", {})
    return shell


def test_a_cell_gets_one_picture_however_often_it_trains(notebook):
    train(), train()
    notebook.execution_count += 1
    train()
    assert [way for way, _ in notebook.shown].count("display") == 2
    text = html.fromstring(notebook.shown[-1][1]).text_content()
    assert "step 4 of 4" in text and "validation loss 0.5" in text and "accuracy 0.75" in text and "score" not in text


def test_nothing_is_drawn_where_nobody_watches(notebook, monkeypatch):
    train(watch=lambda curve: None)
    list(run_jobs(lambda _: train(), [0], "Study", workers=1))
    with ThreadPoolExecutor() as background:
        background.submit(train).result()
    with monkeypatch.context() as short:
        short.setattr(curves, "_QUIET_S", 3600)
        train()
    del notebook.kernel  # as in IPython's terminal
    train()
    assert notebook.shown == []


def test_the_picture_stays_small_and_whole_whatever_the_figures():
    long = [(step, 1 / step) for step in range(1, 100_000)]
    lines = {"loss": long, "inner_loss": [(5, math.nan)], "<b>": [(1, 2.0), (2, math.inf)]}
    drawn = curves.draw_curves("<i>", lines, 100_000)
    assert len(drawn) < 4000 and not any(part in drawn for part in ("nan", "inf", "<b>", "<i>"))
