// One segment of a path, of a width in pixels: a plain SHAFT, or an ARROW, which ends in a head.
// Its pixels work out how much of them it covers.

#include "frame.glsl"

VARYING vec3 spot;  // pixels along and across it from its start, and half its width there
VARYING vec4 paint;
flat VARYING vec4 shape;  // its length, how round its ends are, and its head's length and half width

#ifdef VERTEX
in vec4 start_width, start_color, end_width, end_color;
uniform float pixel_scale;
uniform vec3 ink;
uniform bool on_top;

// Narrows the part of a segment that is kept to where some distance, which is given at both ends, is positive.
void keep_within(inout vec2 part, float first, float last) {
    if (first < 0.0 && last < 0.0) part = vec2(1.0, 0.0);
    else if (first < 0.0) part.x = max(part.x, first / (first - last));
    else if (last < 0.0) part.y = min(part.y, first / (first - last));
}

void main() {
    // It is cut to somewhat more than the tile, so that its ends have places on screen.
    vec4 a = project(start_width.xyz), b = project(end_width.xyz);
    vec2 part = vec2(0.0, 1.0), reach = 1.0 + (10.0 * end_width.w * pixel_scale + 40.0) / tile_size;
    keep_within(part, a.w - near, b.w - near);
    keep_within(part, reach.x * a.w - a.x, reach.x * b.w - b.x);
    keep_within(part, reach.x * a.w + a.x, reach.x * b.w + b.x);
    keep_within(part, reach.y * a.w - a.y, reach.y * b.w - b.y);
    keep_within(part, reach.y * a.w + a.y, reach.y * b.w + b.y);
    vec4 first = mix(a, b, part.x), last = mix(a, b, part.y);
    vec2 from = 0.5 * tile_size * first.xy / first.w, way = 0.5 * tile_size * last.xy / last.w - from;
    float span = length(way);
    way = span > 1e-5 ? way / span : vec2(1.0, 0.0);

    float end = float(gl_VertexID >> 1 & 1), side = float(2 * (gl_VertexID & 1) - 1), share = mix(part.x, part.y, end);
    vec4 here = mix(start_width, end_width, share);
    float width = here.w * pixel_scale, half_width = 0.5 * max(width, 1.0);
    paint = mix(start_color, end_color, share);
    if (paint.r < 0.0) paint.rgb = ink;
    // Round ends overlap at a joint, where a translucent line would show beads.
    shape = vec4(span, step(2.0, start_color.a + end_color.a), 0.0, 0.0);
    paint.a *= sqrt(saturate(width));
#ifdef ARROW
    shape.z = min(6.0 * half_width + 7.0 * pixel_scale, max(0.7 * span, 4.5 * half_width));
    shape.w = 0.45 * shape.z;
    float before = max(shape.y * (half_width + 0.5), shape.z - span);
    spot = vec3(end > 0.0 ? span + 0.5 : -before, side * (max(shape.w, half_width) + 1.0), half_width);
#else
    spot = vec3(end * span + (2.0 * end - 1.0) * shape.y * (half_width + 0.5), side * (half_width + 0.5), half_width);
#endif

    // It is as thick as it is wide. One that lies on the ground is lifted by that much, so that it shows whole.
    float thickness = (half_width + 1.5) / pixels_per_metre(here.xyz);
    bool grounded = here.y - ground(here.xyz).x < 2.0 * thickness;
    vec4 lifted = grounded ? project_lifted(here.xyz, thickness) : project_nearer(here.xyz, 2.0 * thickness);
    vec2 place = from + way * spot.x + vec2(-way.y, way.x) * spot.y;
    gl_Position = vec4(2.0 * place / tile_size, on_top ? -1.0 : max(lifted.z / lifted.w, -1.0), 1.0);
    if (part.x >= part.y) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
}
#else

void main() {
#ifdef ARROW
    float neck = shape.x - shape.z;
    float shaft = spot.z - length(vec2(spot.x - clamp(spot.x, 0.0, max(neck, 0.0)), spot.y));
    float flank = ((shape.x - spot.x) * shape.w - abs(spot.y) * shape.z) / length(shape.zw);
    float inside = max(shaft, min(flank, spot.x - neck));
#else
    float inside = spot.z - length(vec2(spot.x - clamp(spot.x, 0.0, shape.x), spot.y));
#endif
    write_over(vec4(paint.rgb, 1.0) * (saturate(paint.a) * saturate(inside + 0.5)));
}
#endif
