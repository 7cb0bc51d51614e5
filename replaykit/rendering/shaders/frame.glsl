// What every shader of the world shares. Names in capitals are compiled in from the look and the world.

#include "dither.glsl"

struct Light { vec3 place; float reach; vec3 color; };

layout(std140) uniform Frame {
    mat4 view_projection;
    vec3 eye;           float time;
    vec3 right;         float focal;
    vec3 up;            float light_count;
    vec3 forward;       float near;
    vec2 tile_size;     vec2 tile_origin;
    vec2 shift;         float exposure;  // of the view's axis from the tile's middle; and which of a frame's it is
    float tick_fraction;
    Light lights[MAX_LIGHTS];
};

// On a software driver, a pixel pays twenty times as much to read a uniform as to read what its vertex hands it.
// So a vertex shader calls share_frame() if its pixels use any of these. Those that they do not use cost nothing.
flat VARYING vec4 shared_eye, shared_right, shared_up, shared_forward, shared_tile;
#ifdef VERTEX
void share_frame() {
    shared_eye = vec4(eye, time);
    shared_right = vec4(right, focal);
    shared_up = vec4(up, near);
    shared_forward = vec4(forward, exposure);
    shared_tile = vec4(0.5 * tile_size + shift, tile_origin);
}
#else
#define eye shared_eye.xyz
#define time shared_eye.w
#define right shared_right.xyz
#define focal shared_right.w
#define up shared_up.xyz
#define near shared_up.w
#define forward shared_forward.xyz
#define exposure shared_forward.w
#define tile_origin shared_tile.zw
#endif

uniform sampler2D height_field;

const float TAU = 6.28318531;

float saturate(float x) { return clamp(x, 0.0, 1.0); }
float square(float x) { return x * x; }

// Like sin(TAU * turns), at a fraction of its cost on a software driver.
vec4 wave(vec4 turns) {
    vec4 x = 1.0 - 2.0 * fract(turns);
    return 4.0 * x * (1.0 - abs(x));
}

vec3 random3(float key) {
    vec3 x = fract(key * vec3(12.9898, 78.233, 37.719) + vec3(0.11, 0.37, 0.71));
    x += dot(x, x.yzx + 19.19);
    return fract((x.xxy + x.yzz) * x.zyx);
}

vec3 rotate(vec4 quaternion, vec3 v) {
    vec3 twist = cross(quaternion.xyz, v) * (2.0 / dot(quaternion, quaternion));
    return v + quaternion.w * twist + cross(quaternion.xyz, twist);
}

vec3 to_linear(vec3 srgb) { return srgb * (srgb * (srgb * 0.305306 + 0.682171) + 0.012523); }

// Linear light to the screen, in one root: close to sRGB's curve up to mid-grey, then a shoulder that reaches
// white at about 4.
vec3 display(vec3 light) {
    return light * inversesqrt(light * (light * 0.83 + 0.68) + 0.003);
}

vec4 project(vec3 world) { return view_projection * vec4(world, 1.0); }

// Slides a point toward the eye, which changes its depth and not its place on screen.
vec4 project_nearer(vec3 world, float metres) {
    vec4 clip = project(world);
    if (clip.w > 2.0 * near) clip.z = clip.w * (1.0 - 1e-6 - 2.0 * near / max(clip.w - metres, 2.0 * near));
    return clip;
}

// Projects a point on the ground with the depth that it would have if it were lifted, to clear the ground's creases.
vec4 project_lifted(vec3 world, float metres) {
    vec3 offset = world - eye;
    float distance = length(offset);
    return project_nearer(world, (metres + 0.001 * distance) / max(abs(offset.y) / distance, 0.12));
}

float pixels_per_metre(vec3 world) { return focal / max(dot(world - eye, forward), near); }

// The ground's height below a point, and the height up to which hills hide the sun there.
vec2 ground(vec3 world) {
#if HILLY
    return textureLod(height_field, world.xz * FIELD_WINDOW.xy + FIELD_WINDOW.zw, 0.0).xy;
#else
    return vec2(GROUND_LEVEL, GROUND_LEVEL - WORLD_RADIUS);
#endif
}

