import errno

import numpy as np
import pytest

from scrollkit import InputError
from scrollkit.core.files import atomic_write, natural_key, protect_inputs
from scrollkit.core.store import load_arrays, save_arrays


def test_a_full_disk_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "work.txt"
    path.write_text("old")
    with pytest.raises(InputError, match="No space"), atomic_write(path) as draft:
        draft.write_text("ne")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_private_file_stays_private_when_it_is_replaced(tmp_path):
    path = tmp_path / "work.txt"
    path.touch(mode=0o600)
    before = path.stat().st_mode
    with atomic_write(path) as draft:
        draft.write_text("new")
    assert (path.read_text(), path.stat().st_mode) == ("new", before)


def test_the_input_is_protected_under_another_name(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "edges.csv").touch()
    protect_inputs(tmp_path / "out.csv", tmp_path / "edges.csv", None)
    with pytest.raises(InputError, match="overwrite the input"):
        protect_inputs(tmp_path / "sub" / ".." / "edges.csv", tmp_path / "edges.csv")


def test_numbers_in_names_sort_as_numbers():
    assert sorted(["p10", "P2", "10", "9", "p2a"], key=natural_key) == ["9", "10", "P2", "p2a", "p10"]


def test_stored_arrays_come_back_whatever_their_strides(tmp_path):
    arrays = {"turned": np.arange(6.0).reshape(2, 3).T, "single": np.array(3), "empty": np.zeros((0, 2), bool)}
    save_arrays(tmp_path / "file", arrays, {"unit": "µm"}, kind="ruler", version=1)
    stored = load_arrays(tmp_path / "file", kind="ruler", version=2)
    assert (stored.details, stored.version) == ({"unit": "µm"}, 1)
    for name, array in arrays.items():
        np.testing.assert_array_equal(stored.arrays[name], array, strict=True)


def test_a_stored_file_of_another_kind_or_a_later_format_or_cut_off_is_refused(tmp_path):
    path = tmp_path / "file"
    save_arrays(path, {"marks": np.arange(9)}, {}, kind="ruler", version=2)
    with pytest.raises(InputError, match="holds scrollkit's ruler"):
        load_arrays(path, kind="compass", version=2)
    with pytest.raises(InputError, match="later scrollkit"):
        load_arrays(path, kind="ruler", version=1)
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(InputError, match="damaged"):
        load_arrays(path, kind="ruler", version=2)
