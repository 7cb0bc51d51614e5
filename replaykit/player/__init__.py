"""The window. Only `window`, `overlay` and `speaker` know pygame; the rest is plain values and files."""
