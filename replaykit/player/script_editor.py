"""The script that the window previews and edits: its file, its last good version, and the way back."""

import os
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

from replaykit.camera.document import Document
from replaykit.camera.edit import Edit
from replaykit.camera.loading import ParsedScript, find_script, parse_script
from replaykit.core.errors import IncompatibleError, UsageError, disk_errors
from replaykit.core.output import atomic_write, check_output, unused_name
from replaykit.core.paths import shortest
from replaykit.player import script_keys
from replaykit.scene.camera import Camera
from replaykit.scene.world import World

_ENDINGS = (".yaml", ".yml")


class ScriptEditor:
    """`camera` is as for `render`, or the name of a script to come.

    `spare` is where to save without one. A script's name is taken from its folder.

    Attributes:
        edit: of the last good version, if there has been one.
        fault: what is wrong with the file, while something is.
    """

    def __init__(
        self, camera: str | None, spare: Path, lay_out: Callable[[ParsedScript], Edit], say: Callable[[str], None]
    ) -> None:
        self.edit: Edit | None = None
        self.fault = ""
        named = spare.parent / (camera or "")
        own = named.is_file() or (camera or "").lower().endswith(_ENDINGS)
        self.path = named if own else unused_name(spare)
        self.name = str(shortest(self.path))
        self._spare, self._lay_out, self._say = spare, lay_out, say
        self._source = self._saved = b""
        self._on_disk: bytes | None = None
        self._undo: list[tuple[bytes, int | None]] = []
        self._open_shot: int | None = None
        if camera and not own:
            self._adopt(source := find_script(camera).read_bytes())
            self._saved = source
        elif own and not self.path.exists():
            check_output(self.path)
        self.refresh()
        if self.fault and self.path.suffix.lower() not in _ENDINGS:
            raise UsageError(self.fault)

    @property
    def unsaved(self) -> bool:
        return self._source != self._saved

    def refresh(self) -> bool:
        """Take up any change to the file, and return whether there is a new version. Undo brings the old one back."""
        try:
            on_disk = Document.source_of(self.path, self.name) if self.path.exists() else None
            if on_disk in (None, self._on_disk):
                return False
            self._on_disk, self.fault = on_disk, ""
            if on_disk != self._source:
                self.rescue()
                self._change(on_disk, None)
        except (UsageError, IncompatibleError) as error:
            if str(error) != self.fault:
                self._say(str(error))
            self.fault = str(error)
            return False
        self._saved = self._source
        return True

    def add_key(self, camera: Camera, time: float, end: Fraction, world: World, *, new_shot: bool) -> str:
        """A key joins the shot that is being set up, or else a path that shows its moment, or else starts a shot."""
        moment, takes = round(Fraction(time), 3), self.edit.timeline.takes if self.edit else []
        showing = [take.number for take in takes if script_keys.takes_keys(take, moment)]
        number = self._open_shot if self._open_shot is not None else next(reversed(showing), None)
        if new_shot or number is None or self.edit is None:
            self._change(script_keys.with_shot(self._source, camera, moment, end, world), len(takes))
            return f"shot {len(takes) + 1} begins here"
        fit = number == self._open_shot
        source = script_keys.with_key(self._source, self.edit.timeline, takes[number], camera, moment, world, fit=fit)
        self._change(source, self._open_shot)
        return f"key set in shot {number + 1}"

    def add_rig(self, rig: dict[str, Any], time: float, end: Fraction) -> str:
        self._change(script_keys.with_rig(self._source, rig, round(Fraction(time), 3), end), None)
        assert self.edit
        return f"shot {len(self.edit.timeline.takes)} begins here: {next(iter(rig))}"

    def undo(self) -> str:
        if not self._undo:
            return "there is nothing to undo"
        source, self._open_shot = self._undo.pop()
        self._adopt(source)
        return "undone"

    def save(self) -> str:
        self.refresh()
        if self.fault:
            raise UsageError(f"{self.name} has an error, and saving would lose what was typed there; fix it first")
        if not self._source:
            return "there is nothing to save; K sets a key"
        self._write(self.path)
        self._on_disk = self._source
        return f"saved {self.name}"

    def rescue(self) -> None:
        """Keep edits that were never saved, in a file of their own."""
        if self.unsaved and self._source:
            beside = self.path if os.access(self.path.parent, os.W_OK) else self._spare
            self._write(path := unused_name(beside.with_suffix(".unsaved.yaml")))
            self._say(f"the keys that were not saved are in {shortest(path)}")

    def _write(self, path: Path) -> None:
        with atomic_write(path) as draft, disk_errors(path):
            draft.write_bytes(self._source)
        self._saved = self._source

    def _change(self, source: bytes, open_shot: int | None) -> None:
        before = self._source, self._open_shot
        self._adopt(source)
        if before[0] or self._on_disk != source:
            self._undo.append(before)
        self._open_shot = open_shot

    def _adopt(self, source: bytes) -> None:
        self.edit = self._lay_out(parse_script(Document.parse(source, self.name, self.path))) if source else None
        self._source = source
