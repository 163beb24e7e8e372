"""Headless Chromium, with its own background traffic switched off."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

import pytest
from playwright.sync_api import Browser, sync_playwright

QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
PROGRAM = shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=PROGRAM, args=[*QUIET.split(), "--disable-sync"])


@pytest.fixture(scope="module")
def browser():
    if not PROGRAM:
        pytest.skip("needs Chromium on PATH: install Debian's chromium")
    with chromium() as launched:
        yield launched
