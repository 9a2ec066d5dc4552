#!/usr/bin/env python3
"""Loads `semlm serve` on loopback beside `ingest --follow`, and prints its latencies and peak memory. Needs Linux.

It works on a copy of STORE. Queries are cut from CHAINS, whose lines are also fed to the ingest. Each client sends its
next request as soon as it has an answer. The status is 1 after any error, or if the server is over its budget.
"""

import argparse
import json
import random
import re
import selectors
import shutil
import socket
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

ALLOWANCE_MIB = 32
FEED_SECONDS = 1.0
GENERATION = re.compile(rb'"generation":(\d+)')
LENGTH = re.compile(rb"content-length: (\d+)\r\n.*?\r\n\r\n", re.DOTALL)


@dataclass(frozen=True)
class Request:
    kind: str
    model: str
    message: bytes


@dataclass
class Client:
    connection: socket.socket
    request: Request
    sent: float = 0.0
    received: bytes = b""
    generations: dict[str, int] = field(default_factory=dict)

    def send(self, request: Request) -> None:
        self.request, self.received, self.sent = request, b"", time.perf_counter()
        self.connection.sendall(request.message)

    def has_answer(self) -> bool:
        """Reads what has come, and fails unless it is a good answer, from no older a generation than the last."""
        piece = self.connection.recv(1 << 16)
        if not piece:
            raise SystemExit("the server closed a connection")
        self.received += piece
        head = LENGTH.search(self.received)
        if not head or len(self.received) < head.end() + int(head[1]):
            return False
        generation = GENERATION.search(self.received)
        if not generation or int(generation[1]) < self.generations.get(self.request.model, 0):
            raise SystemExit(f"{self.request.message!r} was answered {self.received!r}")
        self.generations[self.request.model] = int(generation[1])
        return True


def requests(given: argparse.Namespace, lines: list[str], known: list[str]) -> list[Request]:
    rng = random.Random(1)
    chains = [units for units in map(str.split, lines) if len(units) >= 20]

    def stretch(length: int) -> list[str]:
        chain = rng.choice(chains)
        start = rng.randrange(len(chain) - length + 1)
        return chain[start : start + length]

    def post(kind: str, route: str, model: str, **fields: object) -> Request:
        body = json.dumps({"model": model, **fields})
        head = f"POST /api/{route} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        return Request(kind, model, (head + body).encode())

    def one_of_each() -> list[Request]:
        units = stretch(9)
        gap = " ".join([*units[:4], "_", *units[5:]])
        return [
            post("`score` 20 units, n-gram", "score", given.ngram, sequence=" ".join(stretch(20))),
            post("`predict`, n-gram", "predict", given.ngram, query=gap),
            post("`predict`, vectors", "predict", given.vectors, query=gap),
            post("`similar`", "similar", given.vectors, token=rng.choice(known)),
            post("`complete`", "complete", given.ngram, prefix=units[0][:3]),
        ]

    return [request for _ in range(4000) for request in one_of_each()]


@contextmanager
def running(*command: object) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.communicate()
    if process.returncode:
        raise SystemExit(f"{command[1]} ended with status {process.returncode}")


def load(given: argparse.Namespace, port: int, pool: list[Request], feed: Path, lines: list[str]) -> None:
    rng, selector = random.Random(2), selectors.DefaultSelector()
    latencies: dict[str, list[float]] = defaultdict(list)
    generations = set()
    for request in pool[: given.clients]:
        client = Client(socket.create_connection(("127.0.0.1", port)), request)
        selector.register(client.connection, selectors.EVENT_READ, client)
        client.send(request)
    start, fed = time.perf_counter(), 0
    while selector.get_map():
        if (elapsed := time.perf_counter() - start) >= fed * FEED_SECONDS:
            with feed.open("a") as file:
                print(lines[fed % len(lines)], file=file)
            fed += 1
        if elapsed > given.seconds + 30:
            raise SystemExit("the server has stopped answering")
        for key, _ in selector.select(0.1):
            client = key.data
            if not client.has_answer():
                continue
            latencies[client.request.kind].append(1000 * (time.perf_counter() - client.sent))
            generations.add(client.generations.get(given.ngram))
            if elapsed < given.seconds:
                client.send(rng.choice(pool))
            else:
                selector.unregister(client.connection)
                client.connection.close()

    everything = [latency for some in latencies.values() for latency in some]
    print("| request | answers | p50, ms | p90 | p99 | most |\n|---|---|---|---|---|---|")
    for kind, some in [*sorted(latencies.items()), ("all", everything)]:
        cuts = statistics.quantiles(some, n=100, method="inclusive")
        print(f"| {kind} | {len(some):,} | {cuts[49]:.1f} | {cuts[89]:.1f} | {cuts[98]:.1f} | {max(some):.0f} |")
    seen = len(generations - {None})
    print(f"\n{len(everything) / given.seconds:,.0f} answers a second, no error, from {seen} generations")
    if seen < 2:
        raise SystemExit("the server never moved to a new generation")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("chains", type=Path, help="sequences in the models' view, some of 20 units or more")
    parser.add_argument("--ngram", default="trigram", help="the model that the ingest updates")
    parser.add_argument("--vectors", default="lbl")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--memory", type=int, default=64, help="the server's budget, in MiB")
    parser.add_argument("--semlm", default="semlm", help="the binary")
    given = parser.parse_args()

    def output(*words: str) -> str:
        return subprocess.check_output([given.semlm, words[0], given.store, *words[1:]], text=True)

    lines = given.chains.read_text().splitlines()
    view = json.loads(output("info", "--json"))["models"][given.ngram]["view"]
    known = [line.split("\t")[0] for line in output("vocab", given.vectors).splitlines()]
    pool = requests(given, lines, known)
    with tempfile.TemporaryDirectory() as scratch:
        store, feed = shutil.copytree(given.store, Path(scratch, "store")), Path(scratch, "feed.seq")
        feed.touch()
        with (
            running(given.semlm, "ingest", store, feed, "--view", view, "--follow", "--train", given.ngram),
            running(given.semlm, "serve", store, "--port", 0, "--memory", f"{given.memory}M", "--json") as server,
        ):
            url = json.loads(next(iter(server.stdout or ())))["url"]
            load(given, int(url.rsplit(":", 1)[1]), pool, feed, lines)
            status = Path(f"/proc/{server.pid}/status").read_text()
    peak_mib = int(status.split("VmHWM:")[1].split()[0]) / 1024
    print(f"peak memory {peak_mib:.0f} MiB with --memory {given.memory}M")
    print(f"this script took {time.process_time():.0f} s of CPU")
    if peak_mib > given.memory + ALLOWANCE_MIB:
        raise SystemExit("the server is over its budget")


if __name__ == "__main__":
    main()
