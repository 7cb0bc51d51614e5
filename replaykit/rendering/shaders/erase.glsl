// Empties rectangles of the shadow map.

#ifdef VERTEX
in vec2 low, high;

void main() { gl_Position = vec4(2.0 * mix(low, high, vec2(gl_VertexID & 1, gl_VertexID >> 1)) - 1.0, 1.0, 1.0); }
#else
out vec4 pixel;

void main() { pixel = vec4(0.0); }
#endif
