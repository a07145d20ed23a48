import shutil

import pytest
from playwright.sync_api import sync_playwright
from support import require


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    require(chromium, "chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(browser, tmp_path):
    """Saves a result and opens its report. Any request, console message or script error fails the test."""
    context = browser.new_context(offline=True, timezone_id="America/Los_Angeles")
    complaints = []

    def opened(result, width=1280):
        url = (result.save(tmp_path / "out") / "report.html").as_uri()
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("request", lambda request: request.url == url or complaints.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.goto(url)
        page.wait_for_selector("body[data-ready]")
        assert page.locator(".chart:not(:has(svg .role-mark > *))").count() == 0, "a chart is empty"
        assert page.evaluate("document.documentElement.scrollWidth") <= width, "the page scrolls sideways"
        assert page.locator(".role-legend").count() == 0, "a key is drawn twice"
        return page

    yield opened
    context.close()
    assert complaints == []
