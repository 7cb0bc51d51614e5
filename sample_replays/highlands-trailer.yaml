# A 45-second trailer for highlands.rkr:
#   replaykit render highlands.rkr --camera highlands-trailer.yaml -o trailer.mp4
video: {look: dusk, hud: false}
anchors:
  slow: &slow [{at: 0.8s, speed: 1}, {at: 1.4s, speed: 0.2}, {at: 4s, speed: 0.2}, {at: 4.8s, speed: 1}]
shots:
  - name: landfall
    from: 0:00
    duration: 6s
    speed: 0.5
    fade_in: 1.5s
    path:
      - {at: 0s, position: [620, 26, 250], look_at: [0, 70, 0], fov: 44}
      - {at: 6s, position: [330, 95, 150], look_at: [0, 45, 0]}
    title: {text: Four armies. One island., at: 1.5s, duration: 4s}
  - name: the march
    from: 0:02
    duration: 4s
    transition: {dissolve: 0.6s}
    follow: {target: {unit: 17}, distance: 11, height: 3, angle: 140}
    shake: 0.25
  - name: first clash
    from: 0:18.5
    duration: 4.5s
    orbit: {around: action, zoom: 1.4, pitch: -16, start: 150, degrees: 24}
    shake: {blasts: 1}
  - name: airstrike
    from: 0:25.8
    duration: 6s
    speed: *slow
    sound: stretched
    orbit: {around: [-76, 7, -158], radius: [58, 46], height: 12, start: 222, degrees: 40}
    shake: {blasts: 1.5}
  - name: the front
    from: 1:00
    duration: 4s
    look: night
    transition: {fade: 0.8s}
    orbit: {around: [-65, 7, -154], radius: [34, 28], height: 7, start: 250, degrees: -25}
  - name: frozen
    from: 1:16.8
    duration: 4.5s
    speed: 0
    look: night
    orbit: {around: [-80, 7, -155], radius: 62, height: [14, 26], start: 200, degrees: 75, ease: in_out}
  - name: the plateau
    from: 1:30.7
    duration: 5s
    speed: *slow
    look: night
    orbit: {around: [14, 22, 30], radius: [56, 48], height: 15, start: -14, degrees: 30}
    shake: {blasts: 1}
  - name: the whole war
    duration: 7s
    speed: 3
    look: night
    transition: {glide: 3s}
    orbit: {around: all, pitch: -24, start: 20, degrees: 25, zoom: [1.1, 0.95]}
  - name: end card
    duration: 4s
    transition: {dissolve: 1s}
    card: "#07061a"
    title:
      - {text: SKIRMISH, size: 0.13}
      - {text: filmed with replaykit from 63 KB of replay, place: bottom, size: 0.032, color: "#8fa0c8", at: 1s}
    fade_out: 1s
