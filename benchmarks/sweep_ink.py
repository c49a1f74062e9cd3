"""Time every feature of `ink`. Sizes are a map's pixels, on simulated maps that no setting was tuned on."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np
from sweep import Call, sweep

from scrollkit import ink

Rows = Iterator[tuple[str, Call]]
New = Callable[[str], Path]
TILE = 512


def simulated(pixels: int) -> ink.Sample:
    """One small map with its photograph, mirrored over and over, so that the letters' size stays the same."""
    [tile], side = ink.simulate(1, size=TILE, seed=10), math.isqrt(pixels)
    heights, mask = (np.pad(part, (0, side), "symmetric")[:side, :side] for part in (tile.heightmap.heights, tile.mask))
    photo = np.where(mask[..., None], np.uint8([45, 35, 30]), np.uint8([170, 135, 95]))
    return replace(tile, heightmap=replace(tile.heightmap, heights=heights.copy()), mask=mask.copy(), photo=photo)


def write_text(path: Path, heights: np.ndarray, *, as_points: bool) -> Path:
    """Python formats numbers slowly, so the first rows stand for all."""
    rows = [[f"{height:.4f}" for height in row] for row in heights[:64]]
    lines = [
        "".join(f"{0.7 * x:.1f};Y;{z}\n" for x, z in enumerate(row)) if as_points else f"Y;{';'.join(row)}\n"
        for row in rows
    ]
    with path.open("w", encoding="ascii") as file:
        file.write("x;y;z\n" if as_points else "".join(f";{0.7 * x:.1f}" for x in range(heights.shape[1])) + "\n")
        file.writelines(lines[y % len(lines)].replace("Y", f"{0.7 * y:.1f}") for y in range(len(heights)))
    return path


def files(sample: ink.Sample, model: ink.Detector, new: New) -> Rows:
    heights, folder, stored = sample.heightmap.heights, new(""), new(".safetensors")
    matrix, points = write_text(new(".txt"), heights, as_points=False), write_text(new(".xyz"), heights, as_points=True)
    ink.write_sample(sample, folder)
    model.save(stored)
    yield "read a text matrix", lambda: ink.read_heightmap(matrix)
    yield "read a list of points", lambda: ink.read_heightmap(points)
    yield "write a sample", lambda: ink.write_sample(sample, new(""))
    yield "read a sample", lambda: ink.read_samples(folder)
    yield "command: info", ["ink", "info", matrix]
    yield "command: predict", ["ink", "predict", stored, matrix, "-o", new(".png")]
    yield "command: train, 50 steps", ["ink", "train", folder, "-o", new(".safetensors"), "--steps", "50"]


def one_map(sample: ink.Sample, model: ink.Detector) -> Rows:
    heightmap = sample.heightmap
    probability = cache(lambda: model.predict(heightmap))
    yield "Telea's fill", lambda: ink.telea_fill(heightmap.heights)
    yield "degrade by 4 and back", lambda: ink.degrade(heightmap, 4, native_grid=True, binned=True)
    yield "degrade by 32 through optics", lambda: ink.degrade(heightmap, 32, optics=ink.Optics())
    yield "raking light", lambda: ink.raking_light(heightmap)
    yield "train, 50 steps", lambda: ink.train([sample], steps=50)
    yield "predict", lambda: (probability.cache_clear(), probability())
    yield "score", lambda: ink.score(probability(), sample)
    yield "plot the relief", lambda: ink.plot_relief(sample).to_json()
    yield "plot a prediction", lambda: ink.plot_prediction(sample, probability()).to_json()


def explorer(sample: ink.Sample, model: ink.Detector, new: New) -> Rows:
    widget, turns = cache(lambda: ink.Explorer(sample, model, folder=new(""))), count(1)
    side = sample.heightmap.shape[0] * sample.heightmap.pixel_size[0]

    def frame(**look: float) -> None:
        widget().answer({"action": "frame", "box": widget().field.box, "side": 900, "look": look})

    yield "widget: open", lambda: (widget.cache_clear(), frame())
    yield "widget: move the lamp", lambda: frame(azimuth=next(turns))
    yield "widget: height bins", lambda: frame(bin_um=next(turns) / 10)
    yield "widget: pixel size", lambda: frame(bin_um=0, factor=2 + next(turns) % 2)
    yield (
        "widget: a stroke across",
        lambda: (widget().paint("ink", [(0, 0), (side, side)], 5 + next(turns)), frame(factor=1)),
    )
    yield "widget: train", lambda: widget().train()
    yield "widget: save", lambda: widget().save(new(""))


def study(pixels: int, new: New) -> Rows:
    """Two maps of a quarter of the size."""
    samples = [replace(simulated(pixels // 4), name=name, photo=None) for name in "ab"]
    folder = new("")
    for sample in samples:
        ink.write_sample(sample, folder)
    yield (
        "study of 4 models, 20 steps",
        lambda: ink.resolution_study(samples, new(""), factors=(1, 4), folds=2, steps=20, workers=1),
    )
    yield "export for nnU-Net, 9 factors", lambda: ink.export_nnunet(samples, new(""), folds=2)
    yield "command: export, 2 factors", ["ink", "export", folder, "-o", new(""), "--factors", "1,4"]


def features(size: int, folder: Path) -> Rows:
    """Time every feature of `ink` on simulated maps. Nothing is compiled, so a cold call pays only for imports."""
    numbers = count()

    def new(suffix: str) -> Path:
        return folder / f"output{next(numbers)}{suffix}"

    sample, model = simulated(size), ink.train(ink.simulate(2, seed=10), steps=20, cell=4)
    yield from files(sample, model, new)
    yield from one_map(sample, model)
    yield from explorer(sample, model, new)
    yield from study(size, new)


if __name__ == "__main__":
    sweep(features, usual=1024**2)
