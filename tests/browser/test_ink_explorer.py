"""The ink Explorer under a real mouse, from the first look to saved labels and a trained model."""

import json
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from scrollkit import ink

pytestmark = pytest.mark.browser

FIELD = np.array([300, 200])  # µm across and down
CELL = """
import json, numpy as np
from scrollkit import ink
heights = np.random.default_rng(0).normal(size=({rows}, {columns}))
heights[:, : {columns} // 3] *= 0.3
heights[-{rows} // 5 :, -{columns} // 5 :] = np.nan
explorer = ink.Explorer(ink.Heightmap(heights, (200 / {rows}, 300 / {columns})), name="$x$ & y")
explorer
"""


class User:
    def __init__(self, notebook):
        self.notebook, self.page = notebook, notebook.page
        self.widget = self.page.locator(".ink-explorer")
        self.canvas().scroll_into_view_if_needed()

    def canvas(self, name="Heightmap"):
        return self.widget.get_by_role("img", name=name, exact=True)

    def wait(self):
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        expect(self.widget).to_have_attribute("aria-busy", "false")

    def ask(self, expression):
        self.wait()
        return json.loads(self.notebook.python(f"print(json.dumps(np.asarray({expression}).tolist()))"))

    def on_screen(self, point, name="Heightmap", size=FIELD):
        """Where a point is while the whole picture is in sight."""
        x, y, *room = self.canvas(name).bounding_box().values()
        return (np.add([x, y], np.divide(room, 2)) + (point - size / 2) * 0.96 * min(room / size)).tolist()

    def drag(self, *points):
        self.page.mouse.move(*self.on_screen(points[0]))
        self.page.mouse.down()
        for point in points[1:]:
            self.page.mouse.move(*self.on_screen(point), steps=2)
        self.page.mouse.up()

    def press(self, name):
        self.widget.get_by_role("button", name=name, exact=True).click()
        self.wait()

    def slide(self, name, value):
        self.widget.get_by_role("slider", name=name).fill(str(value))

    def colour_at(self, point):
        self.wait()
        x, y = self.on_screen(point)
        shot = self.page.screenshot(clip={"x": x - 4, "y": y - 4, "width": 8, "height": 8})
        return np.array(Image.open(BytesIO(shot)).convert("RGB")).mean(axis=(0, 1))


def test_look_align_paint_and_save(lab, lab_folder):
    user = User(lab(CELL.format(rows=100, columns=300)))
    page, widget = user.page, user.widget
    expect(widget.locator(".about")).to_contain_text("$x$ & y")
    assert user.colour_at((280, 180)) == pytest.approx([110, 60, 110], abs=8), "the hole is at the bottom right"

    widget.get_by_role("slider", name="Lamp").click(position={"x": 87, "y": 52})
    assert user.ask("[explorer.look.azimuth, explorer.look.elevation]") == pytest.approx([90, 20], abs=3)
    page.mouse.move(*user.on_screen((75, 50)))
    expect(widget.locator(".readout")).to_contain_text("height")
    page.mouse.wheel(0, -150)
    user.drag((150, 100), (140, 100))
    left, _, right, _ = user.ask("explorer.in_sight")
    assert 25 < left < 35 and right < 240
    user.press("Show all")

    user.press("Profile")
    user.drag((20, 30), (220, 150))
    assert np.allclose(user.ask("explorer.line"), [(20, 30), (220, 150)], atol=1)
    expect(widget.locator(".profile")).to_contain_text("along 233 µm")
    user.press("Remove the profile")

    # The photograph is the field mirrored about its diagonal, and large enough to travel in two pieces.
    photo = np.random.default_rng(0).integers(0, 80, (1500, 1000, 3), np.uint8)
    photo[:500, :, 1] += 170
    Image.fromarray(photo).save(lab_folder / "photo.png", compress_level=0)
    (lab_folder / "notes.png").write_text("not a picture")
    user.press("Align a photograph")
    widget.locator("input[type=file]").set_input_files(lab_folder / "notes.png")
    expect(widget.get_by_role("alert")).to_contain_text("notes.png can't be read")
    widget.locator("input[type=file]").set_input_files(lab_folder / "photo.png")
    user.canvas("Photograph").wait_for()
    user.wait()
    for count, point in enumerate(np.array([(50, 40), (150, 100), (250, 160), (240, 30)]), 1):
        page.mouse.click(*user.on_screen(5 * point[::-1], "Photograph", 5 * FIELD[::-1]))
        page.mouse.click(*user.on_screen(point))
        if count == 3:
            expect(widget.locator(".verdict")).to_contain_text("lie in a line")
    expect(widget.locator(".verdict")).to_contain_text("mirrored")
    expect(widget.locator(".pairs > div", has_text="off by")).to_have_count(4)
    assert max(user.ask("explorer.alignment.residuals")) < 2

    user.press("Paint and train")
    assert user.colour_at((50, 100))[1] > 170 > 90 > user.colour_at((200, 100))[1], (
        "the photograph's green is at the left"
    )
    user.drag((50, 40), (50, 160))
    user.drag((200, 40), (200, 100))
    page.keyboard.press("Control+z")
    user.press("Papyrus")
    user.press("Lasso")
    widget.get_by_label("Only on unknown pixels").check()
    user.drag((30, 60), (150, 60), (150, 140), (30, 140))
    page.keyboard.press("3")
    user.drag((100, 90), (130, 90), (130, 110), (100, 110))
    user.press("Save")
    expect(widget.locator(".saved")).to_contain_text("Saved")
    [sample] = ink.read_samples(lab_folder / "labels")
    labels = sample.labelled * (1 + sample.mask)
    assert [labels[y // 2, x] for x, y in ((50, 100), (80, 100), (115, 100), (200, 70))] == [2, 1, 0, 0]

    user.drag((0, 150), (90, 150), (90, 190), (20, 190))
    before = user.ask("explorer.labels.layer.values")
    user.notebook.run_all()
    expect(widget.locator(".badge")).to_contain_text("earlier strokes")
    assert user.ask("explorer.labels.layer.values") == before != labels.tolist()


def test_train_from_strokes_and_try_a_coarser_instrument(lab):
    user = User(lab(CELL.format(rows=500, columns=750)))
    user.press("Paint and train")
    user.drag((50, 30), (50, 170))
    user.press("Train")
    expect(user.widget.get_by_role("alert")).to_contain_text("Paint some papyrus")
    user.press("Papyrus")
    user.drag((150, 30), (150, 170), (250, 60))
    user.press("Train")
    expect(user.widget.locator(".model")).to_contain_text("trained at 0.4 µm")
    expect(user.widget.locator(".badge")).to_have_text("")
    assert user.ask("explorer.prediction()[:, :220].mean()") > 0.7
    assert user.ask("explorer.prediction()[:380, 320:].mean()") < 0.3
    red, _, blue = user.colour_at((75, 100))
    assert red > blue + 60, "predicted ink is orange"

    user.press("Look")
    user.slide("Threshold", 0.8)
    user.slide("Pixel size", 3)
    expect(user.widget.locator(".model")).to_contain_text("Train again")
    user.slide("Height bins", 9)
    assert user.ask("[explorer.look.threshold, explorer.look.bin_um]") == [0.8, 0.4]
    assert user.ask("explorer.prediction().shape") == [125, 187]
    user.notebook.python("explorer.show(factor=2)")
    expect(user.widget.get_by_role("slider", name="Pixel size")).to_have_value("1")
