// A mesh, shaded for each pixel. One that is BY_CORNER has nothing that varies within a facet but its shadow.

#include "frame.glsl"
#include "light.glsl"
#include "shadow.glsl"

#if !defined(BY_CORNER) || defined(SHADOWED) || (FOGGED && defined(SCENERY))
#define PLACED
VARYING vec3 offset;  // from the eye
#endif
#if defined(HAS_NORMAL) && defined(PLACED)
VARYING vec3 smooth_normal;
#endif
#ifdef BY_CORNER
VARYING vec4 lit;  // and its glow
#ifdef SHADOWED
VARYING vec3 dark;
#endif
#else
VARYING vec4 base;  // its colour, and how much sky the ground leaves it
VARYING vec4 air;   // what the air adds, and what it lets through
#endif
#if defined(TINTED) && !defined(BY_CORNER)
VARYING vec2 finish;  // its tint and its glow
#else
const vec2 finish = vec2(0.0);
#endif
#if HILLY && !defined(BY_CORNER)
VARYING float sunshine;
#else
const float sunshine = 1.0;
#endif
#if ALPHA != OPAQUE || defined(TRANSLUCENT)
VARYING vec2 cover;  // its own alpha, and its actor's opacity
#endif
#ifdef HAS_TANGENT
VARYING vec4 smooth_tangent;
#endif
#ifdef COLOR_UVS
VARYING vec2 color_at;
#endif
#ifdef METAL_UVS
VARYING vec2 metal_at;
#endif
#ifdef NORMAL_UVS
VARYING vec2 normal_at;
#endif
#ifdef OCCLUSION_UVS
VARYING vec2 occlusion_at;
#endif
#ifdef EMISSIVE_UVS
VARYING vec2 emissive_at;
#endif

// Glow goes round the tone curve, which would shift its hue.
vec3 glowing(vec3 shown, vec3 albedo, vec3 facing, float glow) {
    return mix(shown, sqrt(albedo) * (0.85 + 0.15 * facing.y) + 0.18, glow);
}

#ifdef VERTEX
#include "instance.glsl"
#include "pose.glsl"

in vec4 paint;
in float tint, glow;
in vec2 uv0, uv1, uv2, uv3, uv4;

void main() {
    Posed it = posed();
    vec3 world = position + it.place;
    vec3 albedo = mix(paint.rgb, to_linear(color), tint);
    vec2 below = ground(world);
    // The ground hides the sky from the sides of what is close to it.
    float open = 1.0 - 0.45 * saturate(1.0 - (world.y - below.x) / (0.6 * min(size, 2.0 * ACTOR_SIZE))) * saturate(1.0 - it.normal.y);
#ifdef PLACED
    offset = world - eye;
#endif
#if defined(HAS_NORMAL) && defined(PLACED)
    smooth_normal = it.normal;
#endif
#ifdef BY_CORNER
    vec3 fill = albedo * (fill_light(it.normal, tint) * open + firelight(world, it.normal));
    vec3 sun = albedo * sun_light(it.normal) * saturate(past_hills(world, below));
    lit = vec4(glowing(display(through_air(fill + sun, world)), albedo, it.normal, glow), glow);
#ifdef SHADOWED
    dark = glowing(display(through_air(fill, world)), albedo, it.normal, glow);
#endif
#else
    base = vec4(albedo, open);
    air = vec4(through_air(vec3(0.0), world), 1.0 - haze(length(offset)));
#ifdef TINTED
    finish = vec2(tint, glow);
#endif
#if HILLY
    sunshine = past_hills(world, below);
#endif
#endif
#if ALPHA != OPAQUE || defined(TRANSLUCENT)
    cover = vec2(paint.a, opacity);
#endif
#ifdef HAS_TANGENT
    smooth_tangent = vec4(it.tangent, tangent.w * sign(scale.x * scale.y * scale.z));
#endif
#ifdef COLOR_UVS
    color_at = COLOR_UVS;
#endif
#ifdef METAL_UVS
    metal_at = METAL_UVS;
#endif
#ifdef NORMAL_UVS
    normal_at = NORMAL_UVS;
#endif
#ifdef OCCLUSION_UVS
    occlusion_at = OCCLUSION_UVS;
#endif
#ifdef EMISSIVE_UVS
    emissive_at = EMISSIVE_UVS;
#endif
    gl_Position = project(world);
}
#else

uniform sampler2D color_map, metal_map, normal_map, occlusion_map, emissive_map;
uniform float metallic, roughness, normal_scale, occlusion_strength, cutoff;
uniform vec3 emissive;

