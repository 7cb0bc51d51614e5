// EXPOSE adds a sub-frame's light to a sum; DEVELOP turns the sum into their mean.

#ifdef VERTEX
void main() { gl_Position = vec4(4.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1) - 1.0, 0.0, 1.0); }
#else
#include "dither.glsl"

uniform sampler2D source;
uniform float exposures;
uniform vec2 origin;
out vec4 pixel;

void main() {
    vec4 seen = texelFetch(source, ivec2(gl_FragCoord.xy), 0);
#ifdef EXPOSE
    pixel = vec4(seen.rgb * seen.rgb, max(seen.a, 0.5));
#else
    pixel = vec4(sqrt(seen.rgb / exposures) + dither(gl_FragCoord.xy + origin), seen.a / exposures);
#endif
}
#endif
