import pytest

pytestmark = pytest.mark.browser


def test_the_demo_beats_its_baselines_and_draws_offline(scrollkit, chromium, tmp_path):
    assert scrollkit("demo", "-o", tmp_path / "δοκιμή").exit_code == 0
    [report] = (tmp_path / "δοκιμή").iterdir()

    page, requested = chromium.new_page(offline=True), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(report.as_uri(), timeout=120_000)
    page.wait_for_function("document.querySelectorAll('.js-plotly-plot .gtitle').length === 5", timeout=120_000)
    assert [url for url in requested if not url.startswith(("data:", "blob:"))] == [report.as_uri()]
    assert all("Simulated" in title for title in page.locator(".gtitle").all_text_contents())

    rows = [row.split("\t") for row in page.locator("tbody tr").all_inner_texts()]
    assert [row[0] for row in rows] == ["Windings", "The unrolled sheet", "Ink", "Words"]
    for _, _, score, _, baseline in rows:
        assert float(score) > max(0.7, float(baseline))
    page.close()
