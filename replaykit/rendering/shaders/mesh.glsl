// A mesh, shaded for each pixel; or BY_CORNER, in a draft and where its triangles span only a few pixels.

#include "frame.glsl"
#include "light.glsl"
#include "shadow.glsl"

// With multisampling, a pixel's centre may lie outside its triangle. What must not overshoot there is `centroid`.
VARYING vec3 offset;  // from the eye
centroid VARYING vec3 smooth_normal;
flat VARYING vec4 surface;   // its roughness, its metalness, and the strengths of its normal and occlusion maps
flat VARYING vec4 emission;  // and the least alpha that shows
centroid VARYING vec4 lit;              // BY_CORNER: the pixel, or under a texture, the light that a white one would give back
centroid VARYING vec4 base;             // its colour, and how much sky the ground leaves it
centroid VARYING vec4 air;              // what the air adds, and what it lets through
centroid VARYING vec2 own_finish;       // its tint and its glow
VARYING float past_the_hills;
centroid VARYING vec3 fire;
#ifdef BROAD
// Its triangles are too large to catch a fire's light at their corners, so its pixels see the two strongest.
const int PIXEL_LIGHTS = 2;
flat VARYING vec4 fire_places[2];
flat VARYING vec3 fire_colors[2];
#else
const int PIXEL_LIGHTS = 0;
#endif

#ifdef TINTED
#define finish own_finish
#else
#define finish vec2(0.0)
#endif
#if HILLY
#define sunshine saturate(past_the_hills)
#else
#define sunshine 1.0
#endif
#if ALPHA != OPAQUE || defined(TRANSLUCENT) || MEASURE
centroid VARYING vec2 cover;  // its own alpha, and its actor's opacity
#endif
#ifdef GHOST
flat VARYING vec3 ghost_color;
#endif
#if MEASURE
VARYING vec3 own_place;
flat VARYING float number;  // measured actors have their numbers in place of their red
#endif
#ifdef HAS_TANGENT
centroid VARYING vec4 smooth_tangent;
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

// What goes in alpha: how much it glows, or else how much darker it would be in shadow.
float note(vec3 fill, vec3 sun, float glow) {
    return glow > 0.0 ? 0.5 + 0.5 * glow : clamp(1.0 - sqrt(fill.g / (fill.g + sun.g + 1e-6)), 0.0, 0.5);
}

#ifdef VERTEX
#include "instance.glsl"
#include "pose.glsl"

uniform float metallic, roughness, normal_scale, occlusion_strength, cutoff;
uniform vec3 emissive;
uniform float side;  // -1 while the backs of a double-sided material are drawn

vec4 corner_light(vec3 world, vec3 facing, float tint, float glow) {
    vec3 fill = base.rgb * (fill_light(facing, tint) * base.a + firelight(world, facing));
    vec3 sun = base.rgb * sun_light(facing) * sunshine * unshadowed(facing);
#ifdef COLOR_UVS
    return vec4((fill + sun) * air.a, note(fill, sun, 0.0));
#else
    return vec4(glowing(display((fill + sun) * air.a + air.rgb), base.rgb, facing, glow), note(fill, sun, glow));
#endif
}

void main() {
    read_actor();
    Posed it = posed();
    it.normal *= side;
    float tint = small0.x, glow = small0.y;
    vec3 world = position + it.place;
    vec3 albedo = mix(paint.rgb, to_linear(color), tint);
    vec2 below = ground(world);
    // The ground hides the sky from the sides of what is close to it.
    float open = 1.0 - 0.45 * saturate(1.0 - (world.y - below.x) / (0.6 * min(size, 2.0 * ACTOR_SIZE))) * saturate(1.0 - it.normal.y);
    offset = world - eye;
    smooth_normal = it.normal;
    share_frame();
    share_shadows(world, it.normal);
    surface = vec4(roughness, metallic, normal_scale, occlusion_strength);
    emission = vec4(emissive, cutoff);
    base = vec4(albedo, open);
    air = vec4(through_air(vec3(0.0), world), 1.0 - haze(length(offset)));
    own_finish = vec2(tint, glow);
    past_the_hills = past_hills(world, below);
#ifdef BY_CORNER
    lit = corner_light(world, it.normal, tint, glow);
#elif defined(FIRELIT)
    fire = firelight_from(PIXEL_LIGHTS, world, it.normal);
#ifdef BROAD
    for (int i = 0; i < PIXEL_LIGHTS; i++) {
        fire_places[i] = vec4(lights[i].place, lights[i].reach + 1e-9);
        fire_colors[i] = lights[i].color;
    }
#endif
#endif
#if ALPHA != OPAQUE || defined(TRANSLUCENT) || MEASURE
    cover = vec2(paint.a, opacity);
#endif
#ifdef GHOST
    ghost_color = color;
#endif
#if MEASURE
    own_place = it.place;
#ifdef SCENERY
    number = 0.0;
#else
    number = color.r;
#endif
#endif
#ifdef HAS_TANGENT
    smooth_tangent = side * vec4(it.tangent, tangent.w * sign(scale.x * scale.y * scale.z));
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
#ifdef GHOST
    // Where a ghost and an actor stand as one, the actor shows.
    gl_Position = project_nearer(world, -0.01 * size - 2e-6 * dot(offset, offset) / near);
#else
    gl_Position = project(world);
#endif
}
#else

