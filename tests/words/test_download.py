"""The sample manuscript's download, against a server on loopback that serves simulated pages."""

import hashlib
import json
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from PIL import Image

from scrollkit import InputError, words
from scrollkit.words.workflows import download

TRUTH = words.simulate(pages=2, lines=3)


def alto_of_lines(page):
    """ALTO as eScriptorium writes it, with one string for each line."""
    lines = ""
    for line in TRUTH.lines[TRUTH.lines.page == page.name].itertuples():
        box = f'HPOS="{line.x0}" VPOS="{line.y0}" WIDTH="{line.x1 - line.x0}" HEIGHT="{line.y1 - line.y0}"'
        lines += f'<TextLine ID="{line.Index}" {box}><String CONTENT="{line.text}" {box}/></TextLine>'
    return (
        '<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><Layout>'
        f'<Page WIDTH="{page.size[0]}" HEIGHT="{page.size[1]}"><PrintSpace><TextBlock>{lines}</TextBlock>'
        "</PrintSpace></Page></Layout></alto>"
    )


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The folder of the server's files, whose checksums stand in for the real ones."""
    folder = tmp_path / "server" / download.SOURCE
    folder.mkdir(parents=True)
    for number, page in enumerate(TRUTH.pages):
        Image.fromarray(page.image()).save(folder / f"D.1.notes_{number}.jpg")
        (folder / f"D.1.notes_{number}.xml").write_text(alto_of_lines(page))
    checksums = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(folder.iterdir())}
    monkeypatch.setattr(download, "SHA256", checksums)
    return folder


@pytest.fixture
def server(served, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "server")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        running.address = f"http://127.0.0.1:{running.server_port}/"
        Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def test_the_pages_open_with_their_text_and_credit(server, tmp_path, capsys):
    folder = words.download_sample(tmp_path / "pagès", server=server.address)
    assert list(words.read_manuscript(folder, workers=1).table.text) == list(TRUTH.table.text)
    assert "CC BY 4.0" in capsys.readouterr().out
    assert "Chagué" in (folder / "CREDIT.txt").read_text(encoding="utf-8")


def test_a_wrong_checksum_is_refused_and_the_next_try_goes_on(server, served, tmp_path):
    folder, page = tmp_path / "got", served / "D.1.notes_1.jpg"
    good = page.read_bytes()
    page.write_bytes(good[:-9])
    with pytest.raises(InputError, match=r"SHA256.*D\.1\.notes_1\.jpg"):
        words.download_sample(folder, server=server.address)
    assert sorted(path.name for path in folder.iterdir()) == ["D.1.notes_0.jpg", "D.1.notes_0.xml"]
    (folder / "D.1.notes_0.xml").write_text("corrected")
    page.write_bytes(good)
    words.download_sample(folder, server=server.address)
    assert (folder / page.name).read_bytes() == good
    assert (folder / "D.1.notes_0.xml").read_text() == "corrected"


def test_only_the_first_call_needs_a_connection(server, tmp_path):
    folder = words.download_sample(tmp_path / "got", server=server.address)
    server.verify_request = lambda request, address: False  # the server now hangs up on everyone
    assert words.download_sample(folder, server=server.address) == folder
    with pytest.raises(InputError, match="Check your connection"):
        words.download_sample(tmp_path / "other", server=server.address)


def test_the_addresses_and_checksums_are_the_published_ones(data):
    listed = json.loads((data / "downloads.json").read_text(encoding="utf-8"))["peraire"]
    ours = {f"{download.SERVER}/{download.SOURCE}/{name}": checksum for name, checksum in download.SHA256.items()}
    assert ours == {listed["base_url"] + path: checksum for path, checksum in listed["sha256"].items()}
    assert listed["credit"] in download.CREDIT and listed["licence"] in download.CREDIT
