from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect

from scrollkit import words

pytestmark = pytest.mark.browser

OPEN = "from scrollkit import words\nwork = words.Transcription('work.sqlite')\n"
SHOW = "words.Transcriber(work)"
LAG = """import time
answer = words.Transcriber.answer
words.Transcriber.answer = lambda *given: time.sleep(0.15) or answer(*given)
"""


@pytest.fixture(scope="module")
def truth():
    return words.simulate(pages=2, lines=8, seed=3)


@pytest.fixture
def work(truth, lab_folder):
    """The test's own view of the file that the widget writes to."""
    with words.Transcription(lab_folder / "work.sqlite", truth.without_text(), index="quick") as work:
        yield work


class Desk:
    def __init__(self, notebook):
        self.notebook, self.keyboard = notebook, notebook.page.keyboard
        self.root = notebook.page.locator(".scrollkit-transcriber")
        self.field = self.root.locator("input")
        self.wait()

    def wait(self):
        expect(self.root).to_have_attribute("aria-busy", "false")

    def press(self, *keys):
        for key in keys:
            self.keyboard.press(key)
            self.wait()

    def type(self, text):
        self.keyboard.type(text)
        self.wait()

    def expect_at(self, word_id):
        expect(self.root.locator(".strip .current")).to_have_attribute("data-id", word_id)


def test_a_page_by_keyboard_through_a_restart_to_an_export(lab, work, truth, lab_folder):
    page = [word for word in truth.words if word.page == truth.pages[0].name]
    desk = Desk(lab(OPEN + SHOW))
    expect(desk.field).to_be_focused()
    desk.type("wrong\n")
    desk.press("ArrowLeft")

    def transcribe(some):
        for word in some:
            desk.expect_at(word.id)
            is_offered = desk.root.locator(".ghost").inner_text() == word.text
            desk.type("\n" if is_offered else f"{word.text}\n")
            yield is_offered

    accepted = sum(transcribe(page[:30]))
    desk.notebook.restart_kernel()
    desk.notebook.run_all()
    desk.wait()
    desk.field.focus()
    accepted += sum(transcribe(page[30:]))
    assert accepted > 5
    assert list(work.history(page[0].id).text) == ["wrong", page[0].text]
    expect(desk.root.locator("select")).to_have_value(truth.pages[1].name)
    expect(desk.root.locator(".tally")).to_contain_text(f"{len(page)} of {len(truth.words)} words")
    work.export(lab_folder / "out.csv")
    assert [word.text for word in words.read_manuscript(lab_folder / "out.csv").words[: len(page)]] == [
        w.text for w in page
    ]


def test_fast_typing_with_a_slow_kernel_and_wrong_boxes(lab, work, truth):
    work.join(truth.ids[2], truth.ids[3])
    long = max(work.line(truth.ids[12]), key=lambda word: word.box[2] - word.box[0])
    work.split(long.id, sum(long.box[::2]) // 2)
    desk = Desk(lab(OPEN + LAG + f"words.Transcriber(work, start={truth.ids[0]!r})"))
    lines = list(truth.lines.text[:3])
    desk.type("\n".join([*lines[:2], *lines[2].split()]) + "\n")
    typed = " ".join(lines).split()
    now = work.manuscript.words[: len(typed) + 1]
    assert [word.text for word in now] == [*typed, None]
    for word, true in zip(now, truth.words[: len(typed)], strict=False):
        assert true.box[0] < sum(word.box[::2]) / 2 < true.box[2]


def test_scripts_input_methods_and_markup(lab, work, truth):
    desk = Desk(lab(OPEN + SHOW))
    markup = "<img/src=x/onerror=window.ran=1><script>window.ran=1</script>"
    desk.type(f"{markup}\nἀρχῇ\nשלום")
    expect(desk.field).to_have_attribute("dir", "rtl")
    desk.type("\n")
    devtools = desk.notebook.page.context.new_cdp_session(desk.notebook.page)
    devtools.send("Input.imeSetComposition", {"text": "ほん", "selectionStart": 2, "selectionEnd": 2})
    devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    devtools.send("Input.insertText", {"text": "本"})
    desk.type("\n")
    assert [work.text(word_id) for word_id in truth.ids[:5]] == [markup, "ἀρχῇ", "שלום", "本", None]
    expect(desk.root.locator(".sheet .confirmed text").first).to_have_text(markup)
    desk.press("Control+f")
    desk.type("script")
    expect(desk.root.locator(".card bdi").first).to_have_text(markup)
    assert desk.notebook.page.evaluate("window.ran") is None


def test_gallery_marks_and_boxes(lab, work, truth):
    commonest = truth.table.text.mode()[0]
    first = truth.table.id[truth.table.text == commonest].iloc[0]
    for word in truth.words[:40]:
        work.confirm(word.id, word.text)
    desk = Desk(lab(OPEN + f"words.Transcriber(work, start={first!r})"))
    desk.press("Control+g")
    shown = [card.get_attribute("data-id") for card in desk.root.locator(".card.suggested").all()]
    assert len(shown) > 2
    desk.press("Space", "Enter")
    assert work.reading(shown[0]).rejected == {commonest}
    assert [work.text(word_id) for word_id in shown] == [None, *[commonest] * (len(shown) - 1)]
    desk.press("Control+z")
    assert work.text(shown[1]) is None

    desk.press("PageUp", "Control+e")
    desk.expect_at(doubtful := work.next_word())
    desk.press("Control+u", "Control+o")
    assert work.reading(doubtful).marks == {"unclear", "struck"}
    following = work.next_doubtful(doubtful)
    desk.press("Control+d")
    desk.expect_at(following)

    count, place, box = len(truth.words), work.position(following), work.entry(following).box
    desk.press("Control+k", "ArrowRight", "Enter")
    assert len(work.entries()) == count + 1
    desk.press("Control+j")
    assert work.entries()[place].box == box
    desk.press("Control+m", "Shift+ArrowRight", "Enter")
    assert work.entries()[place].box[2] > box[2]
    desk.press("Control+l", "Enter")
    assert len(work.entries()) == count + 1
    desk.press("Control+Delete")
    assert len(work.entries()) == count
    assert [work.text(word.id) for word in truth.words[:40]] == [word.text for word in truth.words[:40]]


def test_the_server_wants_its_token(lab_server):
    assert lab_server.address.startswith("http://127.0.0.1:")
    direct = build_opener(ProxyHandler({}))
    with pytest.raises(HTTPError, match="403"):
        direct.open(f"{lab_server.address}/api/contents")
    assert direct.open(f"{lab_server.address}/api/contents?token={lab_server.token}").status == 200
