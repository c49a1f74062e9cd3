"""Each text format, as people, Windows, spreadsheets, pandas and R save it."""

import csv

import numpy as np
import pandas as pd
import pytest
from lxml import etree

from scrollkit import InputError, ink, winding, words

HEIGHTS = np.random.default_rng(0).normal(0, 20, (4, 5)).round(2)
POINTS = [[2426.5, 3100, 500], [2500, 3150.25, 900], [2611, 3222, 1300]]
FRAMES = {
    "edges": pd.DataFrame({"source": ["007", "NA", "null"], "target": ["NA", "7", "007"], "turns": [1, 0, -1]}).assign(
        certainty=[0.5, 1.25, 2]
    ),
    "nodes": pd.DataFrame(POINTS, columns=list("xyz")).assign(id=["007", "NA", "null"])[["id", *"xyz"]],
    "axis": pd.DataFrame(POINTS, columns=list("xyz")),
    "list": pd.DataFrame([(x / 2, y / 4, z) for (y, x), z in np.ndenumerate(HEIGHTS)], columns=list("xyz")),
    "words": pd.DataFrame({"page": "φ1", "id": ["007", "NA", "7"], "x0": 1.5, "y0": 2, "x1": 1200, "y1": 40}).assign(
        text=["null", "007", "καί"]
    ),
}


def read(kind, path):
    if kind == "nodes":
        (path := path.with_stem("edges")).write_text("source,target,turns\n007,NA,1\n")
    if kind in ("edges", "nodes"):
        graph = winding.read_graph(path)
        return graph.names(), graph.edges, graph.offset, graph.certainty, graph.centroid
    if kind == "axis":
        return winding.read_umbilicus(path).points
    if kind == "list":
        return vars(ink.read_heightmap(path))
    return list(words.read_manuscript(path, need_images=False).words)


def like_r(frame, separator):
    text = frame.set_axis(map(str, frame.index + 1)).to_csv(sep=separator, quoting=csv.QUOTE_NONNUMERIC)
    return text if separator == "," else text.removeprefix(f'""{separator}')


