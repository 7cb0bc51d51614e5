// One cue, and the corner of one of its parts.

in vec3 corner;
in float part;
in vec3 position, end, color;
in float age, strength, duration, seed;
uniform float lifetime, least_pixels;

const vec3 UP = vec3(0.0, 1.0, 0.0);
const float GRAVITY = 8.0 * ACTOR_SIZE;

float life() { return saturate((age - duration) / lifetime); }
float blast_radius() { return 3.0 * ACTOR_SIZE * strength; }
vec3 chance(float salt) { return random3(seed + 0.1371 * part + salt); }

// Fast at first, and slowing toward 1.
float burst(float t) { return 1.0 - square(square(1.0 - saturate(t))); }

// 1, but for a cue so far off that its layer is about to be left out.
float presence() {
    float pixels = ACTOR_SIZE * max(strength, 1.0) * pixels_per_metre(0.5 * (position + end));
    return least_pixels > 0.0 ? saturate(2.0 * (pixels / least_pixels - 1.0)) : 1.0;
}

// A direction for this part, between two steepnesses. Parts fan out evenly.
vec3 scatter(float low, float high) {
    float angle = TAU * (seed + 0.381966 * part);
    float rise = mix(low, high, chance(0.5).x);
    return vec3(sqrt(1.0 - rise * rise) * vec2(sin(angle), cos(angle)), rise).xzy;
}
