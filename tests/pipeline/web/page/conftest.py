import re

import pytest
from playwright.sync_api import expect

from tests.pipeline.traffic import drawn_car, jpeg_of
from tests.pipeline.web.conftest import TOKEN

PICTURE = jpeg_of(drawn_car("red"))
MARKUP = '<img src=x onerror="alert(1)">,&amp;'
PHONE = {"width": 390, "height": 800}

expect.set_options(timeout=60_000)  # only ever reached when a test fails


@pytest.fixture
def new_page(browser):
    """Opens a tab in a browser of its own, signed in to the server at a URL if one is given.

    It fails its test on a script error, a breach of the content policy or a request to another host.
    """
    pages, faults = [], []

    def open_tab(url=None, **options):
        pages.append(page := browser.new_page(**{"viewport": {"width": 1280, "height": 900}} | options))
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda to: re.match(r"data:|(blob:)?http://127\.0\.0\.1:", to.url) or faults.append(to.url))
        if url:
            page.request.post(f"{url}api/session", headers={"Authorization": f"Bearer {TOKEN}"})
        return page

    yield open_tab
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture
def page(new_page, url):
    return new_page(url)


def type_in(page, name, text):
    page.fill(f"[name={name}]", text)
    page.press(f"[name={name}]", "Enter")


def open_tab(page, name):
    page.locator("nav").get_by_role("link", name=name).click()


def downloaded(page, link):
    """The name and the bytes of the file that a click brings."""
    with page.expect_download() as download:
        link.click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def drag(page, element, start, end):
    """From one spot of an element to another, as fractions of its size."""
    box = element.bounding_box()
    first, last = ((box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end))
    page.mouse.move(*first)
    page.mouse.down()
    page.mouse.move(*last, steps=2)
    page.mouse.up()
