import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_a_training_draws_its_curve_while_it_runs(lab):
    page = lab("from scrollkit import ink").page
    # This training is too long to end, so whatever shows was drawn while it ran.
    page.evaluate(
        """() => {
            const cell = jupyterapp.shell.currentWidget.content.activeCell;
            cell.model.sharedModel.setSource("ink.train(ink.simulate(2, size=64), steps=10**7)");
            jupyterapp.commands.execute("notebook:run-cell");
        }"""
    )
    picture = page.locator(".scrollkit-curves")
    expect(picture.locator("svg")).to_be_visible()
    for _ in range(2):
        expect(picture).not_to_have_text(picture.text_content())
    expect(picture).to_have_count(1)
    expect(picture).to_contain_text("of 10,000,000")
    assert len(picture.locator("polyline").get_attribute("points").split()) >= 3
    page.evaluate("jupyterapp.commands.execute('notebook:interrupt-kernel')")
