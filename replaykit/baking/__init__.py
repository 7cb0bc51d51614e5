"""What a film needs of a match, as plain data that a replay can hold. docs/baking.md specifies it."""
