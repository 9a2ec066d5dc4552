import json
import os
import pickle
import sqlite3
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from conftest import sentences

import semlm


def command(*words):
    return subprocess.run([sys.executable, "-m", "semlm", *map(str, words)], capture_output=True, text=True)


def test_files_strings_and_lists_give_one_model():
    lines = sentences(300, seed=2)
    Path("words.seq").write_text("\n".join(lines))
    stores = [semlm.Store(name) for name in "abc"]
    stores[0].ingest(Path("words.seq"))
    with open("words.seq") as file:
        stores[1].ingest_sequences(file)
    stores[2].ingest_sequences(line.split() for line in lines)
    first, *others = (store.train("model").score_batch(lines).tolist() for store in stores)
    assert others == [first, first]


def test_an_iterator_is_read_on_the_callers_thread():
    rows = sqlite3.connect(":memory:").execute("values (1, 'One day.'), (2, 'Two days.')")
    store = semlm.Store("store")
    assert store.ingest_texts(rows, views="tokens")["added"] == 2
    assert [document["name"] for document in store.documents()] == ["1", "2"]


def test_texts_come_as_pairs_dicts_or_strings():
    store = semlm.Store("store")
    texts = [("a", "One."), {"key": "b", "text": "Two."}, "Three.", "Three."]
    assert store.ingest_texts(texts, views="tokens", id_field="key") == {"added": 3, "skipped": 1, "removed": 0}
    assert store.remove(["a", "b"]) == 2


def failing(items):
    yield from items
    raise ZeroDivisionError


def test_a_failing_iterator_keeps_whole_documents_only():
    store = semlm.Store("store")
    with pytest.raises(ZeroDivisionError):
        store.ingest_texts(failing(["One.", "Two."]), views="tokens")
    with pytest.raises(ZeroDivisionError):
        store.ingest_sequences(failing(sentences(30_000, seed=3)))
    assert store.info()["views"]["tokens"]["sequences"] == 2


def test_dates_decide_what_is_removed():
    store, now = semlm.Store("store"), datetime.now()
    store.ingest_sequences(["a b"], "old", date=now - timedelta(days=9))
    store.ingest_sequences(["b c"], "recent", date=now - timedelta(days=2))
    assert store.ingest_sequences(["c d"], "new", keep=timedelta(days=5))["removed"] == 1
    assert store.remove_before(now - timedelta(days=1)) == 1
    assert [document["name"] for document in store.documents()] == ["new"]


def test_a_model_keeps_its_generation_until_refreshed():
    store = semlm.Store("store")
    store.ingest_sequences(sentences(300, seed=2))
    model = store.train("model")
    assert "new" not in model.units
    store.ingest_sequences(["new w1"], train="model")
    assert "new" not in model
    model.refresh()
    assert "new" in model and "new" in model.units


def test_snapshots_are_read_restored_and_merged(store):
    store.snapshot("all.snap")
    expected = store.model("trigram").score("w1 w2")
    assert semlm.Model("all.snap", "trigram").score("w1 w2") == expected
    restored, merged = semlm.Store("restored"), semlm.Store("merged")
    restored.restore("all.snap")
    restored.drop("pmi")
    restored.compact()
    assert restored.migrate() == {"schema_before": 2, "schema": 2}
    assert restored.verify() == {"documents": 1, "models": sorted(restored.info()["models"])}
    assert merged.merge(["all.snap", restored]) == {"added": 1, "skipped": 1, "removed": 0}
    assert merged.train("trigram").score("w1 w2") == pytest.approx(expected)


