import runpy
import sys
import tracemalloc
from pathlib import Path
from zipfile import ZIP_BZIP2, ZipFile

import numpy as np
import pytest

from scrollkit import InputError, ink, winding, words
from scrollkit.core import limits
from scrollkit.core.zips import open_zip, read_member

ROOT = Path(__file__).parents[2]
BAD = runpy.run_path(str(ROOT / "benchmarks/bad_files.py"))
READERS = {
    "graph": winding.read_graph,
    "surface": winding.read_surfaces,
    "umbilicus": winding.read_umbilicus,
    "heightmap": ink.read_heightmap,
    "map for a model": lambda path: ink.predict_files("unread.safetensors", path, path.parent),
    "manuscript": words.read_manuscript,
    "model": ink.load_model,
}


@pytest.mark.skipif(sys.platform == "win32", reason="the large files would really take their size")
@pytest.mark.parametrize("name", BAD["BAD_FILES"])
def test_a_file_past_a_limit_or_with_a_lying_header_is_refused(tmp_path, name):
    kind, _, message = BAD["BAD_FILES"][name]
    if name.endswith(".sur"):
        pytest.importorskip("SurfaceTopography")
    path = BAD["write_bad_file"](tmp_path, name)
    with pytest.raises(InputError, match=rf"{path.name}.*{message}"):
        READERS[kind](path)
    (tmp_path / name).unlink()


def test_a_huge_id_is_only_a_name(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target,turns\n0,99999999999999999999,1\n")
    assert winding.read_graph(tmp_path).names() == ["0", "99999999999999999999"]


def test_a_huge_patch_number_is_refused(tmp_path):
    arrays = {"offset": [0], "certainty": [1], "same_block": [False], "angle": [0, 0]}
    np.savez(tmp_path / "graph.npz", edges=[[0, 2**40]], **arrays)
    with pytest.raises(InputError, match="names patch 1099511627776"):
        winding.read_graph(tmp_path / "graph.npz")


def test_a_member_that_understates_its_size_is_not_unpacked(tmp_path):
    BAD["zipped"]({"zeros": bytes(50_000_000)}, 10)(path := tmp_path / "a.zip")
    tracemalloc.start()
    with pytest.raises(InputError, match="CRC"), open_zip(path, "a zip") as archive:
        read_member(archive, "zeros")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000


def test_zips_that_could_swell_are_refused(tmp_path):
    BAD["zipped"]({"zeros": bytes(10)}, 10**9)(tmp_path / "a.zip")
    with ZipFile(tmp_path / "b.zip", "w", ZIP_BZIP2) as archive:
        archive.writestr("zeros", bytes(10))
    for name, message in (("a.zip", "100 times its size"), ("b.zip", "unusual method")):
        with pytest.raises(InputError, match=message), open_zip(tmp_path / name, "a zip"):
            pass


def test_the_docs_state_every_limit():
    page = (ROOT / "docs/limits.md").read_text(encoding="utf-8")
    stated = {name: limit for name, limit in vars(limits).items() if isinstance(limit, limits.Limit)}
    assert stated
    for name, limit in stated.items():
        assert f"| `{name}` | {limit.most:,} |" in page
