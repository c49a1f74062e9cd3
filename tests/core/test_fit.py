import pytest
import torch

from scrollkit import InputError
from scrollkit.core.device import pick_device, seeded
from scrollkit.core.training import fit


def climber():
    """A weight that starts at 0, and a loss that pushes it up for ever."""
    network = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.zeros_(network.weight)
    return network, lambda step: -network.weight.sum()


def test_training_stops_early_and_returns_to_the_best_weights():
    network, loss_at = climber()

    def validate():
        return {"score": -abs(network.weight.item() - 1)}

    curve = fit(network, loss_at, steps=100, learning_rate=0.1, validate=validate, checks=50, patience=3)
    assert len(curve) == curve["score"].idxmax() + 4
    assert network.weight.item() == pytest.approx(1, abs=0.1)
    assert not network.training


def test_an_interrupt_keeps_what_was_learnt_only_when_asked():
    network, loss_at = climber()

    def interrupted(step):
        if step == 30:
            raise KeyboardInterrupt
        return loss_at(step)

    with pytest.warns(UserWarning, match="Interrupted"):
        curve = fit(network, interrupted, steps=100, learning_rate=0.1, keep_on_interrupt=True)
    assert curve["step"].max() == 30 and network.weight.item() > 1
    with pytest.raises(KeyboardInterrupt):
        fit(network, interrupted, steps=100, learning_rate=0.1)


def test_a_seeded_block_repeats_and_leaves_the_callers_generator_alone():
    state, draws = torch.get_rng_state(), []
    for seed in (1, 1, 2):
        with seeded(seed):
            draws.append(torch.rand(1).item())
    assert draws[0] == draws[1] != draws[2]
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("device", ["gpu", "cuda:99"])
def test_a_device_that_is_not_there_is_refused(device):
    with pytest.raises(InputError, match=device):
        pick_device(device)
