import json

import numpy as np
import pytest
import tifffile

from scrollkit import InputError
from scrollkit.winding.data.surface import Surface
from scrollkit.winding.formats.obj import write_obj
from scrollkit.winding.formats.tifxyz import list_surfaces, read_surface, read_surfaces, write_surface


@pytest.fixture
def wall():
    z, x = np.mgrid[60:0:-10, 0:160:20]
    points = np.dstack([x, np.full(x.shape, 50.0), z])
    points[2, 3] = np.nan
    return Surface("wall", points)


@pytest.fixture
def folder(wall, tmp_path):
    write_surface(tmp_path / "wall", wall)
    return tmp_path / "wall"


def test_round_trip(wall, folder):
    np.testing.assert_array_equal(read_surface(folder).points, wall.points)
    assert [tifffile.imread(folder / f"{axis}.tif")[2, 3] for axis in "xyz"] == [-1, -1, -1]
    meta = json.loads((folder / "meta.json").read_text())
    assert (meta["format"], meta["scale"], meta["bbox"]) == ("tifxyz", [0.05, 0.1], [[0, 50, 10], [140, 50, 60]])


def test_integer_tiled_and_compressed_grids(wall, folder):
    for axis, grid in zip("xyz", np.nan_to_num(wall.points).transpose(2, 0, 1), strict=True):
        tifffile.imwrite(folder / f"{axis}.tif", grid.astype(">u2"), tile=(16, 16), compression="lzw")
    np.testing.assert_array_equal(read_surface(folder).points, wall.points)


@pytest.mark.parametrize("channels", [(), (3,)])
def test_one_dim_pixel_of_a_finer_mask_removes_its_vertex(folder, channels):
    mask = np.full((12, 24, *channels), 255, np.uint8)
    mask[1, 5] = 254
    if channels:
        mask[..., 1] = 0
    tifffile.imwrite(folder / "mask.tif", mask)
    assert np.argwhere(~read_surface(folder).present).tolist() == [[0, 1], [2, 3]]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "y.tif").unlink(), "y.tif doesn't exist"),
        (lambda folder: (folder / "x.tif").write_bytes((folder / "x.tif").read_bytes()[:-50]), "x.tif can't be read"),
        (lambda folder: (folder / "z.tif").write_bytes(b""), "z.tif can't be read"),
        (lambda folder: tifffile.imwrite(folder / "x.tif", np.ones((2, 2))), "one shape"),
        (lambda folder: tifffile.imwrite(folder / "x.tif", np.full((6, 8), 1e30)), "row 0, column 0"),
        (lambda folder: tifffile.imwrite(folder / "mask.tif", np.ones((7, 8), np.uint8)), "whole multiple"),
        (lambda folder: (folder / "meta.json").write_text("{"), "meta.json can't be read"),
        (lambda folder: (folder / "meta.json").write_text('{"format": "obj"}'), "Only tifxyz"),
    ],
)
def test_damage_is_named(folder, damage, message):
    damage(folder)
    with pytest.raises(InputError, match=message):
        read_surfaces(folder.parent)


def test_a_header_that_lies_about_its_size_is_refused(folder):
    with tifffile.TiffFile(folder / "x.tif", mode="r+") as file:
        for tag in ("ImageWidth", "ImageLength"):
            file.pages.first.tags[tag].overwrite(60_000)
    with pytest.raises(InputError, match="limit"):
        read_surface(folder)


def test_surfaces_are_found_in_subfolders_but_not_in_one_another(wall, tmp_path):
    assert not list_surfaces(tmp_path)
    for name in ("s10", "s2", "s2/versions/old", "πάπυρος/a", ".trash/b"):
        write_surface(tmp_path / name, wall)
    assert [surface.name for surface in read_surfaces(tmp_path)] == ["s2", "s10", "πάπυρος/a"]
    assert [surface.name for surface in read_surfaces(tmp_path / "s2")] == ["s2"]


def test_obj_faces_the_viewer_and_maps_onto_the_picture(wall, tmp_path):
    write_obj(tmp_path / "wall.obj", wall, texture="picture.png")
    lines = [line.replace("/", " ").split() for line in (tmp_path / "wall.obj").read_text().splitlines()]
    v, vt, f = (np.array([line[1:] for line in lines if line[0] == kind], float) for kind in ("v", "vt", "f"))
    np.testing.assert_allclose(vt, (v[:, [0, 2]] - [0, 10]) / [140, 50], atol=1e-6)
    a, b, c = v[f[:, ::2].astype(int).T - 1]
    assert len(f) == 2 * 5 * 7 - 6
    assert (np.cross(b - a, c - a) @ wall.normals()[0, 0] > 0).all()
    assert "picture.png" in (tmp_path / "wall.mtl").read_text()