def test_errors_say_their_kind(store):
    Path("bad.conllu").write_text("1\tword\n")
    with pytest.raises(semlm.InputError) as caught:
        semlm.Store("new").ingest("bad.conllu")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.source, copy.line, str(copy)) == ("bad.conllu", 1, str(caught.value))
    for kind, words, call in [
        (semlm.NotFoundError, "no store", lambda: semlm.Model("nowhere", "trigram")),
        (semlm.NotFoundError, "nothing", lambda: store.model("nothing")),
        (semlm.IoError, "missing.seq", lambda: store.ingest("missing.seq")),
        (semlm.ExistsError, "order", lambda: store.train("trigram", order=4)),
        (semlm.UsageError, "order", lambda: store.train("other", order=-1)),
        (semlm.UsageError, "no view", lambda: store.train("other", view="words")),
        (semlm.UsageError, "memory", lambda: semlm.Store("new", memory="plenty")),
        (semlm.UnsupportedError, "no probabilities", lambda: store.model("pmi").distribution("w1")),
        (semlm.UnsupportedError, "no vectors", lambda: store.model("trigram").vectors()),
        (TypeError, "'view'", lambda: store.ingest("samples/chains.seq", view="fc")),
        (TypeError, "iterable", lambda: store.ingest_sequences("a b")),
        (TypeError, "iterable", lambda: store.model("trigram").score_batch("a b")),
    ]:
        with pytest.raises(kind, match=words):
            call()


def test_a_warning_points_at_the_caller(store):
    with pytest.warns(semlm.SemlmWarning, match="no document") as caught:
        store.remove("nothing")
    assert caught[0].filename == __file__


def test_this_interpreter_runs_spacy_if_that_is_asked_for(monkeypatch):
    store = semlm.Store("store")
    store.ingest("samples/chains.seq", views="fc")
    store.train("model", min_count=1)
    Path("en_core_web_sm.py").touch()
    monkeypatch.syspath_prepend(os.getcwd())
    monkeypatch.delenv("SEMLM_PYTHON", raising=False)
    monkeypatch.setattr(sys, "executable", "/no/such/python")
    assert store.model("model").units_of_text("He robbed a bank.") == ["rob.01", "."]
    with pytest.raises(semlm.ParserError, match="/no/such/python"):
        store.ingest_texts(["He ran."], parser="spacy")
    with_spacy = semlm.Store("store", parser="spacy")
    with pytest.raises(semlm.ParserError, match="/no/such/python"):
        with_spacy.ingest_texts(["He ran."])
    with pytest.raises(semlm.ParserError, match="/no/such/python"):
        with_spacy.model("model").units_of_text("He ran.")


def test_offsets_are_slices_of_the_text():
    text = "Zoë  left.\n"
    Path("a.txt").write_text(text, encoding="utf-8")
    [(_, conllu)] = semlm.annotate("a.txt", offsets=True, strict=True)
    ranges = [line.partition("TokenRange=")[2].split(":") for line in conllu.splitlines() if line[:1].isdigit()]
    assert [text[int(start) : int(end)] for start, end in ranges] == ["Zoë", "left", "."]


def test_extract_needs_no_store():
    [(_, units)] = semlm.extract("samples/robbery.conllu", "fc", connectives=False)
    assert units == ["rob.01", "arrest.01", "."]


def test_the_command_agrees_with_the_package(store):
    assert json.loads(command("info", store.path, "--json").stdout) == store.info()
    Path("test.seq").write_text("\n".join(sentences(20, seed=4)))
    printed = command("eval", store.path, "trigram", "test.seq", "--json").stdout
    assert json.loads(printed) == store.model("trigram").evaluate("test.seq")
    assert [command(*words).returncode for words in (["info", "nowhere"], ["nonsense"])] == [1, 2]


@pytest.mark.parametrize(("strict", "columns"), [(False, 13), (True, 10)])
def test_annotated_documents_read_back(strict, columns):
    [(name, conllu)] = semlm.annotate("samples/robbery.conllu", strict=strict)
    assert name == "robbery"
    assert {len(row.split("\t")) for row in conllu.splitlines() if row[:1].isdigit()} == {columns}
    Path("again.conllu").write_text(conllu)
    assert semlm.extract("again.conllu", "ec") == [("robbery", ["rob.01#ARG1", "but", "arrest.01#ARG1"])]


def test_salvage_copies_out_of_a_store_that_does_not_open():
    broken = semlm.Store("broken")
    broken.ingest_sequences(["a b", "b a"])
    score = broken.train("bigram", order=2).score("a b")
    (broken.path / "CURRENT").unlink()
    with pytest.raises(semlm.DamagedError, match="salvage"):
        broken.verify()
    salvaged = broken.salvage("saved")
    assert (salvaged["documents"], salvaged["models"], salvaged["lost_models"]) == (1, ["bigram"], [])
    assert semlm.Store("saved").model("bigram").score("a b") == score
