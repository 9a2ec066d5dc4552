"""The page as its server and its store change."""

import signal

from harness import PageTest, Server, fillers, folder, semlm, store

ANSWERS = ".fillers .token"


class Following(PageTest):
    def test_the_status_is_true_while_the_server_is_slow_gone_and_back(self) -> None:
        server = Server(store())
        self.visit(server, model="trigram", units="rob.01 but")
        self.wait_for(ANSWERS, fillers("trigram", "rob.01 but"))
        self.wait_for("#status", ["Connected"])

        server.process.send_signal(signal.SIGSTOP)
        self.enter("#query", "arrest.01 and")
        self.wait_for("#status", ["Working…"])
        self.wait_for(".panel[aria-busy=true]", bool)
        server.process.send_signal(signal.SIGCONT)
        self.wait_for(ANSWERS, fillers("trigram", "arrest.01 and"))

        server.stop()
        self.wait_for("#status", ["Not connected"])
        self.wait_for("#problem", "still running")
        self.enter("#query", "convict.01 and")
        self.wait_for(".panel .notice", "did not answer")

        server = Server(store(), "--no-corpus", port=server.url.rpartition(":")[2])
        self.addCleanup(server.stop)
        self.wait_for(ANSWERS, fillers("trigram", "convict.01 and"))
        self.wait_for("#status", ["Connected"])
        self.assertEqual(self.texts(".notice"), [])
        self.find(".fillers .row").click()
        self.wait_for(".evidence", "--no-corpus")

    def test_updated_and_dropped_models_are_noticed(self) -> None:
        own, lines = folder() / "own", ["-", "--format", "sequences"]
        semlm("ingest", own, *lines, text="/home /search\n")
        for name in ["first", "second"]:
            semlm("train", own, name, "--min-count", "1")
        server = Server(own)
        self.addCleanup(server.stop)
        self.visit(server)
        self.enter("#query", "/home")
        self.wait_for(ANSWERS, "/search")
        semlm("ingest", own, *lines, "--train", "first", text="/home /shoes\n")
        self.wait_for(ANSWERS, "/shoes")
        semlm("drop", own, "first")
        self.wait_for("#remarks", "no model called “first”")

    def test_a_snapshot_of_models_says_what_it_is_and_what_it_learned_from(self) -> None:
        semlm("snapshot", store(), str(folder() / "models.semlm"), "--model", "people")
        size = semlm("info", store())["views"]["ec"]
        server = Server(folder() / "models.semlm")
        self.addCleanup(server.stop)
        self.visit(server, tab="about")
        self.wait_for("#store", ["1 model, kept without the corpus"])
        self.wait_for(".models", f"learned from {size['tokens']} units in {size['sequences']} chains")
        self.find("[data-tab=search]").click()
        self.wait_for(".notice", "holds only models")
