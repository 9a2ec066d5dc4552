"""Timing whole processes, and printing ratios."""

import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Bench:
    """What a run has to work with. The current folder is its scratch space."""

    semlm: Path
    peers: Path
    data: Path
    cache: Path
    corpora: list[str]
    orders: list[int]
    repeats: int
    epochs: int

    def kenlm(self, program: str) -> Path:
        return self.peers / "bin" / program

    def alternate(self, *sides: Callable[[], "Cost"]) -> list["Cost"]:
        """Runs the sides in turn, so that all meet the same disturbances, and returns the medians of each."""
        rounds = [[side() for side in sides] for _ in range(self.repeats)]
        return [Cost.median(costs) for costs in zip(*rounds, strict=True)]


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_mib: float
    output: str

    def __add__(self, after: "Cost") -> "Cost":
        return Cost(self.wall + after.wall, self.cpu + after.cpu, max(self.peak_mib, after.peak_mib), after.output)

    def __str__(self) -> str:
        return f"{self.wall:.3f} s, {self.cpu:.2f} s CPU, {self.peak_mib:.0f} MiB"

    @staticmethod
    def median(costs: tuple["Cost", ...]) -> "Cost":
        wall, cpu, peak = (
            statistics.median(getattr(cost, key) for cost in costs) for key in ("wall", "cpu", "peak_mib")
        )
        return Cost(wall, cpu, peak, costs[-1].output)


def run(*command: object, stdin: Path | None = None) -> Cost:
    """GNU time forks the command, since a child of Python would start with Python's own peak memory."""
    words = [str(word) for word in command]
    with open(stdin or "/dev/null", "rb") as source, open("stdout", "wb") as sink:
        start = time.perf_counter()
        done = subprocess.run(["time", "-f", "%U %S %M", *words], stdin=source, stdout=sink, stderr=subprocess.PIPE)
        wall = time.perf_counter() - start
    if done.returncode:
        raise SystemExit(f"{' '.join(words)} failed:\n{done.stderr.decode()}")
    user, system, peak_kib = map(float, done.stderr.split()[-3:])
    return Cost(wall, user + system, peak_kib / 1024, Path("stdout").read_text())


def remove(*folders: str) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def heading(title: str) -> None:
    print(f"\n## {title}\n\n| work | semlm | peer | speed | CPU | memory |\n|---|---|---|---|---|---|", flush=True)


def compare(work: str, ours: Cost, theirs: Cost) -> None:
    """Speed is the peer's time over ours; CPU and memory are ours over the peer's."""
    cpu = f"{ours.cpu / theirs.cpu:.2f}×" if theirs.cpu else ""
    ratios = f"{theirs.wall / ours.wall:.2f}× | {cpu} | {ours.peak_mib / theirs.peak_mib:.2f}×"
    print(f"| {work} | {ours} | {theirs} | {ratios} |", flush=True)


def require_close(what: str, ours: float, theirs: float, tolerance: float) -> None:
    if not abs(ours - theirs) <= tolerance * abs(theirs):
        raise SystemExit(f"{what} differs: semlm gives {ours}, the peer {theirs}")
