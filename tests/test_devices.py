"""The networks on a GPU. Without one, a stand-in shows the faults that come from mixing devices."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from scrollkit import InputError, ink, winding, words
from scrollkit.core import learner
from scrollkit.core.device import trainings_at_once
from scrollkit.ink.algorithms.unet import UNet
from scrollkit.winding.algorithms.edgeconv import nearest_neighbour_edges
from scrollkit.winding.algorithms.patch_network import PatchNetwork

CARD = torch.device("cuda", 0)
# CUDA lets these take tensors of both devices.
MAY_MIX = {"__getitem__", "__setitem__", "copy_", "__set__", "_has_compatible_shallow_copy_type"}


def on_card(tensor):
    return vars(tensor).get("on_card", False)


def is_cuda(value):
    return isinstance(value, str | torch.device) and str(value).startswith("cuda")


class StandInCard(TorchFunctionMode):
    """Computes on the CPU, but marks the tensors that would be on a card, and refuses what CUDA would refuse."""

    operations = 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), func.__name__
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        marked = any(map(on_card, tensors))
        if name == "__get__" and marked and func.__self__.__name__ in ("device", "is_cuda"):
            return CARD if func.__self__.__name__ == "device" else True
        if name == "_parse_to" or func is torch.device:
            return func(*args, **kwargs)
        if marked and (name == "__array__" or (name == "numpy" and not kwargs.get("force"))):
            raise TypeError("A tensor on the card can't become an array.")
        if marked and name not in MAY_MIX and any(tensor.ndim and not on_card(tensor) for tensor in tensors):
            raise RuntimeError(f"{name} was given tensors on the card and on the CPU.")
        if name == "__getitem__" and marked and not on_card(args[0]):
            raise RuntimeError("A tensor on the CPU was indexed from the card.")
        places = [kwargs.get("device"), *(args[1:2] if name == "to" else ()), "cpu" if name == "cpu" else None]
        if places := [place for place in places if isinstance(place, str | torch.device)]:
            marked = is_cuda(places[0])
            args = ["cpu" if is_cuda(value) else value for value in args]
            kwargs |= {"device": "cpu"} if "device" in kwargs else {}
        result = func(*args, **kwargs)
        if places and tensors and result is tensors[0] and on_card(result) != marked:
            result = result.clone()
        if name == "__set__" and func.__self__.__name__ == "data":
            args[0].on_card = on_card(args[1])
        elif name != "copy_":
            for tensor in filter(torch.is_tensor, tree_leaves(result)):
                tensor.on_card = marked
        self.operations += marked
        return result


@pytest.fixture
def stand_in(monkeypatch):
    for name, value in {"device_count": 1, "get_rng_state": None, "set_rng_state": None, "current_device": 0}.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, value=value: value)
    monkeypatch.setattr(torch.cuda, "default_generators", [torch.default_generator])
    monkeypatch.setattr(learner, "_HALF_PRECISION_DEVICES", ())
    monkeypatch.setattr("scrollkit.core.parallel.cpu_count", lambda: 1)  # The stand-in watches one thread.
    with StandInCard() as card, torch.backends.cudnn.flags(enabled=False):
        yield card
    assert card.operations


@pytest.fixture(params=["stand-in", "CUDA"])
def gpu(request):
    if request.param == "CUDA" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    if request.param == "stand-in":
        if torch.cuda.is_available():
            pytest.skip("there is a real card")
        request.getfixturevalue("stand_in")
    return "cuda"


@pytest.fixture(scope="module")
def graph():
    return winding.simulate(400, turns=4, seed=1)


@pytest.fixture(scope="module")
def samples():
    return ink.simulate(2, size=64)


def test_the_card_refuses_mixed_devices(gpu):
    there, here = torch.ones(2, device=gpu), torch.ones(2)
    for fault in (lambda: there + here, lambda: (2 * there).numpy(), lambda: torch.nn.Linear(2, 1).to(gpu)(here)):
        with pytest.raises((RuntimeError, TypeError)):
            fault()
    assert (there.cpu() + here).tolist() == (there + here.to(gpu)).tolist() == [2, 2]


@pytest.mark.parametrize(
    "options",
    [
        {"task": "edge"},
        {"task": "noise", "architecture": "gat"},
        {"task": "noise", "architecture": "gin", "jumping_knowledge": True},
        {"task": "layer", "features": "basic", "architecture": "sage", "neighbours": 4},
        {"task": "angle", "features": "basic", "architecture": "gcn", "smoothness": "offset"},
    ],
    ids=lambda options: options.get("architecture", "dgcnn"),
)
def test_a_graph_network_trains_on_the_card_and_loads_on_either_device(gpu, graph, tmp_path, options):
    model = winding.train(graph, **options, steps=2, layers=2, device=gpu)
    assert model.network.device.type == "cuda" and len(model.predict(graph))
    model.save(tmp_path / "from the card")
    (on_cpu := winding.load_model(tmp_path / "from the card", device="cpu")).save(tmp_path / "from the CPU")
    back = winding.load_model(tmp_path / "from the CPU", device=gpu)
    assert (on_cpu.network.device.type, back.network.device.type) == ("cpu", "cuda")
    close = np.isclose(on_cpu.embed(graph), back.embed(graph), atol=0.02)
    assert close.mean() > 0.98  # A tie between nearest neighbours may fall either way.


def test_patches_are_clustered_on_the_card(gpu, graph):
    assert np.isfinite(winding.cluster_patches(graph, 3, steps=2, device=gpu).embedding).all()


def test_a_detector_trains_and_predicts_on_either_device(gpu, samples, tmp_path):
    for device in (gpu, "cpu"):
        ink.train(samples, steps=3, device=device).save(tmp_path / "model")
        model, heightmap = ink.load_model(tmp_path / "model"), samples[0].heightmap
        there = model.predict(heightmap, device=gpu, tile=8)
        assert model.network.head.weight.device.type == "cpu"
        np.testing.assert_allclose(there, model.predict(heightmap, device="cpu"), atol=0.01)


def test_an_index_is_learnt_and_searched_on_either_device(gpu):
    book = words.simulate(1, lines=3)
    content = words.build_index(book, steps=3, device=gpu).to_bytes()
    crop = book.crops()[0]
    here, there = (words.Index.from_bytes(content, device=device).search(crop, 3) for device in ("cpu", gpu))
    np.testing.assert_allclose(here.score, there.score, atol=0.01)


@pytest.mark.parametrize("order", [1, -1])
def test_a_training_that_began_on_one_device_ends_on_the_other(gpu, samples, tmp_path, order):
    def stop(curve):
        raise TimeoutError

    (first, second), seen = (gpu, "cpu")[::order], []
    with pytest.raises(TimeoutError):
        ink.train(samples, steps=3, device=first, checkpoint=tmp_path, watch=stop)
    ink.train(samples, steps=3, device=second, checkpoint=tmp_path, watch=lambda curve: seen.append(len(curve)))
    assert seen == [2, 3]


def test_trainings_take_turns_on_one_card(gpu):
    torch.ones(1, device=gpu)
    assert [trainings_at_once(*case) for case in [(gpu, None), (gpu, 3), ("cpu", None)]] == [1, 3, None]


def test_a_full_card_is_explained_in_training_and_passed_over_in_prediction(gpu, graph, monkeypatch):
    model, forward = winding.train(graph, steps=2, device=gpu), PatchNetwork.forward
    expected = model.predict(graph)

    def full(network, batch):
        if batch.x.is_cuda:
            raise torch.OutOfMemoryError
        return forward(network, batch)

    monkeypatch.setattr(PatchNetwork, "forward", full)
    with pytest.warns(UserWarning, match="runs on the CPU"):
        np.testing.assert_allclose(model.predict(graph), expected, atol=0.01)
    with pytest.raises(InputError, match="memory is full"):
        winding.train(graph, steps=2, device=gpu)


def test_the_detector_learns_in_float16_whatever_the_heights_unit(samples, monkeypatch):
    monkeypatch.setattr(learner, "_HALF_PRECISION_DEVICES", ("cpu",))
    kinds, forward = set(), UNet.forward
    monkeypatch.setattr(UNet, "forward", lambda *given: (kinds.add((logits := forward(*given)).dtype), logits)[1])
    tall = [ink.Sample(s.name, s.group, ink.Heightmap(1e7 * s.heightmap.heights, 0.7), s.mask) for s in samples]
    curve = ink.train(tall, steps=20, device="cpu").curve
    assert kinds == {torch.float16, torch.float32}  # The checks are made in full precision.
    assert np.isfinite(curve.to_numpy()).all() and curve.loss.iloc[-1] < 0.8 * curve.loss.iloc[0]


@pytest.mark.parametrize("neighbours", [None, 3])
def test_the_dgcnn_works_under_a_users_autocast(neighbours):
    torch.manual_seed(0)
    network = winding.DGCNN(3, 8, 2, 2, edge_channels=2, neighbours=neighbours).eval()
    given = torch.randn(30, 3), torch.randint(30, (2, 90)), torch.randn(90, 2)
    answers = []
    for precision in (nullcontext(), torch.autocast("cpu", torch.float16)):
        with precision:
            answers.append(network(*given).float())
        answers[-1].sum().backward()
    torch.testing.assert_close(*answers, atol=0.02, rtol=0)


def test_nearest_neighbours_of_large_embeddings_survive_float16():
    x = (1000 * torch.randn(50, 4, generator=torch.Generator().manual_seed(0))).half()
    with torch.autocast("cpu", torch.float16):
        found = nearest_neighbour_edges(x, 3)
    assert torch.equal(found, nearest_neighbour_edges(x.float(), 3))


def test_a_tile_is_no_larger_for_a_larger_map(samples):
    model, sides = ink.train(samples, steps=1, cell=1, device="cpu"), []
    model.network.forward = lambda cells: (sides.append(max(cells.shape[2:])), cells[:, 0])[1]
    model.predict(ink.Heightmap(np.random.default_rng(0).random((40, 3000)), model.pixel_size), device="cpu")
    assert max(sides) == 384 + 2 * 32
