// How an actor takes the light. Meshes and sprites share this, so that one turns into the other unseen.

// Some of the sun comes back off all that it lights. A little light comes from the camera, and a little from within,
// so that a team's colour always reads.
vec3 fill_light(vec3 facing, float tint) {
    vec3 scattered = SCATTER * SUN_LIGHT * SUN.y * (0.14 - 0.05 * facing.y);
    return ambient(facing) + scattered + 0.12 * saturate(-dot(facing, forward)) + 0.3 * SKY_LIGHT.g * max(facing.y, 0.0) + ACTOR_GLOW * tint;
}

// A low sun is strong so that it lights the ground, and would bleach what stands square to it.
vec3 sun_light(vec3 facing) {
    return SUN_LIGHT * mix(min(1.7 / SUN_LIGHT.r, 0.8), 1.0, square(square(max(facing.y, 0.0)))) * max(dot(facing, SUN), 0.0);
}

// What a surface mirrors: the sky, and the ground below the horizon.
vec3 surroundings(vec3 ray, float roughness) {
#if PANORAMIC
    vec3 sharp = to_linear(panorama_at(ray, log2(float(textureSize(panorama, 0).x) * (0.002 + 0.25 * roughness * roughness))));
#else
    float above = saturate(0.5 + ray.y / (0.02 + roughness));
    vec3 sky = BACKDROP == 1 ? ZENITH * (0.5 + 0.7 * ray.y) : mix(horizon_color(ray), ZENITH, saturate(1.8 * ray.y));
    vec3 sharp = mix(BOUNCE_LIGHT * (0.5 - 0.3 * ray.y), sky, above);
#endif
    return mix(sharp, ambient(ray) + 0.12, saturate(1.3 * roughness * roughness));
}

// The sun's highlight, by the GGX model, for a surface that mirrors all light.
float highlight(vec3 facing, vec3 toward_eye, float roughness) {
    vec3 halfway = normalize(SUN + toward_eye);
    float spread = square(max(roughness * roughness, 0.02));
    float peak = square(dot(facing, halfway)) * (spread - 1.0) + 1.0;
    return spread / (peak * peak * max(square(dot(SUN, halfway)), 0.1) * (4.0 * roughness + 2.0));
}
