"""Every reader, on seeded damage to a good file. Set SCROLLKIT_DAMAGED_COPIES to try more copies."""

import json
import os
import re
from dataclasses import replace
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image

from scrollkit import InputError, ink, winding, words
from scrollkit.core.store import load_arrays, save_arrays
from scrollkit.ink.formats.labels import read_mask, read_photo
from scrollkit.winding.formats.tifxyz import write_surface

COPIES = int(os.environ.get("SCROLLKIT_DAMAGED_COPIES", 24))
TOKENS = [b"", b"-1", b"0", b"1e999", b"nan", b"99999999999", b"null", b"[]", b'"', b"\n", "２".encode(), b"1,5", b"<"]


def damaged(good, rng):
    """A copy that is cut off, has a few bytes or a number changed, or has lost, doubled or zeroed a stretch."""
    copy = bytearray(good)
    at = int(rng.integers(len(good) if rng.random() < 0.6 else min(len(good), 300)))
    stretch = slice(at, at + int(rng.integers(1, 40)))
    match int(rng.integers(7)):
        case 0:
            del copy[at:]
        case 1:
            copy[at] ^= 1 << int(rng.integers(8))
        case 2:
            copy[at : at + 2] = rng.bytes(2)
        case 3:
            copy[stretch] = good[stretch] * int(rng.choice([0, 2]))
        case 4:
            copy[stretch] = bytes([rng.choice([0, 255])]) * len(good[stretch])
        case _:
            if number := re.compile(rb"[\d.]+").search(good, at):
                copy[number.start() : number.end()] = TOKENS[rng.integers(len(TOKENS))]
    return copy


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("good")
    graph = winding.simulate(60, turns=2)
    for name in ("graph.npz", "graph.bin", "graph.pkl", "edges.csv"):
        winding.write_graph(folder / name, graph)
    for name in ("solved.csv", "solved.bin", "solved.pkl", "points.json"):
        winding.write_solution(folder / name, graph, winding.solve(graph))
    np.savetxt(folder / "axis.txt", np.tile(graph.umbilicus.points, (3, 1)), fmt="%.2f", header="x y z")
    points = [dict(zip("xyz", point, strict=True)) for point in graph.umbilicus.points.tolist()]
    (folder / "axis.json").write_text(json.dumps({"control_points": points}))
    z, x = np.mgrid[10:90:10, 0:80:10]
    write_surface(folder / "wall", winding.Surface("wall", np.dstack([x, x + 50, z])))
    tifffile.imwrite(folder / "volume.tif", np.ones((5, 32, 32), "u2"), tile=(16, 16), compression="zlib")

    heights = np.random.default_rng(0).normal(100, 20, (16, 16)).round(2)
    table = pd.DataFrame(heights, index=np.arange(16) / 2, columns=np.arange(16) / 2)
    table.to_csv(folder / "map.txt", sep=";")
    table.stack().to_csv(folder / "map.xyz", header=False, sep=" ")
    np.save(folder / "map.npy", heights)
    tifffile.imwrite(folder / "map.tif", heights, ome=True, compression="zlib", rowsperstrip=4)
    for name in ("map.png", "photo.jpg", "photo.tif"):
        Image.fromarray(heights.astype("u1")).save(folder / name)
    with ZipFile(folder / "map.plux", "w", ZIP_DEFLATED) as archive:
        sizes = "<IMAGE_SIZE_X>16</IMAGE_SIZE_X><IMAGE_SIZE_Y>16</IMAGE_SIZE_Y><FOV_X>1</FOV_X><FOV_Y>1</FOV_Y>"
        archive.writestr("index.xml", f"<xml><GENERAL>{sizes}</GENERAL></xml>")
        archive.writestr("LAYER_0.raw", heights.astype("<f4").tobytes())
    save_arrays(folder / "any.safetensors", {"heights": heights}, {"sizes": [1, 2.5]}, kind="test", version=1)

    book = words.simulate(pages=1, lines=2)
    words.write_manuscript(folder / "book", book)
    Image.fromarray(book.pages[0].image()[:60, :200]).save(folder / "book.pdf")
    words.build_index(book, engine="quick").save(folder / "book.index")
    with words.Transcription(folder / "work.sqlite", words.read_manuscript(folder / "book"), index=None) as work:
        for word in book.words[:5]:
            work.confirm(word.id, word.text)
        for format in ("page", "alto"):
            work.export(folder / format, format)
    spans = "".join(f"<span class='ocrx_word' title='bbox {x} 5 {x + 9} 20'>w{x}</span>" for x in range(0, 90, 10))
    (folder / "p1.hocr").write_text(f"<html><body><div class='ocr_page' title='bbox 0 0 99 30'>{spans}</div></body>")
    return folder


