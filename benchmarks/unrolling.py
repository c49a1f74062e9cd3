"""Measure winding and unrolling on simulated scrolls: python benchmarks/unrolling.py [accuracy|picture|scale|memory]"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import tifffile
import zarr
from measure import measured

from scrollkit import winding
from scrollkit.winding.data.sheet import Sheet

SEEDS = (101, 102, 103)  # none was looked at while tuning
SCROLL = {"turns": 10, "height": 400, "core": 60}
TRACING = {"surfaces": 100, "step": 10, "coverage": 2.5}
CASES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "usual": ({}, {}),
    "small patches": ({"turns": 6}, {"surfaces": 300}),
    "many turns in a surface": ({"height": 200}, {"surfaces": 10, "coverage": 4}),
    "steps of two spacings": ({"pitch": 10, "core": 100, "height": 800}, {"step": 20}),
    "squashed 3 to 1": ({"squash": 3, "pitch": 20}, {}),
    "jitter of 1.5 voxels": ({}, {"jitter": 1.5}),
    "sparse": ({}, {"coverage": 1}),
}


def accuracy() -> None:
    """A tenth of the surfaces jump. Each case is wound both ways."""
    scores = {}
    for name, (scroll, traced) in CASES.items():
        for seed in SEEDS:
            rolled = winding.SimulatedScroll(**SCROLL | scroll, direction=(-1) ** seed, seed=seed)
            tracing = winding.simulate_tracing(rolled, **TRACING | traced, seed=seed)
            windings = winding.solve_surfaces(tracing.surfaces, tracing.umbilicus)
            kept = winding.flatten_sheet(windings).lengths_kept
            scores[name, seed] = {**tracing.score(windings), "lengths kept": kept}
    table = pd.DataFrame(scores).T.groupby(level=0, sort=False)
    print(table.mean().assign(worst=table.min().iloc[:, 0]).round(4).to_string())


def picture() -> None:
    """The default scroll, wound both ways."""
    for seed in SEEDS:
        tracing = winding.simulate_tracing(winding.SimulatedScroll(direction=(-1) ** seed, seed=seed), seed=seed)
        with measured("solve, flatten and sample"):
            sheet = winding.flatten_sheet(winding.solve_surfaces(tracing.surfaces, tracing.umbilicus))
            shown = winding.unroll(sheet, tracing.scroll).picture
        right, mirrored = (winding.text_match(image, tracing.scroll) for image in (shown, shown[:, ::-1]))
        print(f"match {right:.2f}, mirrored {mirrored:.2f}, covered {sheet.surface.present.mean():.0%}")


def run(*words: object) -> None:
    subprocess.run([Path(sys.executable).with_name("scrollkit"), "winding", *map(str, words)], check=True)


def scale() -> None:
    """2,000 surfaces with 5 million vertices, through the command line."""
    scroll = winding.SimulatedScroll(turns=50, pitch=20, core=100, height=4000, seed=SEEDS[0])
    tracing = winding.simulate_tracing(scroll, surfaces=2000, coverage=1.57, step=15, seed=SEEDS[0])
    print(tracing)
    with TemporaryDirectory() as name:
        folder = Path(name)
        winding.write_tracing(folder, tracing, volume=False)
        with measured("winding solve"):
            run("solve", folder / "surfaces", "--umbilicus", folder / "umbilicus.json", "-o", folder / "out")
        turns = {path.parent.name: tifffile.imread(path) for path in folder.glob("out/*/winding.tif")}
        print(tracing.score(SimpleNamespace(turns=turns, jumps=pd.read_csv(folder / "out/jumps.csv"))))


def memory() -> None:
    """Sheets of one size in pixels, in OME-Zarr volumes that grow 64 times. Their chunks are blank."""
    z, turns = np.mgrid[0:1:40j, 0:8:2000j]
    radius = (0.1 + 0.045 * turns) * np.exp(2j * np.pi * turns)
    for side in (500, 1000, 2000):
        with TemporaryDirectory() as folder:
            scan = zarr.create_array(f"{folder}/0", shape=(side,) * 3, dtype="u2", chunks=(128,) * 3, fill_value=1)
            points = side * np.dstack([0.5 + radius.real, 0.5 + radius.imag, z])
            sheet = Sheet(winding.Surface("spiral", points), step=8)
            with measured(f"a volume of {scan.nbytes / 1e9:.2f} GB"):
                winding.unroll(sheet, f"{folder}/0", output=f"{folder}/out", layers=3)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, picture, scale, memory)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
