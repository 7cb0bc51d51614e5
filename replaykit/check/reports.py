"""Verdicts in the forms that CI reads."""

import re
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

from replaykit.check.verify import GAME_FAILURES, Verdict
from replaykit.core.text import escape_controls

_NOT_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def as_json(verdict: Verdict) -> dict[str, Any]:
    keys = ["path", "status", "ticks", *([] if verdict else ["tick", "fields"])]
    if verdict.message or not verdict:
        keys.append("message")
    return {key: getattr(verdict, key) for key in keys}


def as_junit(verdicts: Sequence[Verdict], command: str) -> bytes:
    """A game that plays wrongly is a failure, and a replay that cannot be played is an error."""

    def text(value: str) -> str:
        return _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], value)

    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=f"replaykit {command}", tests=str(len(verdicts)))
    for verdict in verdicts:
        case = ElementTree.SubElement(suite, "testcase", classname="replays", name=text(verdict.path))
        if not verdict:
            tag = "failure" if verdict.status in GAME_FAILURES else "error"
            fault = ElementTree.SubElement(case, tag, type=verdict.status, message=text(verdict.message))
            fault.text = text(verdict.traceback or verdict.message)
    for tag in ("failure", "error"):
        suite.set(f"{tag}s", str(len(suite.findall(f"testcase/{tag}"))))
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def as_annotation(verdict: Verdict) -> str:
    """Return GitHub's workflow command for a failure."""

    def escaped(value: str, reserved: str) -> str:
        return re.sub(f"[{reserved}]", lambda match: f"%{ord(match[0]):02X}", value)

    place, message = escaped(verdict.path, "%\r\n:,"), escaped(verdict.message, "%\r\n")
    return "::" + escape_controls(f"error file={place},title=replay {verdict.status}::{message}")
