import json
import sys
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image

from scrollkit import InputError, ink

HEIGHTS = np.random.default_rng(0).normal(0, 20, (8, 9)).round(2)
HEIGHTS[2, 3] = np.nan
Y, X = np.mgrid[:8, :9] * np.array([0.5, 0.25])[:, None, None]
POINTS = pd.DataFrame({"x": X.ravel(), "y": Y.ravel(), "z": HEIGHTS.ravel()})
MATRIX = pd.DataFrame(HEIGHTS, index=Y[:, 0], columns=X[0])
BARE = MATRIX.to_csv(header=False, index=False, sep="\t", na_rep="Bad")


def assert_is_the_map(heightmap, atol=1e-9):
    np.testing.assert_allclose(heightmap.heights, HEIGHTS, atol=atol)
    assert heightmap.pixel_size == pytest.approx((0.5, 0.25))


TEXTS = {
    "published": MATRIX.to_csv(sep=";", na_rep="nan").replace("\n", ";\r\n").replace(";\r\n", "\r\n", 1),
    "decimal commas": "Höhe\n\n" + MATRIX.to_csv(sep=";").replace(".", ","),
    "empty rows": MATRIX.to_csv().replace("\n1.0", "\n,,,,,,,,,\n1.0"),
    "word in the corner": MATRIX.to_csv(index_label="y\\x"),
    "zero in the corner": MATRIX.to_csv(index_label="0"),
    "pixel size in the header": "Pixel size X: 250 nm\nPixel size Y (µm) = 0,5\n" + BARE,
    "gwyddion": "# Width: 2.25 µm\n# Height: 4.00 µm\n# Value units: m\n"
    + (MATRIX / 1e6).to_csv(header=False, index=False, sep="\t", na_rep="nan"),
    "points": POINTS.to_csv(index=False, header=False, sep=" ", na_rep="NaN"),
    "points with row numbers": POINTS.to_csv(),
    "shuffled points, some absent": POINTS.dropna().sample(frac=1, random_state=0).to_csv(index=False),
    "points by column, z first": POINTS.sort_values(["x", "y"])[["z", "y", "x"]].to_csv(index=False),
    "points with y running down": POINTS.assign(y=10 - POINTS.y).to_csv(index=False),
    "points with units": (POINTS * [1e-3, 1e-3, 1e3]).to_csv(index=False, header=["X [mm]", "Y [mm]", "Z [nm]"]),
}


@pytest.mark.parametrize("kind", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1", "utf-16"])
def test_text(tmp_path, kind, encoding):
    (path := tmp_path / "α.txt").write_bytes(TEXTS[kind].encode(encoding))
    assert_is_the_map(ink.read_heightmap(path))


def test_column_numbers_are_not_heights(tmp_path):
    pd.DataFrame(HEIGHTS).to_csv(path := tmp_path / "a.csv", index=False)
    assert_is_the_map(ink.read_heightmap(path, (0.5, 0.25)))


def test_a_plane_is_not_taken_for_axes(tmp_path):
    np.savetxt(path := tmp_path / "a.txt", X + 2 * Y)
    assert ink.read_heightmap(path, 1).shape == (8, 9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BARE, "states no pixel size"),
        (MATRIX.drop(index=[1.0, 1.5]).to_csv(), "evenly spaced"),
        (POINTS.assign(x=np.random.default_rng(0).random(72)).to_csv(index=False), "regular grid"),
        (pd.concat([POINTS, POINTS]).to_csv(index=False), "regular grid"),
        (";0;2\n0;nan;nan\n2;nan;nan\n", "no measured pixel"),
    ],
)
def test_bad_text_is_named(tmp_path, text, message):
    (path := tmp_path / "bad.csv").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.csv.*{message}"):
        ink.read_heightmap(path)


def test_arrays_and_units(tmp_path):
    np.save(tmp_path / "a.npy", HEIGHTS * 1000)
    assert_is_the_map(ink.read_heightmap(tmp_path / "a.npy", (0.5, 0.25), height_unit="nm"))
    assert "taken as µm" in repr(ink.read_heightmap(tmp_path / "a.npy", 1))
    Image.fromarray(np.array([[0, 300], [60000, 7]], np.uint16)).save(tmp_path / "a.PNG")
    assert ink.read_heightmap(tmp_path / "a.PNG", 1).heights.tolist() == [[0, 300], [60000, 7]]
    for size in (0, -1, np.nan, (1, 2, 3), "fine"):
        with pytest.raises(InputError, match="pixel size"):
            ink.read_heightmap(tmp_path / "a.npy", size)


