"""From a `Frame` and a camera to pixels. It knows nothing of replays or simulations."""
