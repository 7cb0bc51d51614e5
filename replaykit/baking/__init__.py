"""What a film needs of a match, as plain data that a replay can hold. docs/baked-format.md specifies it."""
