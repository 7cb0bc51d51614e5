"""The measures that all sound shares."""

RATE = 48_000
MAX_SOUND_SECONDS = 10
"""Of one of a game's own sounds."""
