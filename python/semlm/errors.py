"""What can go wrong. Each message says what failed, why, and what to do about it."""

import os
import sys
import warnings


class Error(Exception):
    """The base of every error of this package."""


class IoError(Error, OSError):
    """A file could not be read or written. `errno` and `filename` say why and which."""


class InputError(Error, ValueError):
    """Input is malformed, or past a stated limit. `source` names it, and `line` counts from 1."""

    def __init__(self, message: str, source: str = "", line: int | None = None) -> None:
        super().__init__(message)
        self.source = source
        self.line = line


class UsageError(Error, ValueError):
    """An argument has an invalid value."""


class NotFoundError(Error, LookupError):
    """A store, model or document is not there."""


class UnknownUnitError(NotFoundError, KeyError):
    """A model has no vector for this unit."""


class ExistsError(Error):
    """A file, store or model already exists where a new one was to be made."""


class UnsupportedError(Error):
    """This store or model cannot do what was asked, such as giving the vectors of an n-gram model."""


class LockedError(Error):
    """Another process or thread is writing to the store."""


class DamagedError(Error):
    """Stored bytes fail their checksum or break an invariant."""


class VersionError(Error):
    """The store or snapshot has a format version from a newer release."""


class DiskFullError(Error):
    """The disk is full."""


class StorageError(Error):
    """The storage engine failed for another reason."""


class ParserError(Error):
    """spaCy is missing or failed."""


class SemlmWarning(UserWarning):
    """The work went on, but the user should know this."""


def _warn(text: str) -> None:
    """Warns at the line that called the package."""
    level, package = 1, os.path.dirname(__file__)
    while os.path.dirname((frame := sys._getframe(level - 1)).f_code.co_filename) == package and frame.f_back:
        level += 1
    warnings.warn(text, SemlmWarning, stacklevel=level)
