import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from lxml import etree

from scrollkit import InputError, words

AWKWARD = ["=1+1", "'=x", "-", "@a", "<script>&amp;", "NA", "007", 'a,"b";c', "e\u0301", "λόγος", "שלום", "New York"]
LAYOUTS = [
    "transkribus_page_words/JDH_2_16_65_004.xml",
    "transkribus_page_lines/170025120000003,0074.xml",
    "transkribus_alto_lines/58.LewisEM36_front63_26_PrologApocalypse.xml",
    "escriptorium_alto_lines/01R_P1S8P1_003.xml",
    "tesseract/SimplePage.xml",
    "tesseract_rtl/000236.xml",
]


def described(manuscript):
    return [(word.id, word.page, word.box, word.text) for word in manuscript.words]


def schema_errors(data, name, path):
    schema = etree.XMLSchema(file=str(data / "words/layout/schemas" / name))
    schema.validate(etree.parse(path))
    return [error.message for error in schema.error_log]


@pytest.fixture
def typed(work, ids):
    for word_id, text in zip(ids, AWKWARD, strict=False):
        work.confirm(word_id, text)
    for word_id, mark in zip(ids[10:], ("unclear", "struck", "illegible", "abbreviated"), strict=False):
        work.mark(word_id, mark)
    work.confirm(work.split(ids[20], work.best_cut(ids[20]))[0], "half")
    return work


@pytest.mark.parametrize(("name", "format"), [("out.csv", None), ("out", "page"), ("out", "alto")])
def test_exports_read_back_to_the_same_words(typed, tmp_path, name, format):
    typed.export(tmp_path / name, format)
    assert described(words.read_manuscript(tmp_path / name)) == described(typed.manuscript)


@pytest.mark.parametrize(("name", "format"), [("out.csv", None), ("out", "page"), ("out", "alto")])
def test_pages_from_memory_and_right_to_left_read_back(tmp_path, name, format):
    manuscript = words.simulate(pages=1, lines=2)
    manuscript = replace(manuscript, table=manuscript.table[::-1].assign(rtl=True, text="שלום"))
    with words.Transcription(tmp_path / "w.sqlite", manuscript, index=None) as work:
        work.export(tmp_path / name, format)
    back = words.read_manuscript(tmp_path / name)
    assert described(back) == described(manuscript)
    assert back.table.rtl.all()


@pytest.mark.parametrize(("format", "schema"), [("page", "page-2019-07-15.xsd"), ("alto", "alto-4-4.xsd")])
def test_our_own_files_are_valid(typed, data, tmp_path, format, schema):
    typed.export(tmp_path / "out", format, suggested=True)
    assert [schema_errors(data, schema, path) for path in (tmp_path / "out").glob("*.xml")] == [[], [], []]


