"""Takes the README's picture of a page that `--to html` wrote. It needs Chromium on the PATH.

bridging predict fixtures/demo.txt -o demo.html && python scripts/screenshot.py demo.html
"""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import Browser, Playwright, sync_playwright

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)


def launch(playwright: Playwright) -> Browser:
    return playwright.chromium.launch(executable_path=find_chromium(), args=OFFLINE)


def photograph(browser: Browser, page: Path, picture: Path, width: int, height: int) -> None:
    """The page down to the end of its first text, or to `height`, at twice the resolution."""
    with browser.new_page(
        viewport={"width": width, "height": height}, device_scale_factor=2
    ) as tab:
        tab.goto(page.resolve().as_uri())
        bottom = tab.locator(".bv-text").first.evaluate("e => e.getBoundingClientRect().bottom")
        clip = {"x": 0, "y": 0, "width": width, "height": min(bottom + 12, height)}
        tab.screenshot(path=picture, clip=clip)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path, help="the HTML file")
    parser.add_argument("picture", type=Path, nargs="?", default=Path("docs/images/viewer.png"))
    parser.add_argument("--width", type=int, default=760, help="in CSS pixels (default: 760)")
    parser.add_argument("--height", type=int, default=900, help="at most (default: 900)")
    arguments = parser.parse_args()
    if not arguments.page.is_file():
        parser.error(f"{arguments.page}: no such file")
    if find_chromium() is None:
        parser.error("Chromium is not on the PATH; on Debian, run `apt-get install chromium`")
    with sync_playwright() as playwright, launch(playwright) as browser:
        photograph(browser, arguments.page, arguments.picture, arguments.width, arguments.height)


if __name__ == "__main__":
    main()
