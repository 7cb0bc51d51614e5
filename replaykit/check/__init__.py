"""Proof that a replay still plays the same."""