def test_no_cell_is_a_formula(typed, tmp_path):
    typed.export(tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


def test_tei_names_the_marks(typed, tmp_path):
    typed.export(tmp_path / "out.tei.xml")
    tei = etree.parse(tmp_path / "out.tei.xml")
    assert [w.text for w in tei.iter("{*}w")] == [*AWKWARD, "half"]
    assert tei.findtext(".//{*}unclear/{*}w") == "שלום"
    assert tei.findtext(".//{*}del/{*}w") == "New York"
    assert len(tei.findall(".//{*}gap[@reason='illegible']")) == len(tei.findall(".//{*}abbr")) == 1
    assert {link[1:] for link in tei.xpath("//@facs")} <= set(tei.xpath("//@xml:id"))


@pytest.mark.parametrize(
    ("format", "sign"),
    [
        ("text", "?]"),
        ("csv", '"suggested"'),
        ("tei", 'resp="#suggested"'),
        ("page", "status:suggested"),
        ("alto", 'TAGREFS="scrollkit.suggested"'),
    ],
)
def test_suggestions_are_left_out_unless_asked_for_and_then_marked(work, truth, tmp_path, format, sign):
    for word in truth.words[:50]:
        work.confirm(word.id, word.text)
    guesses = work.table().colour.notna().sum()
    assert guesses > 10
    for suggested in (False, True):
        work.export(path := tmp_path / str(suggested), format, suggested=suggested)
        text = "".join(file.read_text(encoding="utf-8") for file in [*path.glob("*.xml")] or [path])
        assert text.count(sign) == guesses * suggested


def test_imported_text_is_exported_as_imported(start, truth, ids, tmp_path):
    work = start(manuscript=truth)
    work.confirm(ids[0], "sure")
    work.export(tmp_path / "out.txt")
    assert f"sure {{{truth.words[1].text}}} " in (tmp_path / "out.txt").read_text(encoding="utf-8")


def test_an_export_replaces_only_its_own_unedited_files(typed, folder, truth, tmp_path):
    for path in (folder / "words.csv", typed.path, truth.pages[0].source):
        before = path.read_bytes()
        with pytest.raises(InputError, match="input"):
            typed.export(path, "csv")
        assert path.read_bytes() == before
    typed.export(out := tmp_path / "out.txt")
    typed.confirm(truth.ids[0], "again")
    typed.export(out)
    assert "again" in out.read_text(encoding="utf-8")
    out.write_text("edited by hand")
    with pytest.raises(InputError, match="someone's work"):
        typed.export(out)


def edit(work):
    """Correct, mark, split, join, delete and draw, in the first lines."""
    lines = (work.line(entry.id) for entry in work.entries())
    first, second, third, fourth = (word.id for word in next(line for line in lines if len(line) > 3)[:4])
    work.confirm(first, "corrected")
    work.mark(first, "unclear")
    work.confirm(work.join(second, third), "joined")
    work.confirm(work.split(fourth, sum(work.entry(fourth).box[::2]) // 2)[1], "half")
    last = work.entries()[-1]
    work.delete(last.id)
    work.confirm(work.draw(last.page, (0, 0, 20, 4)), "drawn")


@pytest.mark.parametrize("name", LAYOUTS)
def test_an_imported_file_keeps_all_else_and_gains_no_error(data, tmp_path, name):
    facts = json.loads((data / "words/layout/expected.json").read_text(encoding="utf-8"))[name]
    source, format = data / "words/layout" / name, facts["format"].lower()
    out = tmp_path / "out" / source.name
    with words.Transcription(tmp_path / "w.sqlite", words.read_manuscript(source), index=None) as work:
        work.export(out.parent, format)
        assert etree.tostring(etree.parse(out), method="c14n") == etree.tostring(etree.parse(source), method="c14n")
        edit(work)
        work.accept_imported()
        work.export(out.parent, format)
        assert schema_errors(data, facts["schema"], out) == schema_errors(data, facts["schema"], source)
        back, ours = words.read_manuscript(out), work.manuscript
    assert list(back.table.text) == list(ours.table.text)
    # A line that nobody edited still has no word boxes in the file, and is cut anew.
    has_box = np.flatnonzero(~back.table.cut)
    assert len(has_box) >= 4
    assert [described(back)[row] for row in has_box] == [described(ours)[row] for row in has_box]
    before, after = (
        {etree.tostring(line, with_tail=False) for line in etree.parse(path).iter("{*}TextLine")}
        for path in (source, out)
    )
    assert len(before - after) <= 3


PAGE = """<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2013-07-15"><!-- a note -->
<Page imageFilename="{}" imageWidth="{}" imageHeight="{}"><Odd kept="yes"/><TextRegion id="r">
<TextLine id="l" custom="person {{offset:4; length:5;}}"><Coords points="10,10 200,10 200,40 10,40"/>
<Word id="a" language="Latin"><Coords points="10,10 80,10 80,40 10,40"/><Glyph id="g"/>
<TextEquiv conf="0.2"><Unicode>cnm</Unicode></TextEquiv></Word>
<Word id="b"><Coords points="90,10 200,10 200,40 90,40"/>
<TextEquiv conf="0.9"><Unicode>Paulo</Unicode></TextEquiv></Word>
<TextEquiv><Unicode>cnm Paulo</Unicode></TextEquiv></TextLine>
<TextEquiv><Unicode>cnm Paulo</Unicode></TextEquiv></TextRegion></Page></PcGts>"""


def test_a_correction_reaches_the_line_the_region_and_its_tags(truth, tmp_path):
    page = truth.pages[0]
    shutil.copy(page.source, tmp_path)
    (source := tmp_path / "f1.xml").write_text(PAGE.format(page.source.name, *page.size))
    manuscript = words.read_manuscript(source)
    with words.Transcription(tmp_path / "w.sqlite", manuscript, index=None) as work:
        work.confirm(manuscript.ids[0], "coram")
        work.export(tmp_path / "out", "page")
        with pytest.raises(InputError, match="overwrite the input"):
            work.export(tmp_path, "page")
    tree = etree.parse(tmp_path / "out" / "f1.xml")
    assert [text.text for text in tree.iter("{*}Unicode")] == ["coram", "Paulo", "coram Paulo", "coram Paulo"]
    assert tree.xpath("//@conf | //@custom | //@language | //@kept") == [
        "yes",
        "person {offset:6; length:5;}",
        "Latin",
        "0.9",
    ]
    assert len(tree.xpath("//comment()")) == 1
    assert tree.find(".//{*}Glyph") is None


def test_the_commands(scrollkit, folder, ids, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr("scrollkit.cli.transcribe.open_in_lab", lambda notebook, **_: opened.append(notebook))
    assert "no transcription yet" in scrollkit("words", "export", folder, "-o", tmp_path / "a.txt").output
    assert scrollkit("words", "transcribe", folder, "--quick").exit_code == 0
    assert "Transcription('transcription.sqlite')" in opened[0].read_text(encoding="utf-8")
    with words.Transcription(folder / "transcription.sqlite") as work:
        work.confirm(ids[0], "λόγος")
    monkeypatch.setattr("scrollkit.words.workflows.transcription.read_manuscript", None)
    assert "1 of" in scrollkit("words", "transcribe", folder).output, "an unchanged folder isn't read again"
    assert scrollkit("words", "export", folder, "-o", tmp_path / "a.txt").exit_code == 0
    assert "λόγος" in (tmp_path / "a.txt").read_text(encoding="utf-8")
    assert scrollkit("words", "export", folder, "-o", tmp_path / "a.xml").exit_code == 2
    assert scrollkit("words", "export", folder, "-o", folder / "words.csv").exit_code == 2


@pytest.mark.parametrize(
    ("format", "xml"),
    [
        ("page", '<PcGts><Page imageFilename="{}" imageWidth="{}" imageHeight="{}" kept="yes"/></PcGts>'),
        (
            "alto",
            "<alto><Description><sourceImageInformation><fileName>{}</fileName></sourceImageInformation></Description>"
            '<Layout><Page WIDTH="{}" HEIGHT="{}" kept="yes"/></Layout></alto>',
        ),
    ],
)
def test_a_layout_file_without_lines_gains_those_that_were_found(truth, tmp_path, format, xml):
    page = truth.pages[0]
    shutil.copy(page.source, tmp_path)
    (source := tmp_path / "f1.xml").write_text(xml.format(page.source.name, *page.size))
    with words.Transcription(tmp_path / "w.sqlite", words.read_manuscript(source), index=None) as work:
        work.confirm(work.entries()[0].id, "first")
        work.export(tmp_path / "out", format)
        assert described(words.read_manuscript(tmp_path / "out")) == described(work.manuscript)
    assert etree.parse(tmp_path / "out" / "f1.xml").xpath("//@kept") == ["yes"]
