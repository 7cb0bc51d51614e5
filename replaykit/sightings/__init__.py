"""Fog of war: what one player sees, as a bit-packed stream that a small simulation of its own plays back."""
