// Lays part of an image on the picture, pixel for pixel. A SPRITE has an alpha of its own. So has a
// CUT_OUT, whose colours have been multiplied by it. A PICTURE is opaque.

flat VARYING vec3 corner_opacity;

#ifdef VERTEX
uniform vec4 box;
uniform vec2 picture_size;
uniform float opacity;

void main() {
    corner_opacity = vec3(box.xy, opacity);
    gl_Position = vec4(2.0 * (box.xy + vec2(gl_VertexID & 1, gl_VertexID >> 1) * box.zw) / picture_size - 1.0, 0.0, 1.0);
}
#else
uniform sampler2D image;
out vec4 pixel;

void main() {
    vec4 seen = texelFetch(image, ivec2(gl_FragCoord.xy - corner_opacity.xy), 0);
#ifdef SPRITE
    pixel = vec4(seen.rgb, 1.0) * (seen.a * corner_opacity.z);
#elif defined(CUT_OUT)
    pixel = seen * corner_opacity.z;
#else
    pixel = vec4(seen.rgb, 1.0) * corner_opacity.z;
#endif
}
#endif
