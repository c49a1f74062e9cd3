"""Each assignment gives the marks that its answers deserve."""

import html
from pathlib import PurePosixPath

import plotly.graph_objects as go
import pytest

from scrollkit.course.assignments import role
from scrollkit.course.leaks import find_leaks, secret_lines
from scrollkit.course.marking import mark
from scrollkit.course.roster import Student
from scrollkit.course.supervision import Allowance
from scrollkit.course.uploads import Upload

pytestmark = pytest.mark.course
each_assignment = pytest.mark.parametrize("number", range(5))

# Each passes the visible tests, and loses the exercises named.
WRONG = [
    ({"smoothest_modes"}, "def smoothest_modes(L, k): return np.linalg.eigh(L)[1][:, 1 : k + 1]"),
    (
        {"largest_messages", "edge_layer"},
        "def largest_messages(m, t, n):\n"
        "    return torch.zeros(n, m.shape[1]).scatter_reduce(0, t[:, None].expand_as(m), m, 'amax')",
    ),
    ({"group_folds"}, "def group_folds(groups, folds): return groups.astype(int) % folds"),
    ({"holm_adjusted"}, "def holm_adjusted(p): return p * (len(p) - p.argsort().argsort())"),
    (
        {"best_partners"},
        "def best_partners(c): p = linear_sum_assignment(c.T)[1]; return p, c[p, range(len(c))].mean()",
    ),
]
# Each gives the right numbers, under another name.
BORROWED = [
    {
        "normalised_laplacian": "from scipy.sparse.csgraph import laplacian as mine\n"
        "def normalised_laplacian(a): return mine(a, normed=True)",
        "adjacency_matrix": "from scrollkit.winding.algorithms.links import adjacency_matrix",
    },
    {
        "edge_layer": "from torch_geometric.nn import EdgeConv as EdgeLayer",
        "neighbour_edges": "from scrollkit.winding.algorithms.edgeconv import nearest_neighbour_edges as near\n"
        "def neighbour_edges(x, k): e = near(x, k + 1); return e[:, e[0] != e[1]]",
    },
    {"area_under": "from sklearn.metrics import auc as area_under"},
    {
        "row_ranks": "from scipy.stats import rankdata as mine\ndef row_ranks(t): return mine(t, axis=1)",
        "holm_adjusted": "from scrollkit.ink.algorithms.statistics import holm as holm_adjusted",
    },
    {
        "match_costs": "from sklearn.metrics.pairwise import additive_chi2_kernel as mine\n"
        "def match_costs(*both): return -mine(*(c.reshape(len(c), -1) / c.sum((1, 2))[:, None] for c in both)) / 2"
    },
]
OTHER_WAYS = [
    "from scipy import linalg, sparse\n"
    "def adjacency_matrix(e, n):\n"
    "    a = sparse.coo_array((e[:, 0] != e[:, 1], e.T), shape=(n, n)); return (a + a.T) > 0\n"
    "def smoothest_modes(L, k): w, v = linalg.eigh(L); z = (w < 1e-9).sum(); return -v[:, z : z + k]\n"
    "def settle_signs(m): m *= np.sign(m.max(0) + m.min(0)); return m.tolist()",
    "def largest_messages(m, t, n):\n"
    "    return torch.stack([m[t == i].max(0).values if i in t else torch.zeros(m.shape[1]) for i in range(n)])",
    "area_under = lambda x, y: np.trapezoid(y, x)\n"
    "def group_folds(g, f): order = list(dict.fromkeys(g)); return [f - 1 - order.index(x) % f for x in g]",
    "def holm_adjusted(p):\n"
    "    s = sorted(p); return [min(1, max(q * (len(s) - s.index(q)) for q in s if q <= x)) for x in p]",
    "from scipy.spatial.distance import pdist\ndef standardise(p): p -= p.mean(0); return p / pdist(p).mean()",
]


@pytest.fixture
def graded(course):
    def result(assignment, cells):
        student = Student("student", [Upload(PurePosixPath("work.ipynb"), cells)])
        return mark(student, assignment, course, Allowance(seconds=90))

    return result


