"""Make the README's picture: a screenshot of the page that `tinygnn explain` writes.

Run `python docs/figures/opening.py`, with Playwright installed and `chromium` on the PATH.
"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tinygnn import cli

COMMAND = "explain karate --model gcn --node 31"
PICTURE = Path(__file__).with_suffix(".png")
OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    page = Path(folder, "page.html")
    if cli.main([*COMMAND.split(), "--out", str(page)]):
        raise SystemExit(1)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
    tab = browser.new_page(
        viewport={"width": 1280, "height": 760}, device_scale_factor=1.25, reduced_motion="reduce"
    )
    tab.goto(page.as_uri())
    tab.screenshot(path=PICTURE, full_page=True)

print(f"wrote {PICTURE}: {PICTURE.stat().st_size // 1000} kB")
