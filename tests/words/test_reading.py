import json
import shutil
import struct
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from scrollkit import InputError, words
from scrollkit.core.images import read_image, to_grey
from scrollkit.words.data.boxes import BOX, overlaps
from scrollkit.words.formats.layout import manuscript_id, xml_id
from scrollkit.words.formats.word_table import write_word_table

HEADER = "page,id,x0,y0,x1,y1,text"


@pytest.fixture(scope="module")
def truth():
    return words.simulate(1, lines=3)


@pytest.fixture
def picture(truth):
    return Image.fromarray(truth.pages[0].image())


@pytest.fixture
def folder(tmp_path, picture):
    picture.save(tmp_path / "p1.png", compress_level=1)
    return tmp_path


def read_as(folder, name, text, **options):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")
    return words.read_manuscript(folder / name, **options)


def page_xml(body, image="p1.png", size=(1000, 332)):
    return (
        '<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">'
        f'<Page imageFilename="{image}" imageWidth="{size[0]}" imageHeight="{size[1]}">{body}</Page></PcGts>'
    )


def page_part(tag, name, points, text="", inner="", more=""):
    equiv = f"<TextEquiv><Unicode>{text}</Unicode></TextEquiv>"
    return f'<{tag} id="{name}" {more}><Coords points="{points}"/>{inner}{equiv}</{tag}>'


def one_word(text="lux", points="10,10 90,10 90,40 10,40", **page):
    line = page_part("TextLine", "l", "0,0 99,0 99,50 0,50", inner=page_part("Word", "w", points, text))
    return page_xml(f"<TextRegion>{line}</TextRegion>", **page)


def alto_lines(truth, texts, scale=1):
    lines = ""
    for (x0, y0, x1, y1), text in zip(truth.lines[BOX].to_numpy() * scale, texts, strict=True):
        place = f'HPOS="{x0}" VPOS="{y0}" WIDTH="{x1 - x0}" HEIGHT="{y1 - y0}"'
        lines += f'<TextLine {place}><String {place} CONTENT="{text}"/></TextLine>'
    return f'<alto><Layout><Page WIDTH="{1000 * scale}" HEIGHT="{332 * scale}">{lines}</Page></Layout></alto>'


def agreement(found, truth):
    return overlaps(found.table[BOX].to_numpy(), truth.table[BOX].to_numpy()).diagonal()


def test_every_expected_fact_of_the_real_layout_files(data):
    layouts = data / "words" / "layout"
    for name, facts in json.loads((layouts / "expected.json").read_text("utf-8")).items():
        manuscript = words.read_manuscript(layouts / name)
        (page,) = manuscript.pages
        assert (page.source, list(page.size)) == (layouts / facts["image"], facts["image_size"])
        assert len(manuscript.lines) == facts["lines"]
        assert len(manuscript.words) == (facts["words_with_geometry"] or facts["whitespace_tokens_in_line_text"])
        assert manuscript.lines.text.iloc[0] == facts["first_line_in_file"]
        assert manuscript.table.rtl.all() == ("rtl" in name)
        if first := facts.get("first_word_in_file"):
            assert (manuscript.words[0].text, list(manuscript.words[0].box)) == (first["text"], first["box"])


def test_washington(data):
    manuscript = words.read_manuscript(data / "words" / "washington")
    assert (len(manuscript.pages), len(manuscript.words)) == (15, 3726)
    assert manuscript.word("270-01-02").text == "Letters,"
    assert manuscript.crops(["270-01-02"])[0].shape == (105, 273)


