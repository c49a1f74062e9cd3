import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

# Every patch's name is markup, which must stay text.
NOTEBOOK = """
from dataclasses import replace
import numpy as np
from scrollkit import winding

graph = winding.simulate(1200, turns=4, errors="hard")
graph = replace(graph, ids=np.array([f"<b>{patch}</b>" for patch in range(graph.num_nodes)], object))
solution = winding.solve(graph)
explorer = winding.Explorer(graph, solution)
explorer
"""


def pictures(widget):
    """What the three views show, once the kernel has answered and the browser has painted."""
    expect(widget).to_have_attribute("aria-busy", "false")
    return widget.evaluate(
        """async (root) => {
            await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
            return [...root.querySelectorAll("canvas")].map((canvas) => canvas.toDataURL());
        }"""
    )


def changed(before, after):
    return [old != new for old, new in zip(before, after, strict=True)]


def test_finding_correcting_and_saving(lab, lab_folder):
    notebook = lab(NOTEBOOK)
    page, python = notebook.page, notebook.python
    widget = page.locator(".winding-explorer")
    section = widget.get_by_label("Cross-section")

    def press(name):
        widget.get_by_role("button", name=name).first.click()
        return pictures(widget)

    expect(section).to_be_visible()
    section.scroll_into_view_if_needed()
    first = pictures(widget)
    widget.get_by_label("Colour by").select_option("eigenvector 2")
    assert changed(first, coloured := pictures(widget)) == [True, True, True]
    assert python("print(explorer.colour)") == "eigenvector 2"

    box = widget.get_by_label("Scroll", exact=True).bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 150)
    page.mouse.down()
    page.mouse.move(box["x"] + 160, box["y"] + 170)
    page.mouse.up()
    assert changed(coloured, turned := pictures(widget)) == [True, False, False]
    widget.get_by_label("Height").press("Home")
    assert changed(turned, pictures(widget))[1]
    assert python("print(abs(explorer.height - graph.height.min()) < 0.01)") == "True"

    press("Most doubtful")
    expect(widget.locator(".heading")).to_contain_text(f"Patch <b>{python('print(explorer.selection[0])')}</b>")

    # A patch that is zoomed to lies in the middle of the cross-section.
    patch = int(python("print(patch := graph.edges[~solution.believed][0, 0])"))
    python("explorer.zoom_to(patch); explorer.slice_at(graph.height[patch], 1)")
    pictures(widget)
    section.click()
    expect(widget.locator(".heading")).to_contain_text(f"<b>{patch}</b>")
    broken = int(python("print((~winding.patch_edges(graph, solution, patch).believed).sum())"))
    expect(widget.locator(".edges .disagreeing")).to_have_count(broken)

    press("Cut")
    widget.get_by_label("Layer to pin to").fill("9")
    press("Pin to layer")
    before = pictures(widget)
    assert changed(before, press("Solve again"))[2]
    assert python("print(explorer.solution.layer[patch], len(explorer.corrections.cuts))") == "9 1"
    page.keyboard.press("Control+z")
    pictures(widget)
    assert python("print(explorer.solution is solution)") == "True"
    press("Redo")

    (lab_folder / "corrections.json").write_text("earlier work")
    press("Save")
    expect(widget.get_by_role("alert")).to_contain_text("holds other work")
    assert (lab_folder / "corrections.json").read_text() == "earlier work"
    widget.get_by_label("File of corrections").fill("mine.json")
    press("Save")
    expect(widget.get_by_role("alert")).to_be_hidden()
    assert python("print(list(winding.read_corrections('mine.json', graph).pins))") == f"[{patch}]"

    sheet = widget.locator(".sheet")
    sheet.get_by_role("button", name="Show all").click()
    box = sheet.bounding_box()
    page.keyboard.down("Shift")
    page.mouse.move(box["x"] + 100, box["y"] + 50)
    page.mouse.down()
    for x, y in [(130, 50), (130, 120), (100, 120)]:
        page.mouse.move(box["x"] + x, box["y"] + y)
    page.mouse.up()
    page.keyboard.up("Shift")
    press("One turn out")
    press("Solve all")
    moves = "(explorer.solution.layer - solution.layer)[explorer.selection]"
    assert python(f"print(len(explorer.selection) > 5, np.median({moves}))") == "True 1.0"
