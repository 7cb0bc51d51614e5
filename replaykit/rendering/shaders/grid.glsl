// A grid. Its colours are data, so it is not lit. A shadow only dims it a little.

#include "frame.glsl"
#include "grid_mark.glsl"
#include "shadow.glsl"

VARYING vec2 cell;
flat VARYING vec2 texel;
flat VARYING float height;

#ifdef VERTEX
uniform vec3 middle;
uniform float cell_size;
uniform vec2 cell_counts;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    cell = corner * cell_counts;
    texel = 1.0 / cell_counts;
    height = middle.y;
    vec3 world = middle;
    world.xz += (cell - 0.5 * cell_counts) * cell_size;
    share_frame();
    share_shadows(world, vec3(0.0));
    gl_Position = project(world);
}
#else
uniform sampler2D image;

void main() {
    // A cell is flat, and blends with the next only in the pixel that their edge crosses.
    vec2 footprint = max(fwidth(cell), 1e-6), edge = floor(cell + 0.5);
    vec2 at = edge + clamp((cell - edge) / min(footprint, 1.0), -0.5, 0.5);
    vec4 color = texture(image, at * texel, -0.5);
    float sun = unshadowed(vec3(0.0));
    color.rgb *= 1.0 - GRID_SHADE + GRID_SHADE * sun;
#if MEASURE
    if (color.a < 0.5) discard;
    write_measures(vec3(0.0, eye.y < height ? -1.0 : 1.0, 0.0), 0.0);
#elif defined(TRANSLUCENT)
    write_over(color);
#else
    write_solid(vec4(color.rgb, GRID_SHADE * sun));
#endif
}
#endif
