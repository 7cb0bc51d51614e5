shots:
  - {name: village, duration: 2.5s, fade_in: 0.5s, orbit: {around: [0, 2, 2], radius: [30, 24], height: [15, 10], start: -35, degrees: 15}}
  - {name: behind, duration: 4s, follow: {target: {unit: 0}, distance: 6, height: 2.4}}
  - {name: running, duration: 1.6s, follow: {target: {unit: 0}, distance: 5, height: 1.4, angle: 170}}
  - {name: leap, duration: 3s, speed: 0.35, follow: {target: {unit: 0}, distance: 6.5, height: 1.4, angle: 150}}
  - {name: home, from: end - 4s, duration: 4s, fade_out: 0.5s, follow: {target: {unit: 0}, distance: 5.5, height: 1.6, angle: 190}}
