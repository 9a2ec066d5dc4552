"""The explorer page in headless Chromium, against the real server. tools/test-browser runs this."""

import json
import math
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from urllib.parse import urlencode

from selenium import webdriver
from selenium.common.exceptions import TimeoutException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

SEMLM = os.environ["SEMLM"]
CHAINS = (Path(__file__).parents[2] / "samples/chains.seq").read_text()
SCRIPT = "<script>alert(1)</script>"
IMAGE = "<img/src=x/onerror=alert(2)>"
LONG = "long" * 40


def start_browser():
    options = webdriver.ChromeOptions()
    for flag in ["--headless=new", "--disable-background-networking", "--disable-gpu", "--disable-dev-shm-usage"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Explorer(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.store = str(Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / "store")
        cls.semlm("ingest", "-", "--format", "sequences", "--view", "fc", text=CHAINS)
        cls.semlm("ingest", "-", "--format", "sequences", text=f"say {SCRIPT} {IMAGE}\nsay {SCRIPT} {LONG}\n")
        for model in [
            "trigram --view fc",
            "senses --view fc --no-framenet --no-connectives",
            "pairs --view fc --model pmi",
            "vectors --view fc --model cbow --dim 8 --epochs 2",
            "words --view tokens",
            "<b>bold</b> --view tokens --model cbow --dim 8 --epochs 2",
        ]:
            cls.semlm("train", *model.split(), "--min-count", "1")
        command = [SEMLM, "serve", cls.store, "--port", "0", "--timeout", "2m", "--json"]
        server = cls.enterClassContext(subprocess.Popen(command, stdout=subprocess.PIPE))
        cls.addClassCleanup(server.terminate)
        cls.url = json.loads(server.stdout.readline())["url"]
        cls.browser = cls.enterClassContext(start_browser())

    @classmethod
    def semlm(cls, command, *arguments, text=""):
        words = [SEMLM, command, cls.store, *arguments, "--json", "--quiet"]
        return json.loads(subprocess.check_output(words, input=text, text=True))

    def tearDown(self):
        # Refused queries are logged as network errors. Anything else is a fault of the script, or a breach of policy.
        self.assertEqual([entry for entry in self.browser.get_log("browser") if entry["source"] != "network"], [])

    def visit(self, width=1200, **state):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.browser.get("about:blank")
        self.browser.get(f"{self.url}/#{urlencode(state)}")
        self.wait_for(".panel[aria-busy=false] .name", bool)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
        return self.browser.execute_script(script, selector)

    def wait_for(self, selector, wanted):
        """Waits until the texts are those wanted, or pass that check."""
        is_right = wanted if callable(wanted) else lambda texts: texts == wanted
        try:
            WebDriverWait(self.browser, 60, 0.1).until(lambda _: is_right(self.texts(selector)))
        except TimeoutException:
            self.fail(f"{selector} shows {self.texts(selector)}, not {wanted}")

    def press(self, *keys):
        self.browser.switch_to.active_element.send_keys(*keys)

    def fillers(self, model, query):
        return [filler["token"] for filler in self.semlm("predict", model, query)["predictions"]]

    def screenshot(self, name):
        if folder := os.environ.get("SCREENSHOTS"):
            self.browser.save_screenshot(f"{folder}/{name}.png")

    def test_a_chain_shows_its_surprise_and_a_click_makes_the_gap(self):
        self.visit(model="trigram")
        self.find("#query").send_keys("rob.01 but arrest.01 zork", Keys.ENTER)
        self.wait_for(".chain .token", ["Robbery", "but", "Arrest", "zork", "_"])
        score = self.semlm(
            "score", "trigram", "--per-token", "--no-start", "--no-end", text="rob.01 but arrest.01 zork"
        )
        bits = [f"{-unit['log10'] / math.log10(2):.1f}" for unit in score["tokens"]]
        self.assertEqual(self.texts(".chain small"), [*bits[:3], f"{bits[3]} unknown", "next"])

        self.find(".unit:nth-child(3)").click()
        self.wait_for(".fillers .token", self.fillers("trigram", "rob.01 but _ zork"))
        self.assertEqual(self.texts(".actual .token"), ["Arrest"])
        self.assertRegex(self.texts(".meaning")[0], r"^arrest\.01: \w")
        neighbours = self.semlm("similar", "vectors", "arrest.01", "--top", "6")["neighbours"]
        self.wait_for(".neighbours .token", [neighbour["token"] for neighbour in neighbours])
        self.find(".neighbours button").click()
        self.wait_for(".neighbours .about", [f"of {neighbours[0]['token']}, by cosine in vectors"])

    def test_the_keyboard_alone_completes_chooses_and_fills(self):
        self.visit(model="trigram")
        self.press(Keys.TAB * 6)
        self.assertEqual(self.browser.switch_to.active_element.get_attribute("id"), "query")
        self.press("stea")
        self.wait_for("#completions .token", ["Theft"])
        self.screenshot("completion")
        self.press(Keys.DOWN, Keys.ENTER, ". arrest.01", Keys.ESCAPE)
        self.wait_for(".chain .token", ["Theft", ".", "Arrest", "_"])
        self.press(Keys.TAB, Keys.TAB, Keys.RIGHT, Keys.ENTER)
        fillers = self.fillers("trigram", "Theft _ Arrest")
        self.wait_for(".fillers .token", fillers)
        self.press(Keys.TAB, Keys.DOWN, Keys.ENTER)
        self.wait_for(".chain .token", ["Theft", fillers[1], "Arrest", "_"])
        self.wait_for(".fillers button:focus", bool)

    def test_two_models_read_english_side_by_side(self):
        self.visit(model="trigram")
        Select(self.find("#other")).select_by_value("senses")
        self.find("#in-english").click()
        self.find("#query").send_keys("He robbed her, but the police arrested him.", Keys.ENTER)
        self.wait_for(".chain .token", ["Robbery", "but", "Arrest", ".", "_", "rob.01", "but", "arrest.01", ".", "_"])
        self.assertEqual(self.texts(".dropped .token"), ["but"])
        self.find(".unit").click()
        query = "_ but arrest.01 ."
        self.wait_for(".fillers .token", self.fillers("trigram", query) + self.fillers("senses", query))
        left, right = (panel.rect for panel in self.browser.find_elements(By.CSS_SELECTOR, ".panel"))
        self.assertEqual(left["y"], right["y"])
        self.screenshot("wide")
        self.find("#in-units").click()
        self.assertEqual(self.find("#query").get_property("value"), "rob.01 but arrest.01 .")
        self.browser.refresh()
        self.wait_for(".name", ["trigram", "senses"])

    def test_markup_stays_text_and_fits_a_narrow_screen(self):
        self.visit(width=340, model="words", other="<b>bold</b>", units=f"{IMAGE} {LONG} say _")
        self.wait_for(".chain .token", [IMAGE, LONG, "say", "_"] * 2)
        self.wait_for(".fillers .token", lambda texts: texts[:1] == [SCRIPT])
        self.wait_for(".neighbours .token", lambda texts: SCRIPT in texts)
        self.assertEqual(self.texts(".name"), ["words", "<b>bold</b>"])
        self.find("#query").send_keys(" <scr")
        self.wait_for("#completions .token", [SCRIPT])
        self.assertEqual(self.texts("body script, body img, body b"), [])
        self.assertTrue(self.browser.execute_script("return document.documentElement.scrollWidth <= innerWidth"))
        loaded = self.browser.execute_script("return performance.getEntriesByType('resource').map(({name}) => name)")
        self.assertEqual({name[: len(self.url)] for name in loaded}, {self.url})
        self.screenshot("narrow")

    def test_faults_are_explained_and_new_generations_appear(self):
        self.visit(model="pairs", other="vectors", units="and <s> but")
        self.wait_for(".reading .problem", lambda texts: "<s> may only begin" in texts[1])
        self.visit(model="pairs", units="convict.01 and")
        self.assertEqual(self.texts(".fillers .token"), self.fillers("pairs", "convict.01 and"))
        self.semlm(
            "ingest", "-", "--format", "sequences", "--view", "fc", "--train", "pairs", text="convict.01 and so\n" * 3
        )
        self.wait_for(".fillers .token", lambda texts: "so" in texts)
        self.assertIn("generation 2", self.texts(".facts")[0])


if __name__ == "__main__":
    unittest.main()
