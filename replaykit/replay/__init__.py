"""The replay file, and recording and playing it."""
