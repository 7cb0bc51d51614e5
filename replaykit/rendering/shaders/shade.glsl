// The shadow of one of a crowd, as a sketch on one quad. It darkens a copy of the picture, and the darker of that and
// the picture is kept, so shadows that overlap do not add up.

#include "frame.glsl"

VARYING vec2 spot;        // across, in half widths, and along, from -1 at the foot to 1 at the head
flat VARYING vec2 shade;  // its strength, and a figure's stride

#ifdef VERTEX
#include "instance.glsl"

uniform vec2 sketched;  // the sizes on screen between which it shows

void main() {
    read_actor();
    vec3 upright = rotate(rotation, vec3(0.0, scale.y, 0.0));
    vec3 middle = position + rotate(rotation, centre * scale);
    vec2 away = -normalize(SUN.xz + 1e-6), across = vec2(away.y, -away.x);
    float stretch = length(SUN.xz) / max(SUN.y, 0.3);
    float wide = girth();
    float tall = mix(wide, half_size.y * abs(scale.y), abs(upright.y / (scale.y + 1e-9)));
    float height = max(middle.y - ground(middle).x, 0.0);
#ifdef FIGURE
    wide *= 1.9;
    vec2 reach = vec2(wide, tall * stretch + 0.25 * wide);
#else
    vec2 reach = vec2(wide * 1.1, tall * stretch + wide);
#endif
    spot = (2.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1) - 1.0) * 1.1;
    vec3 world = middle;
    world.xz += away * (height * stretch + spot.y * reach.y) + across * spot.x * reach.x;
    world.y = ground(world).x;

    float pixels = size * pixels_per_metre(position);
    shade = vec2(opacity * saturate(pixels / sketched.x - 1.0) * saturate(7.0 - 7.0 * pixels / sketched.y), wave(vec4(phase)).x);
    gl_Position = project_lifted(world, 0.12 * size);
}
#else
uniform sampler2D source;

void main() {
#ifdef FIGURE
    float apart = 0.24 + 0.22 * abs(shade.y) * saturate(-spot.y);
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
    float cover = shade.x * saturate(min(0.5 + inside / max(blur.x, blur.y), min(edge.x, edge.y)));
    vec4 under = texelFetch(source, ivec2(gl_FragCoord.xy), 0);
    // Even out of the sun, something is left to show that it stands on the ground.
    float room = under.a > 0.505 ? 0.0 : 0.07 + 0.62 * under.a;
    write_darker(under.rgb, 1.0 - vec3(1.1, 1.0, 0.85) * room * cover);
    if (cover <= 0.0) write_factor(vec3(1.0));
}
#endif
