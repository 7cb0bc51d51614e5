"""All that a tick shows beside its actors and cues, as values that change from tick to tick."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np

from replaykit.core.columns import Ints
from replaykit.core.packing import pack
from replaykit.scene.drawing_tables import Drawings, GridSheet, Legend
from replaykit.web.parcels import table

_LABEL_FIELDS = ("position", "color", "size", "offset", "depth", "of_team", "pinned", "on_top")
_LEGEND_STOPS = 17


class Tapes:
    """A tape has the ticks of a chunk at which one thing changes, and its packed value at each.

    A value as long as the one before is stored as their exclusive or, since deflate cannot look back so far.
    """

    def __init__(self) -> None:
        self.nbytes = 0
        self._tapes: dict[Hashable, tuple[list[int], list[bytes]]] = {}
        self._last: dict[Hashable, bytes] = {}

    def add(self, tick: int, values: Mapping[Hashable, object]) -> None:
        """What is left out is absent, which is stored as no bytes."""
        packed = dict.fromkeys(self._last, b"") | {key: pack(value) for key, value in values.items()}
        for key, value in packed.items():
            if value != (last := self._last.get(key, b"")):
                ticks, changes = self._tapes.setdefault(key, ([], []))
                ticks.append(tick)
                changes.append(_exclusive_or(value, last) if len(value) == len(last) else value)
                self._last[key] = value
                self.nbytes += len(value)

    def encoded(self) -> list[tuple[list[int], list[bytes]]]:
        return list(self._tapes.values())


def _exclusive_or(one: bytes, other: bytes) -> bytes:
    return (np.frombuffer(one, np.uint8) ^ np.frombuffer(other, np.uint8)).tobytes()


def drawing_values(now: Drawings, later: Drawings, jumped: Ints) -> Iterator[tuple[Hashable, dict[str, Any]]]:
    """Yield a key and a value for each table. `moves` is how far its points glide by the next tick."""
    moved = now.toward(later, 1, jumped)
    for labels, ends in zip(now.labels, moved.labels, strict=True):
        rows = labels.rows
        yield (
            ("labels", labels.layer),
            {
                "type": "labels",
                "layer": labels.layer,
                "rows": table(np.column_stack([rows[name] for name in _LABEL_FIELDS])),
                "moves": table(ends.rows["position"] - rows["position"]),
                "texts": labels.texts.tolist(),
            },
        )
    for lines, last in zip(now.lines, moved.lines, strict=True):
        yield (
            ("lines", lines.layer, lines.on_top),
            {
                "type": "lines",
                "layer": lines.layer,
                "onTop": lines.on_top,
                "points": table(lines.points),
                "moves": table(last.points["position"] - lines.points["position"]),
                "counts": table(lines.counts.astype(np.uint32)),
                "arrows": lines.arrows.astype(np.uint8),
            },
        )
    for number, grid in enumerate(now.grids):
        yield ("grid", number), _grid(grid)


def _grid(grid: GridSheet) -> dict[str, Any]:
    return {
        "type": "grid",
        "layer": grid.layer,
        "onTop": grid.on_top,
        "opaque": grid.opaque,
        "pixels": grid.pixels.tobytes(),
        "size": grid.pixels.shape[1::-1],
        "centre": grid.center.tolist(),
        "cellSize": float(grid.cell_size),
        "legend": grid.legend and _legend(grid.legend),
    }


def _legend(legend: Legend) -> dict[str, Any]:
    colors = np.frombuffer(legend.colors, np.uint8).reshape(-1, 4)
    stops = colors[np.linspace(0, len(colors) - 1, _LEGEND_STOPS).round().astype(int)]
    return {"heading": legend.heading, "marks": legend.marks, "colors": [f"#{each.tobytes().hex()}" for each in stops]}