@each_assignment
def test_solutions_get_full_marks_and_a_blank_none(course, solved, graded, number):
    assignment = course[number]
    right, blank = graded(assignment, solved(assignment)), graded(assignment, assignment.released)
    assert (right.failures, sum(right.marks.values()), right.answer) == ({}, 10, "The sheet is long.")
    assert (list(blank.marks.values()), blank.answer) == ([0] * 4, "")


@each_assignment
def test_other_right_answers_pass(course, solved, graded, number):
    result = graded(course[number], solved(course[number], OTHER_WAYS[number]))
    assert (result.failures, result.mishaps) == ({}, [])


@each_assignment
def test_a_typical_mistake_loses_marks(course, solved, graded, number):
    lost, code = WRONG[number]
    result = graded(course[number], solved(course[number], code))
    assert set(result.failures) == lost
    assert 0 < sum(result.marks.values()) < 10


@each_assignment
def test_library_calls_do_not_pass(course, solved, graded, number):
    result = graded(course[number], solved(course[number], *BORROWED[number].values()))
    assert set(result.failures) == set(BORROWED[number])
    assert all("write that yourself" in failure.summary for failure in result.failures.values())


def run_cells(cells, names):
    for cell in cells:
        exec(cell.source, names)
    return names


@each_assignment
def test_remembering_the_visible_answers_does_not_pass(course, number):
    assignment = course[number]
    names = run_cells([cell for cell in assignment.cells if role(cell) in ("given", "stub")], {})
    visible = [cell for cell in assignment.released if role(cell) == "exercise"]
    for shown, whole in zip(visible, assignment.exercises.values(), strict=True):
        answers = []

        def remember(function, *_, answers=answers):
            return lambda *arguments: answers.append(function(*arguments)) or answers[-1]

        def recite(*_, answers=answers):
            return lambda *_: answers.pop(0) if len(answers) > 1 else answers[0]

        run_cells([shown], names | {"own_work": remember})
        remembered = list(answers)
        run_cells([shown], names | {"own_work": recite})
        answers[:] = remembered
        with pytest.raises(AssertionError):
            run_cells([whole], names | {"own_work": recite})


@each_assignment
def test_the_whole_notebook_runs_with_its_pictures(course, number, monkeypatch):
    shown = []
    monkeypatch.setattr(go.Figure, "__init__", lambda *a, make=go.Figure.__init__, **k: shown.append(make(*a, **k)))
    run_cells([cell for cell in course[number].cells if cell.is_code], {})
    text = "\n".join(cell.source for cell in course[number].released)
    assert len(shown) >= 2
    assert all(part in text for part in ("**Goals.**", "**Time:**", "YOUR ANSWER HERE", "# Installs scrollkit"))


def test_student_versions_and_the_package_hold_no_secret(scrollkit, source, tmp_path):
    assert scrollkit("course", "release", "--source", source, "-o", tmp_path).exit_code == 0
    assert len(list(tmp_path.glob("*.ipynb"))) == 5
    assert not any("BEGIN" in path.read_text(encoding="utf-8") for path in tmp_path.iterdir())
    result = scrollkit("course", "leaks", "--source", source, tmp_path, source.parents[1] / "scrollkit")
    assert result.exit_code == 0, result.output


def test_the_check_for_leaks_can_fail(scrollkit, source, tmp_path):
    lines = secret_lines(source)
    assert {line for _, line in find_leaks(source, source=source)} == set(lines)
    highlighted = " ".join(f'<span class="op">{html.escape(word)}</span>' for word in lines[0].split())
    (tmp_path / "page.html").write_text(highlighted)
    result = scrollkit("course", "leaks", "--source", source, tmp_path)
    assert (result.exit_code, lines[0] in result.output) == (1, True)
    assert scrollkit("course", "leaks", "--source", source, tmp_path / "absent").exit_code == 2


def test_release_overwrites_neither_work_nor_solutions(scrollkit, source, tmp_path):
    (tmp_path / "1-laplacian.ipynb").write_text("my work")
    assert "--force" in scrollkit("course", "release", "--source", source, "-o", tmp_path).output
    assert scrollkit("course", "release", "--source", source, "-o", tmp_path, "--force").exit_code == 0
    (own := tmp_path / "own" / "1-laplacian.ipynb").parent.mkdir()
    own.write_bytes((source / own.name).read_bytes())
    assert "overwrite" in scrollkit("course", "release", "--source", own.parent, "-o", own.parent, "--force").output
