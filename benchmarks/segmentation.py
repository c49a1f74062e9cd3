"""Find the words on bare pages, as scans and as simulated photographs, and cut known lines into their words."""

from collections.abc import Callable
from dataclasses import replace

import click
import cv2
import numpy as np
import pandas as pd
from measure import measured
from word_data import collection

from scrollkit import words
from scrollkit.core.images import Grey
from scrollkit.words.algorithms.box_scores import ink_boxes
from scrollkit.words.algorithms.line_cutting import KnownLine, cut_lines
from scrollkit.words.data.boxes import BOX, box_around, format_points, overlaps, parse_points, rectangle

Camera = Callable[[Grey, np.random.Generator], tuple[Grey, np.ndarray]]


def resized(factor: float) -> Camera:
    def camera(image: Grey, _: np.random.Generator) -> tuple[Grey, np.ndarray]:
        smaller = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
        return smaller, np.diag([factor, factor, 1])

    return camera


def photographed(tilt: float = 0, *, shadow: bool = False, table: bool = False, facing: bool = False) -> Camera:
    """A camera that gives a picture, and the 3 × 3 map from the page to it."""

    def camera(image: Grey, rng: np.random.Generator) -> tuple[Grey, np.ndarray]:
        if facing:
            image = np.hstack([image, np.roll(image, 130, axis=0)])
        height, width = image.shape
        margin = round(0.12 * height) if tilt or table else 0
        size = (width + 2 * margin, height + 2 * margin)
        view = np.vstack([cv2.getRotationMatrix2D((width / 2, height / 2), tilt * rng.choice([-1, 1]), 1), [0, 0, 1]])
        view[:2, 2] += margin
        view[2, 1] = 0.06 / height if table else 0
        grain = cv2.resize(rng.normal(45, 12, (size[1] // 6, size[0] // 60)), size)
        ground = grain if table else np.full(size[::-1], np.median(image))
        picture = cv2.warpPerspective(image.astype(float), view, size, ground, borderMode=cv2.BORDER_TRANSPARENT)
        if shadow:
            y, x = np.ogrid[0 : 1 : size[1] * 1j, 0 : 1 : size[0] * 1j]
            picture *= (1 - 0.3 * x) * (0.8 - 0.2 * np.tanh(60 * (y - 0.4 * x - rng.uniform(0.2, 0.5))))
        noisy = (picture + 3 * rng.standard_normal(picture.shape, np.float32)).clip(0, 255).astype(np.uint8)
        return cv2.imdecode(cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 80])[1], 0), view

    return camera


CAMERAS = {
    "40% of the resolution": resized(0.4),
    "150% of the resolution": resized(1.5),
    "turned by 8 degrees": photographed(8),
    "in shadow": photographed(shadow=True),
    "on a dark table": photographed(table=True),
    "two pages": photographed(facing=True),
    "all four at once": photographed(8, shadow=True, table=True, facing=True),
}


def found_through(camera: Camera, truth: words.Manuscript) -> words.Manuscript:
    """The words found in a picture of each page, with their outlines mapped back onto the page."""
    rng, rows = np.random.default_rng(0), []
    for page in truth.pages:
        picture, view = camera(page.image(), rng)
        for word in words.segment([words.Page(page.name, picture.shape[::-1], picture)]).words:
            outline = parse_points(word.polygon) if word.polygon else rectangle(*word.box)
            box = box_around(cv2.perspectiveTransform(outline[None], np.linalg.inv(view))[0])
            if box[0] + box[2] < 2 * page.size[0] or picture.shape[1] < picture.shape[0]:
                rows.append(dict(zip(BOX, box, strict=True), id=word.id, page=page.name))
    return replace(truth, table=rows)


def cut_from_lines(truth: words.Manuscript) -> words.Manuscript:
    """The words that cutting gives back when it is told only each line's hull and text."""
    tables = []
    for page, rows in truth.by_page():
        table, lines = truth.table.iloc[rows], []
        for _, line in table.groupby("line", sort=False):
            outlines = [polygon or format_points(rectangle(*box)) for polygon, *box in line[["polygon", *BOX]].values]
            hull = cv2.convexHull(parse_points(" ".join(outlines)).astype(np.float32))[:, 0]
            lines.append(KnownLine(hull.astype(float), list(line.text)))
        boxes = [box_around(word) for line in cut_lines(page.image(), lines) for word in line]
        tables.append(table.assign(polygon="", **dict(zip(BOX, np.transpose(boxes), strict=True))))
    return replace(truth, table=pd.concat(tables))


def share_in_place(found: words.Manuscript, truth: words.Manuscript) -> float:
    """The share of words whose cut box overlaps their own true box by half."""
    right = 0
    for page, rows in truth.by_page():
        image = page.image()
        ours, true = (ink_boxes(image, [side.words[row] for row in rows], masked=True) for side in (found, truth))
        right += (overlaps(ours, true).diagonal() >= 0.5).sum()
    return right / len(truth.words)


def smeared(truth: words.Manuscript) -> words.Manuscript:
    """The baseline: Otsu's threshold, ink joined across gaps of 1% of the page's width, and a word for each blot."""
    rows = []
    for page in truth.pages:
        ink = cv2.threshold(page.image(), 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
        reach = page.size[0] // 100
        blots = cv2.connectedComponentsWithStats(cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((3, reach))))[2][1:]
        rows += [(page.name, x, y, x + width, y + height) for x, y, width, height, area in blots if area > reach**2]
    return replace(truth, table=pd.DataFrame(rows, columns=["page", *BOX]).reset_index(names="id"))


def on_pages(truth: words.Manuscript, pages: slice) -> words.Manuscript:
    return truth.select(truth.ids[truth.table.page.isin([page.name for page in truth.pages[pages]])])


@click.command(help=__doc__)
@click.option("--photographs", default=4, help="How many of the pages to photograph.")
def main(photographs: int) -> None:
    truth = collection("washington")
    with measured(f"{len(truth.pages)} pages of washington, one worker"):
        found = words.segment(truth.pages, workers=1)
    with measured("the baseline"):
        baseline = smeared(truth)
    scores = {
        "baseline": words.score_segmentation(baseline, truth),
        "washington": words.score_segmentation(found, truth),
    }
    scores["  the 7 pages that were least used for tuning"] = words.score_segmentation(
        found, on_pages(truth, np.s_[1::2])
    )
    scores["  true boxes shrunk without their outlines"] = words.score_segmentation(found, truth, masked=False)
    few = on_pages(truth, np.s_[1 : 2 * photographs : 2])
    scores[f"{len(few.pages)} pages as scanned"] = words.score_segmentation(found, few)
    scores |= {
        f"  {name}": words.score_segmentation(found_through(camera, few), few) for name, camera in CAMERAS.items()
    }
    others = {f"simulated {script}": words.simulate(3, script=script, seed=7) for script in ("latin", "greek")}
    others["peraire (its boxes are a machine's)"] = collection("peraire")
    scores |= {name: words.score_segmentation(words.segment(other.pages), other) for name, other in others.items()}
    print(pd.DataFrame(scores).T.round(3))
    print(f"washington's lines cut by their text: {share_in_place(cut_from_lines(truth), truth):.3f} of words in place")


if __name__ == "__main__":
    main()
