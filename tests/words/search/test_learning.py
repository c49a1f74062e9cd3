import numpy as np
import pytest
import torch

from scrollkit import InputError, words
from scrollkit.words.algorithms import self_training
from scrollkit.words.algorithms.engines import quick_engine
from scrollkit.words.algorithms.pair_batches import make_batch
from scrollkit.words.algorithms.strips import COLUMN, HEIGHT


@pytest.fixture(scope="module")
def manuscript():
    return words.simulate(1, distortion=3)


@pytest.fixture(scope="module")
def learnt(manuscript):
    return words.build_index(manuscript, steps=120, device="cpu")


def test_training_beats_the_untrained_network_and_the_quick_engine(manuscript, learnt):
    others = [words.build_index(manuscript, steps=1), words.build_index(manuscript, engine="quick")]
    scores = [words.mean_average_precision(index, manuscript) for index in (learnt, *others)]
    assert scores[0] > max(scores[1:])


def test_a_saved_network_describes_new_words_as_before(manuscript, learnt):
    word = manuscript.ids[4]
    again = words.Index.from_bytes(learnt.to_bytes()).remove([word]).add(manuscript)
    assert again.search(word, 5).id.tolist() == learnt.search(word, 5).id.tolist()
    assert again.search(word, 5).score.tolist() == pytest.approx(learnt.search(word, 5).score.tolist(), abs=0.005)


def test_the_seed_decides_and_the_users_generator_is_left_alone(manuscript):
    few = manuscript.select(manuscript.ids[:12])
    state = torch.random.get_rng_state()
    first, same, other = (words.build_index(few, steps=3, seed=seed).to_bytes() for seed in (1, 1, 2))
    assert first == same != other
    assert torch.equal(state, torch.random.get_rng_state())


def test_an_interrupt_keeps_the_last_finished_round(manuscript, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(self_training, "contrastive_loss", interrupt)
    with pytest.warns(UserWarning, match="Interrupted"):
        index = words.build_index(manuscript, steps=30)
    assert index.engine_name == "quick"
    assert index.to_bytes() == words.build_index(manuscript, engine="quick").to_bytes()


@pytest.mark.parametrize("count", [1, 2])
def test_training_can_be_forced_on_a_word_or_two(manuscript, count):
    index = words.build_index(manuscript.select(manuscript.ids[:count]), steps=3)
    assert index.engine_name == "learnt"
    assert np.isfinite(index.similarity(index.ids[0], [count - 1])).all()


def test_an_unknown_device_is_refused(manuscript):
    with pytest.raises(InputError, match="device"):
        words.build_index(manuscript, device="abacus")


def test_a_batch_knows_where_each_column_landed():
    bar = np.zeros((HEIGHT, 20 * COLUMN), np.uint8)
    bar[4:-4, 7 * COLUMN : 8 * COLUMN] = 255
    engine, features = quick_engine([bar] * 12)
    pairs = np.arange(12).repeat(2).reshape(-1, 2)
    batch = make_batch(pairs, [bar] * 12, features, engine.link(features)[0], np.random.default_rng(0))
    for line, places in zip(batch.lines, batch.places, strict=True):
        ink = np.interp(places * COLUMN + 1.5, np.arange(line.shape[1]), line[12:20].mean(axis=0))
        assert (ink.reshape(-1, 20).argmax(axis=1) == 7).all()
    assert not batch.excused.diagonal().any()
    assert batch.excused[0, [1, 5, 25]].tolist() == [True, False, True]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_an_index_learnt_on_cuda_grows_on_the_cpu(manuscript):
    index = words.Index.from_bytes(words.build_index(manuscript, steps=120, device="cuda").to_bytes(), device="cpu")
    assert words.mean_average_precision(index.add(manuscript, manuscript.ids[:50]), manuscript) > 0.8