// How much of the sun gets past the hills to a point, given what ground() says of it.
float past_hills(vec3 world, vec2 below) { return HILLY == 1 ? 1.0 + (world.y - below.y) / HILL_SHADOW_EDGE : 1.0; }

// The way from the eye through a pixel, as long as it takes to get one metre deeper.
vec3 ray_through(vec2 place) {
    vec2 off_axis = (place - shared_tile.xy) / focal;
    return forward + right * off_axis.x - up * off_axis.y;
}

// From metres along the view to what the depth buffer holds, and back.
float to_depth(float inverse_metres) { return 1.0 - 5e-7 - near * inverse_metres; }
float from_depth(float depth) { return near / max(1.0 - 5e-7 - depth, 1e-9); }

#if PANORAMIC
uniform sampler2D panorama;

// Its middle lies toward -z.
vec3 panorama_at(vec3 ray, float level) {
    return textureLod(panorama, vec2(atan(-ray.x, ray.z) / TAU, 2.0 * acos(clamp(ray.y, -1.0, 1.0)) / TAU), level).rgb;
}
#endif

vec3 horizon_color(vec3 ray) {
    float sunward = 0.5 + 0.5 * dot(ray, SUN);
    return mix(HORIZON, GLARE, square(square(square(sunward) * sunward)));
}

// How much of a surface the air hides. The air thins as the camera draws back, so that a wide shot stays clear.
// Only an orthographic camera has a near plane so far out that it counts here, and that camera looks through no air.
float haze(float distance) {
    float x = max(distance - 2.0 * near, 0.0) * (HAZE / (7.0 * WORLD_RADIUS + 4.0 * length(eye - WORLD_CENTRE)));
    return 1.0 - 1.0 / (1.0 + x * (0.08 + x * 3.0));
}

vec3 through_air(vec3 light, vec3 world) {
    vec3 offset = world - eye;
    float inverse = inversesqrt(dot(offset, offset));
    return mix(light, horizon_color(offset * inverse), haze(dot(offset, offset) * inverse));
}

vec3 ambient(vec3 normal) { return mix(BOUNCE_LIGHT, SKY_LIGHT, 0.5 + 0.5 * normal.y); }

// `light` is a place, and how far it reaches.
float falloff(vec4 light, vec3 world, vec3 normal) {
    vec3 offset = (light.xyz - world) / light.w;
    float apart = dot(offset, offset);
    float facing = saturate(0.35 + 0.65 * dot(offset, normal) * inversesqrt(apart + 1e-6));
    return facing * square(saturate(1.0 - apart)) / (1.0 + 14.0 * apart);
}

// The lights come strongest first, and so many of them may be left out.
vec3 firelight_from(int first, vec3 world, vec3 normal) {
    vec3 sum = vec3(0.0);
    for (int i = first; i < int(light_count); i++) sum += lights[i].color * falloff(vec4(lights[i].place, lights[i].reach), world, normal);
    return sum;
}

vec3 firelight(vec3 world, vec3 normal) { return firelight_from(0, world, normal); }

#ifdef FRAGMENT
#include "output.glsl"

vec3 dithered(vec3 color) {
#if FINISH
    return color + dither(gl_FragCoord.xy + tile_origin);
#else
    return color;
#endif
}

#if FOGGED
uniform sampler2D fog;

// Ground in sight keeps its colour, explored ground is dim and grey, and the rest is dark until the air takes over.
vec3 through_fog(vec3 color, vec2 at) {
    float level = textureLod(fog, at * FOG_SCALE + 0.5, 0.0).r;
    vec3 offset = vec3(at.x, GROUND_LEVEL, at.y) - eye;
    vec3 dim = mix(color, vec3(dot(color, vec3(0.3, 0.5, 0.2))), 0.55) * vec3(0.42, 0.45, 0.52);
    vec3 unknown = vec3(0.03, 0.036, 0.055) + display(HORIZON) * 0.55 * haze(0.25 * length(offset));
    return mix(mix(unknown, dim, smoothstep(0.03, 0.5, level)), color, smoothstep(0.5, 0.97, level));
}
#else
#define through_fog(color, at) (color)
#endif
#endif
