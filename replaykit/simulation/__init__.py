"""What a simulation must offer, how one is found, and the handle through which the kit calls it."""
