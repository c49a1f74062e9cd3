import json

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image

from scrollkit import InputError, winding
from scrollkit.winding.algorithms.flattening import lay_flat
from scrollkit.winding.data.surface import lengths
from scrollkit.winding.data.umbilicus import Umbilicus
from scrollkit.winding.formats.tifxyz import read_surface, write_surface

AXIS = Umbilicus(np.array([[200, 200, 0], [200, 200, 300]]))


def oval(turns, z, *, direction=1, lift=0.0):
    """A scroll that shares no code with the simulator: turns 12 voxels apart, pressed to two thirds along y."""
    radius, radians = 60 + 12 * (turns + lift), 2 * np.pi * direction * turns
    return np.dstack([200 + radius * np.cos(radians), 200 + radius * np.sin(radians) / 1.5, z])


def strip(first=0, last=4, *, top=100):
    z, turns = np.meshgrid(np.arange(10.0, top + 1, 6), np.arange(first, last, 0.0125), indexing="ij")
    return turns, z


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def tracing():
    return winding.simulate_tracing(winding.SimulatedScroll(turns=3.5, height=120, direction=-1), surfaces=20)


@pytest.fixture(scope="module")
def saved(tracing, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scroll")
    winding.write_tracing(folder, tracing)
    return folder


@pytest.mark.parametrize(
    ("scroll", "traced"),
    [
        ({"turns": 8, "height": 300, "squash": 1.0}, {"surfaces": 150, "step": 8}),
        ({"turns": 8, "height": 400, "pitch": 10, "core": 90, "direction": -1}, {"surfaces": 30, "step": 18}),
        ({"turns": 6, "pitch": 30, "core": 100, "squash": 2.5}, {"surfaces": 10, "step": 9, "jitter": 1, "jumps": 0.3}),
    ],
    ids=["small patches", "steps wider than the spacing", "long sheets on a flat scroll"],
)
def test_vertices_get_their_turn_and_jumps_are_listed(scroll, traced):
    tracing = winding.simulate_tracing(winding.SimulatedScroll(**scroll), **traced)
    windings = winding.solve_surfaces(tracing.surfaces, tracing.umbilicus)
    score = tracing.score(windings)
    assert score["vertices on the right turn"] > 0.99
    assert score["jumps listed"] >= 0.9
    assert score["false jumps"] <= 1
    assert windings.solution.direction == tracing.scroll.direction
    assert windings.spacing == pytest.approx(tracing.scroll.pitch, rel=0.35)


@pytest.mark.parametrize("direction", [1, -1])
def test_one_surface_of_many_turns_winds_outward(direction):
    turns, z = strip()
    windings = winding.solve_surfaces([winding.Surface("all", oval(turns, z, direction=direction))], AXIS)
    assert np.ptp(windings.turns["all"] - turns) < 0.1  # squashing moves the angle a little
    assert windings.jumps.empty


@pytest.mark.parametrize("width", [1e-9, 0.15], ids=["abrupt", "gradual"])
def test_a_jump_is_found_to_the_vertex_and_kept_out_of_the_sheet(width):
    turns, z = strip(1.2, 1.9)
    lift = np.clip(0.5 + (turns - 1.58) / width, 0, 1)
    surfaces = [winding.Surface("all", oval(*strip())), winding.Surface("stray", oval(turns, z, lift=lift))]
    windings = winding.solve_surfaces(surfaces, AXIS)
    assert abs(windings.turns["stray"] - windings.turns["all"][0, 0] - turns - np.rint(lift)).max() < 0.1
    ((name, column, before, after),) = windings.jumps[["surface", "column", "from_winding", "to_winding"]].to_numpy()
    assert (name, column, round(after - before)) == ("stray", 30, 1)
    assert not windings.sound["stray"][abs(lift - 0.5) < 0.25].any()


def test_two_traces_of_one_sheet_are_not_taken_for_two_sheets():
    random, points = np.random.default_rng(0), oval(*strip(3, 3.4))
    surfaces = [winding.Surface(name, points + random.normal(0, 1, points.shape)) for name in "ab"]
    windings = winding.solve_surfaces(surfaces, AXIS)
    assert abs(windings.turns["a"] - windings.turns["b"]).max() < 0.1
    assert "guessed" in windings.summary()["notes"]


def test_empty_and_tiny_surfaces_do_no_harm():
    points = oval(*strip())
    odd = {"empty": np.nan * points, "dot": points[:1, :1], "line": points[:1, 90:120], "all": points}
    windings = winding.solve_surfaces([winding.Surface(*pair) for pair in odd.items()], AXIS)
    assert np.isnan(windings.turns["empty"]).all()
    assert windings.jumps.empty
    assert winding.flatten_sheet(windings).lengths_kept > 0.99
    with pytest.raises(InputError, match="no vertices"):
        winding.solve_surfaces(windings.surfaces[:1], AXIS)
    with pytest.raises(InputError, match="side by side"):
        winding.solve_surfaces(windings.surfaces[1:2], AXIS)


def test_small_holes_are_filled_on_the_sheet_and_large_ones_left_open():
    turns, z = strip(top=160)
    whole = oval(turns, z)
    small, large = (abs(turns - 1.5) < 0.03) & (abs(z - 80) < 10), (abs(turns - 2.5) < 0.2) & (abs(z - 80) < 50)
    surface = winding.Surface("all", np.where((small | large)[..., None], np.nan, whole))
    sheet = winding.flatten_sheet(winding.solve_surfaces([surface], AXIS))
    points = sheet.surface.points[sheet.surface.present]
    to_small, to_large = (lengths(points - whole[12, column]).min() for column in (120, 200))
    assert to_small < sheet.step
    assert to_large > 10
    across = points[:, 0] - 200 + 1.5j * (points[:, 1] - 200)
    off_sheet = (abs(across) - 60 - 12 * np.angle(across) / (2 * np.pi) + 6) % 12 - 6
    assert abs(off_sheet).max() < 1
    assert sheet.lengths_kept > 0.99


def test_a_cone_opens_into_an_arc():
    z, radians = np.meshgrid(np.linspace(0, 100, 21), np.linspace(0, 12, 150), indexing="ij")
    cone = np.dstack([(50 + 0.2 * z) * np.cos(radians), (50 + 0.2 * z) * np.sin(radians), z])
    layout = lay_flat(cone, np.ones(z.shape, bool))
    for near, far in [np.s_[1:, :], np.s_[:-1, :]], [np.s_[1:, 1:], np.s_[:-1, :-1]], [np.s_[:, 1:], np.s_[:, :-1]]:
        np.testing.assert_allclose(abs(layout[near] - layout[far]), lengths(cone[near] - cone[far]), rtol=0.01)


@pytest.mark.parametrize("direction", [1, -1])
def test_the_reader_sees_the_inner_face_with_the_outer_end_on_the_left(direction):
    windings = winding.solve_surfaces([winding.Surface("all", oval(*strip(0, 2), direction=direction))], AXIS)
    for mirror in (False, True):
        points = winding.flatten_sheet(windings, mirror=mirror).surface.points
        here, right, up = points[5, 5], points[5, 6] - points[5, 5], points[4, 5] - points[5, 5]
        assert (np.cross(right, up) @ ([200, 200, here[2]] - here) > 0) != mirror
        assert AXIS.polar(here)[0] > AXIS.polar(points[5, -5])[0] + 15


@pytest.mark.parametrize("direction", [1, -1])
def test_the_picture_shows_the_text(direction):
    tracing = winding.simulate_tracing(winding.SimulatedScroll(turns=3, height=110, direction=direction), surfaces=20)
    sheet = winding.flatten_sheet(winding.solve_surfaces(tracing.surfaces, tracing.umbilicus))
    picture = winding.unroll(sheet, tracing.scroll, layers=3).picture
    assert winding.text_match(picture, tracing.scroll) > 0.75
    for wrong in (picture[::-1], picture[:, ::-1], picture[::-1, ::-1]):
        assert winding.text_match(wrong, tracing.scroll) < 0.5


def test_solve_command_writes_windings_and_jumps(scrollkit, tracing, saved, tmp_path):
    before = contents(saved)
    result = scrollkit("winding", "solve", saved / "surfaces", "--umbilicus", saved / "umbilicus.json", "-o", tmp_path)
    assert result.exit_code == 0, result.output
    errors = []
    for surface, truth in zip(tracing.surfaces, tracing.truth, strict=True):
        turns = tifffile.imread(tmp_path / surface.name / "winding.tif")
        assert turns.dtype == np.float32
        np.testing.assert_array_equal(np.isfinite(turns), surface.present)
        errors.extend((turns - truth)[surface.present])
    assert np.mean(abs(errors - np.median(errors)) < 0.25) > 0.99
    jumping = {one.name for one, lift in zip(tracing.surfaces, tracing.lifts, strict=True) if lift.any()}
    assert set(pd.read_csv(tmp_path / "jumps.csv")["surface"]) == jumping
    assert contents(saved) == before


@pytest.mark.parametrize("direction", [1, -1])
def test_layers_of_open_arcs_grow_outward_in_either_stated_direction(scrollkit, tmp_path, direction):
    for sheet in range(3):
        write_surface(tmp_path / "arcs" / str(sheet), winding.Surface("arc", oval(*strip(sheet, sheet + 0.2))))
    (tmp_path / "axis.json").write_text('[{"x": 200, "y": 200, "z": 0}]')
    given = [tmp_path / "arcs", "--umbilicus", tmp_path / "axis.json", "--direction", direction]
    scrollkit("winding", "solve", *given, "-o", tmp_path / "arcs.csv")
    patches = pd.read_csv(tmp_path / "arcs.csv")
    assert patches.groupby(patches["id"].str[0])["layer"].median().tolist() == [0, 1, 2]


def test_unroll_command(scrollkit, tracing, saved, tmp_path):
    first, second, scan = tmp_path / "first", tmp_path / "second", ["--volume", saved / "volume"]
    result = scrollkit(
        "winding", "unroll", saved / "surfaces", "--umbilicus", saved / "umbilicus.json", *scan, "-o", first
    )
    assert "simulated" in result.output
    assert winding.text_match(np.array(Image.open(first / "picture.png")), tracing.scroll) > 0.7
    assert winding.text_match(tifffile.imread(first / "layers/04.tif"), tracing.scroll) > 0.65
    assert json.loads((first / "layers/layers.json").read_text())["offsets"] == list(range(-4, 5))
    scale = json.loads((first / "sheet/meta.json").read_text())["scale"]
    assert np.mean(abs(read_surface(first / "sheet").edge_lengths(1) * scale[0] - 1) < 0.05) > 0.99
    assert "\nvt " in (first / "sheet.obj").read_text()
    scrollkit("winding", "unroll", first / "sheet", *scan, "--layers", 1, "-o", second)
    assert (second / "layers/00.tif").read_bytes() == (first / "layers/04.tif").read_bytes()


@pytest.mark.parametrize("command", ["solve", "unroll"])
def test_commands_refuse_to_write_into_the_input_or_to_go_without_an_axis(scrollkit, saved, tmp_path, command):
    before, start = contents(saved), ["winding", command, saved / "surfaces"]
    for output in (saved / "surfaces", saved / "surfaces" / "out"):
        result = scrollkit(*start, "--umbilicus", saved / "umbilicus.json", "-o", output)
        assert (result.exit_code, "the input" in result.output) == (2, True)
    assert "--umbilicus" in scrollkit(*start, "-o", tmp_path).output
    assert contents(saved) == before


def test_a_lone_surface_is_not_written_into(tmp_path):
    write_surface(tmp_path / "one", winding.Surface("one", oval(*strip(0, 2))))
    with pytest.raises(InputError, match="would change the input"):
        winding.write_windings(tmp_path, winding.solve_surfaces(tmp_path / "one", AXIS))


@pytest.mark.parametrize(("order", "margin"), [([2, 1, 0], 0), ([1, 2, 0], 500)], ids=["VC3D", "ThaumatoAnakalyptor"])
def test_the_surfaces_choose_the_frame_of_a_text_umbilicus(tracing, saved, tmp_path, order, margin):
    np.savetxt(tmp_path / "axis.txt", tracing.umbilicus.points[:, order] + margin, fmt="%.2f", delimiter=", ")
    graph = winding.read_graph(saved / "surfaces", umbilicus=tmp_path / "axis.txt")
    np.testing.assert_allclose(graph.umbilicus.points, tracing.umbilicus.points, atol=0.01)
    assert (graph.direction, graph.simulated, graph.same_block.any()) == (-1, True, True)


@pytest.mark.parametrize("scale", [0.5, 2])
def test_an_umbilicus_of_another_resolution_is_refused(tracing, scale):
    with pytest.raises(InputError, match="aren't wound around"):
        winding.solve_surfaces(tracing.surfaces, Umbilicus(scale * tracing.umbilicus.points))


def test_real_surfaces(data):
    folder = data / "winding" / "pherc1218"
    windings = winding.solve_surfaces(folder / "surfaces", folder / "umbilicus.json")
    assert [surface.present.sum() for surface in windings.surfaces] == [157, 55, 86]
    assert windings.jumps.empty
    assert all(np.isfinite(windings.turns[one.name][one.present]).all() for one in windings.surfaces)
    assert windings.graph.to_networkx().number_of_edges() == windings.graph.num_edges > 20
