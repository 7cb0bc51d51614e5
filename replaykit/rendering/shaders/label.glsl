// One glyph of a label, with a halo that parts it from whatever is behind.

#include "frame.glsl"

VARYING vec2 within;  // texels from the corner of its picture
flat VARYING vec4 corner_texel, paint;

uniform sampler2D image;

#ifdef VERTEX
in vec4 box;          // its top left and its size, in the tile's pixels
in vec4 source;       // its picture's corner in texels, the texels to a pixel, and the pixels cut off on its left
in vec4 color_depth;
uniform float light_halo_below;

void main() {
    vec2 offset = max(vec2(gl_VertexID & 1, gl_VertexID >> 1 & 1) * box.zw, vec2(source.w, 0.0));
    within = offset * source.z;
    corner_texel = vec4(source.xy, 1.0 / vec2(textureSize(image, 0)));
    paint = vec4(color_depth.rgb, dot(color_depth.rgb, vec3(0.3, 0.59, 0.11)) < light_halo_below ? 1.0 : 0.03);
    float depth = 2.0 * to_depth(1.0 / max(color_depth.a, 1.001 * near)) - 1.0;
    gl_Position = vec4(2.0 * (box.xy + offset) / tile_size - 1.0, depth, 1.0);
}
#else

void main() {
    // Rounding makes the sum exact, so a glyph looks the same wherever it lies in the texture.
    vec2 cover = textureLod(image, (corner_texel.xy + round(32.0 * within) / 32.0) * corner_texel.zw, 0.0).rg;
    float halo = 0.8 * cover.g * (1.0 - cover.r);
    write_over(vec4(paint.rgb * cover.r + paint.a * halo, cover.r + halo));
}
#endif
