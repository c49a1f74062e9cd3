from dataclasses import replace

import numpy as np
import pytest

from scrollkit import InputError, winding

VIEWS = ["plot_scroll", "plot_section", "plot_unrolled", "plot_unrolling"]


@pytest.fixture(scope="module")
def solved():
    graph = winding.simulate(1500, turns=4, errors="easy")
    return graph, winding.solve(graph)


@pytest.mark.parametrize("view", VIEWS)
def test_views_sample_and_say_so(solved, view):
    graph, solution = solved
    for colour in ("layer", "confidence", "noise"):
        figure = getattr(winding, view)(graph, solution, colour, most=100)
        assert "Simulated data. A sample of 100 of" in figure.layout.title.text
        points = figure.data[0]
        np.testing.assert_allclose(points.marker.color, getattr(solution, colour)[points.customdata], atol=1e-6)
    figure = getattr(winding, view)(replace(graph, centroid=None), solution, graph.height, name="<b>z")
    assert "idealised" in figure.layout.title.text
    assert "<b>" not in figure.data[0].hovertemplate


def test_a_section_lies_at_its_height(solved):
    graph, solution = solved
    patches = winding.plot_section(graph, solution, height=300, thickness=100).data[0].customdata
    assert patches.tolist() == np.flatnonzero(abs(graph.height - 300) <= 50).tolist()
    with pytest.raises(InputError, match="runs from"):
        winding.plot_section(graph, solution, height=1e6)


def test_unrolling_ends_flat_and_in_order(solved):
    graph, solution = solved
    figure = winding.plot_unrolling(graph, solution, steps=5)
    first, last, outward = figure.frames[0].data[0], figure.frames[-1].data[0], np.argsort(-solution.angle)
    assert np.ptp(first.z) > 300
    assert not last.z.any()
    assert (np.diff(last.x[outward]) <= 0).all()
    assert (np.diff(winding.plot_unrolled(graph, solution).data[0].x[outward]) >= 0).all()


def test_another_graphs_solution_is_refused(solved):
    with pytest.raises(InputError, match="another graph"):
        winding.plot_scroll(winding.simulate(500, turns=3), solved[1])
