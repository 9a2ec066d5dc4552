"""Each page's `python` and `pycon` blocks run in order, beside a copy of samples/."""

import doctest
import re
import subprocess
import sys

import pytest
from conftest import ROOT

BLOCK = re.compile(r"^```(python|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [page for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]) if BLOCK.search(page.read_text())]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_print_what_is_shown(page, request):
    text, names = page.read_text(), {}
    if "SparkSession" in text:
        request.getfixturevalue("spark")
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for block in BLOCK.finditer(text):
        if block[1] == "python":
            exec(block[2], names)
            continue
        line = text.count("\n", 0, block.start(2))
        examples = doctest.DocTestParser().get_doctest(block[2], names, page.name, str(page), line)
        runner.run(examples, clear_globs=False)
        names = examples.globs
    assert runner.failures == 0


def test_the_stub_describes_the_native_module():
    subprocess.run([sys.executable, "-m", "mypy.stubtest", "semlm._native"], check=True)
