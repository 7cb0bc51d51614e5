# Rides on the back of the leader, or the actor that goes farthest, from start to end.
shots:
  - mount: {target: hero, smoothing: 0.15s}
