"""A 38-megapixel text file to a mask, through the command line: python benchmarks/ink_speed.py SCRATCH_FOLDER"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from measure import measured

from scrollkit import ink

TILE, TILES = 1028, 6


def write_map(path: Path) -> None:
    """One simulated map, 6 × 6 times over, in the paper's text format."""
    heights = ink.simulate(1, size=TILE, seed=1)[0].heightmap.heights
    rows = ["".join(f"{height:.4f};" for height in row) * TILES for row in heights]
    with path.open("w", newline="\r\n") as file:
        file.write("".join(f";{0.7 * column:.4f}" for column in range(TILE * TILES)) + "\n")
        file.writelines(f"{0.7 * row:.4f};{rows[row % TILE]}\n" for row in range(TILE * TILES))


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    scan, model = folder / "large.txt", folder / "model.safetensors"
    if not model.exists():
        write_map(scan)
        # Small letters give cells of 4 pixels. Wide strokes would give cells of 8, which are quicker.
        ink.train(ink.simulate(4), steps=100).save(model)
    print(f"{(TILE * TILES) ** 2 / 1e6:.1f} megapixels, {scan.stat().st_size / 1e6:.0f} MB")
    command = [Path(sys.executable).with_name("scrollkit"), "ink", "predict", model, scan, "-o", folder / "mask.png"]
    with measured("scrollkit ink predict"):
        subprocess.run(command, check=True)
    read = ink.read_heightmap
    with measured("read_heightmap"):
        heights = read(scan).heights
    with measured("pandas.read_csv"):
        table = pd.read_csv(scan, sep=";", header=None, skiprows=1)
    np.testing.assert_allclose(heights[::97], table.iloc[::97, 1:-1])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
