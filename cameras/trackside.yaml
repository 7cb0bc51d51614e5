# Stands in a high place, and zooms to hold the leader, or the actor that goes farthest, from start to end.
shots:
  - path:
      within: map    # positions count the map's radii from its centre
      up: y          # whichever way is up in the game
      keys:
        - {at: 0s, position: [0.3, 0.7, 0.8], look_at: hero, fill: 0.2}
