"""Feeds `semlm ingest --follow --keep` thousands of small batches, and checks that nothing creeps up.

It compares the first and last thirds of the run, after the rolling window has filled. Times are judged as CPU time,
which other work on the machine disturbs least, and wall times are shown beside them.
"""

import argparse
import json
import os
import random
import resource
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, fields
from pathlib import Path

MODELS = {
    "ngram": ["--min-count", "2"],
    "pmi": ["--model", "pmi", "--window", "3"],
    "skipgram": ["--model", "skipgram", "--dim", "8", "--epochs", "1", "--window", "2"],
}
UNITS = 5000
LINES_PER_WRITE = 20
WRITES_PER_ROTATION = 150
SECONDS_PER_SAMPLE = 20
MAX_GROWTH = 1.25
MAX_SIZE_RATIO = 2.0


@dataclass(frozen=True)
class Sample:
    memory_mib: float
    open_files: float
    store_files: float
    batch_cpu_ms: float
    batch_wall_ms: float
    query_cpu_ms: float
    query_wall_ms: float
    size_over_compacted: float


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def folder_bytes(folder: str) -> int:
    total = 0
    for file in Path(folder).iterdir():
        try:
            total += file.stat().st_size
        except FileNotFoundError:
            continue
    return total


class Soak:
    def __init__(self, semlm: Path, seed: int, models: list[str], pace_ms: int, memory: str) -> None:
        self.pace_ms, self.memory = pace_ms, memory
        self.semlm, self.models, self.random = semlm, models, random.Random(seed)
        self.written: list[str] = []
        self.queries = "".join(self.lines(200))
        self.batches_seen, self.cpu_seen, self.sizes = 0, 0.0, [0]

    def run(self, *arguments: str, stdin: str = "") -> str:
        command = [str(self.semlm), *arguments, "--quiet", "--threads", "1"]
        return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout

    def lines(self, count: int) -> list[str]:
        def unit() -> str:
            return f"w{int(UNITS ** self.random.random())}"

        return [" ".join(unit() for _ in range(self.random.randint(4, 20))) + "\n" for _ in range(count)]

    def write(self) -> None:
        """Adds lines to the log, which is now and then renamed, and deleted two turns later."""
        log = Path("logs/app.seq")
        if self.written and len(self.written) // LINES_PER_WRITE % WRITES_PER_ROTATION == 0:
            if Path("logs/app.seq.1").exists():
                Path("logs/app.seq.1").replace("logs/app.seq.2")
            log.rename("logs/app.seq.1")
        self.written += self.lines(LINES_PER_WRITE)
        with log.open("a") as file:
            file.writelines(self.written[-LINES_PER_WRITE:])
        self.sizes.append(folder_bytes("store") if Path("store").exists() else 0)

    def start(self, window: int) -> subprocess.Popen[bytes]:
        Path("logs").mkdir()
        self.write()
        self.run("ingest", "store", "logs")
        command = [str(self.semlm), "ingest", "store", "logs", "--follow", "--batches", "--json", "--quiet"]
        command += ["--keep", f"{window}s", "--interval", f"{self.pace_ms}ms"]
        command += ["--threads", "1", "--memory", self.memory]
        for model in self.models:
            self.run("train", "store", model, *MODELS[model])
            command += ["--train", model]
        with Path("batches").open("w") as output:
            return subprocess.Popen(command, stdout=output)

    def sample(self, pid: int) -> Sample:
        status = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
        cpu = (int(status[11]) + int(status[12])) / os.sysconf("SC_CLK_TCK")
        seconds = [json.loads(line)["seconds"] for line in Path("batches").read_text().split("\n")[:-1]]
        recent, batch_cpu = seconds[self.batches_seen :], cpu - self.cpu_seen
        self.batches_seen, self.cpu_seen = len(seconds), cpu
        wall_before, cpu_before = time.monotonic(), children_cpu()
        self.run("score", "store", "ngram", stdin=self.queries)
        query_wall, query_cpu = time.monotonic() - wall_before, children_cpu() - cpu_before
        self.run("snapshot", "store", "copy.semlm", "--force")
        self.run("restore", "copy.semlm", "copy", "--force")
        self.run("compact", "copy")
        largest, self.sizes = max(self.sizes), [folder_bytes("store")]
        return Sample(
            memory_mib=int(status[21]) * resource.getpagesize() / 2**20,
            open_files=len(os.listdir(f"/proc/{pid}/fd")),
            store_files=len(os.listdir("store")),
            batch_cpu_ms=1000 * batch_cpu / max(len(recent), 1),
            batch_wall_ms=1000 * statistics.median(recent or [SECONDS_PER_SAMPLE]),
            query_cpu_ms=1000 * query_cpu,
            query_wall_ms=1000 * query_wall,
            size_over_compacted=largest / folder_bytes("copy"),
        )

    def equals_one_batch(self) -> bool:
        """Whether the store holds the last lines written, and its n-gram model is the one that they give at once."""
        self.run("verify", "store")
        kept = json.loads(self.run("info", "store", "--json"))["views"]["tokens"]["sequences"]
        self.run("ingest", "batch", "-", "--format", "sequences", stdin="".join(self.written[-kept:]))
        self.run("train", "batch", "ngram", *MODELS["ngram"])
        followed, at_once = (self.run("score", store, "ngram", stdin=self.queries) for store in ("store", "batch"))
        return followed == at_once


