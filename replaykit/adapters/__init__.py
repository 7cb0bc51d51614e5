"""Simulations that were not written for the kit, or that run in another process."""
