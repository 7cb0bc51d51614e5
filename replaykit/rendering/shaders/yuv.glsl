// Turns a picture into NV12, by BT.709 in the range of video: its rows of Y, and then half as many of U and V by turns.

#ifdef VERTEX
void main() { gl_Position = vec4(4.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1) - 1.0, 0.0, 1.0); }
#else
uniform sampler2D source;
out vec4 pixel;

const vec3 LUMA = vec3(0.2126, 0.7152, 0.0722);

void main() {
    ivec2 size = textureSize(source, 0), at = ivec2(gl_FragCoord.xy);
    bool is_chroma = at.y >= size.y;
    // Chroma is the mean of four pixels, which one filtered look at their corner gives.
    vec2 place = is_chroma ? vec2(at.x | 1, 2 * (at.y - size.y) + 1) : gl_FragCoord.xy;
    vec3 color = textureLod(source, place / vec2(size), 0.0).rgb;
    float luma = dot(color, LUMA);
    float chroma = (at.x & 1) == 0 ? (color.b - luma) / (1.0 - LUMA.b) : (color.r - luma) / (1.0 - LUMA.r);
    pixel = vec4((is_chroma ? 128.0 + 112.0 * chroma : 16.0 + 219.0 * luma) / 255.0);
}
#endif
