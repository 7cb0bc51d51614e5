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

in vec3 position, coarse, normal, paint;
in float tint, glow;
in vec2 gait;
in vec3 place, scale, color;
in vec4 rotation;
in float phase, size;
uniform vec2 growth;

vec3 posed() {
    float pixels = size * pixels_per_metre(place) * DETAIL;
    vec3 local = mix(coarse, position, saturate((pixels - growth.x) / (growth.y - growth.x)));
#ifdef WALKS
    float stride = wave(vec4(phase)).x;
    float kick = max(-gait.y * stride, 0.0);
    local.z += gait.x * stride - 0.6 * kick;
    local.y += 1.1 * kick - 0.03 * abs(stride) * (gait.x == 0.0 ? 1.0 : 0.0);
#endif
    return place + rotate(rotation, local * scale);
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
    // The ground hides the sky from what is close to it. Light from behind picks out the silhouette.
    float open = 0.55 + 0.45 * saturate((world.y - below.x) / (0.6 * size));
    float rim = square(1.0 - abs(dot(facing, normalize(eye - world))));
    float frontal = saturate(-dot(facing, forward));
    vec3 fill = (ambient(facing) + 0.22 * frontal + ACTOR_GLOW * tint) * open + firelight(world, facing);
    vec3 dark = albedo * (fill + 3.0 * glow) + 0.08 * rim * open * SKY_LIGHT;
    vec3 sun = albedo * SUN_LIGHT * (0.8 * max(dot(facing, SUN), 0.0) * sunshine_at(world, below));
    lit = vec4(display(through_air(dark + sun, world)), glow > 0.0 ? 0.5 + 0.5 * glow : 0.0);
#if SHADOW_MAPPED
    shaded = display(through_air(dark, world));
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
