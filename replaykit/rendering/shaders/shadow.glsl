// Looks shadows up. The map holds four ever larger windows on the world, as the sun sees it; shadow_map.py fills it.

#if defined(SHADOWED) || defined(CASTER)
layout(std140) uniform Shadows {
    mat4 sun_space;  // from the world to metres across the sun's rays, and along them
    // Each has a number for each window: where the square in which it is used lies, and the scale and the shifts from
    // the sun's space to the map.
    vec4 middles_x, middles_y, scales, shifts_x, shifts_y, shifts_z;
};
uniform int window_number;

// A window is this many times deeper than the map is wide, and this much of the map's width is used each way.
const float WINDOW_DEPTH = 32.0, WINDOW_REACH = 0.21;

vec3 to_sun_space(vec3 world) { return (sun_space * vec4(world, 1.0)).xyz; }

// A surface would shadow itself within the filter's reach, so it is looked up from that far above.
// `facing` is 0 for the ground, which is not in the map.
vec3 to_map(vec3 place, vec3 facing, float scale, vec3 shift) {
    vec3 turned = vec3(dot(facing, SUN_ACROSS), dot(facing, cross(SUN_ACROSS, SUN)), -dot(facing, SUN));
    float grazing = dot(turned.xy, turned.xy);
    // Where the sun grazes a rounded surface, its facets slope more than its normals do.
    place = place * scale + SHADOW_TEXEL * (turned * (0.5 + 1.6 * sqrt(grazing)) - vec3(0.0, 0.0, 5.0 * square(square(square(grazing)))));
    return vec3(place.xy, place.z / WINDOW_DEPTH) + shift;
}

vec3 in_window(vec3 place, vec3 facing, int number) {
    return to_map(place, facing, scales[number], vec3(shifts_x[number], shifts_y[number], shifts_z[number]));
}
#endif

#ifdef SHADOWED
uniform sampler2DShadow shadow_map;

float filtered(vec3 place) {
#if SHADOW_TAPS == 1 || defined(VERTEX)
    return textureLod(shadow_map, place, 0.0);
#elif SHADOW_TAPS == 4
    const vec3 A = vec3(0.5, 0.5, 0.0) * SHADOW_TEXEL, B = vec3(0.5, -0.5, 0.0) * SHADOW_TEXEL;
    return 0.25 * (textureLod(shadow_map, place + A, 0.0) + textureLod(shadow_map, place - A, 0.0) + textureLod(shadow_map, place + B, 0.0) + textureLod(shadow_map, place - B, 0.0));
#else
    // A software driver shades pixels in squares of four. Each takes one of the four taps, and they share them.
    vec2 side = 2.0 * fract(0.5 * gl_FragCoord.xy) - 1.0;
    float sun = textureLod(shadow_map, place + vec3(side * SHADOW_TEXEL, 0.0), 0.0);
    sun -= side.x * dFdx(sun);
    return sun - side.y * dFdy(sun);
#endif
}

// A vertex shader calls share_shadows(), and then either stage may ask unshadowed() how much of the sun arrives.
#ifdef TWO_WINDOWS
// What lies within one window and the next, as most things do, leaves its pixels little to work out.
VARYING vec3 inner_place, outer_place;
VARYING vec2 off_middle;

#ifdef VERTEX
void share_shadows(vec3 world, vec3 facing) {
    vec3 place = to_sun_space(world);
    inner_place = in_window(place, facing, window_number);
    outer_place = in_window(place, facing, window_number + 1);
    off_middle = (place.xy - vec2(middles_x[window_number], middles_y[window_number])) * scales[window_number];
}
#endif

float unshadowed(vec3 facing) { return filtered(max(abs(off_middle.x), abs(off_middle.y)) < WINDOW_REACH ? inner_place : outer_place); }
#else
VARYING vec3 sun_place;
flat VARYING vec4 shared_middles_x, shared_middles_y, shared_scales, shared_shifts_x, shared_shifts_y, shared_shifts_z;

#ifdef VERTEX
void share_shadows(vec3 world, vec3 facing) {
    sun_place = to_sun_space(world);
    shared_middles_x = middles_x; shared_middles_y = middles_y; shared_scales = scales;
    shared_shifts_x = shifts_x; shared_shifts_y = shifts_y; shared_shifts_z = shifts_z;
}
#endif

float of_window(vec4 numbers, vec4 room) { return room.x > 0.0 ? numbers.x : room.y > 0.0 ? numbers.y : room.z > 0.0 ? numbers.z : numbers.w; }

float unshadowed_at(vec3 place, vec3 facing) {
#if defined(STIPPLED) && SHADOW_TAPS == 0 && defined(FRAGMENT)
    // A stipple evens out only if all four taps are taken round one point.
    vec2 side = 2.0 * fract(0.5 * gl_FragCoord.xy) - 1.0;
    place -= side.x * dFdx(place) + side.y * dFdy(place);
#endif
    vec4 room = WINDOW_REACH - max(abs(place.x - shared_middles_x), abs(place.y - shared_middles_y)) * shared_scales;
    vec3 shift = vec3(of_window(shared_shifts_x, room), of_window(shared_shifts_y, room), of_window(shared_shifts_z, room));
    float sun = filtered(to_map(place, facing, of_window(shared_scales, room), shift));
    // Shadows fade out toward the rim of the last window.
    return mix(1.0, sun, saturate(of_window(vec4(1.0, 1.0, 1.0, room.w / (0.15 * WINDOW_REACH)), room)));
}

float unshadowed(vec3 facing) { return unshadowed_at(sun_place, facing); }
#endif
#else
#define share_shadows(world, facing)
#define unshadowed(facing) 1.0
#endif
