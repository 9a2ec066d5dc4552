"""Prints the licences of everything that is compiled into a package of the workspace: `notices.py semlm`."""

import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
LICENCE_FILES = ("license", "licence", "copying", "copyright", "notice", "unlicense")
# Deep enough for the C and C++ libraries that crates bundle, such as lz4-sys/liblz4/lib/LICENSE.
FOLDERS = ("*", "*/*", "*/lib/*")


def cargo(*arguments: str) -> str:
    return subprocess.run(
        ["cargo", *arguments, "--locked"], cwd=ROOT, stdout=subprocess.PIPE, check=True, text=True
    ).stdout


def dependencies(package: str) -> list[dict[str, Any]]:
    tree = cargo("tree", "--package", package, "--edges", "normal,no-proc-macro", "--prefix", "none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    crates = json.loads(cargo("metadata", "--format-version", "1"))["packages"]
    return [crate for crate in crates if crate["source"] and (crate["name"], f"v{crate['version']}") in linked]


def licence_files(folder: Path) -> Iterator[Path]:
    for pattern in FOLDERS:
        for file in sorted(folder.glob(pattern)):
            if file.is_file() and file.name.lower().startswith(LICENCE_FILES):
                yield file


def main() -> None:
    print("semlm contains the following crates and data. Where there is a choice, it uses MIT, Apache-2.0 or BSD.\n")
    sources: defaultdict[str, list[str]] = defaultdict(list)
    for credit in sorted(ROOT.glob("assets/*.md")):
        sources[credit.read_text("utf-8")].append(f"assets/{credit.name}")
    for crate in dependencies(sys.argv[1]):
        print(crate["name"], crate["version"], crate["license"], crate["repository"] or "", sep="\t")
        folder = Path(crate["manifest_path"]).parent
        for file in licence_files(folder):
            sources[file.read_text("utf-8", "replace")].append(str(file.relative_to(folder.parent)))
    for text, files in sources.items():
        print(f"\n{'=' * 80}", *files, "=" * 80, text.strip(), sep="\n")


if __name__ == "__main__":
    main()