def graph_of(path, **options):
    graph = winding.read_graph(path, **options)
    return [
        graph.edges,
        graph.offset,
        graph.certainty,
        graph.angle,
        graph.centroid,
        graph.labels and graph.labels.angle,
    ]


def labels_of(path):
    return graph_of(path.with_name("graph.pkl" if path.suffix == ".pkl" else "graph.npz"), solved=path)


def heights_of(path):
    return ink.read_heightmap(path, 1).heights


def words_of(path):
    return list(words.read_manuscript(path, need_images=False).words)


def work_of(path):
    with words.Transcription(path) as work:
        return [(word, work.text(word.id)) for word in work.manuscript.words]


READERS = {
    **dict.fromkeys(["graph.npz", "graph.bin", "graph.pkl", "edges.csv"], graph_of),
    **dict.fromkeys(["solved.csv", "solved.bin", "solved.pkl"], labels_of),
    **dict.fromkeys(["axis.txt", "axis.json"], lambda path: winding.read_umbilicus(path, frame="xyz").points),
    **dict.fromkeys(["map.txt", "map.xyz", "map.npy", "map.tif", "map.png", "map.plux"], heights_of),
    **dict.fromkeys(["book/words.csv", "page/p1.xml", "alto/p1.xml", "p1.hocr", "book.pdf"], words_of),
    **dict.fromkeys(["wall/x.tif", "wall/meta.json"], lambda path: winding.read_surfaces(path.parent)[0].points),
    "nodes.csv": lambda path: graph_of(path.parent),
    "points.json": lambda path: winding.read_corrections(path, winding.read_graph(path.with_name("graph.npz"))).ties,
    "volume.tif": lambda path: winding.open_volume(path)[:5, :32, :32],
    "photo.jpg": read_mask,
    "photo.tif": read_photo,
    "any.safetensors": lambda path: vars(replace(load_arrays(path, kind="test", version=1), version=1)),
    "book.index": lambda path: words.load_index(path).similarities,
    "work.sqlite": work_of,
}
CHECKSUMMED = ("graph.npz", "map.png", "map.plux", "any.safetensors", "book.index")


@pytest.mark.parametrize("name", READERS)
def test_damage_raises_only_input_errors_and_checksums_leave_none_unseen(folder, name):
    path, rng, refused = folder / name, np.random.default_rng(list(name.encode())), 0
    good, expected = path.read_bytes(), READERS[name](path)
    try:
        for _ in range(COPIES):
            path.write_bytes(damaged(good, rng))
            try:
                found = READERS[name](path)
            except InputError:
                refused += 1
                continue
            if name in CHECKSUMMED:
                np.testing.assert_equal(found, expected)
    finally:
        path.write_bytes(good)
    assert refused


def test_an_edge_that_differs_between_its_ends_is_seen(folder, tmp_path):
    content = bytearray((folder / "graph.bin").read_bytes())
    certainty = np.float32(winding.read_graph(folder / "graph.bin").certainty[0]).tobytes()
    content[content.rindex(certainty)] ^= 1
    (tmp_path / "graph.bin").write_bytes(content)
    with pytest.raises(InputError, match="differs between its two ends"):
        winding.read_graph(tmp_path / "graph.bin")


def test_hocr_that_is_cut_off_is_refused(folder, tmp_path):
    (tmp_path / "p1.hocr").write_text((folder / "p1.hocr").read_text()[:300])
    with pytest.raises(InputError, match="cut off"):
        words_of(tmp_path / "p1.hocr")
