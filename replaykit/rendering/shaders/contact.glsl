// Darkens what lies close under an actor, by its distance from a rounded box. As with a sketched shadow, the darker of
// this and the picture is kept.

#include "frame.glsl"

flat VARYING vec4 middle;  // and the height of its lowest point
flat VARYING vec4 core;    // the box's half sides less its rounding, and that rounding
flat VARYING vec4 unturn;
flat VARYING vec2 shade;   // its strength, and how far it reaches

#ifdef VERTEX
#include "instance.glsl"

uniform float roundness, solidity, least_pixels;
uniform vec4 footprint;  // the x and z of the middle of what it stands on, and half its sides

void main() {
    read_actor();
    share_frame();
    vec3 sides = vec3(footprint.z, half_size.y, footprint.w) * abs(scale) + 1e-3 * size;
    float least = min(sides.x, min(sides.y, sides.z));
    core = vec4(sides - roundness * least, roundness * least);
    vec3 extent = abs(rotate(rotation, vec3(core.x, 0.0, 0.0))) + abs(rotate(rotation, vec3(0.0, core.y, 0.0))) + abs(rotate(rotation, vec3(0.0, 0.0, core.z))) + core.w;
    middle.xyz = position + rotate(rotation, vec3(footprint.x, centre.y, footprint.y) * scale);
    middle.w = middle.y - extent.y;
    unturn = vec4(-rotation.xyz, rotation.w);
    shade = vec2(0.42 * solidity * opacity * saturate(size * pixels_per_metre(position) / least_pixels - 1.0), max(0.9 * least, 0.06 * size));
    vec3 world = vec3(middle.x, middle.w, middle.z);
    world.xz += (2.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1) - 1.0) * (extent.xz + 1.3 * shade.y);
    gl_Position = project_lifted(world, 0.3 * shade.y);
}
#else
uniform sampler2D source, source_depths;

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    vec3 world = eye + ray_through(gl_FragCoord.xy) * from_depth(texelFetch(source_depths, at, 0).r);
    float apart = length(max(abs(rotate(unturn, world - middle.xyz)) - core.xyz, 0.0)) - core.w;
    float near_to = square(saturate(1.0 - apart / shade.y)) * saturate(1.5 - (world.y - middle.w) / (0.15 * shade.y));
    vec4 under = texelFetch(source, at, 0);
    write_darker(under.rgb, vec3(1.0 - shade.x * near_to * step(under.a, 0.505)));
}
#endif
