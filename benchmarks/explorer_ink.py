"""The ink Explorer: python benchmarks/explorer_ink.py {redraw, large, strokes}

`redraw` times each action in a real browser, on 38 simulated megapixels with a label, a photograph and a model.
`large` times a training, its prediction and a save on the same map, in the kernel alone.
`strokes` trains from a simulated user's strokes, and scores on the pixels that were left unpainted.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
import pandas as pd
from browser import open_notebook, time_to_paint
from measure import measured, real_data
from playwright.sync_api import Page, expect

from scrollkit import ink

REPEATS = 5
SETUP = """
import numpy as np
from scrollkit import ink

[tile] = ink.simulate(1, size=1024)
margins = (0, 5200 - 1024), (0, 7300 - 1024)
heights, mask = (np.pad(part, margins, "symmetric") for part in (tile.heightmap.heights, tile.mask))
photo = np.where(mask[::2, ::2, None], np.uint8([45, 35, 30]), np.uint8([170, 135, 95]))
sample = ink.Sample("large", "simulated", ink.Heightmap(heights, 0.7, simulated=True), mask, photo=photo)
model = ink.train(ink.simulate(2, size=512, seed=1), steps=50, cell=4)
"""


class User:
    """Someone at the Explorer, whose every wait is noted under the current `view`."""

    def __init__(self, page: Page) -> None:
        self.page, self.widget, self.view = page, page.locator(".ink-explorer"), ""
        self.waits: list[tuple[str, str, float]] = []

    def point_at(self, across: float, down: float, name: str = "Heightmap") -> None:
        box = self.widget.get_by_label(name, exact=True).bounding_box()
        assert box
        self.page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])

    def drag(self, turn: int, name: str = "Heightmap") -> None:
        self.point_at(0.4 + 0.2 * (turn % 2), 0.3 + 0.08 * turn, name)
        self.page.mouse.down()
        time_to_paint(self.page, lambda: None)
        self.point_at(0.6 - 0.2 * (turn % 2), 0.35 + 0.08 * turn, name)
        self.page.mouse.up()

    def press(self, name: str) -> None:
        self.widget.get_by_role("button", name=name, exact=True).click()

    def slide(self, name: str, value: float) -> None:
        self.widget.get_by_role("slider", name=name).fill(f"{value:g}")

    def timed(self, name: str, action: Callable[[int], None]) -> None:
        time_to_paint(self.page, lambda: None)
        for turn in range(REPEATS):
            self.waits.append((name, self.view, time_to_paint(self.page, lambda turn=turn: action(turn))))

    def settle(self) -> float:
        """Seconds until the preview has given way to the whole prediction."""
        start = time.perf_counter()
        time_to_paint(self.page, lambda: None)
        expect(self.widget.locator(".badge")).to_have_text("")
        return time.perf_counter() - start

    def look_around(self) -> None:
        self.press("Look")
        self.timed("pan", self.drag)
        self.timed("zoom", lambda turn: self.page.mouse.wheel(0, 100 if turn % 2 else -100))
        self.timed("lamp", lambda turn: self.drag(turn, "Lamp"))
        self.timed("threshold", lambda turn: self.slide("Threshold", 0.3 + turn / 10))
        self.timed("overlay", lambda turn: self.slide("Photograph", 0.3 + turn / 10))
        self.press("Profile")
        self.timed("profile", self.drag)
        self.press("Remove the profile")
        self.press("Paint and train")
        self.timed("stroke", self.drag)
        self.timed("undo", lambda _: self.press("Undo"))

    def coarsen(self) -> None:
        self.press("Look")
        self.timed("pixel size, with preview", lambda turn: self.slide("Pixel size", turn + 1))
        self.slide("Pixel size", 0)
        self.timed("height bins, with preview", lambda turn: self.slide("Height bins", turn + 7))
        self.slide("Height bins", 0)


def redraw() -> None:
    with open_notebook(SETUP, "") as notebook:
        user, start = User(notebook.page), time.perf_counter()
        notebook.page.evaluate("""() => {
            const cell = jupyterapp.shell.currentWidget.content.activeCell;
            cell.model.sharedModel.setSource("explorer = ink.Explorer(sample, model); explorer");
            jupyterapp.commands.execute("notebook:run-cell");
        }""")
        user.widget.locator(".badge", has_text="Preview").wait_for()
        print(f"Opening: {time.perf_counter() - start:.1f} s")
        user.widget.scroll_into_view_if_needed()
        print(f"The whole prediction: {user.settle():.1f} s more")
        for tour in (user.look_around, user.coarsen):
            for view, box in (("whole map", None), ("zoomed in", (2000, 1500, 2600, 1900))):
                user.view = view
                notebook.python(f"explorer.zoom({box})")
                tour()
        user.slide("Height bins", 3)
        time.sleep(1)
        user.timed("pan, while the map is predicted", user.drag)
        print("Peak memory:", notebook.python("import resource; print(resource.getrusage(0).ru_maxrss // 1000)"), "MB")
    waits = pd.DataFrame(user.waits, columns=["action", "view", "ms"])
    print(waits.pivot_table("ms", "action", "view", ["median", "max"], sort=False).round().to_string())


def large() -> None:
    made: dict[str, Any] = {}
    exec(SETUP, made)
    with TemporaryDirectory() as folder:
        with measured("Opening"):
            explorer = ink.Explorer(made["sample"], made["model"], folder=folder)
        explorer.paint("unknown", [(0, 0), (5000, 3000)], 100)
        explorer.answer({"action": "poll"})
        time.sleep(1)
        with measured("Calling off a whole prediction"):
            explorer.show(bin_um=1)
            explorer.worker.submit(print, end="").result()
        explorer.show(bin_um=0)
        with measured("The quick training"):
            explorer.train()
        with measured("Its whole prediction"):
            explorer.prediction()
        with measured("The first save, with the map and the photograph"):
            explorer.save()
        explorer.paint("ink", (100, 100), 50)
        with measured("A save after one more stroke"):
            explorer.save()


def scribbles(sample: ink.Sample, rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray, float]]:
    """Four straight strokes inside the ink and four on the papyrus, with a brush a 32nd as wide as the map."""
    radius, pixel = min(sample.mask.shape) / 64, sample.heightmap.pixel_size[0]
    for paint, region in (("ink", sample.mask), ("papyrus", ~sample.mask)):
        depth = cv2.distanceTransform(np.pad(region, 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
        room = depth > min(radius, depth.max() - 1)
        places = np.argwhere(room)
        for start in rng.choice(places, 4):
            lines = [np.linspace(start, end, 200) for end in rng.choice(places, 30)]
            lines = [line[np.logical_and.accumulate(room[*np.rint(line).astype(int).T])] for line in lines]
            longest = max(lines, key=lambda line: np.linalg.norm(line[-1] - line[0]))
            yield paint, (longest[[0, -1], ::-1] + 0.5) * pixel, radius * pixel


def lassos(sample: ink.Sample) -> Iterator[tuple[str, np.ndarray, None]]:
    """The left third of the ink, outlined to within two pixels, and all the papyrus that far across the map."""
    edge, pixel = int(np.quantile(np.nonzero(sample.mask)[1], 1 / 3)), sample.heightmap.pixel_size[0]
    yield "papyrus", np.array([(0, 0), (edge, 0), (edge, len(sample.mask)), (0, len(sample.mask))]) * pixel, None
    outlines, family = cv2.findContours(sample.mask[:, :edge].astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for outline, (*_, parent) in zip(outlines, family[0], strict=True):
        if len(corners := cv2.approxPolyDP(outline, 2, closed=True)[:, 0]) > 2:
            yield "ink" if parent < 0 else "papyrus", (corners + 0.5) * pixel, None


def strokes() -> None:
    potholes = ink.read_samples(real_data() / "ink/potholes", pixel_size=1)
    maps = {trace: ink.simulate(3, size=512, trace=trace, seed=11) for trace in ("smooth", "raised")}
    rows = []
    for data, samples in (maps | {"potholes": potholes[2::3]}).items():
        for sample in samples:
            for way, painted in (("scribbles", scribbles(sample, np.random.default_rng(0))), ("lasso", lassos(sample))):
                with TemporaryDirectory() as folder:
                    explorer = ink.Explorer(sample.heightmap, folder=folder)
                    for stroke in painted:
                        explorer.paint(*stroke)
                start = time.process_time()
                explorer.train()
                known = explorer.sample().labelled
                cost = {"painted": known.mean(), "CPU s": time.process_time() - start}
                rows.append(
                    {"data": data, "way": way} | cost | ink.score(explorer.prediction(), replace(sample, known=~known))
                )
    by_case = pd.DataFrame(rows).groupby(["data", "way"], sort=False)
    print(by_case.median().assign(worst_dice=by_case["dice"].min()).round(2).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["redraw", "large", "strokes"])
    {"redraw": redraw, "large": large, "strokes": strokes}[parser.parse_args().job]()
