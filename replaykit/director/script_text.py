"""Writes shots as YAML that a person would like to edit."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from replaykit.camera.spelling import inline


def as_yaml(plan: Sequence[tuple[dict[str, Any], str]], heading: str, settings: Mapping[str, Any]) -> str:
    """Write a script from its shots and the reason for each, which stands over it as a comment."""
    yaml = YAML()
    yaml.width = 4096
    yaml.indent(sequence=4, offset=2)
    shots = CommentedSeq(CommentedMap((key, inline(value)) for key, value in shot.items()) for shot, _ in plan)
    for number, (_, reason) in enumerate(plan):
        shots.yaml_set_comment_before_after_key(number, before=_one_line(reason), indent=2)
    script = CommentedMap({key: inline(value) for key, value in settings.items()} | {"shots": shots})
    script.yaml_set_start_comment(_one_line(heading))
    yaml.dump(script, text := io.StringIO())
    return text.getvalue()


def _one_line(text: str) -> str:
    """Names come from files, and must not end a comment."""
    return "".join(each if each.isprintable() else " " for each in text)
