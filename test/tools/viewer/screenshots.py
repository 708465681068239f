"""Takes screenshots of `hldump serve` on a capture, all in one browser.

A shot is FILE.png, then any steps, each after a " | ":

    dark, light         the colour scheme, which holds for later shots too
    #stage=blur&why=3,4 a place, as the page's address has it
    click SELECTOR      such as: click #path a >> nth=-1
    press KEY...        such as: press n + +
    type TEXT

    screenshots.py build/bin/hldump bad.tar --shot 'first.png' --shot 'graph.png | dark | press m'
"""

import argparse
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.append(str(Path(__file__).resolve().parents[2] / "support"))
from page_driver import Report, launch_browser
from serving import Server


def take_step(report: Report, step: str) -> None:
    verb, _, rest = step.partition(" ")
    if step in ("dark", "light"):
        report.page.emulate_media(color_scheme=step)
    elif step.startswith("#"):
        report.page.evaluate("(place) => location.hash = place", step)
    elif verb == "click":
        report.click(rest)
    elif verb == "press":
        report.press(*rest.split())
    elif verb == "type":
        report.page.keyboard.type(rest)
    else:
        sys.exit(f"'{step}' is not a step; see --help")
    report.settle()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("hldump", help="the tool, such as build/bin/hldump")
    parser.add_argument("--shot", action="append", required=True)
    parser.add_argument("--size", default="1440x860", help="of the window")
    options, captures = parser.parse_known_args()
    width, height = map(int, options.size.split("x"))

    with Server(options.hldump, *captures, "--no-open") as server, sync_playwright() as playwright:
        page = launch_browser(playwright).new_page(viewport={"width": width, "height": height})
        page.on("pageerror", lambda error: print(error.stack, file=sys.stderr))
        report = Report(page, server.address).await_verdict()
        for shot in options.shot:
            path, *steps = shot.split(" | ")
            for step in steps:
                take_step(report, step)
            page.wait_for_selector("#stages[aria-busy=false]", state="attached")
            page.screenshot(path=path)


if __name__ == "__main__":
    main()
