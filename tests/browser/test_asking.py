"""Asking what happens next."""

import math

from harness import IMAGE, LONG, SCRIPT, PageTest, fillers, semlm, server, store
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select

ANSWERS = ".fillers .token"
BY_ASSOCIATION = ["--frames", "--rank", "association"]


class Asking(PageTest):
    def test_a_newcomer_asks_in_english_and_keeps_their_place(self) -> None:
        self.visit()
        self.find("#examples button").click()
        self.wait_for(".chain .event", bool)
        self.enter("#query", "A jury convicted him, and _")
        first = fillers("trigram", "convict.01 and _", *BY_ASSOCIATION)
        self.wait_for(ANSWERS, first)
        self.assertEqual(self.texts(".fillers .label")[0], "sentence")
        self.find("#by-probability").click()
        likeliest = fillers("trigram", "convict.01 and _", "--frames")
        self.wait_for(ANSWERS, likeliest)

        self.enter("#query", "He robbed a bank, but _")
        self.wait_for(".chain .token", ["Robbery", "but", "_"])
        self.browser.back()
        self.wait_for(ANSWERS, likeliest)
        self.assertEqual(self.value("#query"), "A jury convicted him, and _")
        self.find("#in-units").click()
        self.assertEqual(self.value("#query"), "convict.01 and _")
        self.find("#in-english").click()
        self.assertEqual(self.value("#query"), "A jury convicted him, and _")
        self.find("[data-tab=about]").click()
        self.find("[data-tab=ask]").click()
        self.wait_for(ANSWERS, likeliest)

    def test_a_pause_asks_and_back_returns_to_the_question_before(self) -> None:
        self.visit()
        self.press("He fled")
        self.wait_for(".chain .label", ["flee", "_"])
        self.press(" but _")
        self.wait_for(".chain .label", ["flee", "but", "_"])
        self.press(Keys.CONTROL, "a", Keys.NULL, "He ate")
        self.wait_for(".chain .label", ["eat", "_"])
        while self.value("#query") != "He fled but _":
            self.assertTrue("He ate".startswith(self.value("#query")))
            self.browser.back()
        self.wait_for(".chain .label", ["flee", "but", "_"])

    def test_an_old_address_shows_surprise_and_a_chosen_unit_survives_a_reload(self) -> None:
        chain = "rob.01 but arrest.01 ."
        self.visit(model="vectors", units=chain)
        self.wait_for(ANSWERS, fillers("vectors", chain))
        score = semlm("score", store(), "vectors", "--per-token", "--no-start", "--no-end", text=chain)
        bits = [f"{-unit['log10'] / math.log10(2):.1f} bits" for unit in score["tokens"]]
        self.assertEqual(self.texts(".chain small"), [*bits, "next"])

        def neighbours(unit: str) -> list[str]:
            return [it["token"] for it in semlm("similar", store(), "vectors", unit, "--top", "8")["neighbours"]]

        self.find(".unit").click()
        self.wait_for(".neighbours .token", nearest := neighbours("rob.01"))
        self.find(".neighbours .row").click()
        self.browser.refresh()
        self.wait_for(".neighbours .token", neighbours(nearest[0]))
        self.wait_for(ANSWERS, fillers("vectors", "_ but arrest.01 ."))
        self.assertEqual(self.texts(".unit[aria-pressed=true] .token"), ["Robbery"])

    def test_models_of_two_views_answer_one_gap_or_say_that_they_differ(self) -> None:
        self.visit(model="trigram", english="Tom robbed a bank. It rained. The police did not arrest him.")
        Select(self.find("#other")).select_by_value("people")
        self.wait_for("#remarks", "not answer quite the same question")
        self.wait_for(".protagonist b", ["“Tom”"])
        self.find(".unit:nth-child(5)").click()
        self.wait_for(".unit[aria-pressed=true] .label", ["arrest (not)", "arrest (not; done to them)"])
        self.wait_for(".meaning", "negated")
        self.find(".unit:nth-child(3)").click()
        self.wait_for(".panel:last-child .notice", "answers a different one")

    def test_a_question_that_cannot_be_answered_says_what_to_change(self) -> None:
        self.visit()
        for query, message in [
            ("", "nothing to ask"),
            ("He fled and _, but _", "2 gaps"),
            ("A big red dog. _", "No event was found"),
            ("rob.01 but _", "looks like units"),
        ]:
            self.enter("#query", query)
            self.wait_for(".notice", message)
        self.find(".notice button").click()
        self.wait_for(".total", "the mean is")
        self.enter("#query", "rob.01 but zork.01")
        self.wait_for(".notice", "cannot be compared")
        self.assertNotIn("the mean", self.texts(".total")[0])
        self.enter("#query", "and <s> but")
        self.wait_for(".notice", "<s> may only begin")
        self.enter("#query", "He robbed her")
        self.wait_for(".notice", "looks like English")
        self.find("#in-english").click()
        self.wait_for(".chain .token", ["Robbery", "_"])

    def test_what_a_model_cannot_do_is_said_and_no_other_takes_its_place(self) -> None:
        self.visit(model="pairs", units="convict.01 and", rank="association", at="convict.01")
        self.wait_for(".fillers .notice", "pairs has no probabilities")
        self.wait_for(".neighbours .notice", "pairs has no vectors")
        self.find(".neighbours .notice button").click()
        self.wait_for(".neighbours .about", "by the vectors of vectors")
        self.visit(model="gone", english="He fled.")
        self.wait_for("#remarks", "no model called “gone”")
        self.assertEqual((self.value("#model"), self.texts(".panel")), ("gone", []))

    def test_the_keyboard_alone_completes_chooses_and_fills(self) -> None:
        self.visit(model="trigram", units="")
        self.wait_for("#examples button", bool)
        self.press("stea")
        self.wait_for("#completions .token", ["Theft"])
        self.press(Keys.DOWN, Keys.ENTER, ". arrest.01", Keys.ESCAPE, Keys.ENTER)
        self.wait_for(".chain .token", ["Theft", ".", "Arrest", "_"])
        self.press(Keys.TAB * 8, Keys.RIGHT, Keys.ENTER)
        self.wait_for(ANSWERS, answers := fillers("trigram", "Theft _ Arrest"))
        self.press(Keys.TAB, Keys.DOWN, Keys.ENTER)
        self.wait_for("[aria-expanded=true]:focus .token", [answers[1]])
        self.find(".fill").send_keys(Keys.ENTER)
        self.wait_for(".chain .token", ["Theft", answers[1], "Arrest", "_"])

    def test_markup_stays_text_and_units_stay_whole_on_a_phone(self) -> None:
        self.visit(width=340, model="words", other="<b>bold</b>", units=f"{IMAGE} {LONG} type _", answer=SCRIPT)
        self.wait_for(".chain .token", [IMAGE, LONG, "type", "_"] * 2)
        self.wait_for(ANSWERS, lambda texts: texts[:1] == [SCRIPT])
        self.wait_for(".evidence mark", SCRIPT)
        self.wait_for(".neighbours .token", bool)
        self.assertEqual(self.texts(".name"), ["words", "<b>bold</b>"])
        self.find("#query").send_keys(" <scr")
        self.wait_for("#completions .token", SCRIPT)
        self.assert_plain_and_whole()
        loaded = self.browser.execute_script("return performance.getEntriesByType('resource').map(({name}) => name)")
        self.assertEqual({name[: len(server().url)] for name in loaded}, {server().url})
