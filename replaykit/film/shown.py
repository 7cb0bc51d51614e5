"""A pane as one frame has it."""

from collections.abc import Sequence
from typing import NamedTuple

from replaykit.assets.looks import is_light
from replaykit.camera.panes import OverlayPlan, PanePlan
from replaykit.camera.script_rigs import Card
from replaykit.core.options import Box
from replaykit.film.theme import DARK, LIGHT, Theme
from replaykit.scene.color import luminance
from replaykit.scene.frame import Frame


def card_theme(card: Card) -> Theme:
    return LIGHT if luminance(card.color) > 200 and not card.image else DARK


class ShownPane(NamedTuple):
    """A pane in its box, with the frame that it shows and those of its ghosts."""

    pane: PanePlan
    box: Box
    frame: Frame
    ghosts: Sequence[Frame] = ()

    @property
    def theme(self) -> Theme:
        shot = self.pane.take.shot
        if shot.card:
            return card_theme(shot.card)
        look = shot.look if self.pane.is_3d else "day"
        return LIGHT if is_light(self.frame.world.stage, look, shot.background) else DARK


class ShownOverlay(NamedTuple):
    """An overlay, the box that it is placed in, and the panes whose readouts it shows."""

    plan: OverlayPlan
    box: Box
    panes: Sequence[ShownPane]

    @property
    def theme(self) -> Theme:
        return self.panes[0].theme
