shots:
  - {name: village, duration: 2.5s, fade_in: 0.5s, orbit: {around: [0, 2, 2], radius: [30, 24], height: [15, 10], start: -35, degrees: 15}}
  - {name: behind, duration: 4s, chase: {unit: Pip}}
  - {name: running, duration: 1.6s, chase: {target: {unit: Pip}, angle: [175, 155]}, target_at: [0.6, 0.55]}
  - {name: leap, duration: 3s, speed: 0.35, chase: {target: {unit: Pip}, angle: 120, pitch: -8, smoothing: 1s}}
  - {name: home, from: end - 4s, duration: 4s, fade_out: 0.5s, chase: {target: {unit: Pip}, angle: 170, pitch: -10, zoom: [0.8, 1.2]}}
