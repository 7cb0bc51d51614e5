"""Stores an environment's arguments, and keeps a replay from naming code through the text among them.

An environment may take an argument for something to import, open or run. So text may not look like a path, a module or
a command, and may not stand under a name that means one of those.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from replaykit.adapters.episodes import typed
from replaykit.core.errors import ContractError, SetupError
from replaykit.core.values import canonical, plain

_ADDRESS = re.compile(r" at 0x\w+")
_PLAIN_TEXT = re.compile(r"[\w \n.,+*#!?=@-]*")
_DOTTED_NAME = re.compile(r"\w\.[^\W\d]\w")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_MEANS_CODE = re.compile(
    r"(entry( ?point)?|module|import|class|cls|func|function|callback|factory|creator|wrapper|plugin|script|code"
    r"|command|cmd|exec|executable|eval|file|(file|class|model|data)?path|folder|url|host|xml|pickle|checkpoint)"
    r"(e?s)?( ?(name|id|string|str|list)s?)?$"
)
_ENDING_MEANS_CODE = re.compile(r"(_(dir|fn)|[a-z](Dir|Fn))$")


def changed_arguments(given: Mapping[str, Any], usual: Mapping[str, Any]) -> Any:
    """Return the arguments that are not the usual ones, as a replay holds them. It chooses its own render mode."""
    changed = {
        key: value
        for key, value in given.items()
        if key != "render_mode" and not (key in usual and _is_same(usual[key], value))
    }
    return stored_arguments(changed, "kwargs")


def stored_arguments(given: Any, place: str) -> Any:
    """Return the arguments of `make`, or the options of a reset, as a replay holds them."""
    stored = plain(typed.encode(given), place)
    check_arguments(typed.decode(stored), place)
    return stored


def check_arguments(value: Any, place: str) -> None:
    """Raise SetupError if a value could name code."""
    for where, text in suspect_texts(value, place):
        raise SetupError(
            f"{where} is {text[:60]!r}, which could name code or a file; "
            "register an id that already includes this argument, and make that id"
        )


def suspect_texts(value: Any, place: str) -> Iterator[tuple[str, str]]:
    """Yield each text in a value that could name code, with its place, such as `kwargs.config.file`."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "SUV":
        value = value.tolist()
    if isinstance(value, dict):
        for key, item in value.items():
            yield from suspect_texts(key, place)
            yield from suspect_texts(item, f"{place}.{key}")
    elif isinstance(value, list | tuple | set | frozenset):
        for item in value:
            yield from suspect_texts(item, place)
    elif isinstance(value, str | bytes):
        text = value if isinstance(value, str) else value.decode("latin-1")
        if not _PLAIN_TEXT.fullmatch(text) or _DOTTED_NAME.search(text) or _means_code(place):
            yield place, text


def _is_same(usual: Any, given: Any) -> bool:
    """`make` copies the registered arguments. A repr would leave out the middle of a large array."""
    try:
        return canonical(typed.encode(usual)) == canonical(typed.encode(given))
    except ContractError:
        return _ADDRESS.sub("", repr(usual)) == _ADDRESS.sub("", repr(given))


def _means_code(place: str) -> bool:
    """A name means what its last words do: `xml_file` is a file, and neither `profile` nor `eval_mode` is."""
    if _ENDING_MEANS_CODE.search(place):
        return True
    names = [" ".join(_WORD.findall(name)).lower() for name in place.split(".")]
    return any(_MEANS_CODE.match(name, word.start()) for name in names for word in re.finditer(r"\w+", name))
