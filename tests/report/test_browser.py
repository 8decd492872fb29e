import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.report.runs import run

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="No Chromium was found on the PATH.")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        yield chromium
        chromium.close()


@pytest.mark.parametrize("kind", ["numbers", "odd", "wide"])
def test_the_report_opens_offline_and_fits_any_screen(browser, kind, tmp_path):
    result, path = run(kind), tmp_path / "report.html"
    result.report(path)
    requests, complaints, page = [], [], browser.new_page(offline=True)
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.message))
    page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
    page.goto(path.as_uri())
    assert f" {result.record.data.target} " in page.inner_text("h1")
    for width, height in [(1280, 800), (360, 740)]:
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        estimate = page.locator(".estimate").bounding_box()
        assert estimate["y"] + estimate["height"] < height
    assert requests == [path.as_uri()]
    assert complaints == []
