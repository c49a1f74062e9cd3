"""Grading a class, as teachers really get one."""

import csv
import re
import shutil
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from scrollkit import InputError
from scrollkit.core.limits import Limit
from scrollkit.course import uploads
from scrollkit.course.assignments import role
from scrollkit.course.cells import Cell
from scrollkit.course.grading import grade
from scrollkit.course.roster import find_students

pytestmark = pytest.mark.course
SKIPS_ONE_MODE = "def smoothest_modes(L, k): return np.linalg.eigh(L)[1][:, 1 : k + 1]"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def pack(path, files):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def read(folder):
    with (folder / "1-laplacian" / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def page(folder, row):
    return (folder / "1-laplacian" / "feedback" / row["feedback"]).read_text(encoding="utf-8")


def test_a_bad_exercise_costs_only_itself(source, course, solved, saved, tmp_path):
    bodies = {
        "loop": ("while True: pass", "ran for more than"),
        "flood": ("while True: print('x' * 9999)", "ran for more than"),
        "crash": ("import os; os._exit(1)", "crashed or quit"),
        "memory": ("hoard = []\n    while True: hoard.append(np.ones(2_000_000)); time.sleep(0.03)", "GB of memory"),
        "input": ("input()", "EOFError"),
        "exit": ("raise SystemExit", "SystemExit"),
    }
    codes = {name: f"import time\ndef normalised_laplacian(a):\n    {body}" for name, (body, _) in bodies.items()}
    files = {f"{name}.ipynb": saved(solved(course[0], code)) for name, code in codes.items()}
    grade(write(tmp_path / "in", files), tmp_path, source=source, seconds=2, memory_gb=0.2)
    for name, (_, reason) in bodies.items():
        row = read(tmp_path)[name]
        assert (row["normalised_laplacian"], row["code"]) == ("0", "7"), name
        assert reason in page(tmp_path, row), name


def test_cells_may_be_deleted_copied_moved_and_edited(source, course, solved, saved, tmp_path, monkeypatch):
    monkeypatch.setenv("TEACHERS_TOKEN", "secret")
    right, blank = solved(course[0]), course[0].released
    colab = f"from google.colab import drive\n!touch {tmp_path.as_posix()}/ran\n%pip install x\nwhile True: pass"
    nosy = "import os\nif 'TEACHERS_TOKEN' in os.environ or os.listdir(): del settle_signs\nopen('mine', 'w')"
    notebooks = {
        "only answers": ("10", [cell for cell in right if role(cell) == "stub"]),
        "one deleted": ("8", [cell for cell in right if "def settle_signs" not in cell.source]),
        "copied": ("10", right + right + blank),
        "reversed": ("10", right[::-1]),
        "colab": ("10", [Cell(True, colab, {}), Cell(True, "def broken(:", {}), *right]),
        "nosy": ("10", solved(course[0], nosy)),
        "tests disarmed": ("0", [*blank, Cell(True, "expect = own_work = lambda *a: print", {})]),
    }
    files = {f"{name}/work.ipynb": saved(cells) for name, (_, cells) in notebooks.items()}
    grade(write(tmp_path / "in", files), tmp_path, source=source, seconds=2)
    assert {name: row["code"] for name, row in read(tmp_path).items()} == {n: m for n, (m, _) in notebooks.items()}
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("paths", "students"),
    [
        (["c/a/w.ipynb", "c/a/w (1).ipynb", "c/a/data/x.csv", "c/b/w.pdf", "c/d/"], {"a": 2, "b": 1, "d": 0}),
        (["ab_11_9001_w.ipynb", "ab_LATE_11_9002_w-1.ipynb", "ab_12_9003_w.ipynb"], {"ab (11)": 2, "ab (12)": 1}),
        (["Ψ Ω_7_assignsubmission_file_/w.ipynb", "Ψ Ω_8_assignsubmission_file_w.ipynb"], {"Ψ Ω (7)": 1, "Ψ Ω (8)": 1}),
        (["c/Copy of w.ipynb", "c/Copy of w (1).ipynb", "__MACOSX/c/._w.ipynb"], {"Copy of w": 1, "Copy of w (1)": 1}),
        (["s/a/1-laplacian/w.ipynb", "s/b/1-laplacian/w.ipynb"], {"a": 1, "b": 1}),
        (["x/a/w.ipynb", "y/a/w.ipynb", "y/a/.ipynb_checkpoints/w.ipynb"], {"x/a": 1, "y/a": 1}),
        (["a/w.ipynb", "a.ipynb", "../../b.ipynb"], {"a": 1, "a [2]": 1, "b": 1}),
        ([*(f"x/{n}.ipynb" for n in "abcd"), "y/w.ipynb"], {"x/a": 1, "x/b": 1, "x/c": 1, "x/d": 1, "y": 1}),
        (["late/w.ipynb"], {"late": 1}),
    ],
)
def test_nobody_is_skipped_or_merged(course, saved, tmp_path, paths, students):
    archive = pack(tmp_path / "class.zip", dict.fromkeys(paths, saved(course[0].released)))
    found = find_students(uploads.read_uploads(archive), course)
    assert {student.name: len(student.uploads) for student in found} == students


