// What a picture that was drawn on nothing needs to be finished: the background's share of each pixel, and its alpha.

flat VARYING vec3 shared_paper;

#ifdef VERTEX
uniform vec3 paper;

void main() {
    shared_paper = paper;
    gl_Position = vec4(4.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1) - 1.0, 0.0, 1.0);
}
#else
uniform sampler2D source_clearness;
out vec4 pixel;

void main() {
    float clear = texelFetch(source_clearness, ivec2(gl_FragCoord.xy), 0).r;
    pixel = vec4(shared_paper * clear, 1.0 - clear);
}
#endif
