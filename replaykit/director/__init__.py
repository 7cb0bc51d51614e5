"""The director: it has seen the whole match, and writes a camera script for it."""
