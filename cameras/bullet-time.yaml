# Slows almost to a stop on the match's strongest moment, and swings round it. It lasts 10 seconds.
shots:
  - from: peak - 1.5s
    duration: 10s
    speed: [{at: 1.2s, speed: 1}, {at: 2.2s, speed: 0.03}, {at: 7.5s, speed: 0.03}, {at: 9s, speed: 1}]
    sound: stretched
    orbit: {around: action, degrees: 150, zoom: [1.1, 1.7], pitch: [-26, -14], ease: in_out}
    hud: false
