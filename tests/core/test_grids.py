import numpy as np
import pytest

from scrollkit import InputError
from scrollkit.core import text
from scrollkit.core.grids import read_grid

CLEAN = [[0.5, -1.25, np.nan], [2, 30, 4.5], [6, 7, 8]]


def read(tmp_path, content):
    path = tmp_path / "πίναξ.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_grid(path)


@pytest.mark.parametrize(
    "content",
    [
        "0.5,-1.25,nan\n2,30,4.5\n6,7,8",
        "0.5, -1.25, NaN\r\n2, 3e1, +4.5\r\n6, 7, 8\r\n",
        "0,5;-1,25;;\r2;30;4,5;\r6;7;8;\r",
        "Scan 7;;\n;;\n0,5;−1,25;Bad\n;;\n2;30;4,5\n6;7;8\n;;\n",
        "# x y z\n  0,5   -1,25  #N/A\n\n 2 30\t4,5 # a note\n6 7 8 \n",
        "0.5\t-1.25\t\n2\t30\t4.5\n6\t7\t8\n".encode("utf-16"),
        '"0,5","-1,25",""\n2,30,"4,5"\n6,7,8\n',
        "\ufeff3\n0.5|-1.25|NA\n2|30|4.5\n6|7|8\n",
        "高さ, 2024\n0.5,-1.25,-\n2,30,4.5\n6,7,8".encode("shift_jis"),
    ],
)
@pytest.mark.parametrize("block_bytes", [4_000_000, 41])
def test_files_as_people_save_them(tmp_path, monkeypatch, content, block_bytes):
    monkeypatch.setattr(text, "_PIECE_BYTES", block_bytes)
    np.testing.assert_array_equal(read(tmp_path, content)[0], CLEAN)


def test_the_header_is_kept(tmp_path):
    assert read(tmp_path, "# unit: nm\n1 2\n")[1].header == ("# unit: nm",)
    assert read(tmp_path, "Title\n\n# z, y, x\n1, 2, 3\n")[1].header == ("Title", "# z, y, x")


def test_a_row_of_missing_values_keeps_its_place(tmp_path):
    values = read(tmp_path, "1;;3\n;;\n4;5;6\n")[0]
    assert values.shape == (3, 3)
    assert np.isnan(values[1]).all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows of numbers"),
        ("just\nwords", "no rows of numbers"),
        (b"\x89PNG\0\0", "isn't text"),
        ("1,2,3\n4,oops,6\n7,8,9", "line 2: 'oops'"),
        ("1,2,3\n#DIV/0!,5,6\n7,8,9", "line 2: '#DIV/0!'"),
        ("1,oops,3\n4,5,6\n7,8,9", "line 1: 'oops'"),
        ("1,2,3\n4,5,6\n\n7,8", "line 4 has 2 values"),
        ("1,5,3\n4,5,6,7\n7,8,9", "line 2 has 4 values"),
        ("987;5\n1,234;6\n", "decimals or thousands"),
        ("987,5;5\n1.234;6\n", "decimals or thousands"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)
