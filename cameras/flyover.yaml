# Comes in low, sweeps across the whole field, and climbs away. It lasts 16 seconds.
shots:
  - from: 20%
    duration: 16s
    path:
      within: all    # positions count the field's radii from its centre
      up: y          # whichever way is up in the game
      ease: in_out
      keys:
        - {at: 0s, position: [-1.1, 0.25, 1.9], look_at: all, fov: 50}
        - {at: 6s, position: [-0.35, 0.3, 0.9], look_at: action}
        - {at: 11s, position: [0.5, 0.4, 0.6], look_at: action}
        - {at: 16s, position: [1.5, 1.0, 1.2], look_at: all}