def judge(samples: list[Sample]) -> bool:
    third, passes = max(len(samples) // 3, 1), True
    print(f"\n{'':22}{'first third':>12}{'last third':>12}{'most':>10}")
    for field in fields(Sample):
        values = [getattr(sample, field.name) for sample in samples]
        first, last = statistics.median(values[:third]), statistics.median(values[-third:])
        is_fine = max(values) <= MAX_SIZE_RATIO if field.name.startswith("size") else last <= MAX_GROWTH * first
        is_judged = "wall" not in field.name
        verdict = ("ok" if is_fine else "FAILED") if is_judged else ""
        print(f"{field.name:22}{first:12.2f}{last:12.2f}{max(values):10.2f}  {verdict}")
        passes &= is_fine or not is_judged
    return passes


def soak_for(soak: Soak, seconds: float, window: int) -> bool:
    follower, samples = soak.start(window), []
    try:
        started = last_sample = time.monotonic()
        while time.monotonic() - started < seconds:
            if follower.poll() is not None:
                sys.exit(f"the follower ended with status {follower.returncode}")
            soak.write()
            time.sleep(soak.pace_ms / 1000)
            if time.monotonic() - last_sample > SECONDS_PER_SAMPLE:
                sample, last_sample = soak.sample(follower.pid), time.monotonic()
                print(f"{last_sample - started:5.0f} s", *(f"{k} {v:.2f}" for k, v in vars(sample).items()), flush=True)
                if last_sample - started > window + SECONDS_PER_SAMPLE:
                    samples.append(sample)
        time.sleep(5)
    finally:
        follower.send_signal(signal.SIGTERM)
        status = follower.wait()
    is_flat, is_exact = judge(samples), soak.equals_one_batch()
    print(f"{soak.batches_seen} batches, exit status {status}, scores equal to one batch: {is_exact}")
    return is_flat and is_exact and status == 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/soak", description=__doc__)
    parser.add_argument("--semlm", type=Path, required=True, help="the binary")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--window", type=int, default=120, help="the rolling window, in seconds")
    parser.add_argument("--also", nargs="*", choices=["pmi", "skipgram"], default=["pmi", "skipgram"], metavar="MODEL")
    parser.add_argument("--pace", type=int, default=400, help="milliseconds between writes")
    parser.add_argument("--memory", default="64M", help="the follower's budget")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if 60 * options.minutes < options.window + 3 * SECONDS_PER_SAMPLE:
        parser.error("the run must outlast the window by a minute")
    with tempfile.TemporaryDirectory() as scratch:
        # A copy, so that building meanwhile changes nothing.
        semlm = Path(shutil.copy(options.semlm, scratch))
        soak = Soak(semlm, options.seed, ["ngram", *options.also], options.pace, options.memory)
        os.chdir(scratch)
        sys.exit(not soak_for(soak, 60 * options.minutes, options.window))


if __name__ == "__main__":
    main()