#ifdef BY_CORNER
vec4 shaded(out float alpha) {
    alpha = 1.0;
#ifdef SHADOWED
    vec4 shown = between(lit.rgb, dark, unshadowed(eye + offset, normalize(smooth_normal)));
#else
    vec4 shown = vec4(lit.rgb, 0.0);
#endif
    return vec4(shown.rgb, lit.a > 0.0 ? 0.5 + 0.5 * lit.a : shown.a);
}
#else

// The way that the surface faces on the side that is seen, before any normal map.
vec3 surface_normal() {
#ifdef HAS_NORMAL
    return normalize(smooth_normal) * (DOUBLE_SIDED == 1 && !gl_FrontFacing ? -1.0 : 1.0);
#else
    return normalize(cross(normalize(dFdy(offset)), normalize(dFdx(offset))));
#endif
}

vec3 bumped(vec3 facing) {
#ifdef NORMAL_UVS
    vec3 bump = (2.0 * texture(normal_map, normal_at, TEXTURE_BIAS).xyz - 1.0) * vec3(normal_scale, normal_scale, 1.0);
    vec3 along = normalize(smooth_tangent.xyz - facing * dot(facing, smooth_tangent.xyz) + 1e-20);
    // Seen from behind, the whole frame is turned round.
    float side = DOUBLE_SIDED == 1 && !gl_FrontFacing ? -1.0 : 1.0;
    return normalize(mat3(along * side, cross(facing, along) * smooth_tangent.w, facing) * bump);
#else
    return facing;
#endif
}

vec4 shaded(out float alpha) {
    vec3 albedo = base.rgb;
    alpha = 1.0;
#ifdef COLOR_UVS
    vec4 texel = texture(color_map, color_at, TEXTURE_BIAS);
    albedo *= to_linear(texel.rgb);
    alpha = texel.a;
#endif
#ifdef UNLIT
    return vec4(mix(12.92 * albedo, 1.055 * pow(albedo, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, albedo)), 0.0);
#else
    vec3 world = eye + offset, plain = surface_normal(), facing = bumped(plain);
    float open = base.a;
#ifdef OCCLUSION_UVS
    open *= mix(1.0, texture(occlusion_map, occlusion_at, TEXTURE_BIAS).r, occlusion_strength);
#endif
    vec3 fill = albedo * fill_light(facing, finish.x) * open, sun = albedo;
#ifdef SHINY
    vec2 kind = vec2(roughness, metallic);
#ifdef METAL_UVS
    kind *= texture(metal_map, metal_at, TEXTURE_BIAS).gb;
#endif
    vec3 toward_eye = -normalize(offset), head_on = mix(vec3(0.04), albedo, kind.y);
    float grazing = 1.0 - saturate(dot(facing, toward_eye));
    vec3 mirrors = head_on + (max(vec3(1.0 - kind.x), head_on) - head_on) * square(square(grazing)) * grazing * (1.0 - kind.x);
    fill = fill * (1.0 - kind.y) + mirrors * surroundings(reflect(-toward_eye, facing), kind.x) * open;
    // Light bounces on between the facets of a rough metal, and leaves it as it would leave paint.
    sun = albedo * (1.0 - kind.y * (1.0 - 0.7 * kind.x * kind.x)) + head_on * highlight(facing, toward_eye, kind.x);
#endif
#ifdef FIRELIT
    fill += albedo * firelight(world, facing);
#endif
    float glow = finish.y;
#ifdef EMISSIVE
    vec3 given = emissive;
#ifdef EMISSIVE_UVS
    given *= to_linear(texture(emissive_map, emissive_at, TEXTURE_BIAS).rgb);
#endif
    fill += 1.6 * given;
    glow = max(glow, saturate(max(given.r, max(given.g, given.b)) - 0.2));
#endif
    fill = fill * air.a + air.rgb;
    sun *= sun_light(facing) * air.a * saturate(sunshine) * unshadowed(world, plain);
    vec3 shown = display(fill + sun);
    float room = clamp(1.0 - sqrt(fill.g / (fill.g + sun.g + 1e-6)), 0.0, 0.5);
#ifdef TINTED
    shown = glowing(shown, albedo, facing, finish.y);
#endif
    return vec4(dithered(shown), glow > 0.0 ? 0.5 + 0.5 * glow : room);
#endif
}
#endif

void main() {
    float alpha;
    pixel = shaded(alpha);
#if FOGGED && defined(SCENERY)
    pixel.rgb = through_fog(pixel.rgb, eye.xz + offset.xz);
#endif
#if ALPHA == MASK
    if (alpha * cover.x < cutoff) discard;
#endif
#ifdef TRANSLUCENT
    pixel = vec4(min(pixel.rgb, 1.0), 1.0) * cover.y * (ALPHA == BLEND ? alpha * cover.x : 1.0);
#endif
}
#endif
