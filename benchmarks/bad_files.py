"""Files that are past a limit, or whose headers lie. refusals.py times them, and the tests check their messages."""

import io
import json
import pickle
import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pypdfium2 as pdfium
import tifffile
from PIL import Image

Writer = Callable[[Path], object]


def holding(content: bytes, size: int = 0) -> Writer:
    """A file with this content, padded with zeros that take no room on the disk."""

    def write(path: Path) -> None:
        with path.open("wb") as file:
            file.write(content)
            file.truncate(max(size, len(content)))

    return write


def npy(shape: tuple[int, ...], content: bytes = b"") -> bytes:
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(stream, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return stream.getvalue() + content


def zipped(members: dict[str, bytes], claimed: int | None = None) -> Writer:
    """A zip whose directory may claim another size for its last member."""

    def write(path: Path) -> None:
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
            archive.infolist()[-1].file_size = claimed or archive.infolist()[-1].file_size

    return write


def plux(side: int, claimed: int | None = None) -> Writer:
    sizes = f"<IMAGE_SIZE_X>{side}</IMAGE_SIZE_X><IMAGE_SIZE_Y>{side}</IMAGE_SIZE_Y><FOV_X>1</FOV_X><FOV_Y>1</FOV_Y>"
    return zipped({"index.xml": f"<xml><GENERAL>{sizes}</GENERAL></xml>".encode(), "LAYER_0.raw": bytes(64)}, claimed)


def picture(kind: str) -> bytearray:
    stream = io.BytesIO()
    Image.linear_gradient("L").save(stream, kind)
    return bytearray(stream.getvalue())


def png(width: int, height: int) -> Writer:
    content = picture("PNG")
    content[16:24] = struct.pack(">II", width, height)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return holding(bytes(content))


def jpeg(side: int) -> Writer:
    content = picture("JPEG")
    struct.pack_into(">HH", content, content.index(b"\xff\xc0") + 5, side, side)
    return holding(bytes(content))


def tiff(side: int) -> Writer:
    def write(path: Path) -> None:
        tifffile.imwrite(path, np.ones((64, 64), "f4"), tile=(16, 16), compression="zlib", metadata=None)
        with tifffile.TiffFile(path, mode="r+") as file:
            for tag in ("ImageWidth", "ImageLength"):
                file.pages.first.tags[tag].overwrite(side)

    return write


def pdf(pages: int, points: float) -> Writer:
    def write(path: Path) -> None:
        document = pdfium.PdfDocument.new()
        for _ in range(pages):
            document.new_page(points, points)
        document.save(path)

    return write


def long_matrix(path: Path) -> None:
    with path.open("wb") as file:
        file.writelines([b"1 2 " * 7000 + b"\n"] * 13_000)


def safetensors(count: int) -> Writer:
    header = json.dumps({"weights": {"dtype": "F32", "shape": [count], "data_offsets": [0, 4 * count]}}).encode()
    return holding(struct.pack("<Q", len(header)) + header + bytes(64))


GRAPH = {f"{name}.npy": npy((10**7,)) for name in ("edges", "offset", "certainty", "same_block", "angle")}
SURF = b"DIGITAL SURF".ljust(98, b"\0") + struct.pack("<H8x3i3f", 32, 30_000, 30_000, 9 * 10**8, 1, 1, 1)
SURF += b"mm".ljust(16) * 9 + struct.pack("<3f", 1, 1, 1) + bytes(600)
PICKLE = pickle.PROTO + b"\x04"
DEEP = 100_000

# Each file's name: what it is to be opened as, how it is made, and words from the message.
BAD_FILES: dict[str, tuple[str, Writer, str]] = {
    "many_patches.bin": ("graph", holding(struct.pack("<I", 2**32 - 1), 100), "limit"),
    "false_count.bin": ("graph", holding(struct.pack("<I", 9 * 10**7), 100), "claims"),
    "false_count_in_3_GB.bin": ("graph", holding(struct.pack("<I", 9 * 10**7), 3 * 10**9), "fits no layout"),
    "false_degree.bin": ("graph", holding(struct.pack("<IffIIx", 2, 0, 0, 0, 2**31)), "fits no layout"),
    "large.pkl": ("graph", holding(PICKLE, 9 * 10**9), "limit"),
    "zeros_in_5_GB.pkl": ("graph", holding(PICKLE, 5 * 10**9), "damaged"),
    "false_length.pkl": ("graph", holding(PICKLE + pickle.BINBYTES8 + struct.pack("<Q", 10**10) + b"."), "damaged"),
    "deep.pkl": ("graph", holding(PICKLE + b"})" + pickle.TUPLE1 * DEEP + b"Ns."), "nesting"),
    "false_shape.npz": ("graph", zipped(GRAPH), "claims"),
    "large.npz": ("graph", zipped(GRAPH, 3 * 10**10), "limit"),
    "large.csv": ("graph", holding(b"source,target,turns\n", 9 * 10**9), "limit"),
    "zeros_in_5_GB.csv": ("graph", holding(b"source,target,turns\n", 5 * 10**9), "isn't text"),
    "large_surface/x.tif": ("surface", tiff(20_000), "limit"),
    "false_surface/x.tif": ("surface", tiff(9_000), "claims"),
    "deep.json": ("umbilicus", holding(b"[" * DEEP + b"]" * DEEP), "nesting"),
    "large.npy": ("heightmap", holding(npy((20_000, 20_000)), 32 * 10**8 + 128), "limit"),
    "false_shape.npy": ("heightmap", holding(npy((12_000, 12_000), bytes(64))), "damaged"),
    "large.png": ("heightmap", png(60_000, 60_000), "limit"),
    "false_height.png": ("heightmap", png(256, 600_000), "claims"),
    "large.tif": ("heightmap", tiff(60_000), "limit"),
    "false_size.tif": ("heightmap", tiff(13_000), "claims"),
    "large.plux": ("heightmap", plux(60_000), "limit"),
    "false_index.plux": ("heightmap", plux(10_000), "calls for"),
    "false_member.plux": ("heightmap", plux(10_000, 4 * 10**8), "claims"),
    "deep.x3p": ("heightmap", zipped({"main.xml": b"<a>" * DEEP + b"</a>" * DEEP}), "depth"),
    "large.sur": ("heightmap", holding(SURF, 512 + 36 * 10**8), "limit"),
    "false_size.sur": ("heightmap", holding(SURF), "(limit|header describes)"),
    "large.txt": ("heightmap", long_matrix, "limit"),
    "large_page.png": ("manuscript", png(60_000, 60_000), "limit"),
    "false_page.jpg": ("manuscript", jpeg(13_000), "claims"),
    "false_page.tif": ("manuscript", tiff(13_000), "claims"),
    "many_frames.tif": ("manuscript", lambda path: tifffile.imwrite(path, np.ones((6000, 8, 8), "u1")), "limit"),
    "many_pages.pdf": ("manuscript", pdf(6000, 100), "limit"),
    "large_page.pdf": ("manuscript", pdf(1, 14_000), "limit"),
    "large.xml": ("manuscript", holding(b"<alto>", 2 * 10**8), "limit"),
    "deep.xml": ("manuscript", holding(b"<alto>" * DEEP + b"</alto>" * DEEP), "depth"),
    "deep.hocr": ("manuscript", holding(b"<div>" * DEEP + b"</div>" * DEEP), "nesting"),
    "large_for_model.png": ("map for a model", png(60_000, 60_000), "limit"),
    "false_size.safetensors": ("model", safetensors(10**10), "damaged"),
    "false_header.safetensors": ("model", holding(struct.pack("<Q", 10**10), 100), "damaged"),
}


def write_bad_file(folder: Path, name: str) -> Path:
    """Write one of `BAD_FILES`, and give the path to open, which for a surface is its folder."""
    (folder / name).parent.mkdir(exist_ok=True)
    BAD_FILES[name][1](folder / name)
    return folder / name.partition("/")[0]
