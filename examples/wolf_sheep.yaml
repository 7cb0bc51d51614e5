# The meadow from above, a frame for each step, with its populations plotted under it.
video: {fps: 10, hud: {place: top_left}, overlays: [{plot: [Wolves, Sheep], beside: true}]}
shots:
  - top: map
