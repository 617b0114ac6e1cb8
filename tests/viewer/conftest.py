import pytest
from playwright.sync_api import sync_playwright

from scripts.screenshot import find_chromium, launch


@pytest.fixture(scope="module")
def browser():
    if find_chromium() is None:
        pytest.skip("no Chromium on the PATH (Debian: apt-get install chromium)")
    with sync_playwright() as playwright, launch(playwright) as browser:
        yield browser


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


@pytest.fixture
def show(tab, tmp_path):
    """Opens a page from a file. It must raise no error and ask for nothing else."""
    path, errors, requests = tmp_path / "page.html", [], []
    listeners = {"pageerror": lambda e: errors.append(e), "request": lambda r: requests.append(r)}

    def run(html, width=900, height=900, address=""):
        path.write_text(html, encoding="utf-8-sig")
        tab.goto("about:blank")
        tab.set_viewport_size({"width": width, "height": height})
        tab.mouse.move(0, 0)
        tab.goto(path.as_uri() + address)
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield run
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert errors == []
    assert {request.url.partition("#")[0] for request in requests} == {path.as_uri()}
