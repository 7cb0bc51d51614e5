"""The text of a page, of a site's index, and of the player's script."""

import re
from collections.abc import Mapping
from functools import cache
from html import escape
from importlib.resources import files
from pathlib import PurePath
from string import Template
from urllib.parse import quote

from replaykit.core.times import format_time
from replaykit.web.contents import Contents

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async )?(?:class|const|function\*?) (\w+))", re.MULTILINE)
_COMMENT = re.compile(r"/\*\*(?s:.*?)\*/|^ *//.*", re.MULTILINE)


def _source(name: str) -> str:
    return (files("replaykit.web") / "player" / name).read_text(encoding="utf-8")


@cache
def script_of(entry: str) -> str:
    """Return a module and all that it imports as one plain script, since a browser loads no module from `file://`."""
    modules: dict[str, str] = {}

    def add(name: str) -> None:
        source = _COMMENT.sub("", _source(f"{name}.js"))
        for _, needed in _IMPORT.findall(source):
            if needed not in modules:
                add(needed)
        body = _EXPORT.sub("", _IMPORT.sub(r"const \1 = $\2;", source))
        modules[name] = f"const ${name} = (() => {{\n{body}return {{ {', '.join(_EXPORT.findall(source))} }};\n}})();\n"

    add(entry)
    return re.sub(r"\n\s+", "\n", f'(() => {{\n"use strict";\n{"".join(modules.values())}}})();\n')


def page_top(contents: Contents, player: str, *, folder: str = "", moment: str = "") -> str:
    """Return a page up to its parcels.

    Args:
        player: the name of the parcel that holds it.
        folder: for a page of a site, the way to its parcels.
        moment: what to open on, where the address says nothing.
    """
    return Template(_source("page.html")).substitute(
        title=escape(contents.title),
        scripts=" 'self' file:" if folder else "",
        style=_source("page.css"),
        player=player,
        root=contents.root,
        folder=escape(folder),
        moment=escape(moment),
        boot=script_of("boot"),
    )


def parcel_element(name: str, text: str) -> str:
    return f'<script type="text/plain" id="parcel-{name}">{text}</script>\n'


def parcel_script(text: str) -> str:
    """A page at `file://` may run a script beside it, but may not fetch a file."""
    return f'document.currentScript.dataset.parcel = "{text}";\n'


PAGE_END = '<template id="whole"></template>\n</body>\n</html>\n'
"""The player takes a page without this to have been cut short."""


def index_page(title: str, pages: Mapping[PurePath, Contents]) -> str:
    rows = "\n".join(_index_row(path, contents) for path, contents in pages.items())
    return Template(_source("index.html")).substitute(title=escape(title), rows=rows)


def _index_row(page: PurePath, contents: Contents) -> str:
    address, name = quote(page.as_posix(), errors="surrogateescape"), page.with_suffix("").as_posix()
    facts = contents.simulation, ", ".join(contents.teams), format_time(round(contents.seconds, 1))
    cells = "".join(f"<td>{escape(fact)}</td>" for fact in facts)
    return f'<tr><th><a href="./{address}">{escape(name)}</a></th>{cells}</tr>'
