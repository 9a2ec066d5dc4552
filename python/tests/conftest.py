import os
import random
import shutil
import sys
from pathlib import Path

import pytest

import semlm

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "samples"


def sentences(count, seed):
    rng = random.Random(seed)
    return [" ".join(f"w{int(300 ** rng.random())}" for _ in range(rng.randint(1, 12))) for _ in range(count)]


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    """Snapshots are unpacked outside the user's cache, and English goes through the built-in parser."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SEMLM_PYTHON", raising=False)
        patch.setenv("SEMLM_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def peers():
    """Skips a test that compares with KenLM and gensim if they are missing. In CI it fails instead."""
    folder = os.environ.get("SEMLM_PEERS")
    if not folder or not Path(folder, "venv/bin/python").exists():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("SEMLM_PEERS does not name a folder with KenLM and gensim")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    shutil.copytree(SAMPLES, tmp_path / "samples")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    """Made-up words, with the models `trigram`, `cbow` and `pmi`."""
    store = semlm.Store(tmp_path_factory.mktemp("words") / "store")
    store.ingest_sequences(sentences(1500, seed=1))
    store.train("trigram")
    store.train("cbow", model="cbow", dim=16, epochs=1, min_count=10)
    store.train("pmi", model="pmi")
    return store


@pytest.fixture(scope="session")
def spark(environment):
    """Two executors, each a process of its own, that talk over the loopback interface alone."""
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        # Such short-lived virtual machines lose by optimising.
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        builder = SparkSession.builder.master("local-cluster[2,1,2048]").config("spark.ui.enabled", "false")
        builder.config("spark.driver.host", "127.0.0.1").config("spark.sql.shuffle.partitions", 2)
        session = builder.config("spark.ui.showConsoleProgress", "false").getOrCreate()
    yield session
    session.stop()
