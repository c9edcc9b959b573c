"""Chromium, for the tests of pages that move."""

import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 375, "height": 667}
_NAMES = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, _NAMES)), None)
    if program is None:
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def tab(browser):
    """A new window starts several processes, so a module's tests take turns in this one."""
    return browser.new_page(offline=True)


@pytest.fixture
def visit(browser, tab):
    """Opens a file. The test fails if the page raises an error, or asks for any other file.

    Ask for `own_window` to change more than the document, as a fake clock does.
    """
    faults = []

    def open_page(path, viewport=DESKTOP, *, own_window=False, **options):
        address = Path(path).resolve().as_uri()
        page = tab
        if own_window or options:
            page = at_end.enter_context(browser.new_page(offline=True, **options))
        page.set_viewport_size(viewport)

        def note_error(error):
            faults.append(error)

        def note_request(request):
            if request.url != address and not request.url.startswith("data:"):
                faults.append(request.url)

        for event, listener in (("pageerror", note_error), ("request", note_request)):
            page.on(event, listener)
            at_end.callback(page.remove_listener, event, listener)
        page.goto(address)
        at_end.callback(page.mouse.move, 0, 0)
        return page

    with ExitStack() as at_end:
        yield open_page
    assert not faults


def step_until(page, words=None):
    """Presses → until the status has these words, or else to the last line.

    Gives each line's status, and whether it finds a part. The page presses the key itself, so that
    the lines on the way are not painted.
    """
    return page.evaluate(
        """words => {
            const lines = [];
            while (lines.length < 1000) {
                dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
                const status = document.querySelector(".stage [role=status] .status").innerText;
                if (status === lines.at(-1)?.[0]) break;
                lines.push([status, document.querySelector(".finds") !== null]);
                if (words && status.includes(words)) break;
            }
            return lines;
        }""",
        words,
    )


def go_to(page, result):
    """To the next line that works out `result`."""
    words = f": {result} = "
    status, _ = step_until(page, words)[-1]
    assert words in status, f"no line gives {result}"


def is_on_screen(page, locator):
    box = locator.bounding_box()
    return box["y"] >= -1 and box["y"] + box["height"] <= page.viewport_size["height"] + 1


def fits_across(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
