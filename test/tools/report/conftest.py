import os
from pathlib import Path

import pytest
from page_driver import Report
from playwright.sync_api import sync_playwright
from tooling import run


@pytest.fixture(autouse=True)
def in_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def browser():
    """The one in CHROMIUM, else Debian's, else the one that Playwright installed."""
    debians = "/usr/bin/chromium" if Path("/usr/lib/chromium").is_dir() else None
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or debians)


@pytest.fixture(scope="session")
def tab(browser):
    """One for all tests, since starting another takes longer than most of them."""
    return browser.new_page(viewport={"width": 1200, "height": 700})


@pytest.fixture
def view(tab):
    """Writes a report and opens it. Anything on the console, and any request, fails the test."""
    complaints = []
    listeners = {
        "console": lambda message: complaints.append(message.text),
        "pageerror": lambda error: complaints.append(error.stack),
        "request": lambda request: request.is_navigation_request() or complaints.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def write_and_open(*arguments):
        run("view", *arguments, "-o", "report.html")
        return Report(tab, Path("report.html").resolve())

    yield write_and_open
    tab.goto("about:blank")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert complaints == []
