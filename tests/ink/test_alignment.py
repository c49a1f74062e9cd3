"""Photographs that are turned, mirrored and in perspective land on the map."""

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from scrollkit import InputError, ink
from scrollkit.ink.algorithms.alignment import transformed

ON_MAP = np.array([[20, 30], [400, 50], [380, 300], [40, 280], [200, 120], [120, 220]], float)
TO_PHOTO = {
    "similarity": [[0, -2, 700], [2, 0, 5], [0, 0, 1]],
    "similarity, mirrored": [[0, 2, 7], [2, 0, 5], [0, 0, 1]],
    "affine": [[1, 0.3, 0], [0, 2, 9], [0, 0, 1]],
    "perspective, mirrored": [[-2, 0.2, 900], [0.1, 2, 20], [0.001, 0.0005, 1]],
}


@pytest.mark.parametrize("kind", TO_PHOTO)
@pytest.mark.parametrize("pairs", [4, 6])
def test_the_transform_is_recovered_and_named(kind, pairs):
    on_photo = transformed(np.array(TO_PHOTO[kind]), ON_MAP)
    alignment = ink.align(on_photo[:pairs], ON_MAP[:pairs])
    assert alignment.summary()["transform"] == kind
    assert np.allclose(transformed(alignment.matrix, on_photo), ON_MAP, atol=0.01)


def test_slips_of_the_hand_are_averaged_and_not_taken_for_perspective():
    on_photo = transformed(np.array(TO_PHOTO["similarity"]), ON_MAP[:4])
    alignment = ink.align(on_photo + np.random.default_rng(0).normal(0, 2, (4, 2)), ON_MAP[:4])
    assert alignment.kind != "perspective" and not alignment.warning
    assert 0.1 < alignment.residuals.mean() < alignment.expected_error < 4


def test_wrong_and_unchecked_pairs_get_a_warning():
    slipped = ON_MAP.copy()
    slipped[4] += 90
    assert "pair 5" in ink.align(slipped, ON_MAP).warning
    assert "disagree" in ink.align(ON_MAP[[1, 0, 2, 3]], ON_MAP[:4]).warning
    assert "Add another" in ink.align(ON_MAP[:3] * [1, 2], ON_MAP[:3]).warning


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (ON_MAP[:2], "three or more"),
        ([(0, 0), (50, 50.2), (100, 100), (70, 70)], "in a line"),
        (ON_MAP[[0, 1, 2, 1]], "2 and 4 .* coincide"),
        ([(0, 0), (1, np.inf), (5, 0)], "pairs of numbers"),
    ],
)
def test_degenerate_points_are_refused_on_either_side(points, message):
    for pair in ((points, ON_MAP[: len(points)]), (ON_MAP[: len(points)], points)):
        with pytest.raises(InputError, match=message):
            ink.align(*pair)


def test_a_turned_file_in_perspective_lands_on_a_map_of_oblong_pixels_and_is_remembered(tmp_path):
    to_photo = np.array(TO_PHOTO["perspective, mirrored"])
    field = np.full((320, 420), 200, np.uint8)
    field[40:120, 60:260] = 20
    upright = cv2.warpPerspective(field, to_photo, (950, 620))
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(upright)).save(tmp_path / "photo.jpg", exif=exif)
    heightmap = ink.Heightmap(np.random.default_rng(0).normal(size=(160, 420)), (2, 1))
    explorer = ink.Explorer(heightmap, photo=tmp_path / "photo.jpg", folder=tmp_path)
    assert explorer.sample().photo is None
    explorer.align(transformed(to_photo, ON_MAP), ON_MAP)
    again = ink.Explorer(heightmap, photo=tmp_path / "photo.jpg", folder=tmp_path)
    again.show(photo=1)
    for picture in (np.array(again.picture(side=420)), cv2.resize(explorer.sample().photo, (420, 320))):
        assert ((picture[..., 0] < 110) != (field < 110))[5:-5, 5:-5].mean() < 0.005
