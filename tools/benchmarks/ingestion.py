"""The cost of ingestion at one size and at ten times that size."""

import os
import signal
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from .measure import Bench, remove, run

FILES = 2_000
RECORDS = 50_000
# A follower lists a folder once more when that has been unchanged for two seconds.
SETTLING_SECONDS = 3
IDLE_SECONDS = 10


def ingest(bench: Bench, path: Path) -> float:
    """Its CPU seconds."""
    return run(bench.semlm, "ingest", "store", path, "--view", "tokens", "--memory", "64M").cpu


def write_files(count: int, extension: str) -> Path:
    remove("store", "files")
    folder = Path("files")
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.{extension}").write_text(f"w{number} a b\n")
    return folder


def write_records(count: int) -> Path:
    remove("store")
    file = Path("records.jsonl")
    file.write_text("".join(f'{{"id": "d{number}", "text": "w{number % 5000} a b"}}\n' for number in range(count)))
    return file


def append_record(bench: Bench, count: int) -> float:
    file = write_records(count)
    ingest(bench, file)
    with file.open("a") as records:
        records.write('{"id": "new", "text": "a"}\n')
    return ingest(bench, file)


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def idle_share(bench: Bench, count: int) -> float:
    """The percentage of a core that a follower takes while none of its files changes."""
    command = [str(bench.semlm), "ingest", "store", str(write_files(count, "seq")), "--follow", "--batches"]
    time.sleep(SETTLING_SECONDS)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as follower:
        try:
            if not (follower.stdout and follower.stdout.readline()):
                raise SystemExit("the follower added nothing")
            time.sleep(SETTLING_SECONDS)
            before = cpu_seconds(follower.pid)
            time.sleep(IDLE_SECONDS)
            return 100 * (cpu_seconds(follower.pid) - before) / IDLE_SECONDS
        finally:
            follower.send_signal(signal.SIGTERM)
            follower.communicate()


def run_all(bench: Bench, files: int = FILES, records: int = RECORDS) -> None:
    works: list[tuple[str, int, Callable[[int], float]]] = [
        ("small `sequences` files, CPU seconds", files, lambda count: ingest(bench, write_files(count, "seq"))),
        ("small text files, CPU seconds", files, lambda count: ingest(bench, write_files(count, "txt"))),
        ("tiny JSONL documents, CPU seconds", records, lambda count: ingest(bench, write_records(count))),
        ("one record appended to them, CPU seconds", records, lambda count: append_record(bench, count)),
        ("files under an idle follower, % of a core", files, lambda count: idle_share(bench, count)),
    ]
    print("\n## Ingestion\n\n| work | size | at that size | at ten times | ratio |\n|---|---|---|---|---|")
    for work, size, measure in works:
        rounds = [(measure(size), measure(10 * size)) for _ in range(bench.repeats)]
        small, large = map(statistics.median, zip(*rounds, strict=True))
        ratio = f"{large / small:.1f}" if small else ""
        print(f"| {work} | {size:,} | {small:.2f} | {large:.2f} | {ratio} |", flush=True)
