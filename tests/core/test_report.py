import pandas as pd
import plotly.graph_objects as go

from scrollkit.core.report import write_report
from scrollkit.core.summary import Summarised
from scrollkit.core.theme import themed

MARKUP = "</script><b id=mine>"


def test_a_users_text_stays_text_in_a_report(tmp_path):
    blocks = [MARKUP, pd.DataFrame({MARKUP: [MARKUP]}), themed(go.Figure(go.Bar(x=[MARKUP], y=[1])), MARKUP)]
    write_report(tmp_path / "report.html", MARKUP, {MARKUP: blocks})
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<b id=mine>" not in page
    assert page.count("&lt;b id=mine&gt;") >= 6


def test_a_users_text_stays_text_in_a_summary():
    class Page(Summarised):
        def summary(self):
            return {"name": MARKUP}

    assert MARKUP in repr(Page())
    assert "&lt;b id=mine&gt;" in Page()._repr_html_()
