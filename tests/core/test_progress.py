from itertools import count
from types import SimpleNamespace

from scrollkit.core import progress


def test_each_item_comes_once_although_the_bar_starts_midway(monkeypatch):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=count().__next__))
    assert list(progress.progress(range(10), "Counting")) == list(range(10))
    assert list(progress.progress(iter(range(10)), "Counting")) == list(range(10))
