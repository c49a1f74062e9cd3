import tracemalloc

import numpy as np
import pytest
import tifffile
from scipy.ndimage import map_coordinates

from scrollkit import InputError
from scrollkit.winding.algorithms import rendering
from scrollkit.winding.data.sheet import Sheet
from scrollkit.winding.data.surface import Surface
from scrollkit.winding.formats.volume import open_volume
from scrollkit.winding.workflows.unrolling import unroll

VOXELS = np.random.default_rng(0).integers(1, 60_000, (12, 45, 50)).astype(np.uint16)
BOXES = [np.s_[:, :, :], np.s_[3:7, 15:34, 17:33], np.s_[11:13, 40:60, 49:51]]


def assert_reads(path):
    volume = open_volume(path)
    assert (tuple(volume.shape), volume.dtype) == (VOXELS.shape, VOXELS.dtype)
    for box in BOXES:
        np.testing.assert_array_equal(volume[box], VOXELS[box])


def write_slices(folder, first=0, **options):
    for z, plane in enumerate(VOXELS, first):
        tifffile.imwrite(folder / f"scan2_{z}.tif", plane, **options)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">"},
        {"compression": "lzw", "predictor": True, "rowsperstrip": 7},
        {"compression": "zlib", "tile": (16, 32)},
        {"tile": (16, 16), "bigtiff": True},
    ],
)
def test_tiff_stacks(tmp_path, options):
    write_slices(tmp_path, **options)
    assert_reads(tmp_path)
    tifffile.imwrite(tmp_path / "all.tiff", VOXELS, **options)
    assert_reads(tmp_path / "all.tiff")


def test_imagej_stack_with_one_header(tmp_path):
    tifffile.imwrite(tmp_path / "all.tif", VOXELS, imagej=True, truncate=True)
    assert_reads(tmp_path / "all.tif")


def test_part_of_a_scan_keeps_its_heights(tmp_path):
    write_slices(tmp_path, first=100)
    block = open_volume(tmp_path)[99:102, :, :]
    np.testing.assert_array_equal(block, [0 * VOXELS[0], *VOXELS[:2]])


def test_missing_odd_and_cut_off_slices_are_named(tmp_path):
    write_slices(tmp_path)
    tifffile.imwrite(tmp_path / "scan2_5.tif", VOXELS[0, :9])
    with pytest.raises(InputError, match=r"scan2_5\.tif differs"):
        open_volume(tmp_path)[:, :, :]
    (tmp_path / "scan2_2.tif").write_bytes((tmp_path / "scan2_2.tif").read_bytes()[:999])
    with pytest.raises(InputError, match=r"scan2_2\.tif can't be read"):
        open_volume(tmp_path)[:, :, :]
    (tmp_path / "scan2_5.tif").unlink()
    with pytest.raises(InputError, match=r"followed by scan2_6\.tif"):
        open_volume(tmp_path)


@pytest.mark.parametrize(("zarr_format", "axes"), [(2, "zyx"), (2, "tczyx"), (3, "czyx"), (3, "xyz")])
def test_ome_zarr(tmp_path, zarr_format, axes):
    group = pytest.importorskip("zarr").open_group(tmp_path, mode="w", zarr_format=zarr_format)
    extra = (1,) * (len(axes) - 3)
    group.create_array("s0", shape=extra + VOXELS.shape, dtype="u2", chunks=(*extra, 8, 16, 16))[...] = VOXELS.reshape(
        extra + VOXELS.shape
    )
    pyramid = {"multiscales": [{"axes": [{"name": name} for name in axes], "datasets": [{"path": "s0"}]}]}
    group.attrs.update(pyramid if zarr_format == 2 else {"ome": pyramid})
    if axes == "xyz":
        with pytest.raises(InputError, match="z, y, x"):
            open_volume(tmp_path)
    else:
        assert_reads(tmp_path)


def slanted_wall(step, rows, columns, corner):
    down, across = step * np.mgrid[:rows, :columns]
    points = corner + across[..., None] * [0.8, 0.6, 0] + down[..., None] * [0, 0, 1.0]
    return Sheet(Surface("wall", points), step)


@pytest.mark.parametrize("block_voxels", [64, 2**24])
def test_layers_equal_plain_interpolation_whatever_the_blocks(monkeypatch, block_voxels):
    monkeypatch.setattr(rendering, "BLOCK_VOXELS", block_voxels)
    voxels, corner = VOXELS.astype(np.float32), np.array([5.3, 4.1, 1.2])
    unrolled = unroll(slanted_wall(4, 4, 18, corner), voxels, layers=3, layer_step=2)
    centres = slanted_wall(1, 12, 68, corner + np.array([0.4, 0.3, 0.5])).surface.points
    for layer, offset in zip(unrolled.layers, (-2, 0, 2), strict=True):
        places = centres + offset * np.array([-0.6, 0.8, 0])
        np.testing.assert_allclose(layer, map_coordinates(voxels, places.transpose(2, 0, 1)[::-1], order=1), atol=2)
    assert 0.5 < unrolled.inside < 1


@pytest.mark.parametrize("dtype", ["u1", ">u2", "i4", "f2", "f8"])
def test_a_volume_of_any_type_keeps_its_numbers(tmp_path, dtype):
    ramp = np.broadcast_to(np.arange(100, dtype=dtype)[:, None, None], (100, 40, 40))
    sheet = slanted_wall(4, 4, 5, np.array([5, 5, 20.2]))
    heights = 20.7 + np.arange(12)
    for output in (None, tmp_path):
        [layer] = unroll(sheet, ramp, layers=1, output=output).layers
        np.testing.assert_allclose(layer[:, 0], heights if dtype[0] == "f" else heights.round(), rtol=1e-6)


def test_memory_does_not_grow_with_the_volume(monkeypatch):
    class Endless:
        shape, dtype, chunks = (20_000, 8_000, 8_000), np.dtype(np.uint16), (32, 32, 32)

        def __getitem__(self, box):
            return np.ones([part.stop - part.start for part in box], self.dtype)

    monkeypatch.setattr(rendering, "BLOCK_VOXELS", 2**18)
    sheet = slanted_wall(20, 12, 400, np.array([100, 100, 9_000]))
    monkeypatch.setattr("scrollkit.core.parallel.cpu_count", lambda: 2)
    unroll(sheet, Endless(), layers=1, pixel_size=10)  # Compiling takes memory too.
    tracemalloc.start()
    unrolled = unroll(sheet, Endless(), layers=1, pixel_size=10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert unrolled.layers[0].all()
    assert peak < 5e6  # the box around the sheet alone holds 13 GB


def test_a_sheet_outside_the_volume_is_refused_and_leaves_no_files(tmp_path):
    with pytest.raises(InputError, match="outside the volume"):
        unroll(slanted_wall(4, 4, 4, np.array([500, 500, 5])), VOXELS, output=tmp_path)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_second_run_replaces_its_own_layers_only(tmp_path):
    sheet = slanted_wall(4, 3, 6, np.array([9, 9, 1]))
    for layers in (5, 2):
        unroll(sheet, VOXELS, output=tmp_path, layers=layers)
    assert sorted(path.name for path in (tmp_path / "layers").iterdir()) == ["00.tif", "01.tif", "layers.json"]
    np.testing.assert_array_equal(
        tifffile.imread(tmp_path / "layers/01.tif"), unroll(sheet, VOXELS, layers=2).layers[1]
    )
    (tmp_path / "layers/layers.json").unlink()
    with pytest.raises(InputError, match="didn't write"):
        unroll(sheet, VOXELS, output=tmp_path)
