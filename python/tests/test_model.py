import json
import os
import subprocess

import numpy as np
import pytest
from conftest import sentences

import semlm
from semlm import _model

QUERIES = [*sentences(30, seed=5), "w1 unheard w2 w1", ""]
PEERS = os.environ.get("SEMLM_PEERS")
needs_peers = pytest.mark.usefixtures("peers")


def in_peers(code, given):
    """What an expression gives in the Python that has KenLM and gensim."""
    script = f"import json, sys; given = json.load(sys.stdin); {code}; print(json.dumps(answer, default=float))"
    return json.loads(
        subprocess.check_output([f"{PEERS}/venv/bin/python", "-c", script], input=json.dumps(given).encode())
    )


@pytest.mark.parametrize("name", ["trigram", "cbow"])
def test_batches_agree_with_single_calls(store, name, monkeypatch):
    monkeypatch.setattr(_model, "SCORE_BATCH_CHARACTERS", 200)
    model = store.model(name)
    singly = [model.score(query, eos=False) for query in QUERIES]
    assert model.score_batch(iter(QUERIES), eos=False) == pytest.approx(singly, abs=1e-4)
    assert model.score_batch([]).shape == (0,)
    for batched, query in zip(model.predict_batch(QUERIES, 3), QUERIES, strict=True):
        assert dict(batched) == pytest.approx(dict(model.predict(query.split(), 3)), rel=1e-4)
    with pytest.raises(semlm.InputError) as caught:
        model.score_batch([*QUERIES, "w1 <s> w2"])
    assert caught.value.line == len(QUERIES) + 1


@pytest.mark.parametrize(("name", "mix"), [("trigram", None), ("cbow", None), ("cbow", "trigram")])
def test_the_distribution_is_what_scoring_each_unit_gives(store, name, mix):
    model = store.model(name, mix=mix)
    distribution = model.distribution("<s> w1 w2")
    assert distribution.sum() == pytest.approx(1)
    assert len(set(model.units)) == len(distribution)
    log10s = model.score_batch([f"w1 w2 {unit}" for unit in model.units], eos=False) - model.score("w1 w2", eos=False)
    assert distribution == pytest.approx(10**log10s, rel=1e-3)


def test_units_that_left_are_not_in_the_distribution():
    store = semlm.Store("store")
    store.ingest_sequences(["a b", "gone"], "first")
    store.ingest_sequences(["a b", "b c"], "second")
    store.train("model")
    store.remove("first")
    model = store.train("model")
    assert sorted(model.units) == ["</s>", "<unk>", "a", "b", "c"]
    assert model.vocab() == {"b": 2, "a": 1, "c": 1}
    assert [length for _, length, _ in model.full_scores("a b c gone")] == [2, 3, 2, 1, 1]


@needs_peers
@pytest.mark.parametrize("is_imported", [False, True])
def test_kenlms_calls_mean_the_same(is_imported):
    text = "\n".join([*sentences(1500, seed=1), "once"]) + "\n"
    lmplz = [f"{PEERS}/bin/lmplz", "-o", "3", "-S", "40M", "-T", ".", "--discount_fallback", "--arpa", "peer.arpa"]
    lmplz += ["--prune", "0", "1", "1"] if is_imported else []
    subprocess.run(lmplz, input=text.encode(), check=True, capture_output=True)
    ours = semlm.Store("store")
    if is_imported:
        ours.import_model("trigram", "peer.arpa", "arpa")
    else:
        ours.ingest_sequences(text.splitlines())
        ours.train("trigram")
    calls = """[
        m.order,
        *(word in m for word in ["w1", "unheard", "<unk>", "<s>", "</s>"]),
        *(m.perplexity(s) ** -1 for s in given),
        *(m.score(s, bos=b, eos=e) for s in given for b in (True, False) for e in (True, False)),
        *(x for s in given for b in (True, False) for unit in m.full_scores(s, b, b) for x in unit),
    ]"""
    expected = in_peers(f"import kenlm; m = kenlm.Model('peer.arpa'); answer = {calls}", QUERIES)
    answer = eval(calls, {"m": semlm.Model("store", "trigram"), "given": QUERIES})
    assert np.array(answer, float) == pytest.approx(np.array(expected, float), abs=1e-4)


@needs_peers
def test_gensims_calls_mean_the_same(store):
    model = store.model("cbow")
    model.export("vectors.bin", "word2vec-binary")
    calls = """[
        m.most_similar("w1"),
        m.most_similar(["w1", "w2"], "w3", topn=4),
        m.most_similar(positive=[("w4", 0.3), "w9"], negative=[m["w5"]]),
        m.most_similar(m["w6"], topn=3),
        m.most_similar("w1", topn=0),
        m.most_similar(["w1", "w30"], topn=5, restrict_vocab=9),
        m.most_similar("w2", topn=20, restrict_vocab=4),
        list(zip(m.index_to_key, m.most_similar("w1", "w2", topn=None), strict=True)),
        list(enumerate(m.most_similar("w1", topn=None, restrict_vocab=7))),
    ]"""
    load = "import gensim; m = gensim.models.KeyedVectors.load_word2vec_format('vectors.bin', binary=True)"
    for ours, theirs in zip(eval(calls, {"m": model}), in_peers(f"{load}; answer = {calls}", None), strict=True):
        assert dict(ours) == pytest.approx(dict(theirs), abs=1e-5)


def test_vectors_are_arrays(store):
    model = store.model("cbow")
    units, matrix = model.vectors()
    assert matrix.dtype == np.float32 and matrix.shape == (len(units), 16)
    assert set(units) == set(model)
    assert np.array_equal(model[units], matrix)
    directions = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
    cosines = dict(zip(units, (directions @ directions[units.index("w1")]).tolist(), strict=True))
    del cosines["w1"]
    assert dict(model.similar_batch(["w1"], 0)[0]) == pytest.approx(cosines, abs=1e-5)
    with pytest.raises(KeyError, match="unheard"):
        model.most_similar("unheard")
    with pytest.raises(semlm.UsageError, match="16"):
        model.most_similar(np.ones(3))
