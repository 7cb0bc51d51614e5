"""Checks the readouts and the layers that a script names, and gathers the series for its plots."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from replaykit.analysis.series import Inventory, PlotSpan, Series, SeriesKey, Wanted, take_inventory
from replaykit.camera.document import Key
from replaykit.camera.edit import Edit
from replaykit.camera.script import Appearance, Overlay
from replaykit.camera.script_marks import Hud
from replaykit.camera.script_part import parts_of
from replaykit.camera.templates import BUILT_IN_NAMES
from replaykit.camera.timeline import Take
from replaykit.core.errors import suggest
from replaykit.core.progress import Progress, no_progress
from replaykit.sampling.match import Match, Source
from replaykit.scene.drawing_tables import LEGEND

FilmSeries = Mapping[Source, Mapping[SeriesKey, Series]]


def plotted_span(plot: Overlay, take: Take) -> PlotSpan:
    if plot.span == "match":
        return None
    first, last = (float(take.held(time)) for time in take.clock.span(Fraction(0), take.duration))
    return first, last


def gather_series(edit: Edit, matches: Sequence[Match], progress: Progress = no_progress) -> FilmSeries:
    """Raise for a name that none of the film's replays has."""
    plotted, shown, layers = _names_in(edit)
    sources = list(dict.fromkeys(source for pane in edit.panes for source in pane.subjects))
    found: dict[Source, Inventory] = {}
    lacking, series = set(shown), list(dict.fromkeys(_series_in(edit)))
    for source in sources:
        if series or lacking:
            found[source] = take_inventory(matches[source.replay], source.viewer, Wanted(series, lacking), progress)
            lacking -= found[source].readouts.keys()
    known = [name for each in found.values() for name in each.readouts]
    fogged = "; under fog, logs are left out" if any(source.viewer is not None for source in sources) else ""
    for name, key in ((plotted if series else {}) | shown).items() if sources else ():
        if name not in known:
            edit.document.fault(key, f"there is no readout {name!r}; {suggest(name, dict.fromkeys(known))}{fogged}")
    for name, tick in (text for each in found.values() for text in each.texts.items()):
        edit.document.fault(plotted[name], f"the readout {name!r} is a text at tick {tick}, and a plot needs numbers")
    _check_layers(
        edit, [matches[number] for number in dict.fromkeys(each.replay for each in sources)], layers, progress
    )
    edit.document.raise_problems()
    return {source: each.series for source, each in found.items() if each.series}


def _series_in(edit: Edit) -> Iterator[SeriesKey]:
    for shot in map(edit.shot, edit.timeline.takes):
        whole = [*shot.beside, *(each.overlay for each in shot.overlays)]
        plots = [(overlay, shot.panes[0]) for overlay in whole]
        plots += [(each.overlay, pane) for pane in shot.panes for each in pane.overlays]
        yield from ((name, plotted_span(overlay, pane.take)) for overlay, pane in plots for name in overlay.plot or ())


def _names_in(edit: Edit) -> tuple[dict[str, Key], dict[str, Key], dict[str, Key]]:
    """Return the readouts that are plotted, those that are shown, and the layers, with where each is named."""
    plotted: dict[str, Key] = {}
    shown: dict[str, Key] = {}
    layers: dict[str, Key] = {}
    for key, overlay in parts_of(edit.script, Overlay):
        plotted |= dict.fromkeys(overlay.plot or (), (*key, "plot"))
        names = [name for name in overlay.text.names if name not in BUILT_IN_NAMES] if overlay.text else []
        shown |= dict.fromkeys(names, (*key, "text"))
    for key, hud in parts_of(edit.script, Hud):
        shown |= dict.fromkeys(() if isinstance(hud.show, bool) else hud.show, key)
    for key, part in parts_of(edit.script, Appearance):
        layers |= dict.fromkeys((name for name in part.hide or () if name.casefold() != LEGEND), (*key, "hide"))
        layers |= dict.fromkeys(part.show or (), (*key, "show"))
    return plotted, shown, layers


def _check_layers(edit: Edit, matches: Sequence[Match], layers: dict[str, Key], progress: Progress) -> None:
    known = [LEGEND, *(layer for match in matches for layer in match.info.stage.hidden)]
    layers = {name: key for name, key in layers.items() if name.casefold() not in map(str.casefold, known)}
    for match in matches:
        if layers:
            known += take_inventory(match, None, Wanted(layers=layers), progress).layers
            layers = {name: key for name, key in layers.items() if name.casefold() not in map(str.casefold, known)}
    for name, key in layers.items() if matches else ():
        edit.document.fault(key, f"there is no layer {name!r}; {suggest(name, dict.fromkeys(known))}")
