"""Measures a store's models on questions about stories, and prints a table. `tools/measure-stories` runs it."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

SEMLM, STORE, STORIES, GUM, RECALL = sys.argv[1:]
QUESTIONS = Path(__file__).with_name("story_questions.tsv")
QUERIES = [
    ["predict", "fc-lbl", "--text", "He was arrested. _", "--rank", "association"],
    ["predict", "stories", "--text", "The ship struck a rock. _", "--rank", "association"],
    ["choose", "stories", "The police arrested him.", "He baked a cake.", "He went to prison."],
    ["order", "stories", "He was sentenced.", "He was arrested.", "He was convicted."],
    ["generate", "ec-lbl", "He was arrested.", "--beam", "5"],
    ["script", "ec-lbl", "arrest"],
]


def ask(command: str, *arguments: object, lines: str = "", store: str = STORE) -> list[Any]:
    words = [SEMLM, command, store, *map(str, arguments), "--json", "--quiet"]
    return [json.loads(line) for line in subprocess.check_output(words, input=lines, text=True).splitlines()]


def print_choices() -> None:
    for title, name in (("COPA", "copa-dev"), ("Story Cloze", "story-cloze-dev")):
        total = ask("choose", "stories", "--items", f"{STORIES}/{name}.jsonl", "--text")[-1]
        low, high = total["interval"]
        print(f"| {title}, {total['items']:,} items | `stories` | {total['accuracy']:.1%} ({low:.1%} to {high:.1%}) |")


def print_questions(model: str, rank: str) -> None:
    rows = [line.split("\t") for line in QUESTIONS.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    lines = "".join(f"{question}\n" for question, _ in rows)
    answers = [
        it["predictions"] for it in ask("predict", model, "--text", "--frames", "--top", 5, "--rank", rank, lines=lines)
    ]
    sensible = sum(
        any(answer["label"].split()[0] in verbs.split() for answer in five)
        for (_, verbs), five in zip(rows, answers, strict=True)
    )
    firsts = {five[0]["token"] for five in answers}
    print(f"| a sensible event in the top five, by {rank} | `{model}` | {sensible / len(rows):.0%} |")
    print(f"| different first answers, by {rank} | `{model}` | {len(firsts) / len(rows):.0%} |")


def print_recall(title: str, store: str, path: str) -> None:
    """A unigram model's first 30 are the 30 commonest units, so the gaps that hold one of those are counted."""
    commonest = {entry["token"] for entry in ask("vocab", "fc-lbl", store=store)[:30]}
    with tempfile.TemporaryDirectory() as scratch:
        items = Path(scratch, "items.jsonl")
        flags = ["--mix", "fc-trigram", "--weight", 0.15, "--gaps", 100, "--max-gaps", 20_000, "--per-item", items]
        recall = ask("eval", "fc-lbl", path, *flags, store=store)[0]["recall_at_30"]
        targets = [json.loads(line)["target"] for line in items.read_text(encoding="utf-8").splitlines()]
    scored = ask("score", "fc-lbl", "--per-token", "--no-end", lines="\n".join(targets), store=store)
    unigram = sum(line["tokens"][0]["token"] in commonest for line in scored) / len(targets)
    print(f"| recall@30 over the unigram's, {title} | `fc-lbl` with `fc-trigram` | {recall / unigram - 1:+.1%} |")


def print_times() -> None:
    for command, model, *rest in QUERIES:
        start = time.perf_counter()
        ask(command, model, *rest, "--memory", "64M")
        print(f"| `{command}` from a new process, `--memory 64M` | `{model}` | {time.perf_counter() - start:.2f} s |")


print("| measure | model | result |\n|---|---|---|")
print_choices()
print_questions("fc-lbl", "probability")
print_questions("fc-lbl", "association")
print_questions("stories", "association")
print_recall("500 held-out articles", f"{RECALL}/store", f"{RECALL}/held-out.seq")
print_recall("GUM dev", STORE, GUM)
print_times()
