import numpy as np
import pytest

from scrollkit import InputError, words


@pytest.fixture(scope="module")
def crops():
    manuscript = words.simulate(1, lines=2)
    return list(manuscript.crops(manuscript.ids[:2]))


def test_it_gives_the_librarys_distances_and_undoes(crops):
    playground = words.ShapePlayground(*crops)
    playground.adjust(points=40, rings=3, stiffness=0.1)
    settings = words.ShapeSettings(points=40, rings=3, stiffness=0.1)
    playground.swap()
    assert playground.distances == words.shape_distances(*crops, settings=settings)
    assert playground.match.distances == words.match_words(*crops[::-1], settings=settings).distances
    playground.inspect(7)
    assert playground.on_start()["inspection"]["points"][0] == 7
    playground.reset()
    assert playground.distances == words.shape_distances(*crops)
    playground.undo()
    assert (playground.settings, playground.is_swapped) == (settings, True)


def test_bad_settings_change_nothing(crops):
    playground = words.ShapePlayground(*crops)
    for changes in ({"points": 2}, {"points": 50.5}, {"bins": 3}, {"stiffness": -1}):
        with pytest.raises(InputError):
            playground.adjust(**changes)
    assert not playground.on_start()["undo"]
    with pytest.raises(InputError, match="picture"):
        words.ShapePlayground(np.zeros(5), crops[0])


def test_a_blank_a_dot_and_a_colour_picture_can_be_played_with(crops):
    blank = np.full((20, 30), 255, np.uint8)
    dot = blank.copy()
    dot[10, 10] = 0
    for other in (blank, dot, np.dstack([crops[1]] * 3)):
        playground = words.ShapePlayground(other, crops[0])
        playground.adjust(rejection=0, stiffness=0)
        playground.swap()
        assert np.isfinite(playground.distances).all()
