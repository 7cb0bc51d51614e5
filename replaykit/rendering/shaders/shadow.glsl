// Looks shadows up. The map holds four ever larger windows on the world, as the sun sees it; shadow_map.py fills it.

#if defined(SHADOWED) || defined(CASTER)
layout(std140) uniform Shadows {
    mat4 sun_space;  // from the world to metres across the sun's rays, and along them
    // A column for each of these, and in it a number for each window: where the square in which it is used lies, and
    // the scale and the shifts from the sun's space to the map.
    vec4 middles_x, middles_y, scales, shifts_x, shifts_y, shifts_z;
};

// A window is this many times deeper than the map is wide, and this much of the map's width is used each way.
const float WINDOW_DEPTH = 32.0, WINDOW_REACH = 0.21;

vec3 to_sun_space(vec3 world) { return (sun_space * vec4(world, 1.0)).xyz; }
#endif

#ifdef SHADOWED
uniform sampler2DShadow shadow_map;

VARYING vec3 sun_place;
flat VARYING vec4 shared_middles_x, shared_middles_y, shared_scales, shared_shifts_x, shared_shifts_y, shared_shifts_z;

#ifdef VERTEX
// Lets the pixels of a surface call unshadowed(sun_place, ...). As share_frame(), it saves them reading uniforms.
void share_shadows(vec3 world) {
    sun_place = to_sun_space(world);
    shared_middles_x = middles_x; shared_middles_y = middles_y; shared_scales = scales;
    shared_shifts_x = shifts_x; shared_shifts_y = shifts_y; shared_shifts_z = shifts_z;
}
#endif

float of_window(vec4 numbers, vec4 room) { return room.x > 0.0 ? numbers.x : room.y > 0.0 ? numbers.y : room.z > 0.0 ? numbers.z : numbers.w; }

// How much of the sun reaches a place in the sun's space. `facing` is 0 for the ground, which is not in the map.
float unshadowed(vec3 place, vec3 facing) {
#if SHADOW_TAPS == 0 && defined(FRAGMENT)
    // A software driver shades pixels in squares of four. Each takes one of the four taps, and they share them.
    vec2 side = 2.0 * fract(0.5 * gl_FragCoord.xy) - 1.0;
#ifdef STIPPLED
    // A stipple evens out only if all four are taken round one point.
    place -= side.x * dFdx(place) + side.y * dFdy(place);
#endif
#endif
    vec4 room = WINDOW_REACH - max(abs(place.x - shared_middles_x), abs(place.y - shared_middles_y)) * shared_scales;
    // A surface would shadow itself within the filter's reach, so look from that far above it.
    vec3 turned = vec3(dot(facing, SUN_ACROSS), dot(facing, cross(SUN, SUN_ACROSS)), -dot(facing, SUN));
    place = place * of_window(shared_scales, room) + turned * SHADOW_TEXEL * (0.5 + 1.6 * length(turned.xy));
    place = vec3(place.xy, place.z / WINDOW_DEPTH) + vec3(of_window(shared_shifts_x, room), of_window(shared_shifts_y, room), of_window(shared_shifts_z, room));
#if SHADOW_TAPS == 1 || defined(VERTEX)
    float sun = textureLod(shadow_map, place, 0.0);
#elif SHADOW_TAPS == 4
    const vec3 A = vec3(0.5, 0.5, 0.0) * SHADOW_TEXEL, B = vec3(0.5, -0.5, 0.0) * SHADOW_TEXEL;
    float sun = 0.25 * (textureLod(shadow_map, place + A, 0.0) + textureLod(shadow_map, place - A, 0.0) + textureLod(shadow_map, place + B, 0.0) + textureLod(shadow_map, place - B, 0.0));
#else
    float sun = textureLod(shadow_map, place + vec3(side * SHADOW_TEXEL, 0.0), 0.0);
    sun -= side.x * dFdx(sun);
    sun -= side.y * dFdy(sun);
#endif
    // Shadows fade out toward the rim of the last window.
    return mix(1.0, sun, saturate(of_window(vec4(1.0, 1.0, 1.0, room.w / (0.15 * WINDOW_REACH)), room)));
}
#else
#define share_shadows(world)
#define unshadowed(place, facing) 1.0
#endif
