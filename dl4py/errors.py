"""How dl4py tells people about their mistakes, and about settings that do nothing."""

import difflib
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager


class ConfigError(ValueError):
    """A mistake in a network, a data file or an option. The message names place and remedy."""


class MissingValues(ConfigError):  # noqa: N818
    """Builder source depends on values that only its user knows."""

    def __init__(self, message: str, names: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.names = list(names)


class Diverged(ConfigError):  # noqa: N818
    """Training stopped because the score is no longer a finite number."""


def notice(message: str) -> None:
    """Say one line that is no error. It reaches stderr unless logging is set up otherwise."""
    # Under DDP every process would say it.
    if os.environ.get("LOCAL_RANK", "0") == "0":
        logging.getLogger("dl4py").warning(message)


@contextmanager
def each_notice_once(gist: Callable[[str], str] = str) -> Iterator[None]:
    """A command may read one file several times. Notices with the same `gist` count as one."""
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        was_said = gist(record.msg) in said
        said.add(gist(record.msg))
        return not was_said

    logger = logging.getLogger("dl4py")
    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is probably a misspelling of."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(word[:100].lower(), by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """A remedy for an unknown `word`: the nearest choice, or else all of them."""
    choices = list(choices)
    match = nearest(word, choices)
    return f"did you mean {match}?" if match else f"choose from {', '.join(choices)}"
