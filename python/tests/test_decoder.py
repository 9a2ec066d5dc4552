"""KenLM's interface for decoders, against KenLM itself and inside pyctcdecode."""

import copy
import json
import multiprocessing
import os
import pickle
import random
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, sentences

import semlm
import semlm.ctc

DECODE = ROOT / "tools/benchmarks/decode.py"
# Prints each unit's full score, and a number for the state after it. It runs on either library.
STEPS = """
def steps(library, model, lines):
    numbers, rows = {}, []
    for index, line in enumerate(lines):
        state = library.State()
        (model.BeginSentenceWrite if index % 3 else model.NullContextWrite)(state)
        for unit in [*line.split(), "</s>"]:
            before, state = state, library.State()
            full = model.BaseFullScore(before, unit, state)
            rows.append([full.log_prob, full.ngram_length, full.oov, unit in model])
            rows[-1].append(numbers.setdefault(state, len(numbers)))
    return rows
"""


def with_kenlm(*arguments):
    python = Path(os.environ["SEMLM_PEERS"], "venv/bin/python")
    # The library that semlm needs preloaded is not KenLM's.
    environment = {**os.environ, "LD_PRELOAD": ""}
    return subprocess.run([python, *arguments], check=True, stdout=subprocess.PIPE, text=True, env=environment).stdout


@pytest.fixture(params=["trained", "pruned", "imported", "without backoffs"])
def pair(request):
    """A model of order 4, and `model.arpa` with the same probabilities."""
    store = semlm.Store("store")
    for name, count in ("first", 900), ("second", 60):
        store.ingest_sequences(sentences(count, seed=count), name=name)
        model = store.train("model", order=4)
    if request.param == "pruned":
        store.snapshot("pruned.semlm", models=["model"], prune=[0, 0, 1])
        model = semlm.Model("pruned.semlm", "model")
    model.export("model.arpa", "arpa")
    if request.param == "without backoffs":
        rng, rows = random.Random(1), [line.split("\t") for line in Path("model.arpa").read_text().split("\n")]
        Path("model.arpa").write_text("\n".join("\t".join(row[: rng.choice([2, 3])]) for row in rows))
    if request.param in ("imported", "without backoffs"):
        store.import_model("imported", "model.arpa", "arpa")
        model = semlm.Model(store, "imported")
    return model, "model.arpa"


def test_scores_and_states_are_kenlms(pair, peers):
    (model, arpa), names = pair, {}
    lines = [*sentences(150, seed=900), *sentences(150, seed=5), "w1 never w1 <unk> w2"]
    exec(STEPS, names)
    ours = names["steps"](semlm, model, lines)
    script = f"{STEPS}\nimport json, kenlm\nprint(json.dumps(steps(kenlm, kenlm.Model({arpa!r}), {lines!r})))"
    theirs = json.loads(with_kenlm("-c", script))
    assert [row[0] for row in ours] == pytest.approx([row[0] for row in theirs], abs=1e-5)
    assert [row[1:] for row in ours] == [row[1:] for row in theirs]


def test_states_copy_compare_and_may_be_written_in_place(store):
    model, state = semlm.Model(store, "trigram"), semlm.State()
    model.BeginSentenceWrite(state)
    start, deep = copy.copy(state), copy.deepcopy([state])[0]
    assert sum(model.BaseScore(state, unit, state) for unit in ["w1", "w2", "</s>"]) == model.score("w1 w2")
    assert start == deep != state == semlm.State() != "a string"
    assert len({start, deep, state}) == 2
    assert sorted([start, state]) == [state, start]
    assert pickle.loads(pickle.dumps(model)).BaseScore(start, "w1", state) == model.score("w1", eos=False)
    assert (model.order, model.path) == (3, os.fsencode(store))


def test_only_a_plain_ngram_model_has_states(store):
    for model in semlm.Model(store, "cbow"), semlm.Model(store, "trigram", mix="cbow"):
        assert "w1" in model
        with pytest.raises(semlm.UnsupportedError, match="only a plain n-gram model has states"):
            semlm.ctc.build_ctcdecoder(["", " ", "w"], model)
    with pytest.raises(TypeError, match=r"use semlm\.ctc\.LanguageModel"):
        semlm.Model(store, "trigram").BaseScore(object(), "w1", semlm.State())


def test_pyctcdecode_gives_the_transcripts_that_it_gives_with_kenlm(store, peers, monkeypatch):
    monkeypatch.syspath_prepend(DECODE.parent)
    import decode

    model, lines = semlm.Model(store, "trigram"), sentences(6, seed=7)
    model.export("model.arpa", "arpa")
    Path("lines").write_text("\n".join(lines))
    theirs = json.loads(with_kenlm(DECODE, "kenlm", "model.arpa", "lines"))["transcripts"]
    labels, logits = decode.spoken(lines)
    decoder = semlm.ctc.build_ctcdecoder(labels, model)
    assert [decoder.decode(each) for each in logits] == theirs
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert decoder.decode_batch(pool, logits[:2]) == theirs[:2]
    decoder.reset_params(alpha=0.0)
    assert [decoder.decode(each) for each in logits] != theirs, "the language model must matter"