def test_a_table_reads_back_whole_and_no_cell_is_a_formula(truth, tmp_path):
    odd = ["=1+1", "-", "'=x", "'tis", "NA", "007", "null", 'a"b', "a,b;c", "שלום", "", "@x"]
    texts = odd + list(truth.table.text[len(odd) :])
    written = replace(truth, table=truth.table.assign(text=texts))
    words.write_manuscript(tmp_path / "βίβλος", written)
    back = words.read_manuscript(tmp_path / "βίβλος")
    pd.testing.assert_frame_equal(back.table, written.table)
    assert back.simulated and np.array_equal(back.pages[0].image(), truth.pages[0].image())
    cells = pd.read_csv(tmp_path / "βίβλος" / "words.csv", keep_default_na=False).text
    assert not cells.str.match("[=+@-]").any()
    with pytest.raises(InputError, match="in use"):
        words.write_manuscript(tmp_path / "βίβλος", written)


def test_a_table_as_a_spreadsheet_saves_it(folder):
    text = (
        "\ufeffMy words\r\n\r\nPage;ID;X0;Y0;X1;Y1;Text\r\nP1;007;-4;10,0;60;40;NA\r\n;;;;;;\r\nP1;8;70;10;90;40;\r\n"
    )
    first, second = read_as(folder, "words.csv", text).words
    assert (first.id, first.box, first.text, second.text) == ("007", (0, 10, 60, 40), "NA", None)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("p1,a,1,1,9,9,x\np1,a,1,1,9,9,y", "row 3: id is 'a'"),
        ("p1,a,100,100,30,20,x", "less than x0"),
        ("p1,a,1,1,wide,9,x", "must be a number"),
        ("p2,a,1,1,9,9,x", "no such image"),
        ("p1,a,3000,1,3090,9,x", "lie outside"),
        (",a,1,1,9,9,x", "every word needs one"),
    ],
)
def test_a_bad_table_names_its_fault(folder, rows, message):
    with pytest.raises(InputError, match=message):
        read_as(folder, "words.csv", f"{HEADER}\n{rows}")


def test_lines_follow_from_the_reading_order_in_either_direction(truth):
    plain = truth.table[["id", "page", *BOX]]
    assert list(replace(truth, table=plain).table.line) == list(truth.table.line)
    mirrored = replace(truth, table=plain.assign(x0=1000 - plain.x1, x1=1000 - plain.x0, text="אב"))
    assert list(mirrored.table.line) == list(truth.table.line) and mirrored.lines.rtl.all()


@pytest.mark.parametrize("scale", [1, 2.5])
def test_lines_are_cut_and_each_word_gets_its_text(truth, folder, scale):
    found = read_as(folder, "alto/p1.xml", alto_lines(truth, truth.lines.text, scale))
    assert list(found.table.text) == list(truth.table.text)
    assert agreement(found, truth).min() > 0.7 and found.table.cut.all()


def test_lines_without_text_are_cut_by_their_gaps(truth, folder):
    found = read_as(folder, "p1.xml", alto_lines(truth, [""] * 3))
    assert agreement(found, truth).min() > 0.7 and found.words[0].text is None


def test_a_right_to_left_line_starts_on_the_right(truth, folder):
    texts = [" ".join("א" * len(word) for word in line.split()[::-1]) for line in truth.lines.text]
    found = read_as(folder, "p1.xml", alto_lines(truth, texts))
    backwards = truth.select(truth.table.sort_values(["line", "x0"], ascending=[True, False]).id)
    assert " ".join(found.table.text) == " ".join(texts)
    assert agreement(found, backwards).min() > 0.7


@pytest.mark.parametrize("points", ["-20,-5 90,-5 90,40", "50,50", "5000,5000 6000,6000 5000,6000", "10,20 900,20"])
def test_odd_outlines_are_clipped_and_keep_their_text(folder, points):
    line = page_xml(f"<TextRegion>{page_part('TextLine', 'l', points, 'fiat lux')}</TextRegion>")
    for text, expected in ((one_word(points=points), ["lux"]), (line, ["fiat", "lux"])):
        found = read_as(folder, "p1.xml", text)
        assert list(found.table.text) == expected
        assert all(crop.size for crop in found.crops()) and found.table[BOX].min(axis=None) >= 0


