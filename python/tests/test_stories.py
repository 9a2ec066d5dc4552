import pytest

import semlm

CHAINS = ["arrest.01#ARG1 convict.01#ARG1 sentence.01#ARG1", "meet.03#ARG0 marry.01#ARG1 divorce.01#ARG1"]


@pytest.fixture
def model():
    store = semlm.Store("chains.store")
    store.ingest_sequences(20 * CHAINS, views="ec")
    return store.train("trigram", min_count=1, framenet=False)


def test_the_choice_follows_what_is_asked_for(model):
    options = ["arrest.01#ARG1", "sentence.01#ARG1"]
    assert [model.choose("convict.01#ARG1", options, asked)["choice"] for asked in ("cause", "effect")] == [0, 1]


def test_english_is_put_in_order(model):
    assert model.order_events(["He was sentenced.", "He was arrested.", "He was convicted."])["order"] == [1, 2, 0]


def test_a_beam_continues_the_chain_and_a_script_surrounds_an_event(model):
    assert model.generate("arrest.01#ARG1", 2, beam=3)[0]["units"] == CHAINS[0].split()[1:]
    script = model.script("convict", top=1)
    assert [script[side][0]["label"] for side in ("before", "after")] == [
        "arrest (done to them)",
        "sentence (done to them)",
    ]
    assert "sentence" in script["svg"]


def test_a_view_keeps_one_style_of_units():
    store = semlm.Store("plain.store")
    store.ingest_texts(["Tom was arrested and convicted."], views="ec", units="plain")
    assert store.train("m", min_count=1, framenet=False).vocab("conv") == {"convict.01#ARG1": 1}
    with pytest.raises(semlm.UnsupportedError, match="plain"):
        store.ingest_texts(["Ann sang."], views="ec", units="paper")
