// A distant actor as a soft capsule, worked out for each pixel so that it glides between them.

#include "frame.glsl"

flat VARYING vec4 capsule;  // its middle, and half its length along x and y, in pixels
flat VARYING vec4 lit;
flat VARYING float radius;

#ifdef VERTEX
#include "skin.glsl"

in vec3 place, scale, color;
in vec4 rotation;
in float size;
uniform vec2 growth, span;
uniform float girth;
uniform vec4 paint;

void main() {
    float zoom = pixels_per_metre(place);
    vec3 axis = rotate(rotation, vec3(0.0, scale.y, 0.0));
    vec3 middle = place + axis * 0.5 * (span.x + span.y);
    float wide = girth * 0.5 * (abs(scale.x) + abs(scale.z)) * zoom;
    float tall = 0.5 * (span.y - span.x) * abs(scale.y) * zoom;
    vec2 lean = vec2(dot(axis, right), -dot(axis, up)) * (max(tall - wide, 0.0) / (abs(scale.y) + 1e-9));

    // A speck is drawn larger than life, and fainter, but not so faint that an army loses its colour.
    radius = max(wide, 0.75);
    float opacity = sqrt(wide / radius) * saturate(2.0 * (growth.y - size * zoom * DETAIL) / (growth.y - growth.x));
    vec3 albedo = paint.rgb + to_linear(color) * paint.a;
    float sunward = 0.3 + 0.12 * SUN.y - 0.22 * dot(SUN, normalize(middle - eye));
    vec3 light = SKY_LIGHT * 0.8 + 0.15 + ACTOR_GLOW * paint.a + firelight(middle, -forward);
    light += SUN_LIGHT * sunward * sunshine_at(middle, ground(middle));
    lit = vec4(display(through_air(albedo * light, middle)), 1.0) * opacity;

    vec4 clip = project_nearer(middle, 0.7 * size);
    vec2 centre = clip.xy / clip.w;
    capsule = vec4((0.5 + 0.5 * centre) * tile_size, lean);
    // GL drops a point whose centre is off screen, so keep the centre on, and grow the point to make up for it.
    vec2 held = clamp(centre, -0.9999, 0.9999);
    vec2 reach = abs(lean) + radius + 0.5 + 0.5 * abs(centre - held) * tile_size;
    gl_PointSize = min(2.0 * max(reach.x, reach.y), 32.0);
    gl_Position = vec4(held * clip.w, clip.zw);
}
#else

void main() {
    vec2 offset = gl_FragCoord.xy - capsule.xy;
    float along = clamp(dot(offset, capsule.zw) / (dot(capsule.zw, capsule.zw) + 1e-6), -1.0, 1.0);
    pixel = lit * saturate(radius + 0.5 - length(offset - along * capsule.zw));
    pixel.rgb *= 1.0 + 0.12 * along;
}
#endif
