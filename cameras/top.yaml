# Shows the whole map from straight above, with no perspective, from start to end.
shots:
  - top: {of: map}