def test_tiff_pixel_sizes(tmp_path):
    path, heights = tmp_path / "a.tif", HEIGHTS.astype("f4")
    tifffile.imwrite(path, heights, imagej=True, resolution=(4, 2), metadata={"unit": "micron"})
    assert_is_the_map(ink.read_heightmap(path), atol=1e-5)
    tifffile.imwrite(path, heights, ome=True, metadata={"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5})
    assert_is_the_map(ink.read_heightmap(path), atol=1e-5)
    tifffile.imwrite(path, heights, resolution=(72, 72))
    with pytest.raises(InputError, match="no pixel size"):
        ink.read_heightmap(path)


def test_renderings_and_pickles_are_refused(tmp_path):
    Image.new("RGB", (4, 4), "red").save(tmp_path / "a.png")
    np.save(tmp_path / "a.npy", np.array([{}, {}]))
    for name, message in (("a.png", "colour picture"), ("a.npy", "NumPy array"), ("absent.txt", "doesn't exist")):
        with pytest.raises(InputError, match=message):
            ink.read_heightmap(tmp_path / name, 1)


def write_plux(path, rows=8):
    with ZipFile(path, "w") as file:
        sizes = f"<IMAGE_SIZE_X>9</IMAGE_SIZE_X><IMAGE_SIZE_Y>{rows}</IMAGE_SIZE_Y>"
        file.writestr("index.xml", f"<xml><GENERAL>{sizes}<FOV_X>0.25</FOV_X><FOV_Y>0.5</FOV_Y></GENERAL></xml>")
        file.writestr("LAYER_0.raw", HEIGHTS.astype("<f4").tobytes())
    return path


def write_x3p(path, listed=False):
    axes = "".join(
        f"<{axis}><AxisType>I</AxisType><Increment>{step}</Increment></{axis}>"
        for axis, step in (("CX", 0.25e-6), ("CY", 0.5e-6))
    )
    axes += "<CZ><DataType>I</DataType><Increment>1e-8</Increment><Offset>1e-6</Offset></CZ>"
    raw = np.rint((HEIGHTS - 1) * 100).ravel()
    data = "<DataLink><PointDataLink>b/z.bin</PointDataLink><ValidPointsLink>b/v.bin</ValidPointsLink></DataLink>"
    if listed:
        data = "".join(f"<Datum>{value}</Datum>" for value in raw).replace("nan", "")
    size = "<MatrixDimension><SizeX>9</SizeX><SizeY>8</SizeY></MatrixDimension>"
    with ZipFile(path, "w") as file:
        file.writestr("scan/main.xml", f'<p:ISO5436_2 xmlns:p="urn:x3p">{axes}{size}{data}</p:ISO5436_2>')
        file.writestr("scan/b/z.bin", np.nan_to_num(raw).astype("<i2").tobytes())
        file.writestr("scan/b/v.bin", np.packbits(np.isfinite(raw), bitorder="little").tobytes())
    return path


def test_zipped_formats(tmp_path):
    assert_is_the_map(ink.read_heightmap(write_plux(tmp_path / "a.plux")), atol=1e-5)
    assert_is_the_map(ink.read_heightmap(write_x3p(tmp_path / "a.x3p")))
    assert_is_the_map(ink.read_heightmap(write_x3p(tmp_path / "a.x3p", listed=True)))


@pytest.mark.parametrize(("rows", "message"), [(9, "its index calls for"), (10**9, "limit")])
def test_an_index_that_lies(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        ink.read_heightmap(write_plux(tmp_path / "a.plux", rows))


@pytest.mark.parametrize("suffix", ["txt", "npy", "tif", "png", "plux", "x3p"])
def test_damaged_files_raise_only_input_errors(tmp_path, suffix):
    path, rng, refused = tmp_path / f"a.{suffix}", np.random.default_rng(0), 0
    {
        "txt": lambda: path.write_text(TEXTS["published"]),
        "npy": lambda: np.save(path, HEIGHTS),
        "tif": lambda: tifffile.imwrite(path, HEIGHTS),
        "png": lambda: Image.fromarray(np.uint8(X)).save(path),
        "plux": lambda: write_plux(path),
        "x3p": lambda: write_x3p(path),
    }[suffix]()
    good = np.frombuffer(path.read_bytes(), np.uint8)
    for attempt in range(60):
        damaged = good[: rng.integers(1, len(good))].copy() if attempt % 3 == 0 else good.copy()
        damaged[rng.integers(len(damaged), size=2)] = rng.integers(256, size=2)
        path.write_bytes(damaged.tobytes())
        try:
            ink.read_heightmap(path, 1)
        except InputError:
            refused += 1
    assert refused > 10


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "SurfaceTopography", None)
    (tmp_path / "a.sur").write_bytes(b"DIGITAL SURF")
    with pytest.raises(InputError, match="pip install SurfaceTopography"):
        ink.read_heightmap(tmp_path / "a.sur")


def test_real_instrument_files(data):
    pytest.importorskip("SurfaceTopography")
    folder = data / "ink/formats"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        heightmap = ink.read_heightmap(folder / name)
        heights = heightmap.heights
        assert list(heights.shape) == expected["shape_yx"], name
        assert heightmap.pixel_size == pytest.approx(expected["pixel_um_yx"]), name
        assert np.isnan(heights).sum() == expected["nan"], name
        figures = [np.nanmin(heights), np.nanmax(heights), np.nanstd(heights)]
        assert figures == pytest.approx([expected[key] for key in ("min_um", "max_um", "std_um")]), name
        for y, x, height in expected["probes_y_x_um"]:
            assert heights[y, x] == pytest.approx(np.nan if height is None else height, nan_ok=True), name
    with pytest.raises(InputError, match="holds no heights"):
        ink.read_heightmap(folder / "no_heights.plux")
