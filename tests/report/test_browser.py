"""The HTML report in a real browser."""

import os
import shutil

import pytest
from support import EVERY_COMMAND, hostile_table

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.getenv("CI"), reason="needs Chromium")
SCROLLS = "[...document.querySelectorAll('html, .scroll')].some(e => e.scrollWidth > e.clientWidth)"
PAPER = "getComputedStyle(document.body).backgroundColor"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def phone(browser):
    with browser.new_context(
        viewport={"width": 375, "height": 700}, color_scheme="dark"
    ) as context:
        yield context.new_page()


@pytest.mark.parametrize("call", EVERY_COMMAND)
def test_a_page_stands_alone_on_a_phone_in_the_dark_and_in_print(cli, phone, call, tmp_path):
    cli(*call, "--output", path := tmp_path / "report.html")
    requests = []
    phone.on("request", lambda request: requests.append(request.url))
    phone.goto(path.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert phone.inner_text("h1") in " ".join(cli(*call).out.split())
    assert phone.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert not phone.evaluate(SCROLLS)
    assert phone.evaluate(PAPER) == "rgb(18, 18, 18)"
    phone.emulate_media(media="print")
    assert phone.evaluate(PAPER) == "rgb(255, 255, 255)"


def test_names_stay_text(cli, phone, tmp_path):
    cli("columns", hostile_table(tmp_path), "--output", path := tmp_path / "report.html")
    phone.goto(path.as_uri())
    assert phone.locator("script").count() == 0
    assert "<script>alert(1)</script>" in phone.locator("td").all_inner_texts()
