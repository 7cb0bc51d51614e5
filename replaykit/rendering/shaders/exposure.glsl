// EXPOSE adds a sub-frame's light to a sum; DEVELOP turns the sum into their mean.

#ifdef VERTEX
void main() { gl_Position = vec4(4.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1) - 1.0, 0.0, 1.0); }
#else
#include "dither.glsl"

uniform sampler2D source;
uniform float exposures;
uniform vec2 origin;
layout(location = 0) out vec4 pixel;
#if MATTE
uniform sampler2D source_clearness;
layout(location = 1) out vec4 clearness;
#endif

void main() {
    vec4 seen = texelFetch(source, ivec2(gl_FragCoord.xy), 0);
    float shares = 1.0, cover = 1.0;
#ifdef DEVELOP
    shares = exposures;
#endif
#if MATTE
    // Colours are multiplied by their cover, and each sub-frame's light counts by as much as it covers.
    clearness = texelFetch(source_clearness, ivec2(gl_FragCoord.xy), 0).rrrr / shares;
    cover = max(1.0 - clearness.r, 1e-6);
#endif
#ifdef EXPOSE
    pixel = vec4(seen.rgb * min(seen.rgb / cover, 1.0), max(seen.a, 0.5));
#else
    pixel = vec4(min(sqrt(seen.rgb * cover / shares) + cover * dither(gl_FragCoord.xy + origin), cover), seen.a / shares);
#endif
}
#endif
