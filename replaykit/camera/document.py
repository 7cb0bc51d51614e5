"""A YAML file as plain data that remembers its lines.

Every scalar stays the text that was typed. The script's model knows which are numbers, so a quoted number
works, and a title such as `1.50` or `no` is kept as it is.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from replaykit.core.errors import UsageError

MAX_BYTES = 4_000_000
MAX_NODES = 1_000_000
_MAX_DEPTH = 32
_MAX_PROBLEMS_SHOWN = 50

Key = tuple[str | int, ...]
"""The way to a value: names and list positions."""


class ScriptError(UsageError):
    """All that is wrong with a script, a line for each."""


@dataclass
class Document:
    """The data of a script, and the problems found in it so far. One that no person wrote names no keys."""

    name: str
    data: Any = None
    path: Path | None = None
    lines: dict[Key, int] = field(default_factory=dict)
    problems: list[tuple[int, str]] = field(default_factory=list)
    names_keys: bool = True

    @staticmethod
    def source_of(path: Path, name: str) -> bytes:
        try:
            with path.open("rb") as file:
                source = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise ScriptError(f"{name}: cannot read the camera script: {error.strerror}") from None
        if len(source) > MAX_BYTES:
            raise ScriptError(
                f"{name}: a camera script may be at most {MAX_BYTES // 10**6} MB; "
                "check that this file is a camera script"
            )
        return source

    @classmethod
    def parse(cls, source: bytes, name: str, path: Path) -> "Document":
        document = cls(name, path=path)
        root = _compose(source, name)
        if root is None:
            raise ScriptError(f"{name}: the script is empty; it needs a list of `shots`")
        _measure(root, {}, name)
        document.data = document._convert(root, ())
        return document

    def line(self, key: Key) -> int:
        while key and key not in self.lines:
            key = key[:-1]
        return self.lines.get(key, 1)

    def describe(self, key: Key, message: str, line: int | None = None) -> str:
        place = f"{self.name}:{line or self.line(key)}" if self.lines else self.name
        steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in key).lstrip(".")
        return f"{place}: {steps}: {message}" if steps and self.names_keys else f"{place}: {message}"

    def fault(self, key: Key, message: str, line: int | None = None) -> None:
        self.problems.append((line or self.line(key), self.describe(key, message, line)))

    def raise_problems(self) -> None:
        if self.problems:
            messages = list(dict.fromkeys(message for _, message in sorted(self.problems, key=lambda each: each[0])))
            if (more := len(messages) - _MAX_PROBLEMS_SHOWN) > 0:
                messages[_MAX_PROBLEMS_SHOWN:] = [f"and {more} more"]
            raise ScriptError("\n".join(messages))

    def _convert(self, node: Node, key: Key) -> Any:
        self.lines.setdefault(key, _line(node))
        if isinstance(node, ScalarNode):
            return None if str(node.tag).endswith(":null") else node.value
        if not isinstance(node, MappingNode):
            return [self._convert(item, (*key, place)) for place, item in enumerate(node.value)]
        mapping = {}
        for name, (label, value) in self._entries(node, key).items():
            self.lines[(*key, name)] = _line(label)
            mapping[name] = self._convert(value, (*key, name))
        return mapping

    def _entries(self, node: Node, key: Key) -> dict[str, tuple[Node, Node]]:
        """Return a mapping's own entries, over those that it merges in with `<<`."""
        own: dict[str, tuple[Node, Node]] = {}
        merged: dict[str, tuple[Node, Node]] = {}
        for label, value in node.value:
            if not isinstance(label, ScalarNode):
                self.fault(key, "a key must be a plain word", _line(label))
            elif label.value == "<<":
                for source in value.value if value.id == "sequence" else [value]:
                    if isinstance(source, MappingNode):
                        merged = self._entries(source, key) | merged
                    else:
                        self.fault(key, "<< merges mappings, as in `<<: *wide`", _line(label))
            elif (name := re.sub(r"(?<=[a-z])[ -](?=[a-z])", "_", label.value.strip().lower())) in own:
                self.fault((*key, name), f"this duplicates the key on line {_line(own[name][0])}", _line(label))
            else:
                own[name] = label, value
        return merged | own


def _compose(source: bytes, name: str) -> Node | None:
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = _MAX_DEPTH
    try:
        root: Node | None = yaml.compose(source)
    except MaxDepthExceededError:
        raise ScriptError(f"{name}: the script nests more than {_MAX_DEPTH} deep") from None
    except MarkedYAMLError as error:
        cause = f"{error.context}, {error.problem}" if error.context else str(error.problem)
        if "'\\t'" in cause:
            cause = "there is a tab here, and YAML allows only spaces; replace it"
        elif "\u00a0" in (getattr(error.problem_mark, "buffer", None) or ""):
            cause += "; the file has a no-break space, which YAML does not take for a space"
        elif "mapping values are not allowed" in cause:
            cause += "; check the indentation, and put text that holds a colon in quotes"
        raise ScriptError(f"{name}:{error.problem_mark.line + 1}: {cause}") from None
    except (YAMLError, AssertionError) as error:  # ruamel asserts on a %YAML version that it does not know
        raise ScriptError(f"{name}: this is not YAML text; save it as UTF-8 ({str(error).splitlines()[0]})") from None
    return root


def _measure(node: Node, sizes: dict[int, tuple[int, int]], name: str) -> tuple[int, int]:
    """Return a node's count and depth with aliases expanded, without expanding them."""
    if isinstance(node, ScalarNode):
        return 1, 0
    if id(node) not in sizes:
        sizes[id(node)] = (MAX_NODES, 0)  # what a node finds if it contains itself
        children = [each for pair in node.value for each in pair] if isinstance(node, MappingNode) else node.value
        counts, depths = zip((1, 0), *(_measure(child, sizes, name) for child in children), strict=True)
        if sum(counts) > MAX_NODES or max(depths) >= _MAX_DEPTH:
            raise ScriptError(
                f"{name}:{_line(node)}: its aliases expand the script past {MAX_NODES:,} nodes or {_MAX_DEPTH} levels"
            )
        sizes[id(node)] = sum(counts), max(depths) + 1
    return sizes[id(node)]


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1
