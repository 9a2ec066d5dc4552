import pickle

import pytest

import semlm


@pytest.fixture
def crime():
    store = semlm.Store("crime.store")
    store.ingest("samples/story.txt", tags={"genre": "story", "year": 1990})
    store.ingest_texts([{"id": "a", "text": "Café owners saw it. The police arrested Zoë.", "year": 2020}], meta="year")
    return store


def test_counts_are_the_same_with_an_index_and_follow_removals(crime):
    def counted(**given):
        return crime.evidence().count("The police arrested", view="tokens", **given)

    scanned = counted(next=0)
    assert (scanned["count"], scanned["documents"]) == (3, 2)
    assert [(unit["token"], unit["count"]) for unit in scanned["next"]] == [("him", 2), ("Zoë", 1)]
    assert crime.index(view="tokens")["kind"] == "index"
    assert counted(next=0) == scanned
    assert counted(where="year>2000")["count"] == 1
    assert [(group["value"], group["count"]) for group in counted(by="year")["groups"]] == [("1990", 2), ("2020", 1)]
    assert crime.remove_where("year<2000") == 1
    assert counted()["count"] == 1


def test_marks_are_offsets_of_a_python_string(crime):
    (hit,) = pickle.loads(pickle.dumps(crime.evidence())).find("see * arrest", view="fc", where="year=2020")
    assert [hit["text"][start:end] for start, end in hit["marks"]] == ["saw", "arrested"]
    assert crime.evidence().show("a")[0]["text"] == hit["text"]


def test_overlap_and_comparison_name_their_sources(crime):
    (overlap,) = crime.evidence().overlap("samples/story.txt")
    assert (overlap["share"], overlap["source"]) == (1.0, "story.txt")
    assert crime.evidence().compare("year>2000", view="tokens", top=1)["units"][0]["counts"][0] == 1


def test_a_prediction_has_its_label_and_evidence(crime):
    model = crime.train("trigram", view="fc", min_count=1)
    (best,) = model.predictions("convict.01 and _", top=1, rank="association", why=True)
    assert (best["label"], best["why"]["count"]) == ("sentence", 2)


def test_a_bad_pattern_or_condition_is_refused(crime):
    with pytest.raises(semlm.InputError, match="stretch"):
        crime.evidence().find("* arrest", view="fc")
    with pytest.raises(semlm.UsageError, match="no condition"):
        crime.evidence().count("the", view="tokens", where="year")
