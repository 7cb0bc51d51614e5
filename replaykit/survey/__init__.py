"""The first pass over a match, and the scene at any replay time."""
