// Looks shadows up. The map holds four ever larger windows on the world, as the sun sees it; shadow_map.py fills it.

#if defined(SHADOWED) || defined(CASTER)
layout(std140) uniform Shadows {
    mat4 sun_space;    // from the world to metres across the sun's rays, and along them
    vec4 windows[4];   // for each: the scale, and then the shift, from that space to the map
    vec4 middles_x, middles_y, radii;  // the square in which each is used
    vec4 stippled;     // 1 if anything translucent is in the map
};

// A window is this many times deeper than the map is wide.
const float WINDOW_DEPTH = 32.0;
#endif

#if defined(SHADOWED)
uniform sampler2DShadow shadow_map;

// How much of the sun reaches a point. `facing` is 0 for the ground, which is not in the map.
float unshadowed(vec3 world, vec3 facing) {
    vec3 place = (sun_space * vec4(world, 1.0)).xyz;
#if SHADOW_TAPS == 0 && defined(FRAGMENT)
    // A software driver shades pixels in squares of four. Each takes one of the four taps, and they share them.
    // A stipple evens out only if all four are taken round one point.
    vec2 side = 2.0 * fract(0.5 * gl_FragCoord.xy) - 1.0;
    place -= stippled.x * (side.x * dFdx(place) + side.y * dFdy(place));
#endif
    vec4 room = radii - max(abs(place.x - middles_x), abs(place.y - middles_y));
    vec4 window = room.x > 0.0 ? windows[0] : room.y > 0.0 ? windows[1] : room.z > 0.0 ? windows[2] : windows[3];
    // A surface would shadow itself within the filter's reach, so look from that far above it.
    vec3 turned = mat3(sun_space) * facing;
    place = place * window.x + turned * SHADOW_TEXEL * (0.5 + 1.6 * length(turned.xy));
    place = vec3(place.xy, place.z / WINDOW_DEPTH) + window.yzw;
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
    float outermost = max(max(room.x, room.y), max(room.z, room.w));
    return mix(1.0, sun, saturate(outermost / (0.15 * radii.w) + (room.z > 0.0 ? 1.0 : 0.0)));
}
#else
#define unshadowed(world, facing) 1.0
#endif
