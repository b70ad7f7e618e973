"""Generates docs/images/fight.png from the demo: python -m scripts.screenshot

Requires the development dependencies, and either `chromium` on PATH or Playwright's own Chromium.
"""

import re
import shutil
import subprocess
import sys
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

OUTPUT_PATH = Path(__file__).parent.parent / "docs" / "images" / "fight.png"
VIEWPORT_WIDTH = 390
VIEWPORT_HEIGHT = 844
GAP_WIDTH = 12
RENDER_DELAY_MS = 1000


def wait_until_ready(page: Page) -> None:
    page.wait_for_timeout(RENDER_DELAY_MS)
    page.wait_for_function("() => window.simcordPreview && simcordPreview.ready")


def capture_viewport(page: Page) -> Image.Image:
    wait_until_ready(page)
    return Image.open(BytesIO(page.screenshot()))


def select_viewer(page: Page, member_name: str) -> None:
    page.select_option("#viewer-picker", label=member_name)
    wait_until_ready(page)


def capture_screenshots(demo_url: str) -> list[Image.Image]:
    """Return screenshots of the GM's view, the player's view and the Hit modal."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": VIEWPORT_WIDTH, "height": VIEWPORT_HEIGHT})
        page.goto(demo_url)
        screenshots = [capture_viewport(page)]
        select_viewer(page, "player")
        screenshots.append(capture_viewport(page))
        select_viewer(page, "gm")
        page.get_by_role("button", name="Hit").last.click()
        screenshots.append(capture_viewport(page))
    return screenshots


def join_screenshots(screenshots: list[Image.Image]) -> Image.Image:
    column_width = VIEWPORT_WIDTH + GAP_WIDTH
    image = Image.new("RGB", (column_width * len(screenshots) - GAP_WIDTH, VIEWPORT_HEIGHT), "white")
    for index, screenshot in enumerate(screenshots):
        image.paste(screenshot, (column_width * index, 0))
    return image


def generate_image() -> None:
    command = [sys.executable, "-m", "bot", "demo", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            first_line = process.stdout.readline() if process.stdout else ""
            url_match = re.search(r"http://\S+", first_line)
            if not url_match:
                raise SystemExit(f"Expected a URL in the demo's first line of output, got {first_line!r}")
            join_screenshots(capture_screenshots(url_match[0])).save(OUTPUT_PATH, optimize=True)
        finally:
            process.terminate()


if __name__ == "__main__":
    generate_image()
