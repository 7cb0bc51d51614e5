// The sea is shaded for each pixel where it has waves, and for each corner where it has none.

#include "frame.glsl"
#include "shadow.glsl"
#include "patch.glsl"

#if FINISH || FOGGED || defined(PATCHES)
VARYING vec2 place;
#endif
#if defined(PATCHES)
#elif FINISH
VARYING vec2 bed;  // its depth, from 0 at the shore to 1 in open water, and how much of the sun gets past the hills
#else
centroid VARYING vec3 lit;
#endif

// The slope of eight trains of waves. Each flattens out before it gets too fine for a pixel.
vec2 swell(vec2 at, float footprint) {
    const vec4 X = vec4(0.0093, -0.023, 0.061, 0.019), Z = vec4(0.0127, 0.017, -0.029, 0.113);
    const vec4 FINE_X = vec4(0.173, -0.269, 0.433, -0.121), FINE_Z = vec4(0.127, 0.097, -0.211, 0.683);
    vec4 broad = wave(at.x * X + at.y * Z + time * vec4(0.07, 0.11, 0.15, 0.2));
    vec4 fine = wave(at.x * FINE_X + at.y * FINE_Z + time * vec4(0.26, 0.31, 0.38, 0.45) + 0.3 * broad.yzwx);
    broad *= clamp(1.0 - footprint * vec4(0.05, 0.1, 0.24, 0.4), 0.0, 1.0);
    fine *= clamp(1.0 - footprint * vec4(0.9, 1.2, 1.9, 2.8), 0.0, 1.0);
    return vec2(
        dot(broad, vec4(0.008, -0.015, 0.022, 0.004)) + dot(fine, vec4(0.024, -0.026, 0.022, -0.004)),
        dot(broad, vec4(0.01, 0.011, -0.01, 0.022)) + dot(fine, vec4(0.018, 0.009, -0.011, 0.02))
    );
}

vec3 water(vec2 at, float depth, float sunshine, float shore_blur) {
    vec3 offset = vec3(at.x, SEA_LEVEL, at.y) - eye;
    float inverse = inversesqrt(dot(offset, offset));
    float distance = dot(offset, offset) * inverse;
    vec3 ray = offset * inverse;
    float footprint = distance / (focal * ACTOR_SIZE * max(-ray.y, 0.02));
    vec2 slope = FINISH == 1 ? swell(at / ACTOR_SIZE, footprint) : vec2(0.0);
    vec3 normal = vec3(slope.x, 1.0, slope.y);
    float facing = saturate(-dot(ray, normal));
    vec3 mirrored = ray + 2.0 * facing * normal;
    vec3 horizon = horizon_color(ray);

    float shallow = square(saturate(1.0 - depth));
    vec3 color = mix(DEEP_SEA, SHALLOW_SEA, shallow) * (0.7 + 0.3 * sunshine + 1.5 * dot(slope, SUN.xz));
    color = mix(color, mix(horizon, ZENITH, saturate(mirrored.y * 2.2)), 0.03 + 0.4 * square(square(1.0 - facing)));

    // Where waves are too fine to draw, their glitter spreads out into a sheen.
    float rough = FINISH == 1 ? 0.002 + 0.02 * saturate(footprint * 0.6) : 0.022;
    vec3 miss = mirrored - SUN;
    color += SUN_LIGHT * sunshine * square(rough / (rough + 0.5 * dot(miss, miss))) * (0.25 + 0.0016 / rough);

#if FINISH
    // A line of foam on the shore, and fainter ones that roll in toward it.
    depth += 0.35 * slope.x;
    float sharpness = 1.0 / (shore_blur + 0.012);
    float roller = saturate(1.0 - abs(fract(depth * 4.0 + time * 0.16) - 0.5) * sharpness / 6.0) * 0.012 * sharpness;
    float foam = saturate((0.045 - depth) * sharpness) * 0.8 + roller * square(shallow);
    color = mix(color, FOAM * (0.6 + 0.4 * sunshine), foam);
#endif
    // The sea stays darker than the sky to the last, which draws the horizon.
    return display(mix(color, horizon * mix(0.35, 0.8, haze(0.04 * distance)), haze(0.7 * distance)));
}

#if defined(VERTEX) && defined(PATCHES)
void main() {
    place = patch_point().xz;
    share_frame();
    share_shadows(vec3(place.x, SEA_LEVEL, place.y), vec3(0.0));
    gl_Position = project(vec3(place.x, SEA_LEVEL, place.y));
}
#elif defined(VERTEX)
in vec3 position;
in float sunshine, depth;

void main() {
#if FINISH || FOGGED
    place = position.xz;
#endif
#if FINISH
    bed = vec2(depth, sunshine);
#else
    lit = water(position.xz, depth, sunshine, 0.0);
#endif
    share_frame();
    share_shadows(position, vec3(0.0));
    gl_Position = project(position);
}
#elif FINISH || defined(PATCHES)

void main() {
#ifdef PATCHES
    vec2 bed = texture(land_light, place * FIELD_WINDOW.xy + FIELD_WINDOW.zw).zy;
#endif
    float sun = unshadowed(vec3(0.0));
    vec3 color = water(place, bed.x, bed.y * sun, fwidth(bed.x)) * (0.82 + 0.18 * sun);
    write_solid(vec4(dithered(through_fog(color, place)), 0.0));
}
#else

void main() { write_solid(vec4(through_fog(lit, place), 0.0)); }
#endif
