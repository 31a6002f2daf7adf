"""The exceptions, and which one each of the engine's messages becomes."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from . import _core


class Error(Exception):
    """The base of Cinch's exceptions. The message names the file, the place and the cause."""


class ModelError(Error):
    """A model cannot be read, is malformed or is not supported."""


class PropertyError(Error):
    """A property cannot be read, is malformed or does not fit its network."""


class DataError(Error):
    """Samples, labels, a polytope or a list of instances are malformed."""


class OptionError(Error, ValueError):
    """An option is unknown, has a bad value or does not go with another."""


class ClusterError(Error):
    """Dask is not installed, or its scheduler cannot be reached."""


_KEYWORDS = {"range": "valid_range", "network": "model"}


def in_keywords(message: str) -> str:
    """The message with the command line's options spelled as Python's."""
    return re.sub(
        r"(?<!\S)--([a-z][a-z-]*)",
        lambda option: "`" + _KEYWORDS.get(option[1], option[1].replace("-", "_")) + "`",
        message,
    )


@contextmanager
def raising(default: type[Error], files: Mapping[str, type[Error]] | None = None) -> Iterator[None]:
    """Gives an error of the engine the type of the file that it starts with, or the default."""
    try:
        yield
    except _core.Error as error:
        message = str(error)
        named = (kind for name, kind in (files or {}).items() if message.startswith(name + ":"))
        raise next(named, default)(in_keywords(message)) from None
