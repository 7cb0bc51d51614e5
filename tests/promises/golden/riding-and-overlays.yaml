video:
  size: 640x360
  fps: 2
  names: true
  trails: {of: {team: Teal}, length: 1s, width: 6, color: gold}
  hide: []
  show: []
  hud: {show: [pace, mood], place: bottom, size: 0.05, clock: true, tick: false}
  overlays:
    - {captions: captions.srt}
audio:
  music: [{file: note.flac, loop: true}, {file: note.flac, at: 1s, volume: 0.5}]
shots:
  - from: 0
    duration: 1s
    top: {of: all, span: 9, zoom: [1, 1.5], yaw: 20, ease: in_out}
    background: white
    overlays:
      - {plot: [pace], place: bottom_left, title: Pace, limits: [0, 5], span: shot, beside: false, size: 0.3}
      - {text: "Mood {mood}", place: top_left, color: "#203040"}
      - {image: check.png, place: top_right, size: 0.1}
      - {camera: {overview: all, look: night}, place: bottom_right}
  - duration: 1s
    chase: {target: {unit: Ann}, distance: [5, 6], height: 2, angle: 10, look_ahead: 0.2, smoothing: 0.1, fov: 60}
    target_at: [0.35, 0.6]
    ghosts: [{replay: baked.rkr, name: Before, color: orange, opacity: 0.4}]
  - duration: 1s
    mount: {target: leader, offset: [0.3, 0, 1.6], yaw: 15, pitch: -10, fov: 80, smoothing: 0.1}
  - {from: 1, duration: 1s, fixed: {position: [5, -7, 4], look_at: {units: [Ann, 5]}, fill: 0.5}}
  - from: 1
    duration: 1s
    path: {up: y, keys: [{at: 0s, position: [6, 3, 0], look_at: all}, {at: 1s, position: [0, 3, 6], look_at: all}]}
  - from: 2
    duration: 1s
    split: [{orbit: {unit: Ann}, title: Left}, {replay: baked.rkr, from: 0, speed: 2, follow: {target: leader}, hud: false}]
