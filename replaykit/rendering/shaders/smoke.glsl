// Soft puffs that climb from an explosion, lit from below while it burns.

#include "frame.glsl"

VARYING vec2 place;
centroid VARYING vec3 lit;
flat VARYING vec2 puff;  // its opacity, and the phase of its lumps

#ifdef VERTEX
#include "cue.glsl"

void main() {
    float t = life(), radius = blast_radius();
    vec3 luck = chance(0.3);
    vec3 centre = position + radius * (scatter(0.2, 0.8) * 0.5 * burst(t) + vec3(0.5 * t, 0.25 + (0.5 + 0.33 * part) * sqrt(t), 0.2 * t));
    float size = radius * (0.3 + 0.18 * luck.y) * (0.55 + 0.7 * sqrt(t));
    // Smoke that is about to swallow the camera clears, which saves both the view and the time to draw it.
    float clear = saturate(dot(centre - eye, forward) / (2.0 * size) - 1.0);
    puff = vec2(0.75 * saturate(age * 2.2 - 0.7) * (1.0 - t) * (1.0 - t * t) * clear, luck.z + 0.3 * t);
    place = corner.xy;
    vec3 outward = right * corner.x + up * corner.y;
    vec3 light = SKY_LIGHT + SUN_LIGHT * (0.25 + 0.17 * dot(outward, SUN)) + 0.5 * firelight(centre + 0.5 * size * outward, -UP);
    lit = display(through_air(SMOKE * (0.2 + 0.7 * t) * light, centre));
    gl_Position = puff.x > 0.004 ? project_nearer(centre + outward * size, 0.4 * size) : vec4(0.0, 0.0, 2.0, 1.0);
}
#else

void main() {
    vec4 lumps = wave(place.x * vec4(0.7, -0.4, 1.3, 0.2) + place.y * vec4(0.3, 0.8, -0.6, 1.5) + puff.y * vec4(3.0, -2.0, 5.0, 1.0));
    float inside = saturate(1.0 - dot(place, place));
    write_over(vec4(lit, 1.0) * puff.x * smoothstep(0.05, 0.6, inside * (0.8 + dot(lumps, vec4(0.14, 0.14, 0.07, 0.07)))));
}
#endif
