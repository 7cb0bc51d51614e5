"""The first pass over a match: the scale of its world, its cues, and where its targets go."""
