# Keeps everyone in view, from start to end.
shots:
  - overview: {of: all}
