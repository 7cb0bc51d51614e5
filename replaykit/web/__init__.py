"""A match as a web page. Python prepares all that it can, and the player in `player/` draws it."""
