#include "frame.glsl"

VARYING vec3 direction;

#ifdef VERTEX
in vec3 toward;

void main() {
    share_frame();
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

float stars(vec3 ray, float cells) {
    vec3 cell = floor(ray * cells);
    vec3 chance = random3(fract(dot(cell, vec3(0.0731, 0.01937, 0.3571))));
    vec3 star = normalize(cell + 0.25 + 0.5 * chance);
    float radius = clamp(0.0007, 0.9 / focal, 6.0 / focal);
    float light = saturate(1.0 - length(ray - star) / radius) * square(min(0.0007 / radius, 1.0));
    return light * square(square(fract(chance.x * 17.0)));
}

// A mottled band of distant stars, round a tilted circle.
float galaxy(vec3 ray) {
    vec4 broad = wave(ray.x * vec4(0.9, -1.3, 0.4, 1.7) + ray.y * vec4(0.5, 1.1, -1.6, 0.7) + ray.z * vec4(-1.2, 0.6, 1.3, 1.1));
    vec4 fine = wave(ray.x * vec4(3.1, -4.3, 1.9, 6.7) + ray.y * vec4(-2.3, 2.9, 5.3, 1.3) + ray.z * vec4(2.7, 1.7, -3.7, -5.9) + 0.25 * broad);
    float off = dot(ray, vec3(0.45, 0.82, 0.35)) + dot(broad, vec4(0.025));
    return square(saturate(0.65 + dot(broad, vec4(0.09)) + dot(fine, vec4(0.06))) / (1.0 + 16.0 * off * off));
}

void main() {
    vec3 ray = normalize(direction);
    float off_sun = 1.0 - dot(ray, SUN);
    float disc = saturate((0.026 - sqrt(2.0 * max(off_sun, 0.0))) * focal);
#if BACKDROP
    pixel = vec4(display(HORIZON), 0.0);
#elif PANORAMIC
    if (ENDLESS == 1) ray.y = max(ray.y, 0.01);  // the ground meets its sky, and never what lies below that
    pixel = vec4(panorama_at(ray, log2(float(textureSize(panorama, 0).x) / (TAU * focal))), 0.0);
#elif !HAS_FLOOR
    float band = galaxy(ray);
    vec3 light = ZENITH + CLOUD * band + SUN_LIGHT * (5.0 * disc + 0.25 / (1.0 + 1500.0 * off_sun));
    light += 3.0 * stars(ray, 45.0) + (0.12 + band) * stars(ray.zxy, 130.0);
    pixel = vec4(dithered(display(light)), 0.0);
#else
    float height = abs(ray.y);
    vec3 light = mix(horizon_color(ray), ray.y > 0.0 ? ZENITH : mix(ZENITH, HORIZON, 0.25), 1.0 - 1.0 / (1.0 + height * (5.0 + height * 30.0)));
    float halo = saturate(ray.y * 12.0) / (1.0 + 110.0 * off_sun);
    light += GLARE * 0.7 * halo;
#if FINISH
    float cover = clouds(vec3(ray.x, max(ray.y, 0.0), ray.z));
    light = mix(light, CLOUD + GLARE * halo, 0.5 * cover);
    if (STARS > 0.0) light += 3.0 * STARS * stars(ray, 70.0) * saturate(ray.y * 5.0) * (1.0 - cover);
#endif
    pixel = vec4(dithered(display(light + 5.0 * SUN_LIGHT * disc)), 0.0);
#endif
}
#endif
