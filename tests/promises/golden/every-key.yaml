video: {size: 640x360, fps: 2, quality: standard, look: day, hud: true, view: all, shutter: 90, aperture: 2}
audio:
  volume: 80%
  ambience: 0.5
  music: {file: note.flac, volume: 0.6, from: 0.05s, at: 1s, fade_in: 1s, fade_out: 2s, loop: true}
anchors:
  low: &low {around: action, pitch: -25, ease: in_out}
shots:
  - name: opening
    from: 0:10
    duration: 2s
    fade_in: 0.5s
    orbit: {<<: *low, zoom: [1, 2], start: 30, degrees: 90, fov: 50}
    title: {text: One, at: 0.2s, duration: 1s, place: top_left, size: 0.05, color: "#ffd040"}
  - from: tick 200
    to: 21
    speed: 0.5
    transition: {dissolve: 0.5s}
    sound: stretched
    volume: 0.5
    path:
      constant_speed: true
      ease: out
      within: all
      keys:
        - {at: 0s, position: [-1, 0.9, 1.5], look_at: all, fov: 40}
        - {at: 2s, position: [1, 0.9, 0.6], yaw: 200, pitch: -30, roll: 5, turns: 1, ease: in}
  - from: 50%
    duration: 2s
    speed: [{at: 0s, speed: 1}, {at: 1s, speed: -1}]
    transition: {glide: 1s}
    follow: {target: {unit: 3}, distance: [12, 20], height: 6, angle: 40}
    shake: {amount: 0.2, blasts: 1, seed: 3}
    focus: {team: Blue}
    roll: -4
  - {from: end - 8s, duration: 1s, transition: {fade: 0.5s}, overview: {of: {team: 0}, yaw: 90}, view: Red, look: night}
  - {from: peak, duration: 1s, speed: 0, transition: cut, fixed: {position: [0, 200, 200], look_at: [0, 0, 0]}, hud: no}
  - {duration: 1s, orbit: {around: [0, 20, 0], radius: 90, height: 60}}
  - {duration: 1s, card: {color: navy}, title: The end, fade_out: 0.5s}
