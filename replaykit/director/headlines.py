"""What the director's titles say."""

from typing import Literal

Event = Literal["lead", "move", "pull away", "win"]

# After a name, and before one that may be plural, which a verb would have to agree with.
_WORDS: dict[Event, tuple[str, str]] = {
    "lead": ("takes the lead", "In the lead"),
    "move": ("makes its move", "The turning point"),
    "pull away": ("pulls away", "Pulling away"),
    "win": ("wins", "Winner"),
}


def headline(name: str, event: Event) -> str:
    """Return "" where there is no name."""
    verb, label = _WORDS[event]
    if not name.strip():
        return ""
    return f"{label}: {name}" if name.endswith("s") and not name.endswith("ss") else f"{name} {verb}"
