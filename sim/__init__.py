"""Skirmish, the reference game."""