SAVERS = {
    "CSV UTF-8": lambda frame: frame.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig"),
    "Unicode text": lambda frame: frame.to_csv(index=False, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "old Mac": lambda frame: frame.to_csv(index=False, lineterminator="\r"),
    "German": lambda frame: "sep=;\n" + frame.to_csv(index=False, sep=";", decimal=","),
    "quoted commas": lambda frame: frame.to_csv(index=False, decimal=","),
    "pandas": lambda frame: frame.to_csv(),
    "printed": lambda frame: frame.to_string(index=False),
    "write.csv": lambda frame: like_r(frame, ","),
    "write.table": lambda frame: like_r(frame, " "),
    "capitals": lambda frame: frame.rename(columns=str.upper).to_csv(index=False),
    "units": lambda frame: frame.rename(columns="{} (a.u.)".format).to_csv(index=False),
    "columns reversed": lambda frame: frame.iloc[:, ::-1].to_csv(index=False),
    "remarks": lambda frame: frame.assign(remark="checked twice").to_csv(index=False),
    "title": lambda frame: "Scroll 1 by id and page,,\n\n" + frame.to_csv(index=False).replace("\n", "\n,,\n\n"),
    "Markdown": lambda frame: f"```csv\n{frame.to_csv(index=False)}```\n",
}


def save(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("kind", FRAMES)
def test_a_table_gives_the_clean_files_result(tmp_path, kind):
    clean = read(kind, save(tmp_path / f"{kind}.csv", FRAMES[kind].to_csv(index=False)))
    for way, saver in SAVERS.items():
        path = save(tmp_path / f"πάπυρος {way}" / f"{kind.upper()}.TXT", saver(FRAMES[kind]))
        np.testing.assert_equal(read(kind, path), clean, way)


def nodes(tmp_path, text):
    return read("nodes", save(tmp_path / "nodes.csv", text))


@pytest.mark.parametrize(
    "rows",
    [
        "007;2.426,5;3.100;980\nNA;1.000;2;3",
        '007,"2,426.5","3,100",980\nNA,"1,000",2,3',
        "007;2\xa0426,5;3\u202f100;980\nNA;1\xa0000;2;3",
        "007;2'426.5;3'100;980\nNA;1'000;2;3",
        "007;2426,500;3100,000;980,000\nNA;1000,000;2,000;3,000",
        "007,2426.5,3100,980\nNA,1000,2,3\nTotal,3426.5,3102,983",
        "007;2426,5;3100;980\nNA;1000;2;3\nSumme;;;983",
    ],
)
def test_grouping_and_totals_that_leave_no_doubt(tmp_path, rows):
    names, *_, centroid = nodes(tmp_path, ("id;x;y;z\n" if ";" in rows else "id,x,y,z\n") + rows)
    assert (names, centroid.tolist()) == (["007", "NA"], [[2426.5, 3100, 980], [1000, 2, 3]])


@pytest.mark.parametrize("separator", [";", "\t", " "])
@pytest.mark.parametrize("row", ["2.426 3.100 1.200", "2,426 3,100 1,200", "2.426 3100 500"])
def test_positions_that_may_be_thousands_are_refused(tmp_path, separator, row):
    with pytest.raises(InputError, match=r"2.426.*decimals or thousands"):
        nodes(tmp_path, f"id x y z\n007 {row}\nNA {row}".replace(" ", separator))
    with pytest.raises(InputError, match=r"2.426.*decimals or thousands"):
        winding.read_umbilicus(save(tmp_path / "axis.txt", row.replace(" ", separator)), frame="xyz")


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize("most", [900, 5000])
def test_three_decimals_are_ordinary(tmp_path, separator, most):
    values = np.random.default_rng(0).uniform(1, most, (8, 3)).round(3)
    np.savetxt(path := tmp_path / "a.txt", values[values[:, 2].argsort()], "%.3f", separator)
    np.testing.assert_equal(winding.read_umbilicus(path, frame="xyz").points, values[values[:, 2].argsort()])
    pd.DataFrame(values.T / 10 + 1).to_csv(path, sep=separator, float_format="%.3f", index_label="y")
    np.testing.assert_allclose(ink.read_heightmap(path, 1).heights, values.T / 10 + 1, atol=1e-3)


def test_a_summary_row_is_no_patch_unless_an_edge_names_it(tmp_path):
    with pytest.raises(InputError, match=r"row 4: id is 'Mean'.*row of totals"):
        nodes(tmp_path, "id,x,y,z\n007,1,1,1\nNA,3,3,3\nMean,2,2,2")
    save(tmp_path / "edges.csv", "source,target,turns\n007,Mean,1")
    assert winding.read_graph(tmp_path).names() == ["007", "NA", "Mean"]


@pytest.mark.parametrize(
    ("other", "message"), [("e\u0301 1", "one way"), ("é\xa01", "one way"), ("1.23457E+11", "rounded")]
)
def test_ids_that_were_respelt_are_refused(tmp_path, other, message):
    with pytest.raises(InputError, match=message):
        winding.read_graph(save(tmp_path / "edges.csv", f"source,target,turns\né 1,b,1\nb,{other},1"))


def test_an_umbilicus_header_settles_the_frame_unless_a_margin_is_possible(tmp_path):
    path = save(tmp_path / "axis.txt", "# z, y, x\n3, 2, 1\n# a note\n")
    assert winding.read_umbilicus(path).points.tolist() == [[1, 2, 3]]
    save(path, "y,z,x\n502,503,501\n")
    assert winding.read_umbilicus(path, frame="thaumato").points.tolist() == [[1, 2, 3]]
    with pytest.raises(InputError, match="frame"):
        winding.read_umbilicus(path)


MATRIX = pd.DataFrame(HEIGHTS)
NUMBERED = {
    "pandas": MATRIX.to_csv(),
    "pandas without a header": MATRIX.to_csv(header=False),
    "pandas without an index": MATRIX.to_csv(index=False),
    "printed": MATRIX.to_string(),
    "from 1, with a corner": MATRIX.set_axis(range(1, 5)).set_axis(range(1, 6), axis=1).to_csv(index_label="0"),
    "write.csv": like_r(MATRIX.add_prefix("V"), ","),
    "write.table": like_r(MATRIX.add_prefix("V"), " "),
    "named rows": MATRIX.add_prefix("col").add_prefix("row", axis=0).to_csv(),
    "named rows, numbered columns": MATRIX.add_prefix("row", axis=0).to_csv(),
}


@pytest.mark.parametrize("way", NUMBERED)
def test_row_and_column_numbers_are_neither_heights_nor_micrometres(tmp_path, way):
    path = save(tmp_path / "map.csv", NUMBERED[way])
    np.testing.assert_equal(ink.read_heightmap(path, 1).heights, HEIGHTS)
    with pytest.raises(InputError, match="no pixel size"):
        ink.read_heightmap(path)


@pytest.mark.parametrize("corner", ["", "0", "y\\x", False])
@pytest.mark.parametrize("step", [1.0, -0.688])
def test_positions_give_the_pixel_size_whatever_the_corner(tmp_path, corner, step):
    placed = pd.DataFrame(HEIGHTS, step * np.arange(4), step * np.arange(5))
    heightmap = ink.read_heightmap(save(tmp_path / "map.csv", placed.to_csv(index_label=corner)))
    np.testing.assert_equal(heightmap.heights, HEIGHTS)
    assert heightmap.pixel_size == pytest.approx((abs(step), abs(step)))


def test_a_word_among_heights_is_no_corner(tmp_path):
    with pytest.raises(InputError, match="line 1: 'oops'"):
        ink.read_heightmap(save(tmp_path / "map.csv", "oops,5,1,7\n1,9,2,4\n3,1,4,1\n"), 1)


@pytest.fixture(scope="module")
def book():
    return words.simulate(pages=1, lines=4, seed=2)


def texts(manuscript):
    return [word.text for word in manuscript.words]


@pytest.mark.parametrize("format", ["page", "alto"])
def test_xml_as_editors_save_it(tmp_path, book, format):
    with words.Transcription(tmp_path / "work.sqlite", book, index=None) as work:
        work.confirm(book.ids[0], "été")
        work.export(tmp_path / "χειρόγραφο", format)
    text = (tmp_path / "χειρόγραφο/p1.xml").read_text("utf-8")
    ways = [text.replace("\n", "\r\n").encode(code) for code in ("utf-8-sig", "utf-16")]
    for content in [*ways, f"\n{text}", text.replace("UTF-8", "windows-1252").encode("cp1252")]:
        found = words.read_manuscript(save(tmp_path / "χειρόγραφο/COPY.XML", content))
        assert texts(found) == ["été", *texts(book)[1:]]


@pytest.mark.parametrize("stored", ["-", "\xad", "175"])
@pytest.mark.parametrize("typed", ["exam-", "exem-", "exam"])
def test_altos_hyphen_is_read_and_written_once(tmp_path, stored, typed):
    line = f'<String CONTENT="exam" HPOS="1" VPOS="1" WIDTH="9" HEIGHT="9"/><HYP CONTENT="{stored}"/>'
    path = save(tmp_path / "p1.xml", f"<alto><Layout><Page><TextLine>{line}</TextLine></Page></Layout></alto>")
    manuscript = words.read_manuscript(path, need_images=False)
    assert texts(manuscript) == ["exam-"]
    with words.Transcription(tmp_path / "work.sqlite", manuscript, index=None) as work:
        work.confirm(manuscript.ids[0], typed)
        work.export(tmp_path / "out", "alto")
    assert texts(words.read_manuscript(tmp_path / "out", need_images=False)) == [typed]
    assert etree.parse(tmp_path / "out/p1.xml").find(".//String").get("CONTENT") == typed.removesuffix("-")


@pytest.mark.parametrize("line_end", ["\n", " "])
def test_a_page_region_without_lines_gives_its_text_and_gains_them(tmp_path, book, line_end):
    words.write_manuscript(tmp_path / "book", book)
    width, height = book.pages[0].size
    region = f"""<TextRegion id="r" type="paragraph"><Coords points="0,0 {width},0 {width},{height} 0,{height}"/>
        <TextEquiv><Unicode>{line_end.join(book.lines.text)}</Unicode></TextEquiv></TextRegion>"""
    found = words.read_manuscript(save(tmp_path / "book/p1.xml", f"<PcGts><Page>{region}</Page></PcGts>"))
    assert texts(found) == texts(book)
    assert (abs(found.table.x0 - book.table.x0) < 15).mean() > 0.7
    with words.Transcription(tmp_path / "work.sqlite", found, index=None) as work:
        work.confirm(found.ids[0], "NA")
        work.export(tmp_path / "out", "page")
    assert texts(words.read_manuscript(tmp_path / "out")) == ["NA", *texts(book)[1:]]
    (exported,) = etree.parse(tmp_path / "out/p1.xml").iter("TextRegion")
    assert [child.tag for child in exported] == ["Coords", *["TextLine"] * 4, "TextEquiv"]
    assert exported.findtext("TextEquiv/Unicode").startswith("NA ")
    assert not exported.findall(".//Word[@type]")
