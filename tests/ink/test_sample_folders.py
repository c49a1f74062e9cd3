import hashlib
import json
import struct
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from scrollkit import InputError, ink
from scrollkit.ink.formats.labels import read_mask
from scrollkit.ink.workflows.download import DATASET, REVISION

SMALL = ink.simulate(4, size=40, groups=2)
PHOTO = np.random.default_rng(0).integers(256, size=(40, 40, 3), dtype=np.uint8)


@pytest.fixture
def dataset(tmp_path, write_folder):
    """A stand-in for the published dataset."""
    root = write_folder(tmp_path / "dataset", SMALL)
    cases = []
    for number, sample in enumerate(SMALL):
        stem = f"data/{sample.group}/{sample.name}"
        tifffile.imwrite(root / f"{stem}_z.tif", np.zeros((40, 40), np.uint16))
        tifffile.imwrite(photo := root / f"{stem}_stack.tif", PHOTO.view(np.int8), photometric="rgb")
        with tifffile.TiffFile(photo, mode="r+b") as tiff:
            tiff.pages[0].tags["SampleFormat"].overwrite(struct.pack("<3H", 3, 3, 3))
        cases.append({"case_id": f"c{number}", "papyrus_id": sample.group, "raw_height_txt": f"{stem}.txt"})
    splits = [{"val": val} for val in (["c0", "c3"], ["c1", "c2"], ["c0", "c2"], ["c1", "c3"])]
    for name, content in (("configs/case_manifest.json", {"samples": cases}), ("folds/splits_final.json", splits)):
        (root / name).parent.mkdir()
        (root / name).write_text(json.dumps(content))
    return root


def first(dataset, ending):
    return dataset / "data" / SMALL[0].group / f"{SMALL[0].name}{ending}"


def read_first(dataset):
    return next(sample for sample in ink.read_samples(dataset) if sample.name == SMALL[0].name)


def test_the_published_layout(dataset):
    (dataset / "data/notes.txt").write_text("Scanned in May.")
    read = {sample.name: sample for sample in ink.read_samples(dataset)}
    assert [read[sample.name].fold for sample in SMALL] == [0, 1, 1, 0]
    assert len(read) == 4
    for sample in SMALL:
        got = read[sample.name]
        assert (got.group, got.known) == (sample.group, None)
        assert got.heightmap.pixel_size == pytest.approx((0.7, 0.7))
        np.testing.assert_allclose(got.heightmap.heights, sample.heightmap.heights, atol=1e-4)
        np.testing.assert_array_equal(got.mask, sample.mask)
        np.testing.assert_array_equal(got.photo, PHOTO)


def test_masks_in_every_style(tmp_path):
    mask = np.zeros((30, 30), np.uint8)
    mask[:, 10:20] = 1
    white, black = 255 * mask, 0 * mask
    palette = Image.fromarray(mask).convert("P")
    palette.putpalette([0, 0, 0, 128, 0, 0])
    styles = [
        mask,
        white,
        mask.astype(np.uint16) * 65535,
        cv2.GaussianBlur(white, (0, 0), 2),
        np.dstack([white, white, white, black + 255]),
        np.dstack([black, black, black, white]),
        np.dstack([black + 255] * 3 + [white]),
        np.dstack([black + 255, 255 - white, 255 - white]),
    ]
    for image in [*map(Image.fromarray, styles), palette]:
        image.save(tmp_path / "mask.png")
        np.testing.assert_array_equal(read_mask(tmp_path / "mask.png"), mask)


def test_a_label_a_few_pixels_off_is_aligned_top_left(dataset):
    Image.fromarray(np.pad(SMALL[0].mask[:-2], [(0, 0), (0, 3)])).save(first(dataset, "_label.png"))
    sample = read_first(dataset)
    np.testing.assert_array_equal(sample.mask[:-2], SMALL[0].mask[:-2])
    assert sample.known[:-2].all()
    assert not sample.known[-2:].any()


def test_partial_labels(dataset):
    Image.fromarray(np.tri(40, dtype=bool)).save(first(dataset, "_known.png"))
    np.testing.assert_array_equal(read_first(dataset).known, np.tri(40))


def test_wrong_and_missing_files_are_named(dataset):
    label = first(dataset, "_label.png")
    Image.new("L", (20, 40)).save(label)
    with pytest.raises(InputError, match=f"{label.name} has 40 rows and 20 columns"):
        ink.read_samples(dataset)
    label.rename(first(dataset, "x_label.png"))
    with pytest.raises(InputError, match=r"x_label\.png has no heightmap"):
        ink.read_samples(dataset)
    first(dataset, "x_label.png").unlink()
    with pytest.raises(InputError, match=f"missing.*{label.name}"):
        ink.read_samples(dataset)


def test_a_damaged_map_without_a_label_is_not_passed_over(dataset, model, tmp_path):
    first(dataset, "_label.png").unlink()
    first(dataset, ".txt").write_bytes(first(dataset, ".txt").read_bytes()[:-100])
    with pytest.raises(InputError, match="cut short"):
        ink.predict_files(model, dataset, tmp_path / "masks")
    with pytest.raises(InputError, match="mask is missing"):
        ink.read_samples(dataset)


def test_real_potholes_have_unique_names(data):
    samples = ink.read_samples(data / "ink/potholes", pixel_size=1)
    assert len({sample.name for sample in samples}) == 11
    assert {sample.group for sample in samples} == {"set1", "set2", "set3"}


@pytest.fixture
def hub(dataset, tmp_path):
    """A server on loopback with the two addresses that the download uses."""
    entries = [
        {
            "type": "file",
            "path": path.relative_to(dataset).as_posix(),
            "lfs": {"oid": hashlib.sha256(path.read_bytes()).hexdigest()},
        }
        for path in dataset.rglob("*.*")
    ]
    listing, files = (
        tmp_path / f"api/datasets/{DATASET}/tree/{REVISION}",
        tmp_path / f"datasets/{DATASET}/resolve/{REVISION}",
    )
    for path in (listing, files):
        path.parent.mkdir(parents=True)
    listing.write_text(json.dumps(entries))
    dataset.rename(files)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", files
        server.shutdown()


def test_download(hub, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (server, served), folder = hub, tmp_path / "got"
    ink.download_dataset(folder, [SMALL[1].name], server=server)
    assert "CC BY-NC 4.0" in capsys.readouterr().out
    assert [(sample.name, sample.fold) for sample in ink.read_samples(folder)] == [(SMALL[1].name, 1)]
    with pytest.raises(InputError, match="no sample 'ω9'"):
        ink.download_dataset(folder, ["ω9"], server=server)
    good = first(served, ".txt").read_bytes()
    first(served, ".txt").write_bytes(good[:-9])
    with pytest.raises(InputError, match="SHA256"):
        ink.download_dataset(folder, server=server)
    assert not first(folder, ".txt").exists()
    first(served, ".txt").write_bytes(good)
    assert len(ink.read_samples(ink.download_dataset(folder, server=server))) == 4
