# The whole board from above, with the scores beside it.
video: {hud: {place: top_left}}
shots:
  - top: {of: map, zoom: 1.06}
