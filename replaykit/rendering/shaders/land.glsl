// Light is worked out at the corners of each facet, which leaves little to do for each pixel.

#include "frame.glsl"

VARYING vec4 lit;  // in full sun, and how much darker it would be in shadow
#if FINISH
VARYING vec4 dark;  // in shadow, and how much of the sun gets past the hills
VARYING vec3 line;  // what a grid line adds
VARYING vec2 cells;
#endif
#if SHADOW_MAPPED || FOGGED
VARYING vec3 world;
#endif

#ifdef VERTEX
in vec3 position, albedo;
in float sunshine, openness, facing;

void main() {
    // Sky light comes mostly from the sun's side, which keeps facets apart in the shade too.
    vec3 fill = albedo * SKY_LIGHT * openness * (0.85 + 0.4 * facing);
    fill += (0.5 * albedo + 0.09) * firelight(position, vec3(0.0, 1.0, 0.0));
    vec3 sun = albedo * SUN_LIGHT * max(facing, 0.0);
#if FINISH
    lit.rgb = display(through_air(fill + sun, position));
    dark = vec4(display(through_air(fill, position)), sunshine);
    lit.a = min(1.0 - dark.g / (lit.g + 1e-4), 0.5);
    vec3 mean = fill + sun * sunshine;
    vec3 glow = mix(GRID_GLOW, PEAK_GLOW, saturate((position.y - GROUND_LEVEL) / (0.14 * WORLD_RADIUS) - 0.2));
    line = display(through_air(mean * GRID_TINT + glow, position)) - display(through_air(mean, position));
    cells = (position.xz - GRID.yz) / GRID.x;
#else
    lit.rgb = display(through_air(fill + sun * smoothstep(0.15, 0.85, sunshine), position));
#endif
#if SHADOW_MAPPED || FOGGED
    world = position;
#endif
    gl_Position = project(position);
}
#elif FINISH

// How much of a pixel the grid's lines cover. A line thinner than a pixel fades instead of breaking up, and
// lines too close together to tell apart become their mean, so nothing shimmers.
float grid_lines() {
    const float WIDTH = 0.012;
    vec2 footprint = fwidth(cells), sharpness = 1.0 / (1.1 * footprint + 0.3 * WIDTH);
    vec2 lines = max(1.0 - (0.5 - abs(fract(cells) - 0.5)) * sharpness, 0.0) * min(0.25 + WIDTH * sharpness, 1.0);
    lines = mix(lines, vec2(0.06), clamp(footprint * 5.0 - 0.6, 0.0, 1.0));
    return max(lines.x, lines.y);
}

void main() {
    float sun = saturate(2.0 * dark.a - 0.5);
#if SHADOW_MAPPED
    sun *= unshadowed(world);
#endif
    pixel = vec4(dithered(through_fog(mix(dark.rgb, lit.rgb, sun) + line * grid_lines(), world.xz)), lit.a * sun);
}
#else

void main() { pixel = vec4(through_fog(lit.rgb, world.xz), 0.0); }
#endif
