from dataclasses import replace

import numpy as np
import pytest

from scrollkit import winding
from scrollkit.winding.algorithms.fringe import slipped_inward
from scrollkit.winding.data.solution import layers_of


@pytest.mark.parametrize("direction", [1, -1])
def test_a_clump_that_slipped_inward_is_found_and_a_ragged_start_is_left_alone(direction):
    graph = winding.simulate(2000, turns=4, errors="none", direction=direction)
    outward = direction * graph.labels.angle - (direction * graph.labels.angle).min()
    solution = winding.solve(graph)
    pushed = abs(outward - 100) < 2
    found = slipped_inward(graph, replace(solution, angle=solution.angle - 360 * direction * pushed))
    assert pushed.any() and np.array_equal(found, pushed)

    ragged = graph.subgraph((outward > 200) | (graph.height < np.quantile(graph.height, 0.2)))
    assert not slipped_inward(ragged, winding.solve(ragged)).any()


def with_scraps(graph, count):
    """The graph with further patches 60 degrees ahead of the sheet's start, each held by two sure edges."""
    truth, firsts = graph.labels.angle, np.argsort(np.where(graph.labels.sound, -graph.labels.angle, np.inf))[:2]
    scraps, angle = graph.num_nodes + np.arange(count), truth[firsts[0]] + 60
    edges = np.column_stack([np.repeat(scraps, 2), np.tile(firsts, count)])
    return winding.PatchGraph(
        np.vstack([graph.edges, edges]),
        np.r_[graph.offset, truth[edges[:, 1]] - angle],
        np.r_[graph.certainty, np.ones(len(edges))],
        np.r_[graph.same_block, np.zeros(len(edges), bool)],
        np.r_[graph.angle, np.full(count, (angle + 180) % 360 - 180)],
        direction=graph.direction,
    )


@pytest.mark.parametrize(("errors", "count", "layer"), [("easy", 1, -1), ("easy", 5, 0), ("none", 1, 0)])
def test_only_a_lone_scrap_in_a_noisy_scroll_is_a_false_start(errors, count, layer):
    solution = winding.solve(with_scraps(winding.simulate(2000, turns=4, errors=errors), count))
    assert (solution.layer[-1], solution.noisy[-1]) == (layer, layer < 0)


@pytest.mark.parametrize("name", ["seven_a", "seven_b", "hard"])
def test_layers_start_where_the_sheet_does(data, name):
    graph = winding.read_graph(data / "winding/simulated" / f"{name}.npz")
    sound, solution = graph.labels.sound, winding.solve(graph)
    assert (solution.layer == layers_of(graph.labels.angle, sound, -1))[sound].mean() > winding.accuracy(
        graph, solution
    ) - 0.03
