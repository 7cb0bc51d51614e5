// Light is worked out at the corners of each facet, which leaves little to do for each pixel. The PATCHES of a large
// terrain are lit for each pixel.

#include "frame.glsl"
#include "light.glsl"
#include "shadow.glsl"
#include "patch.glsl"

#ifdef PATCHES
#define PASSED
#define PASSED_COLOR
#else
#define PASSED VARYING
#define PASSED_COLOR centroid VARYING
#endif

PASSED_COLOR vec4 lit;  // in full sun, and how much darker it would be in shadow
#if FINISH
PASSED_COLOR vec4 dark;  // in shadow, and how much of the sun gets past the hills
PASSED_COLOR vec3 line;  // what a grid line adds
PASSED vec2 cells;
#endif
#if FOGGED || PATTERNED || defined(PATCHES)
VARYING vec3 world;
#endif

#if defined(VERTEX) != defined(PATCHES)
void light_up(vec3 place, vec3 albedo, float sunshine, float openness, float facing) {
#if BACKDROP && !HILLY
    vec3 fill = HORIZON * (PATTERNED == 1 ? 0.085 : 0.23), sun = HORIZON - fill;
#elif !HILLY && !GRID_LINES
    // It is lit as scenery is, so that the two join.
    const vec3 UP = vec3(0.0, 1.0, 0.0);
    vec3 fill = albedo * (fill_light(UP, 0.0) + firelight(place, UP)), sun = albedo * sun_light(UP);
#else
    // Sky light comes mostly from the sun's side, which keeps facets apart in the shade too.
    vec3 fill = albedo * SKY_LIGHT * openness * (0.85 + 0.4 * facing);
    fill += (0.5 * albedo + 0.09) * firelight(place, vec3(0.0, 1.0, 0.0));
    vec3 sun = albedo * SUN_LIGHT * max(facing, 0.0);
#endif
#if FINISH
    lit.rgb = display(through_air(fill + sun, place));
    dark = vec4(display(through_air(fill, place)), sunshine);
    lit.a = min(1.0 - dark.g / (lit.g + 1e-4), 0.5);
    vec3 mean = fill + sun * sunshine;
    vec3 glow = mix(GRID_GLOW, PEAK_GLOW, saturate((place.y - GROUND_LEVEL) / (0.14 * WORLD_RADIUS) - 0.2));
    line = display(through_air(mean * GRID_TINT + glow, place)) - display(through_air(mean, place));
    cells = (place.xz - GRID.yz) / GRID.x;
#else
    lit = vec4(display(through_air(fill + sun * smoothstep(0.15, 0.85, sunshine), place)), 0.0);
#endif
}
#endif

#if defined(VERTEX) && defined(PATCHES)
void main() {
    world = patch_point();
    share_frame();
    share_shadows(world, vec3(0.0));
    gl_Position = project(world);
}
#elif defined(VERTEX)
in vec3 position, albedo;
in float sunshine, openness, facing;

void main() {
    light_up(position, albedo, sunshine, openness, facing);
#if FOGGED || PATTERNED
    world = position;
#endif
    share_frame();
    share_shadows(position, vec3(0.0));
    gl_Position = project(position);
}
#else

#if FINISH
// How much of a pixel the grid's lines cover. A line thinner than a pixel fades instead of breaking up, and
// lines too close together to tell apart become their mean, so nothing shimmers.
float grid_lines() {
    const float WIDTH = 0.012;
    vec2 footprint = fwidth(cells), sharpness = 1.0 / (1.1 * footprint + 0.3 * WIDTH);
    vec2 lines = max(1.0 - (0.5 - abs(fract(cells) - 0.5)) * sharpness, 0.0) * min(0.25 + WIDTH * sharpness, 1.0);
    lines = mix(lines, vec2(0.06), clamp(footprint * 5.0 - 0.6, 0.0, 1.0));
    return max(lines.x, lines.y);
}
#endif

#if PATTERNED
uniform sampler2D floor_map;

// Toward the horizon the floor's texture gives way to the backdrop, or to its own mean colour.
vec3 patterned(vec3 shown) {
    vec3 offset = world - eye, texel = texture(floor_map, world.xz / FLOOR_TILE, TEXTURE_BIAS - 0.5).rgb;
    float reach = 9.0 * abs(offset.y) + 20.0 * ACTOR_SIZE, far = dot(offset.xz, offset.xz) / (reach * reach);
    return shown * mix(vec3(1.0), BACKDROP == 1 ? texel : texel / pow(FLOOR, vec3(1.0 / 2.2)), 1.0 / (1.0 + far * (0.5 + 2.0 * far)));
}
#else
#define patterned(shown) (shown)
#endif

void main() {
#ifdef PATCHES
    vec2 at = world.xz * FIELD_WINDOW.xy + FIELD_WINDOW.zw;
    vec4 color = texture(land_colors, at), light = texture(land_light, at);
    light_up(world, to_linear(color.rgb), light.y, color.a, 2.0 * light.x - 1.0);
#endif
#if FINISH
    float sun = saturate(2.0 * dark.a - 0.5) * unshadowed(vec3(0.0));
    vec3 shown = through_fog(patterned(mix(dark.rgb, lit.rgb, sun)) + (GRID_LINES == 1 ? line * grid_lines() : vec3(0.0)), world.xz);
    write_solid(vec4(BACKDROP == 1 && PATTERNED == 0 ? shown : dithered(shown), lit.a * sun));
#else
    write_solid(vec4(through_fog(patterned(lit.rgb), world.xz), 0.0));
#endif
}
#endif
