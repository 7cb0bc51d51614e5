"""Skirmish, replaykit's reference game: armies of little soldiers fight over an island's spawn points."""

from .game import Skirmish

__all__ = ["Skirmish"]
