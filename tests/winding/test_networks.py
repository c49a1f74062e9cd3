from copy import deepcopy

import numpy as np
import pytest
import torch
import torch_geometric.nn as pyg
from scipy.spatial import KDTree

from scrollkit import InputError
from scrollkit.winding.algorithms.edgeconv import EdgeConv, nearest_neighbour_edges
from scrollkit.winding.algorithms.networks import ARCHITECTURES, DGCNN, EdgeJudge, GraphNetwork


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def stock_dgcnn(ours):
    convs = torch.nn.ModuleList(pyg.EdgeConv(deepcopy(conv.nn)) for conv in ours.convs)
    stock = torch.nn.ModuleDict({"convs": convs, "mlp": deepcopy(ours.mlp)})
    stock.load_state_dict(ours.state_dict())
    return stock


@pytest.mark.parametrize("case", ["random", "ties", "several blocks", "hub"])
def test_dgcnn_has_the_outputs_and_gradients_of_stock_pyg(case):
    nodes = 6000 if case == "several blocks" else 60
    x, edge_index = torch.randn(nodes, 3).double(), torch.randint(nodes - 5, (2, 4 * nodes))
    if case == "ties":
        x, edge_index = x[torch.arange(nodes) % 4], edge_index.repeat(1, 2)
    if case == "several blocks":
        edge_index[1] = torch.arange(4 * nodes) // 4
    if case == "hub":
        edge_index[1, :100] = 0
    x.requires_grad_()
    ours = DGCNN(3, 8, 2, num_layers=1 if case == "ties" else 5).double().eval()
    stock, hidden = stock_dgcnn(ours), x
    for conv in stock.convs:
        hidden = conv(hidden, edge_index)
    results = []
    for network, output in ((ours, ours(x, edge_index)), (stock, stock.mlp(hidden))):
        results.append([output, *torch.autograd.grad(output.square().sum(), [x, *network.parameters()])])
    torch.testing.assert_close(*results)


def test_gradients_of_edge_features_match_finite_differences():
    layer, edge_index = EdgeConv(2, 3, edge_channels=2).double(), torch.randint(8, (2, 20))
    names, weights = zip(*layer.named_parameters(), strict=True)

    def run(x, edge_attr, *weights):
        return torch.func.functional_call(layer, dict(zip(names, weights, strict=True)), (x, edge_index, edge_attr))

    inputs = [torch.randn(rows, 2).double().requires_grad_() for rows in (8, 20)]
    assert torch.autograd.gradcheck(run, (*inputs, *weights))


def test_a_graph_without_edges_gives_zeros():
    assert not EdgeConv(2, 3)(torch.randn(4, 2), torch.zeros(2, 0, dtype=torch.long)).any()


@pytest.mark.parametrize("options", [{}, {"neighbours": 4}, {"jumping_knowledge": True}])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_edge_features_reach_every_model_and_the_order_of_nodes_does_not(architecture, options):
    x, edge_index, edge_attr = torch.randn(30, 4), torch.randint(30, (2, 90)), torch.randn(90, 3, requires_grad=True)
    network = GraphNetwork(architecture, 4, 8, 2, num_layers=2, edge_channels=3, **options).eval()
    output = network(x, edge_index, edge_attr)
    output.square().sum().backward()
    assert (edge_attr.grad.abs().sum(0) > 0).all()
    assert all(weights.grad is not None for weights in network.parameters())
    order = torch.randperm(30)
    torch.testing.assert_close(network(x[order], order.argsort()[edge_index], edge_attr), output[order])
    with pytest.raises(InputError, match="edge_attr"):
        network(x, edge_index)


def test_the_dynamic_dgcnn_ignores_the_given_edges_and_shows_each_layer():
    x, (one, other) = torch.randn(300, 3), torch.randint(300, (2, 2, 500))
    network = DGCNN(3, 8, 2, neighbours=5).eval()
    torch.testing.assert_close(network(x, one), network(x, other))
    assert [layer.shape for layer in network.embeddings(x, one)] == [(300, 8)] * 5
    assert not torch.equal(network.train()(x, one), network(x, one)), "dropout acts in training"


def test_nearest_neighbours_match_a_tree_search_far_from_the_origin():
    points = torch.randn(300, 3) + 1000
    found = nearest_neighbour_edges(points, 5)[0].view(300, 5)
    np.testing.assert_array_equal(np.sort(found), np.sort(KDTree(points).query(points, 5)[1]))


def test_an_edge_seen_from_its_other_end_has_the_opposite_error():
    judge, x, edge_attr = EdgeJudge(4, 2), torch.randn(2, 4), torch.randn(2, 2)
    edge_index = torch.tensor([[0, 1], [1, 0]])
    torch.testing.assert_close(judge(x, edge_index, edge_attr), judge(x, edge_index.flip(1), edge_attr.flip(0)).flip(1))
