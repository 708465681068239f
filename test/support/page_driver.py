"""Uses a report as a person would: by mouse and keys, reading its text and its pixels."""

import base64
import io
import os
import re
from pathlib import Path

import numpy as np
from PIL import Image

NAN, PLUS_INF, MINUS_INF, NOT_COMPUTED = (255, 0, 255), (255, 255, 0), (0, 255, 255), (0, 96, 72)
MARKER, READ = (255, 69, 69), (255, 194, 51)

# Ends once the page has drawn twice with nothing left to load.
SETTLE = """async () => {
  for (let calm = 0, start = Date.now(); calm < 2; ) {
    await new Promise(requestAnimationFrame);
    calm = document.body.ariaBusy === "false" ? calm + 1 : 0;
    if (Date.now() - start > 100000) throw new Error("the page stays busy");
  }
}"""


def launch_browser(playwright):
    """The one in CHROMIUM, else Debian's, else the one that Playwright installed."""
    debians = "/usr/bin/chromium" if Path("/usr/lib/chromium").is_dir() else None
    return playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or debians)


def where_is(pixels, colour):
    """Rows of (x, y)."""
    return np.argwhere((pixels[..., :3] == colour).all(axis=-1))[:, ::-1]


class Report:
    def __init__(self, page, address=None):
        self.page = page
        if address:
            page.goto(address)
        self.settle()

    def settle(self):
        self.page.evaluate(SETTLE)

    def await_verdict(self):
        """For a served page, whose findings come later than its first picture."""
        self.page.wait_for_selector("#progress:empty", state="attached")
        self.settle()
        return self

    def click(self, selector):
        self.page.click(selector)
        self.settle()

    def click_picture(self, x, y):
        self.hover(x, y)
        self.settle()
        self.page.mouse.down()
        self.page.mouse.up()
        self.settle()

    def back(self):
        self.page.go_back()
        self.settle()

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.page.locator(selector).all_text_contents()]

    def text(self, selector):
        return self.page.inner_text(selector, timeout=5000)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.page.wait_for_selector("body[aria-busy=false]")
        self.settle()

    def type_into(self, selector, text):
        self.page.fill(selector, text)
        self.press("Enter", "Escape")

    def go_to(self, *coord):
        self.press("g")
        self.page.keyboard.type(", ".join(map(str, coord)))
        self.press("Enter")

    def readout(self):
        """The coordinate, with None for all channels, and the text of each layer's value."""
        coordinate, *values = self.page.evaluate(
            "['coordinate', 'value-0', 'value-1', 'value-2'].map((id) => document.getElementById(id)?.textContent)"
        )
        return tuple(None if part == ":" else int(part) for part in re.findall(r"-?\d+|:", coordinate)), *values

    def canvas(self):
        return self.page.evaluate("document.getElementById('picture').getBoundingClientRect().toJSON()")

    def hover(self, x, y):
        """Takes a pixel of the canvas."""
        box = self.canvas()
        self.page.mouse.move(box["x"] + x + 0.5, box["y"] + y + 0.5)
        return self.readout()

    def hover_centre(self, right=0, down=0):
        box = self.canvas()
        return self.hover(box["width"] // 2 + right, box["height"] // 2 + down)

    def pixels(self, selector="#picture"):
        self.settle()
        url = self.page.eval_on_selector(selector, "(canvas) => canvas.toDataURL()")
        with Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))) as image:
            return np.asarray(image.convert("RGBA")).astype(int)

    def centre_colour(self):
        pixels = self.pixels()
        return tuple(pixels[pixels.shape[0] // 2, pixels.shape[1] // 2, :3])
