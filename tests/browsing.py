"""Opens pages in a real Chromium, and watches them for errors and requests."""

import io
import re
import shutil
import zlib
from contextlib import contextmanager
from pathlib import Path

import msgpack
import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

MESA, SWIFTSHADER = "gl-egl", "swiftshader"
"""Mesa keeps the shaders that it has compiled, and so is quicker. SwiftShader shares no code with the films' driver."""
PATIENCE_MS = 90_000

_ASK = """wish => new Promise(resolve => {
    addEventListener("message", ({data}) => data.replaykit.event && resolve(data.replaykit));
    postMessage({replaykit: wish}, "*");
})"""
_LATER = "() => new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)))"


@contextmanager
def chromium(driver=MESA):
    flags = [f"--use-angle={driver}", "--ignore-gpu-blocklist", "--enable-unsafe-swiftshader"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        yield browser
        browser.close()


class Tab:
    """`faults` has every error and warning of the console, and `requests` every address that was asked for."""

    def __init__(self, browser, size=(720, 300), before="", **device):
        self.context = browser.new_context(viewport={"width": size[0], "height": size[1]}, **device)
        self.context.set_default_timeout(PATIENCE_MS)
        self.context.add_init_script(before)
        self.page, self.faults, self.requests = self.context.new_page(), [], []
        self.page.on("console", self._note)
        self.page.on("pageerror", lambda error: self.faults.append(error.message))
        self.page.on("request", lambda request: request.url.startswith("blob:") or self.requests.append(request.url))

    def _note(self, message):
        # The driver speaks of its own speed whenever a picture is read back.
        if message.type in ("error", "warning") and "GPU stall due to ReadPixels" not in message.text:
            self.faults.append(message.text)

    def open(self, file, address="t=0"):
        self.page.goto(Path(file).absolute().as_uri() + (address and f"#{address}"))
        return self.settled()

    def settled(self):
        self.page.evaluate(_LATER)
        self.page.wait_for_selector("body[data-state=still], body[data-state=failed]")
        return self

    def ask(self, **wish):
        """Send a message, as a page round it would, and return the next that it sends."""
        return self.page.evaluate(_ASK, wish)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        return self.ask()

    def click(self, action):
        self.page.click(f"#do-{action}")
        return self.ask()

    def drag(self, start, end, button="left"):
        self.page.mouse.move(*start)
        self.page.mouse.down(button=button)
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up(button=button)
        return self.ask()

    def text(self, selector):
        return " ".join(self.page.inner_text(selector).split())

    def fit(self, width, height):
        """Give the picture a size, whatever the buttons take."""
        self.page.set_viewport_size({"width": width, "height": 600})
        spare = 600 - self.page.evaluate("document.getElementById('picture').clientHeight")
        self.page.set_viewport_size({"width": width, "height": height + spare})
        return self.settled()

    def picture(self):
        clip = self.settled().page.locator("#picture").bounding_box()
        return np.asarray(Image.open(io.BytesIO(self.page.screenshot(clip=clip))).convert("RGB"), int)


def parcels_in(file):
    """Return the unpacked bytes of each of a page's parcels, by its name."""
    found = re.findall(r'id="parcel-(\w+)">([^<]*)<', Path(file).read_text(encoding="utf-8"))
    return {name: zlib.decompressobj().decompress(_bytes_of(text)) for name, text in found}


def _bytes_of(text):
    codes = np.frombuffer(text[1:].encode(), np.uint8).astype(int)
    digits = codes - ord("(") - (codes > ord("<")) - (codes > ord("\\"))
    return (digits.reshape(-1, 5) @ 85 ** np.arange(5)).astype("<u4").tobytes()


def root_of(file):
    name = re.search(r'data-root="(\w+)"', Path(file).read_text(encoding="utf-8"))[1]
    return msgpack.unpackb(parcels_in(file)[name])
