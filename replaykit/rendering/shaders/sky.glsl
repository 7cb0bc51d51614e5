#include "frame.glsl"

VARYING vec3 direction;

#ifdef VERTEX
in vec3 toward;

void main() {
    direction = toward;
    gl_Position = view_projection * vec4(toward, 0.0);
    gl_Position.z = gl_Position.w * (1.0 - 2e-7);
}
#else

// Long, thin banks on a ceiling, so that they crowd together toward the horizon.
float clouds(vec3 ray) {
    vec2 at = ray.xz / (ray.y + 0.09) + time * vec2(0.004, 0.002);
    vec4 broad = wave(at.x * vec4(0.043, -0.071, 0.113, 0.029) + at.y * vec4(0.171, 0.109, 0.277, -0.083) + 0.3);
    vec4 fine = wave(at.x * vec4(0.19, -0.31, 0.53, -0.11) + at.y * vec4(0.61, 0.83, 1.37, 2.11) + 0.22 * broad);
    float cover = dot(broad, vec4(0.32, 0.28, 0.2, 0.25)) + dot(fine, vec4(0.13, 0.09, 0.06, 0.04));
    return smoothstep(0.12, 0.75, cover) * saturate(ray.y * 14.0);
}

float stars(vec3 ray) {
    vec3 cell = floor(ray * 70.0);
    vec3 chance = random3(fract(dot(cell, vec3(0.0731, 0.01937, 0.3571))));
    vec3 star = normalize(cell + 0.25 + 0.5 * chance);
    float radius = max(0.0007, 0.9 / focal);
    float light = saturate(1.0 - length(ray - star) / radius) * square(0.0007 / radius);
    return light * square(square(fract(chance.x * 17.0))) * saturate(ray.y * 5.0);
}

void main() {
    vec3 ray = normalize(direction);
    float height = max(ray.y, 0.0);
    float off_sun = 1.0 - dot(ray, SUN);
    vec3 light = mix(horizon_color(ray), ZENITH, 1.0 - 1.0 / (1.0 + height * (5.0 + height * 30.0)));
    float halo = saturate(height * 12.0) / (1.0 + 110.0 * off_sun);
    light += GLARE * 0.7 * halo;
    float disc = saturate((0.026 - sqrt(2.0 * max(off_sun, 0.0))) * focal);
#if FINISH
    float cover = clouds(ray);
    light = mix(light, CLOUD + GLARE * halo, 0.5 * cover);
    if (STARS > 0.0) light += 3.0 * STARS * stars(ray) * (1.0 - cover);
#endif
    pixel = vec4(dithered(display(light + 5.0 * SUN_LIGHT * disc)), 0.0);
}
#endif
