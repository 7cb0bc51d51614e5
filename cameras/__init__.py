"""Ready-made camera scripts, which `--camera NAME` finds."""
