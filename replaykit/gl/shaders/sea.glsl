#include "frame.glsl"

VARYING vec3 world;
VARYING vec2 bed;  // its depth, in SEA_DEPTHs, and how much of the sun gets past the hills

#ifdef VERTEX
in vec3 position;
in float sunshine;

void main() {
    world = vec3(position.x, SEA_LEVEL, position.z);
    bed = vec2((SEA_LEVEL - position.y) / SEA_DEPTH, sunshine);
    gl_Position = project(world);
}
#else

// The slope of eight trains of waves. Each flattens out before it gets too fine for a pixel.
vec2 swell(vec2 at, float footprint) {
    const vec4 X = vec4(0.031, -0.047, 0.083, 0.019), Z = vec4(0.022, 0.039, -0.029, 0.131);
    const vec4 FINE_X = vec4(0.173, -0.269, 0.433, -0.121), FINE_Z = vec4(0.127, 0.097, -0.211, 0.683);
    vec4 broad = wave(at.x * X + at.y * Z + time * vec4(0.11, 0.14, 0.17, 0.2));
    vec4 fine = wave(at.x * FINE_X + at.y * FINE_Z + time * vec4(0.26, 0.31, 0.38, 0.45) + 0.3 * broad.yzwx);
    broad *= clamp(1.0 - footprint * vec4(0.15, 0.24, 0.35, 0.53), 0.0, 1.0);
    fine *= clamp(1.0 - footprint * vec4(0.9, 1.2, 1.9, 2.8), 0.0, 1.0);
    return vec2(
        dot(broad, vec4(0.02, -0.02, 0.022, 0.004)) + dot(fine, vec4(0.024, -0.026, 0.022, -0.004)),
        dot(broad, vec4(0.015, 0.017, -0.008, 0.022)) + dot(fine, vec4(0.018, 0.009, -0.011, 0.02))
    );
}

void main() {
    vec3 offset = world - eye;
    float inverse = inversesqrt(dot(offset, offset));
    float distance = dot(offset, offset) * inverse;
    vec3 ray = offset * inverse;
    float footprint = distance / (focal * ACTOR_SIZE * max(-ray.y, 0.02));
#if FINISH
    vec2 slope = swell(world.xz / ACTOR_SIZE, footprint);
#else
    vec2 slope = vec2(0.0);
#endif
    vec3 normal = vec3(slope.x, 1.0, slope.y);
    float facing = saturate(-dot(ray, normal));
    vec3 mirrored = ray + 2.0 * facing * normal;
    vec3 horizon = horizon_color(ray);

    float shallow = square(saturate(1.0 - bed.x));
    vec3 color = mix(DEEP_SEA, SHALLOW_SEA, shallow) * (0.7 + 0.3 * bed.y + 1.5 * dot(slope, SUN.xz));
    color = mix(color, mix(horizon, ZENITH, saturate(mirrored.y * 2.2)), 0.04 + 0.8 * square(square(1.0 - facing)));

    // Where waves are too fine to draw, their glitter spreads out into a sheen.
    float rough = 0.002 + 0.02 * saturate(footprint * 0.6);
    vec3 miss = mirrored - SUN;
    float glitter = bed.y * square(rough / (rough + 0.5 * dot(miss, miss))) * (0.25 + 0.0016 / rough);
    color += SUN_LIGHT * glitter;

    // A line of foam on the shore, and fainter ones that roll in toward it.
    float depth = bed.x + 0.35 * slope.x;
    float soft = fwidth(bed.x) + 0.012;
    float roller = saturate(1.0 - abs(fract(depth * 4.0 + time * 0.16) - 0.5) / (6.0 * soft)) * 0.012 / soft;
    color = mix(color, FOAM * (0.6 + 0.4 * bed.y), saturate((0.045 - depth) / soft) * 0.8 + roller * square(shallow));

    pixel = vec4(dithered(display(mix(color, horizon, haze(distance)))), 0.0);
}
#endif
