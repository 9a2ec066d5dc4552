"""One store, one server and one headless Chromium for all the tests of the explorer. tools/test-browser runs them."""

import atexit
import functools
import json
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.remote.webelement import WebElement

SEMLM = os.environ["SEMLM"]
SAMPLES = Path(__file__).parents[2] / "samples"
SCRIPT = "<script>alert(1)</script>"
IMAGE = "<img/src=x/onerror=alert(2)>"
LONG = "long" * 40
PATIENCE_SECONDS = 60

Wanted = list[str] | str | Callable[[list[str]], bool]


def semlm(command: str, store: Path, *arguments: str, text: str = "") -> Any:
    words = [SEMLM, command, str(store), *arguments, "--json", "--quiet"]
    return json.loads(subprocess.check_output(words, input=text, text=True))


class Server:
    def __init__(self, store: Path, *flags: str, port: str = "0") -> None:
        command = [SEMLM, "serve", str(store), "--port", port, "--timeout", "2m", "--json", *flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE)
        atexit.register(self.stop)
        assert self.process.stdout
        with self.process.stdout as output:
            self.url: str = json.loads(output.readline())["url"]

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


@functools.cache
def folder() -> Path:
    path = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, path)
    return Path(path)


@functools.cache
def store() -> Path:
    path, hostile = folder() / "store", folder() / "<i>hostile.txt"
    hostile.write_text(f"🙂🙂 The clerk typed {SCRIPT} and {IMAGE} there. Then the manager fired him.\n")
    semlm("ingest", path, str(SAMPLES / "story.txt"), str(hostile), "--tag", "genre=story")
    lines = ["-", "--format", "sequences"]
    semlm("ingest", path, *lines, "--view", "fc", text=(SAMPLES / "chains.seq").read_text())
    semlm("ingest", path, *lines, text=f"type {SCRIPT} {IMAGE}\ntype {SCRIPT} {LONG}\n")
    for model in [
        "trigram --view fc",
        "people --view ec",
        "pairs --view fc --model pmi",
        "vectors --view fc --model cbow --dim 8 --epochs 2",
        "words --view tokens",
        "<b>bold</b> --view tokens --model cbow --dim 8 --epochs 2",
    ]:
        semlm("train", path, *model.split(), "--min-count", "1")
    return path


@functools.cache
def server() -> Server:
    return Server(store())


@functools.cache
def browser() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    for flag in ["--headless=new", "--disable-background-networking", "--disable-gpu", "--disable-dev-shm-usage"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    atexit.register(driver.quit)
    return driver


def fillers(model: str, query: str, *flags: str) -> list[str]:
    """What the command answers, without the answers that association finds no likelier than usual."""
    predictions = semlm("predict", store(), model, query, *flags)["predictions"]
    return [filler["token"] for filler in predictions if filler.get("association", 1) > 0]


class PageTest(unittest.TestCase):
    def setUp(self) -> None:
        self.browser = browser()

    def tearDown(self) -> None:
        if pictures := os.environ.get("SCREENSHOTS"):
            self.browser.save_screenshot(f"{pictures}/{self._testMethodName}.png")
        # Refused queries are logged as network errors. Anything else is a fault of the script, or a breach of policy.
        self.assertEqual([entry for entry in self.browser.get_log("browser") if entry["source"] != "network"], [])

    def visit(self, host: Server | None = None, width: int = 1200, **state: str) -> None:
        size = {"width": width, "height": 1000, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.browser.get("about:blank")
        self.browser.get(f"{(host or server()).url}/#{urlencode(state)}")
        self.wait_for("nav [aria-current]", bool)

    def find(self, selector: str) -> WebElement:
        self.wait_for(selector, bool)
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def value(self, selector: str) -> str:
        return str(self.find(selector).get_property("value"))

    def texts(self, selector: str) -> list[str]:
        """Of the elements that are shown."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter((node) => node.checkVisibility()).map((node) => node.textContent)"""
        return list(self.browser.execute_script(script, selector))

    def wait_for(self, selector: str, wanted: Wanted) -> None:
        """Waits until the texts are this list, or one of them holds this string, or they pass this check."""

        def is_right(texts: list[str]) -> bool:
            if isinstance(wanted, str):
                return any(wanted in text for text in texts)
            return wanted(texts) if callable(wanted) else texts == wanted

        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_right(texts := self.texts(selector)):
            if time.monotonic() > deadline:
                self.fail(f"{selector} shows {texts}, not {wanted}; the notices are {self.texts('.notice')}")
            time.sleep(0.05)

    def press(self, *keys: str) -> None:
        self.browser.switch_to.active_element.send_keys(*keys)

    def enter(self, selector: str, text: str) -> None:
        """Replaces a field's text in one go, as pasting does, and presses Enter."""
        self.find(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE)
        self.browser.execute_cdp_cmd("Input.insertText", {"text": text})
        self.press(Keys.ENTER)

    def assert_plain_and_whole(self) -> None:
        """No text has become markup, nothing is cut off or wider than the screen, and every control has a name."""
        script = """
            const shown = (selector) => [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility());
            const isCut = (it) => it.getBoundingClientRect().right > innerWidth || it.scrollWidth > it.clientWidth + 1;
            return [
                ...document.querySelectorAll("body script, body img, .name b, cite i"),
                ...shown("html, .token, .label, .row, .node, .notice, .concordance li, .prose").filter(isCut),
                ...shown("input, select, textarea").filter((it) => !it.labels.length),
                ...shown("a, button").filter((it) => !it.textContent.trim()),
            ].map((it) => it.outerHTML.slice(0, 200))"""
        self.assertEqual(self.browser.execute_script(script), [])
