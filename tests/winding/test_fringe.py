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


@pytest.mark.parametrize("name", ["seven_a", "seven_b"])
def test_layers_start_where_the_sheet_does(data, name):
    graph = winding.read_graph(data / "winding/simulated" / f"{name}.npz")
    sound = graph.labels.sound
    assert (winding.solve(graph).layer == layers_of(graph.labels.angle, sound, -1))[sound].mean() > 0.93
