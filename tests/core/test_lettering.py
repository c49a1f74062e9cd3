import numpy as np
import pytest

from scrollkit import InputError
from scrollkit.core.lettering import ALPHABET, draw_text


def test_every_letter_looks_different():
    assert len({draw_text(letter, 32).tobytes() for letter in ALPHABET}) == 24


def test_lines_case_and_accents():
    page = draw_text("μῆνις\nἄ", 20)
    assert page.shape == (40, 100)
    np.testing.assert_array_equal(page, draw_text("ΜΗΝΙΣ\nΑ", 20))


def test_other_scripts_are_refused():
    with pytest.raises(InputError, match="'Q'"):
        draw_text("q", 20)