def test_page_reading_order_and_the_preferred_reading(folder):
    def line(name, index):
        readings = (
            f'<TextEquiv index="2"><Unicode>no</Unicode></TextEquiv><TextEquiv index="1"><Unicode>{name}</Unicode>'
        )
        start = f'<TextLine custom="readingOrder {{index:{index};}}">'
        return f'{start}<Coords points="0,0 9,9"/>{readings}</TextEquiv></TextLine>'

    order = '<RegionRefIndexed index="1" regionRef="r1"/><RegionRefIndexed index="0" regionRef="r2"/>'
    regions = (
        f'<TextRegion id="r1">{line("c", 10)}{line("b", 2)}</TextRegion><TextRegion id="r2">{line("a", 0)}</TextRegion>'
    )
    found = read_as(
        folder, "p1.xml", page_xml(f"<ReadingOrder><OrderedGroup>{order}</OrderedGroup></ReadingOrder>{regions}")
    )
    assert list(found.table.text) == ["a", "b", "c"]


def test_hocr_as_loose_html(folder):
    text = """<div class=ocr_page title='image "C:\\scans\\P1.TIF"; bbox 0 0 500 166'><br>
        <span class="ocr_header" title="bbox 5 5 90 20"><span class=ocrx_word title="bbox 5 5 40 20"><b>caf&eacute;</b>
        </span><span class=ocrx_word title="x_wconf 3; bbox 50 5 90 20">λόγος</span></span>"""
    found = read_as(folder, "other.hocr", text)
    assert [(word.text, word.box) for word in found.words] == [
        ("café", (10, 10, 80, 40)),
        ("λόγος", (100, 10, 180, 40)),
    ]


def test_a_folder_of_layouts_and_bare_pages(folder, picture, truth):
    for name in ("p2", "p10"):
        shutil.copy(folder / "p1.png", folder / f"{name}.png")
    for name in ("p1", "p10"):
        read_as(folder, f"page/{name}.xml", one_word(name, image=f"{name}.png"))
    (folder / "mets.xml").write_text("<mets/>")
    (folder / "._p1.png").write_text("a Mac's notes")
    found = words.read_manuscript(folder)
    assert found.table.groupby("page", sort=False).size().to_dict() == {"p1": 1, "p2": len(truth.words), "p10": 1}
    assert [page.name for page in found.pages] == ["p1", "p2", "p10"]


def test_a_layout_needs_its_own_image(folder):
    with pytest.raises(InputError, match="uncropped"):
        read_as(folder, "p1.xml", one_word(size=(1000, 900)))
    with pytest.raises(InputError, match="no such image"):
        read_as(folder, "lost.xml", one_word(image="lost.png"))
    found = words.read_manuscript(folder / "lost.xml", need_images=False)
    with pytest.raises(InputError, match="has no image"):
        found.crops()


@pytest.mark.parametrize("suffix", [".xml", ".hocr"])
def test_entities_are_refused(folder, suffix):
    (folder / "secret.txt").write_text("secret")
    for entity in (f'SYSTEM "{(folder / "secret.txt").as_uri()}"', '"ha"'):
        with pytest.raises(InputError, match="entities"):
            read_as(folder, f"p1{suffix}", f"<!DOCTYPE PcGts [<!ENTITY e {entity}>]>" + one_word("&e;"))


def test_any_id_survives_xml():
    for name in ("270-01-01", "a_5f_b", "φ 1:2", "sk.x", "𐀀", "\U00100000"):
        assert manuscript_id("page", xml_id(name)) == name


