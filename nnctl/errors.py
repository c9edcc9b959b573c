"""A user's error: its place, its cause, its cure and its exit code."""

import errno
from collections.abc import Iterable
from typing import NamedTuple

from nnctl.likeness import nearest
from nnctl.wording import current_language, deferred, phrase, series, speaking

Key = tuple[str | int, ...]
_SYSTEM_REASONS = {
    errno.ENOENT: deferred("no such file or directory"),
    errno.EACCES: deferred("permission denied"),
    errno.EISDIR: deferred("is a directory"),
    errno.ENOTDIR: deferred("not a directory"),
    errno.ENOSPC: deferred("no space left on device"),
    errno.EROFS: deferred("read-only file system"),
    errno.ENAMETOOLONG: deferred("file name too long"),
}


class Problem(NamedTuple):
    cause: str
    hint: str = ""
    place: str = ""
    # The config key at fault. Whoever holds the config file turns it into a place.
    key: Key = ()

    @property
    def headline(self) -> str:
        if not self.place:
            return self.cause
        return phrase("{place}: {cause}", place=self.place, cause=self.cause)


class UserError(Exception):
    exit_code = 2

    def __init__(self, cause: str, hint: str = "", place: object = "", key: Key = ()) -> None:
        super().__init__(cause)
        self.problems = [Problem(cause, hint, str(place), key)]
        self.language = current_language()

    def __str__(self) -> str:
        with speaking(self.language):
            lines = [
                phrase("{problem}. {hint}", problem=each.headline, hint=each.hint).strip()
                for each in self.problems
            ]
        return "\n".join(lines)

    @classmethod
    def raise_any(cls, problems: list[Problem]) -> None:
        if problems:
            error = cls(problems[0].cause)
            error.problems = problems
            raise error


class Diverged(UserError):
    exit_code = 3


class Unexpected(UserError):
    """Nothing is wrong with the input: memory ran out, workers were lost, or nnctl has a bug."""

    exit_code = 4


class Interrupted(UserError):
    exit_code = 130


def missing_extra(extra: str, needed_by: str) -> UserError:
    cause = phrase(
        "{feature} needs the {extra} extra, which is not installed", feature=needed_by, extra=extra
    )
    hint = phrase(
        "Install nnctl[{extra}]: in nnctl's source folder, run pip install '.[{extra}]'",
        extra=extra,
    )
    return UserError(cause, hint)


def system_reason(error: OSError) -> str:
    """The system's own words, which for the usual faults can be translated."""
    if error.errno in _SYSTEM_REASONS:
        return phrase(_SYSTEM_REASONS[error.errno])
    return (error.strerror or str(error)).lower()


def dotted(key: Key) -> str:
    return ".".join(map(str, key))


def listing(names: Iterable[object], most: int = 12) -> str:
    shown = [str(name) for name in names]
    first = series(shown[:most])
    if len(shown) <= most:
        return first
    return phrase("{names} and {count:,} more", names=first, count=len(shown) - most)


def quoted(value: object) -> str:
    text = str(value)
    return f"'{text}'" if len(text) <= 60 else f"'{text[:57]}...'"


def suggestion(name: str, options: Iterable[str]) -> str:
    """The cure for a name that is not among the options."""
    options = list(options)
    close = nearest(name, options)
    if close:
        return phrase("Did you mean {name}?", name=quoted(close))
    return phrase("Use one of: {names}.", names=listing(options, 30))
