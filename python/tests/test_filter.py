import gzip
import json
import warnings
from pathlib import Path

import pytest
from conftest import sentences

import semlm

TEXTS = [". W1 ".join(sentences(3, seed)) for seed in range(200)]


@pytest.fixture
def records():
    records = [{"n": 10**30 + place, "text": text} for place, text in enumerate(TEXTS)]
    Path("all.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return records


@pytest.mark.filterwarnings("ignore::semlm.SemlmWarning")
def test_files_and_texts_get_the_same_scores(store, records):
    model = store.model("trigram")
    scored = list(model.score_documents("all.jsonl", against="cbow"))
    columns = model.document_scores(TEXTS, against=store.model("cbow"))
    assert [{"n": record["n"], "text": record["text"]} for record in scored] == records
    for field, column in columns.items():
        assert [record[field] for record in scored] == pytest.approx(column, rel=1e-5)
    assert model.score_batch(TEXTS, text=True) == pytest.approx(columns["log10"])
    assert model.perplexity(TEXTS[0], text=True) == pytest.approx(columns["perplexity"][0])
    assert len(list(model.full_scores(TEXTS[0], text=True))) == columns["length"][0]

    summary = model.filter_documents("all.jsonl", "best.jsonl.gz", keep_best=0.25, field_prefix="lm_")
    with gzip.open("best.jsonl.gz") as lines:
        best = [json.loads(line)["lm_perplexity"] for line in lines]
    assert sorted(best) == sorted(columns["perplexity"])[:50]
    assert (summary["kept"], summary["cutoff"]) == (50, max(best))


def test_a_bad_document_comes_after_the_good_ones_or_is_skipped(store):
    model, texts = store.model("trigram"), ["w1 w2", None, "x" * 5000]
    Path("bad.jsonl").write_text('{"text": "w1"}\n{\n')
    stream = model.score_documents("bad.jsonl")
    assert next(stream)["length"] == 2
    with pytest.raises(semlm.InputError, match=r"bad\.jsonl:2"):
        next(stream)
    with pytest.raises(semlm.InputError) as caught:
        model.document_scores(texts)
    assert caught.value.line == 3
    with pytest.warns(semlm.SemlmWarning, match="skipped"):
        assert model.document_scores(texts, skip_bad=True)["length"] == [3, 0, 0]


def test_texts_may_be_tokenised_or_broken_and_foreign_ones_are_warned_of(store):
    model, lines = store.model("trigram"), sentences(2, seed=1)
    assert model.document_scores(["\n".join(lines)], tokenised=True)["log10"] == pytest.approx(
        [sum(model.score_batch(lines))]
    )
    assert model.document_scores([lines[0] + "\ud83d"])["perplexity"][0] > 1
    with pytest.warns(semlm.SemlmWarning, match="unknown to trigram"):
        model.document_scores(["none of these words is known"] * 9)


def test_a_stream_can_be_left_half_read(store, records):
    stream = store.model("trigram").score_documents(["all.jsonl"] * 1000)
    assert next(stream)["n"] == records[0]["n"]
    del stream


def test_raw_json_is_warned_of_once(store):
    model = store.model("trigram")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.score_batch(sentences(20, seed=9))
        assert not caught
        for text in sentences(100, seed=9):
            model.score(json.dumps({"id": 1, "text": text}))
    assert ["text=True" in str(warning.message) for warning in caught] == [True]


def test_a_prefix_completes_a_unit(store):
    model = store.model("trigram")
    wanted = [filler for filler in model.predict("w1", 0) if filler[0].startswith("w12")]
    assert dict(model.predict("w1", 3, prefix="w12")) == pytest.approx(dict(wanted[:3]))
    assert model.query_of_text("It ended. The _") == ["<s>", "The", "_"]
