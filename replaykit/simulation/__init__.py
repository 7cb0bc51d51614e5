"""What a simulation must offer, how one is found, and the handle through which replaykit calls it."""