uniform sampler2D color_map, metal_map, normal_map, occlusion_map, emissive_map;

#ifdef BY_CORNER
vec4 shaded(out float alpha) {
    vec4 seen = lit;
    alpha = 1.0;
#ifdef COLOR_UVS
    vec4 texel = texture(color_map, color_at, TEXTURE_BIAS);
    seen.rgb = display(seen.rgb * to_linear(texel.rgb) + air.rgb);
    alpha = texel.a;
#endif
    return seen;
}
#else

// The way that the surface faces on the side that is seen, before any normal map.
vec3 surface_normal() {
#ifdef HAS_NORMAL
    return normalize(smooth_normal);
#else
    return facet_normal(offset);
#endif
}

vec3 bumped(vec3 facing) {
#ifdef NORMAL_UVS
    vec3 bump = (2.0 * texture(normal_map, normal_at, TEXTURE_BIAS).xyz - 1.0) * vec3(surface.zz, 1.0);
    vec3 along = normalize(smooth_tangent.xyz - facing * dot(facing, smooth_tangent.xyz) + 1e-20);
    return normalize(mat3(along, cross(facing, along) * smooth_tangent.w, facing) * bump);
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
    open *= mix(1.0, texture(occlusion_map, occlusion_at, TEXTURE_BIAS).r, surface.w);
#endif
    vec3 fill = albedo * fill_light(facing, finish.x) * open, sun = albedo;
#ifdef SHINY
    vec2 kind = surface.xy;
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
    fill += albedo * fire;
#ifdef BROAD
    for (int i = 0; i < PIXEL_LIGHTS; i++) fill += albedo * fire_colors[i] * falloff(fire_places[i], world, facing);
#endif
#endif
    float glow = finish.y;
#ifdef EMISSIVE
    vec3 given = emission.rgb;
#ifdef EMISSIVE_UVS
    given *= to_linear(texture(emissive_map, emissive_at, TEXTURE_BIAS).rgb);
#endif
    fill += 1.6 * given;
    glow = max(glow, saturate(max(given.r, max(given.g, given.b)) - 0.2));
#endif
    fill = fill * air.a + air.rgb;
    sun *= sun_light(facing) * air.a * sunshine * unshadowed(plain);
    vec3 shown = display(fill + sun);
#ifdef TINTED
    shown = glowing(shown, albedo, facing, finish.y);
#endif
    return vec4(shown, note(fill, sun, glow));
#endif
}
#endif

void main() {
    float alpha;
    vec4 seen = shaded(alpha);
#if FOGGED && defined(SCENERY)
    seen.rgb = through_fog(seen.rgb, eye.xz + offset.xz);
#endif
#if ALPHA == MASK
    if (alpha * cover.x < emission.a) discard;
#endif
#ifdef GHOST
    seen.rgb = ghost_color * (0.55 + 0.75 * dot(min(seen.rgb, 1.0), vec3(0.3, 0.59, 0.11)));
#endif
#if MEASURE
#ifdef HAS_NORMAL
    write_measures(normalize(smooth_normal), number);
#else
    write_measures(facet_normal(own_place), number);
#endif
    if (cover.y * (ALPHA == BLEND ? alpha * cover.x : 1.0) < 0.5) discard;
#elif defined(TRANSLUCENT)
    write_over(vec4(min(seen.rgb, 1.0), 1.0) * cover.y * (ALPHA == BLEND ? alpha * cover.x : 1.0));
#else
    write_solid(seen);
#endif
}
#endif
