"""Hunts for the faults of a game, and shrinks the matches that show them."""
