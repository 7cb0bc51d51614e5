// An actor's mesh: its BODY, its GROUND_SHADOW, or a CASTER in the shadow map.

#include "frame.glsl"

#ifdef BODY
VARYING vec4 lit;
#if SHADOW_MAPPED
VARYING vec3 shaded, probe;
#endif
#endif

#ifdef VERTEX
#include "skin.glsl"

in vec3 vertex, normal, paint;
in float tint, glow;
in vec2 gait;

vec3 posed() {
    // It starts out small enough to hide behind its sprite.
    vec3 middle = vec3(0.0, 0.5 * (span.x + span.y), 0.0);
    vec3 local = middle + (vertex - middle) * mix(vec3(0.75, 0.9, 0.75), vec3(1.0), saturate(2.0 * handed_over()));
#ifdef FIGURE
    float stride = wave(vec4(phase)).x;
    float kick = max(-gait.y * stride, 0.0);
    local.z += gait.x * stride - 0.6 * kick;
    local.y += 1.1 * kick - 0.03 * abs(stride) * (gait.x == 0.0 ? 1.0 : 0.0);
#endif
    return position + rotate(rotation, local * scale);
}

void main() {
    vec3 world = posed();
#if defined(CASTER)
    gl_Position = vec4(shadow_space(world), 1.0);
#elif defined(GROUND_SHADOW)
    world -= SUN * (max(world.y - ground(world).x, 0.0) / max(SUN.y, 0.3));
    world.y = ground(world).x;
    gl_Position = project_nearer(world, 0.6 * ACTOR_SIZE + 0.02 * length(world - eye));
#else
    vec3 facing = normalize(rotate(rotation, normal * scale.yzx * scale.zxy));
    vec3 albedo = mix(paint, to_linear(color), tint);
    vec2 below = ground(world);
    // The ground hides the sky from what is close to it.
    float open = 0.55 + 0.45 * saturate((world.y - below.x) / (0.6 * size));
    vec3 dark = albedo * (fill_light(facing, tint) * open + firelight(world, facing));
    vec3 sun = albedo * sun_light(facing) * sunshine_at(world, below);
    // Glow goes round the tone curve, which would shift its hue.
    vec3 neon = sqrt(albedo) * (0.85 + 0.15 * facing.y) + 0.18;
    lit = vec4(mix(display(through_air(dark + sun, world)), neon, glow), glow > 0.0 ? 0.5 + 0.5 * glow : 0.0);
#if SHADOW_MAPPED
    shaded = mix(display(through_air(dark, world)), neon, glow);
    probe = world + (facing + SUN) * 0.004 * max(shadow_reach, length(world - shadow_centre));
#endif
    gl_Position = project(world);
#endif
}
#else

void main() {
#if defined(CASTER)
    pixel = vec4(0.0);
#elif defined(GROUND_SHADOW)
    pixel = vec4(SKY_LIGHT * vec3(0.0, 0.02, 0.12), 0.0);
#elif SHADOW_MAPPED
    pixel = vec4(mix(shaded, lit.rgb, unshadowed(probe)), lit.a);
#else
    pixel = lit;
#endif
}
#endif
