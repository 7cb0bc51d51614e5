# Rides low beside the fighting, like a hand-held camera, from start to end.
shots:
  - follow: {target: action, zoom: 1.5, pitch: -14}
    shake: {amount: 0.25, blasts: 1}
