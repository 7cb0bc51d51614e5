// Everything that glows in the air is a streak: a soft capsule with a hot core, turned toward the eye.

#include "frame.glsl"

VARYING vec2 place;       // from the streak's middle, in radii
flat VARYING vec4 tint;   // colour and opacity
flat VARYING vec3 shape;  // half its length in radii, how white its core is, and how much its tail fades

#ifdef VERTEX
#include "cue.glsl"

struct Streak { vec3 tail, head; float radius; vec3 color; float opacity, heat, taper; };

const vec3 EMBER = vec3(1.0, 0.62, 0.2);

#if defined(BOLT)
Streak streak() {
    float span = length(end - position) + 1e-6;
    float head = age / duration;
    float tail = head - min(3.0 * ACTOR_SIZE / span, 0.6);
    float radius = 0.1 * ACTOR_SIZE * sqrt(strength);
    return Streak(mix(position, end, saturate(tail)), mix(position, end, saturate(head)), radius, color, 1.0 - life(), 0.9, 0.75);
}
#elif defined(MUZZLE)
Streak streak() {
    float fade = saturate(1.0 - age / min(duration, 0.08));
    vec3 tip = position + normalize(end - position + 1e-6) * 0.2 * ACTOR_SIZE;
    return Streak(position, tip, 0.22 * ACTOR_SIZE * sqrt(fade), color, fade, 1.0, 0.0);
}
#elif defined(GRENADE)
vec3 arc(float t) {
    t = saturate(t);
    return mix(position, end, t) + UP * (1.2 * length(end - position) * t * (1.0 - t));
}
Streak streak() {
    float t = age / duration, step = 0.045 * max(part - 1.0, 0.0);
    if (part == 0.0) return Streak(arc(t), arc(t), 0.24 * ACTOR_SIZE, color, 1.0, 1.0, 0.0);
    float fade = 1.0 - part / 8.0;
    return Streak(arc(t - step - 0.045), arc(t - step), 0.09 * ACTOR_SIZE * fade, mix(color, EMBER, 0.5), 0.6 * fade, 0.3, 0.0);
}
#elif defined(SPARKS)
Streak streak() {
    vec3 way = scatter(-0.1, 0.9) * ACTOR_SIZE * sqrt(strength) * (0.4 + 0.6 * chance(0.0).x);
    float t = life();
    return Streak(position + way * t * t, position + way * burst(t), 0.04 * ACTOR_SIZE, mix(color, EMBER, 0.7), 1.0 - t, 1.0, 0.6);
}
#elif defined(FLASH)
Streak streak() {
    float radius = blast_radius();
    if (part == 0.0) {
        vec3 centre = position + UP * 0.25 * radius;
        return Streak(centre, centre, radius * (0.7 + 0.9 * burst(age / 0.2)) * step(age, 0.3), EMBER, square(saturate(1.0 - age / 0.3)), 1.4, 0.0);
    }
    vec3 way = scatter(0.2, 0.95) * radius * (1.2 + 1.2 * chance(0.0).x);
    float t = life(), before = max(t - 0.07, 0.0);
    vec3 head = position + way * burst(0.6 * t) - UP * 0.8 * radius * t * t;
    vec3 tail = position + way * burst(0.6 * before) - UP * 0.8 * radius * before * before;
    return Streak(tail, head, 0.03 * radius, EMBER, 1.0 - t * t, 1.0 - t, 0.8);
}
#elif defined(SOUL)
Streak streak() {
    float t = life();
    vec2 sway = wave(vec4(0.8 * t + seed) + vec4(0.0, 0.25, 0.0, 0.0)).xy * 0.2 * t;
    vec3 head = position + ACTOR_SIZE * vec3(sway.x, 0.6 + t * (2.0 + 2.5 * t), sway.y);
    float opacity = 0.75 * saturate(t * 10.0) * (1.0 - t);
    return Streak(head - UP * ACTOR_SIZE * (0.15 + 0.5 * t), head, 0.15 * ACTOR_SIZE, mix(color, vec3(1.0), 0.25), opacity, 0.8, 0.9);
}
#elif defined(SPAWN)
Streak streak() {
    float t = life();
    return Streak(position + UP * 2.6 * ACTOR_SIZE * (1.0 - 0.6 * t), position, 0.3 * ACTOR_SIZE * (1.0 - t), color, 0.8 * (1.0 - t), 0.8, 1.0);
}
#elif defined(BEACON)
Streak streak() {
    float t = life();
    return Streak(end + UP * 8.0 * ACTOR_SIZE * burst(t), end, 0.25 * ACTOR_SIZE, color, 0.8 * (1.0 - t * t), 0.7, 1.0);
}
#elif defined(PILLAR)
Streak streak() {
    float t = life(), height = 40.0 * ACTOR_SIZE * burst(t);
    if (part == 0.0) return Streak(position + UP * height, position, 1.8 * ACTOR_SIZE * (1.0 - t), color, 1.0 - t * t, 1.0, 1.0);
    vec3 head = position + scatter(0.0, 0.0) * 4.0 * ACTOR_SIZE + UP * height * (0.15 + 0.45 * chance(0.0).x) * (0.3 + t);
    return Streak(head - UP * 3.0 * ACTOR_SIZE, head, 0.2 * ACTOR_SIZE, color, 1.0 - t, 0.8, 1.0);
}
#endif

void main() {
    Streak it = streak();
    vec3 middle = 0.5 * (it.tail + it.head);
    vec3 ray = normalize(middle - eye);
    vec3 half_way = 0.5 * (it.head - it.tail);
    vec3 seen = half_way - ray * dot(half_way, ray) + right * 1e-4 * ACTOR_SIZE;
    vec3 along = normalize(seen);
    // Thinner than a pixel and a half it would sparkle, so it gets fainter instead.
    float radius = max(it.radius, 1.5 / pixels_per_metre(middle));
    // One that brushes the lens would fill the picture, so it fades first.
    float opacity = it.opacity * presence() * sqrt(sqrt(it.radius / radius)) * saturate(dot(middle - eye, forward) / (2.0 * ACTOR_SIZE) - 0.6);
    shape = vec3(length(seen) / radius, it.heat * sqrt(it.radius / radius), it.taper);
    place = corner.xy * vec2(shape.x + 1.0, 1.0);
    tint = vec4(it.color / max(max(it.color.r, it.color.g), max(it.color.b, 0.2)), opacity);
    vec3 world = middle + half_way * corner.x + (along * corner.x + cross(ray, along) * corner.y) * radius;
    gl_Position = opacity > 0.004 ? project_nearer(world, it.radius) : vec4(0.0, 0.0, 2.0, 1.0);
}
#else

void main() {
    vec2 offset = vec2(max(abs(place.x) - shape.x, 0.0), place.y);
    float body = square(saturate(1.0 - dot(offset, offset)));
    body *= 1.0 - shape.z * saturate(0.5 - 0.5 * place.x / (shape.x + 0.5));
    write_over(vec4(mix(tint.rgb, vec3(1.0), saturate(shape.y * square(square(body)))), 1.0) * saturate(1.3 * body) * tint.a);
}
#endif
