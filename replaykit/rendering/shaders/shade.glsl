// An actor's shadow as a sketch on one quad, which multiplies the ground.

#include "frame.glsl"

VARYING vec2 spot;        // across, in half widths, and along, from -1 at the foot to 1 at the head
flat VARYING vec4 shade;  // how much it takes from each colour, and a figure's stride

#ifdef VERTEX
#include "skin.glsl"

uniform float least_pixels;

void main() {
    vec3 upright = rotate(rotation, vec3(0.0, scale.y, 0.0));
    vec3 middle = position + upright * 0.5 * (span.x + span.y);
    vec2 away = -normalize(SUN.xz + 1e-6), across = vec2(away.y, -away.x);
    float stretch = length(SUN.xz) / max(SUN.y, 0.3);
    float wide = girth * 0.5 * (abs(scale.x) + abs(scale.z));
    float tall = mix(wide, 0.5 * (span.y - span.x) * abs(scale.y), abs(upright.y / (scale.y + 1e-9)));
    float height = max(middle.y - ground(middle).x, 0.0);
#ifdef FIGURE
    wide *= 1.9;
    vec2 half_size = vec2(wide, tall * stretch + 0.25 * wide);
#else
    vec2 half_size = vec2(wide * 1.1, tall * stretch + wide);
#endif
    spot = (2.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1) - 1.0) * 1.1;
    vec3 world = middle;
    world.xz += away * (height * stretch + spot.y * half_size.y) + across * spot.x * half_size.x;
    world.y = ground(world).x;

    vec3 sun = SUN_LIGHT * SUN.y * smoothstep(0.15, 0.85, ground(middle).y);
    float presence = saturate(size * pixels_per_metre(position) / least_pixels - 1.0);
    // Even out of the sun, something is left to show that it stands on the ground.
    shade = vec4(vec3(1.1, 1.0, 0.85) * (1.0 - 0.88 * sqrt(SKY_LIGHT.g / (SKY_LIGHT.g + sun.g))) * 0.68 * presence, wave(vec4(phase)).x);
    gl_Position = project_lifted(world, 0.12 * size);
}
#else

void main() {
#ifdef FIGURE
    float apart = 0.24 + 0.22 * abs(shade.a) * saturate(-spot.y);
    float legs = min(0.19 - abs(abs(spot.x) - apart), min(0.1 - spot.y, 2.0 * (spot.y + 0.95)));
    float chest = min(0.38 + 0.55 * spot.y - abs(spot.x), 2.0 * (0.3 - abs(spot.y - 0.25)));
    float head = min(0.28 - abs(spot.x), 2.0 * (0.25 - abs(spot.y - 0.7)));
    float inside = max(legs, max(chest, head));
#elif defined(BOX)
    float inside = 1.0 - max(abs(spot.x), abs(spot.y));
#else
    float inside = 1.0 - length(spot);
#endif
    // Soft by a pixel, or by more toward the head; and fading out at the quad's edge, however thin that is.
    vec2 blur = fwidth(spot) + 0.04 * (spot.y + 1.5);
    vec2 edge = (1.1 - abs(spot)) / blur;
    pixel = vec4(1.0 - shade.rgb * saturate(min(0.5 + inside / max(blur.x, blur.y), min(edge.x, edge.y))), 1.0);
}
#endif
