import nbformat


def test_lab_copies_the_tour_once_and_keeps_the_users_changes(scrollkit, tmp_path, monkeypatch):
    opened, tour = [], tmp_path / "scrollkit-tour.ipynb"
    monkeypatch.setattr("scrollkit.core.lab.open_in_lab", lambda path, **options: opened.append(path.resolve()))
    monkeypatch.chdir(tmp_path)
    scrollkit("lab")
    assert nbformat.read(tour, as_version=4).cells[0].source.startswith("# A tour of scrollkit")
    tour.write_text("my notes")
    scrollkit("lab")
    assert tour.read_text() == "my notes"
    assert opened == [tour.resolve()] * 2
