"""The `semlm` command."""

import argparse
import os
import signal
import sys

from . import _native
from ._arguments import own_python


def main() -> None:
    # Python's own handler would wait for the command to end.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    flags = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    flags.add_argument("--parser", nargs="?")
    if python := os.environ.get("SEMLM_PYTHON") or own_python(flags.parse_known_args()[0].parser):
        os.environ["SEMLM_PYTHON"] = python
    sys.exit(_native.main(["semlm", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
