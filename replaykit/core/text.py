"""Text and numbers from files and games, made fit to show."""

import re

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# GitHub obeys a line of a log that starts with `::` after any spaces. It and Azure obey `##[` and `##vso[` anywhere.
_LOG_COMMANDS = re.compile(r"^[^\S\n]*:(?=:)|#(?=#(?:vso)?\[)", re.MULTILINE)


def escape_controls(text: object, *, lines: bool = False) -> str:
    """Spell out what would drive a terminal or a CI service's log. With `lines`, line ends stay as they are."""
    spelled = _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))
    if not lines:
        spelled = spelled.replace("\n", "\\n")
    return _LOG_COMMANDS.sub(lambda match: f"{match[0][:-1]}\\x{ord(match[0][-1]):02x}", spelled)


def format_number(number: float, *, separated: bool = True) -> str:
    """Write a whole number in full, and any other to at least three figures. `separated` puts commas in thousands."""
    comma, size = "," if separated else "", abs(number)
    if size < 1e15 and number == int(number):
        return f"{int(number):{comma}}"
    if 100 <= size < 1e9:
        return f"{number:{comma}.1f}"
    return f"{number:#.4g}" if 1 <= size < 100 else f"{number:#.3g}"
