"""The vocabulary: matches, simulations, scenes, values and errors."""
