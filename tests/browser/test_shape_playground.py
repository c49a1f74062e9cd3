import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

NOTEBOOK = """
from scrollkit import words

manuscript = words.simulate(1, lines=2)
playground = words.ShapePlayground(*manuscript.crops(manuscript.ids[:2]), note="<b>Simulated</b>")
playground
"""


def test_sliders_redraw_the_matches_the_warp_and_the_distances(lab):
    notebook = lab(NOTEBOOK)
    page, python = notebook.page, notebook.python
    widget = page.locator(".shape-playground")
    expect(widget).to_contain_text("<b>Simulated</b>")

    widget.get_by_label("Points").scroll_into_view_if_needed()
    box = widget.get_by_label("Points").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 4, middle := box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"], middle, steps=4)
    page.mouse.up()
    expect(widget.locator(".matches circle:not(.chosen)")).to_have_count(2 * 10)
    expect(widget).to_have_attribute("aria-busy", "false")
    widget.get_by_role("button", name="Undo").click()
    expect(widget.get_by_label("Points")).to_have_value("100")

    widget.get_by_label("Angle bins").press("ArrowLeft")
    expect(widget.locator(".wheel path")).to_have_count(2 * 5 * 11)
    outline = widget.locator(".outline")
    stiff = outline.get_attribute("d")
    widget.get_by_label("Stiffness").press("Home")
    expect(outline).not_to_have_attribute("d", stiff)
    assert python("print(playground.settings.sectors, playground.settings.stiffness)") == "11 0"
    expect(widget.locator(".tiles output")).to_have_text(
        python("print(*(f'{distance:.3f}' for distance in playground.distances))").split()
    )

    bent = outline.get_attribute("d")
    widget.get_by_label("Bent").press("Home")
    expect(outline).not_to_have_attribute("d", bent)
    widget.get_by_role("button", name="Play").click()
    expect(outline).to_have_attribute("d", bent)

    widget.locator(".matches circle").nth(3).click(force=True)
    expect(widget).to_contain_text("point 3 of A")
    python("playground.swap()")
    expect(widget).to_contain_text("The warp of B onto A")
