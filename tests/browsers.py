"""Fixtures that open local pages in headless Chromium."""

import shutil

import pytest

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a file, or some HTML as one. At the end, nothing has failed or used the network."""
    size, problems = {"width": 1280, "height": 720}, []
    tab = browser.new_page(viewport=size, reduced_motion="reduce")
    tab.on("pageerror", problems.append)
    tab.on("console", lambda message: message.type == "error" and problems.append(message.text))
    tab.on("request", lambda request: request.url.startswith("file:") or problems.append(request))

    def open_html(page):
        if isinstance(text := page, str):
            (page := tmp_path / "page.html").write_text(text, "utf-8")
        tab.goto(page.as_uri())
        return tab

    yield open_html
    tab.close()
    assert not problems
