"""What there is to draw, as plain values. Nothing here knows of GL or of replays."""
