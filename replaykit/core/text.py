"""Text from files and games, made safe to show."""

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
