"""Threads, signals, pickles and forks."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from itertools import cycle

import pytest
from conftest import sentences

import semlm

LINES = sentences(8, seed=6)
INHERITED = {}


def score_inherited(line):
    return INHERITED["model"].score(line)


def write(path):
    return semlm.Store(path).ingest_sequences(LINES)["added"]


def in_pool(method, function, arguments):
    with multiprocessing.get_context(method).Pool(2) as pool:
        return pool.map_async(function, arguments).get(timeout=120)


def test_a_pickle_reopens_from_any_folder(store, monkeypatch):
    store.snapshot("models.snap", models=["cbow", "trigram"])
    model = semlm.Store("models.snap", memory="32M").model("cbow", mix="trigram", weight=0.2)
    pickled = pickle.dumps(model)
    monkeypatch.chdir("/")
    assert pickle.loads(pickled).score("w1 w2") == model.score("w1 w2") != store.model("cbow").score("w1 w2")


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_model_is_sent_to_workers(store, method):
    model = store.model("cbow")
    assert in_pool(method, model.score, LINES) == [model.score(line) for line in LINES]


def test_a_model_is_inherited_by_forks(store):
    model = INHERITED["model"] = store.model("trigram")
    expected = [model.score(line) for line in LINES]
    assert in_pool("fork", score_inherited, LINES) == expected == [model.score(line) for line in LINES]


def test_spawned_workers_write_and_forked_ones_are_refused(store):
    assert in_pool("spawn", write, ["a", "b"]) == [1, 1]
    with pytest.raises(semlm.UnsupportedError, match="spawn"):
        in_pool("fork", write, ["c"])
    assert not os.path.exists("c")


FORK_WITH_THREADS = """
import os, sys, threading, semlm
model = semlm.Store(sys.argv[1]).model("trigram")
if os.fork() == 0:
    threads = [threading.Thread(target=model.score, args=["w1 w2"]) for _ in range(4)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    print("child", end=" ")
    sys.exit(7)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


def test_a_fork_that_has_used_threads_exits_with_its_own_status(store):
    command = [sys.executable, "-c", FORK_WITH_THREADS, store]
    assert subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout == "child 7\n"


def interrupted(call):
    """The timer is Python code, so it fires only if the call lets go of the interpreter's lock."""
    timer = threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT])
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, handler)


def test_ctrl_c_stops_writing():
    store = semlm.Store("store")
    store.ingest_sequences(sentences(2000, seed=7))
    interrupted(lambda: store.ingest_sequences(cycle(LINES)))
    interrupted(lambda: store.train("endless", model="skipgram", epochs=100_000))
    assert store.verify()["documents"] == 1
    assert "w1" in store.train("trigram")


def test_ctrl_c_stops_a_query_but_not_the_model(store):
    model = store.model("cbow")
    interrupted(lambda: model.predict_batch(cycle(LINES)))
    assert len(model.predict("w1")) == 10
