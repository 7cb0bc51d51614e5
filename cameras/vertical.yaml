# Circles the fiercest fighting from high up, for a phone's screen, from start to end.
video: {size: vertical}
shots:
  - orbit: {around: action, zoom: 1.5, pitch: -36}