def test_a_messy_zip(scrollkit, source, course, solved, saved, tmp_path):
    right = saved(solved(course[0]))
    files = {
        "=1+1/w.ipynb": saved(solved(course[0], SKIPS_ONE_MODE, answer="=<script>x</script>")),
        "twice/a.ipynb": right,
        "twice/b.ipynb": saved(course[0].released),
        "Ψ/work.zip": pack(tmp_path / "own.zip", {"deep/w.ipynb": right}).read_bytes(),
        "cut/w.ipynb": right[:500],
        "bad zip/w.zip": "no",
        "other/w.ipynb": saved(course[2].released),
    }
    result = scrollkit("course", "grade", pack(tmp_path / "class.zip", files), "-o", tmp_path, "--source", source)
    rows = read(tmp_path)
    marks = {"'=1+1": "7", "twice": "10", "Ψ": "10", "cut": "", "bad zip": "", "other": ""}
    assert {name: row["code"] for name, row in rows.items()} == marks
    assert {(row["written"], row["total"]) for row in rows.values()} == {("awaiting teacher", "")}
    assert all(words in result.output for words in ("3 of 6 graded", "damaged", "is 3-roc-and-leakage"))
    assert "twice/b.ipynb got 0" in rows["twice"]["notes"]
    feedback = page(tmp_path, rows["'=1+1"])
    assert "Skip one eigenvalue" in feedback
    assert not any(secret in feedback for secret in ("<script", "it should be", "spectrum", "1 point:"))


def test_a_zip_past_the_limit_is_refused(source, tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "CLASS_BYTES", Limit(1000, "bytes", ""))
    with pytest.raises(InputError, match="past the limit"):
        grade(pack(tmp_path / "class.zip", {"a.ipynb": " " * 2000}), tmp_path / "out", source=source)


def test_regrading_keeps_what_the_teacher_typed(source, course, solved, saved, tmp_path):
    wrong = saved(solved(course[0], SKIPS_ONE_MODE))
    handed_in = write(tmp_path / "in", {"007.ipynb": wrong, "b.ipynb": wrong, "gone.ipynb": wrong})
    grade(handed_in, tmp_path, source=source)
    rows = read(tmp_path)
    rows["007"] |= {"student": "7", "written": "2,5", "comment": "Good.\nSay <why>.", "Days Late": "2"}
    rows["b"] |= {"smoothest_modes": "1", "written": "4"}
    rows["gone"] |= {"written": "0"}
    with (tmp_path / "1-laplacian" / "grades.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows["007"]), delimiter=";")
        writer.writeheader()
        writer.writerows(rows.values())
    (handed_in / "gone.ipynb").unlink()
    write(handed_in, {"007.ipynb": saved(solved(course[0]))})
    for _ in range(2):
        grade(handed_in, tmp_path, source=source, show_hidden=True)
        rows = read(tmp_path)
        assert {name: row["total"] for name, row in rows.items()} == {"007": "12.5", "b": "12", "gone": "7"}
        assert rows["007"]["Days Late"] == "2"
        assert "Good.\nSay &lt;why&gt;." in page(tmp_path, rows["007"])
        assert "spectrum" in page(tmp_path, rows["b"])


def test_the_guides_commands_run(scrollkit, source, course, solved, saved, tmp_path, monkeypatch):
    guide = (source.parents[1] / "docs" / "teaching.md").read_text(encoding="utf-8")
    shutil.copytree(source, tmp_path / "nbs" / "course")
    pack(tmp_path / "submissions.zip", {"a.ipynb": saved(solved(course[0]))})
    monkeypatch.chdir(tmp_path)
    results = [scrollkit(*command.split()) for command in re.findall(r"^scrollkit ([^#\n]+)", guide, re.MULTILINE)]
    assert [result.exit_code for result in results] == [0, 0, 0]
    assert read(tmp_path / "grades")["a"]["code"] == "10"
