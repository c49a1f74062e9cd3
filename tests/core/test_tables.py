import pytest

from scrollkit import InputError
from scrollkit.core.tables import read_table

CLEAN = "id,weight,text\n1,0.5,NA\n2,1.25,007\n3,-2,καί\n"


def read(tmp_path, content):
    path = tmp_path / "πίναξ.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, ["id", "weight"], optional=["text", "absent"])


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("id,weight", '"ID","Weight"'),
        CLEAN.replace("0.5", '"0,5"').replace("1.25", '"1,25"').replace("-", "−"),
        'A title, with a "quote\n\n' + CLEAN,
        "# " + CLEAN,
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(tmp_path, content):
    table = read(tmp_path, content)
    assert table.integers("id").tolist() == [1, 2, 3]
    assert table.numbers("weight").tolist() == [0.5, 1.25, -2]
    assert table.cells["text"].tolist() == ["NA", "007", "καί"]
    assert "absent" not in table


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column named id, weight"),
        ("id,wieght\n1,2\n", "no column named weight"),
        ("id,weight,id\n1,2,3\n", "two columns named id"),
        ("title\nid,weight\n1,2\n\n2,heavy\n", "row 5: weight is 'heavy'"),
        ("id,weight\n1,\n", "row 2: weight is ''"),
        ("id,weight\n1,inf\n", "must be a number"),
        ("id,weight\n1.5,2\n", "whole number"),
        ("id,weight\n1,0,5\n", "row 2 has more cells"),
        ('id,weight\n1,"1,234"\n', "decimals or thousands"),
        ("id;weight\n1.000;1\n2;1\n", "decimals or thousands"),
        ("id;weight\n1;2.426\n2;980\n", "decimals or thousands"),
        ("id;weight\n1;1.5\n2;2,5\n", "one decimal mark"),
        ('id,weight,text\n1,1,"So\n2,1,be\n3,1,it"\n', "Close its quote"),
        ("id,weight,text\n1,1,été\n".encode("cp1252"), "line 2: the text isn't UTF-8"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        table = read(tmp_path, content)
        table.integers("id"), table.numbers("weight")


def test_a_header_alone_is_an_empty_table(tmp_path):
    assert read(tmp_path, "id,weight").numbers("weight").shape == (0,)


def test_empty_cells_may_stand_for_any_value(tmp_path):
    assert str(read(tmp_path, "id,weight\n1,\n2,3").numbers("weight", blank=float("nan")).tolist()) == "[nan, 3.0]"


def test_other_columns_can_be_kept_as_written(tmp_path):
    (tmp_path / "a.csv").write_text('ID,My Note\n1,"two\nlines"\n')
    cells = read_table(tmp_path / "a.csv", ["id"], others=True).cells
    assert cells.to_dict("list") == {"id": ["1"], "My Note": ["two\nlines"]}


def test_a_table_that_is_parsed_in_several_blocks(tmp_path):
    rows = range(100_000)
    (tmp_path / "long.csv").write_text("id,x\n" + "".join(f"patch-number-{row:020},{row}.5\n" for row in rows))
    assert read_table(tmp_path / "long.csv", ["id", "x"]).numbers("x").tolist() == [row + 0.5 for row in rows]
