"""From a replay and a replay time to a `Frame`."""
