"""Lays a script out against a match."""

from fractions import Fraction

from replaykit.analysis.scale import measure_world
from replaykit.assets.fonts import STRONG, script_font
from replaykit.assets.shaping import shape
from replaykit.camera.loading import ParsedScript
from replaykit.camera.script import Overlay, Pane
from replaykit.camera.script_marks import Hud, Title
from replaykit.camera.script_part import ScriptPart
from replaykit.camera.script_rigs import Card
from replaykit.core.errors import UsageError
from replaykit.core.progress import Progress
from replaykit.director.outline import outline_match
from replaykit.film.images import open_image
from replaykit.sampling.match import Match, Viewer

PEAK = "peak"
"""The name of a match's strongest moment, unless a marker has it."""


def name_times(parsed: ParsedScript, match: Match, viewer: Viewer, progress: Progress) -> dict[str, Fraction]:
    """Return the replay times that a script may name. Only `peak` needs the match to be played through."""
    info, names = match.info, dict(match.info.named_times)
    if PEAK not in map(str.casefold, names) and _mentions_peak(parsed):
        moments = outline_match(match, measure_world(match), viewer, progress).moments
        best = max(moments, key=lambda moment: moment.strength, default=None)
        names[PEAK] = round(Fraction(best.time), 3) if best else (info.start + info.end) / 2
    return names


def check_assets(parsed: ParsedScript) -> None:
    """Open each font and image, and note faults in the script's document."""
    for key, part in parsed.parts(ScriptPart):
        try:
            if isinstance(part, Title | Hud | Overlay) and part.font:
                script_font(part.font)
            if isinstance(part, Title):
                shape(part.text, part.font, STRONG)
            if isinstance(part, Card | Overlay) and part.image:
                open_image(part.image)
        except UsageError as error:
            parsed.document.fault(key if isinstance(part, Hud | Overlay) else key[:2], str(error))


def _mentions_peak(parsed: ParsedScript) -> bool:
    times = [time for _, part in parsed.parts(Pane) for time in (part.start, getattr(part, "to", None)) if time]
    return any(time.strip().casefold().startswith(PEAK) for time in times)
