import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from page_driver import Report, launch_browser
from playwright.sync_api import sync_playwright
from serving import Server
from tooling import run


@pytest.fixture(autouse=True)
def in_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch_browser(playwright)


@pytest.fixture(scope="session")
def tab(browser):
    """One for all tests, since starting another takes longer than most of them."""
    return browser.new_page(viewport={"width": 1200, "height": 700})


@pytest.fixture
def watched_tab(tab):
    """Anything on the console fails the test. So does a request, unless `tab.allowed` begins its address."""
    complaints = []
    tab.allowed = ()

    def watch(request):
        if not request.is_navigation_request() and not request.url.startswith(tab.allowed):
            complaints.append(request.url)

    listeners = {
        "console": lambda message: complaints.append(message.text),
        "pageerror": lambda error: complaints.append(error.stack),
        "request": watch,
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    tab.goto("about:blank")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert complaints == []


@pytest.fixture
def view(watched_tab):
    """Writes a report and opens it."""

    def write_and_open(*arguments):
        run("view", *arguments, "-o", "report.html")
        return Report(watched_tab, Path("report.html").resolve().as_uri())

    return write_and_open


@pytest.fixture
def start_server():
    with ExitStack() as servers:
        yield lambda *arguments: servers.enter_context(Server(os.environ["HLDUMP"], *arguments, "--no-open"))


@pytest.fixture
def serve(start_server, watched_tab):
    """Starts a server, opens its page and waits for the verdict."""

    def start_and_open(*arguments):
        server = start_server(*arguments)
        watched_tab.allowed += (f"http://127.0.0.1:{server.port}/",)
        return Report(watched_tab, server.address).await_verdict()

    return start_and_open


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The captures of the corner detector, sound and with its planted bug."""
    paths = [tmp_path_factory.mktemp("demo") / name for name in ("good.tar", "bad.tar")]
    for path, options in zip(paths, ([], ["--bug"]), strict=True):
        subprocess.run([os.environ["RUN_CORNERS"], *options], env=os.environ | {"HLDUMP_CAPTURE": path}, check=True)
    return paths
