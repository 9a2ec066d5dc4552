"""Evidence, the concordance, scripts and a pasted text."""

from harness import IMAGE, SCRIPT, PageTest, semlm, store
from selenium.webdriver.support.ui import Select


class Reading(PageTest):
    def test_an_answer_opens_its_sentences_and_leads_to_the_concordance(self) -> None:
        self.visit(english="A jury convicted him, and _")
        self.find(".fillers .row").click()
        why = semlm("predict", store(), "trigram", "convict.01 and _", "--why", "--top", "1")["predictions"][0]["why"]
        self.wait_for(".verdict", f"{why['count']} times")
        self.assertEqual(self.texts("blockquote:first-of-type mark"), ["convicted", "and", "sentenced"])
        self.browser.refresh()
        self.find(".evidence .more").click()
        self.wait_for(".concordance li:first-child mark", ["convicted", "sentenced"])

    def test_the_concordance_has_pages_warnings_and_only_text(self) -> None:
        self.visit(width=340, tab="search", pattern="the")
        self.wait_for(".concordance mark", ["the"] * 20)
        self.find(".later").click()
        self.wait_for("#concordance h3", "Hits 21 to")
        self.enter("#pattern", "zork")
        self.wait_for(".notice", "has no “zork”")
        self.enter("#pattern", "type")
        Select(self.find("#view")).select_by_value("fc")
        self.wait_for(".concordance mark", ["typed"])
        self.assertIn(SCRIPT, self.texts(".concordance .match")[0])
        self.assertIn("<i>hostile", self.texts("cite")[0])
        self.assert_plain_and_whole()
        self.enter("#where", "gnere=story")
        self.wait_for(".notice", 'no document has the field "gnere"')

    def test_a_script_is_drawn_as_the_command_gives_it(self) -> None:
        self.visit(tab="script", model="people")
        self.enter("#event", "convict")
        script = semlm("script", store(), "people", "convict")
        self.wait_for(".graph .label", [it["label"] for it in [*script["before"], script["event"], *script["after"]]])
        self.wait_for(".graph path", lambda arrows: len(arrows) == len(script["links"]))
        self.find(".later a").click()
        self.wait_for(".centre .token", [script["after"][0]["token"]])
        self.enter("#event", "zork")
        self.wait_for(".notice", "knows no event in “zork”")
        self.visit(width=340, tab="script", model="words", event=SCRIPT)
        self.wait_for(".graph .token", IMAGE)
        self.assert_plain_and_whole()

    def test_a_pasted_text_keeps_every_character_and_is_marked(self) -> None:
        text = f"🙂 {IMAGE}\n\nTom robbed a bank,  but the police arrested him.\n"
        self.visit(width=340, tab="text")
        self.enter("#text", text[:-1])
        self.find("#tab-text .primary").click()
        self.wait_for(".prose", [text])
        self.assertEqual(self.texts(".prose mark, .prose i")[-3:], ["robbed", "but", "arrested"])
        self.assertEqual(self.texts(".entities .label"), ["rob (done by them)", "arrest (done to them)"])
        self.find(".entities button").click()
        self.browser.refresh()
        self.wait_for(".prose .chosen", ["Tom", "him"])
        self.assert_plain_and_whole()
