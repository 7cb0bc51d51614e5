# Circles the fiercest fighting, from start to end.
shots:
  - orbit: {around: action}
