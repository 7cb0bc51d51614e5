# The whole board, with the scores beside it and both players' kore plotted.
video: {hud: {place: top_left}}
shots:
  - top: {of: map, zoom: 1.06}
