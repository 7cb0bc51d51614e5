#include "frame.glsl"

VARYING vec3 world;
VARYING vec4 fill;        // light other than the sun's, and how much of the sun gets past the hills
flat VARYING vec4 facet;  // its colour, and how squarely it faces the sun

#ifdef VERTEX
in vec3 position, normal, albedo;
in float sunshine, openness;

void main() {
    world = position;
    fill = vec4(SKY_LIGHT * openness + firelight(position, vec3(0.0, 1.0, 0.0)), sunshine);
    // Sky light comes mostly from the sun's side, which keeps facets apart in the shade too.
    float facing = dot(normal, SUN);
    facet = vec4(albedo * (0.9 + 0.3 * facing), max(facing, 0.0));
    gl_Position = project(position);
}
#else
#include "grid.glsl"

void main() {
    float sun = facet.a * smoothstep(0.15, 0.85, fill.a);
#if SHADOW_MAPPED
    sun *= unshadowed(world);
#endif
    vec3 light = fill.rgb + SUN_LIGHT * sun;
    float line = grid_lines(world.xz);
    vec3 color = facet.rgb * light * (1.0 + (GRID_TINT - 1.0) * line) + GRID_GLOW * line;
    float shade = 0.5 * SUN_LIGHT.g * sun / light.g;
    pixel = vec4(dithered(display(through_air(color, world))), shade * (0.8 + 0.4 * shade));
}
#endif
