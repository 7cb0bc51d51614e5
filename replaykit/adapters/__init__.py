"""Simulations that were not written for replaykit, or that run in another process."""