def test_damaged_files_give_only_input_errors(folder, truth):
    rng = np.random.default_rng(0)
    good = {"p1.xml": one_word().encode(), "words.csv": f"{HEADER},polygon\np1,a,1,1,90,30,x,1 1 90 1 9 30".encode()}
    for suffix in ("png", "jpg", "tif", "pdf"):
        Image.fromarray(truth.crops()[0]).save(folder / f"word.{suffix}")
        good[f"word.{suffix}"] = (folder / f"word.{suffix}").read_bytes()
    refused = 0
    for name, content in good.items():
        for _ in range(12):
            damaged = bytearray(content[: rng.integers(len(content) // 2, 2 * len(content))])
            damaged[rng.integers(min(len(damaged), 300))] = rng.integers(32, 127)
            (folder / name).write_bytes(damaged)
            try:
                words.read_manuscript(folder / name, crops=name.startswith("word.")).crops()
            except InputError:
                refused += 1
    assert refused > 10


def test_images_of_every_kind_give_the_same_page(picture, tmp_path):
    grey, tags = np.array(picture), Image.Exif()
    tags[0x0112] = 6
    sideways = picture.transpose(Image.Transpose.ROTATE_90)
    kinds = {
        "colour.png": (picture.convert("RGB"), {}),
        "palette.png": (picture.convert("P"), {}),
        "deep.png": (Image.fromarray(grey * np.uint16(257)), {}),
        "twelve.tif": (Image.fromarray(grey * np.uint16(16)), {}),
        "float.tif": (Image.fromarray(grey / np.float32(255)), {}),
        "clear.png": (Image.merge("LA", [picture.point(lambda _: 0), picture.point(lambda v: 255 - v)]), {}),
        "cmyk.jpg": (picture.convert("CMYK"), {"quality": 95}),
        "turned.jpg": (sideways, {"exif": tags, "quality": 95}),
        "turned.png": (sideways, {"exif": tags}),
        "turned.tif": (sideways, {"exif": tags}),
        "scan.pdf": (picture, {"resolution": 130, "quality": 95}),
    }
    for name, (image, options) in kinds.items():
        image.save(tmp_path / name, **options)
        (page,) = words.read_manuscript(tmp_path / name, crops=True).pages
        assert page.size == picture.size, name
        assert abs(page.image() - grey.astype(int)).mean() < 2, name


def test_a_layout_may_describe_the_pixels_as_stored(picture, tmp_path):
    tags = Image.Exif()
    tags[0x0112] = 6
    picture.save(tmp_path / "p1.png", exif=tags)
    found = read_as(tmp_path, "p1.xml", one_word())
    write_word_table(tmp_path / "out" / "words.csv", found)
    for manuscript in (found, words.read_manuscript(tmp_path / "out")):
        assert np.array_equal(manuscript.crops()[0], np.array(picture)[10:40, 10:90])


@pytest.mark.parametrize("name", ["book.pdf", "book.tif"])
def test_files_of_several_pages(picture, truth, tmp_path, name):
    picture.save(tmp_path / name, save_all=True, append_images=[Image.new("L", (300, 300), 240), picture])
    found = words.read_manuscript(tmp_path / name)
    assert [page.name for page in found.pages] == ["book-1", "book-2", "book-3"]
    assert found.table.page.value_counts().to_dict() == dict.fromkeys(["book-1", "book-3"], len(truth.words))
    write_word_table(tmp_path / "words.csv", found)
    assert [page.frame for page in words.read_manuscript(tmp_path).pages] == [0, 2]


def test_a_folder_of_crops(truth, tmp_path):
    for number, crop in enumerate(truth.crops()):
        Image.fromarray(crop).save(tmp_path / f"w{number}.png")
    found = words.read_manuscript(tmp_path)
    assert list(found.ids) == [f"w{number}" for number in range(len(truth.words))]
    assert np.array_equal(found.crops()[11], truth.crops()[11])


@pytest.mark.parametrize("side", [13_200, 100_000])
def test_a_header_past_the_limit_is_refused(folder, side):
    content = (folder / "p1.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    (folder / "p1.png").write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    with pytest.raises(InputError, match="limit"):
        to_grey(read_image(folder / "p1.png"))


def test_nothing_to_read(tmp_path):
    with pytest.raises(InputError, match="doesn't exist"):
        words.read_manuscript(tmp_path / "none")
    with pytest.raises(InputError, match="holds no manuscript"):
        words.read_manuscript(tmp_path)
