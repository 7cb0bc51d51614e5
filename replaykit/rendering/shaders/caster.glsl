// A mesh, as the sun sees it in one window of the shadow map.

#include "frame.glsl"
#include "shadow.glsl"

#ifdef TRANSLUCENT
VARYING float cover;
#endif
#ifdef CUT_OUT
VARYING vec3 cut;  // where it is in its texture, and its own alpha
#endif

#ifdef VERTEX
#include "instance.glsl"
#include "pose.glsl"


void main() {
    read_actor();
    vec3 place = in_window(to_sun_space(position + posed().place), vec3(0.0), window_number);
    vec2 corner = vec2(window_number & 1, window_number >> 1);
    gl_Position = vec4(4.0 * place.xy - 2.0 * corner - 1.0, clamp(2.0 * place.z - 1.0, -1.0, 1.0), 1.0);
#ifdef TRANSLUCENT
    cover = opacity * (ALPHA == BLEND ? paint.a : 1.0);
#endif
#ifdef CUT_OUT
    cut = vec3(COLOR_UVS, paint.a);
#endif
}
#else
#ifdef CUT_OUT
uniform sampler2D color_map;
uniform float cutoff;
#endif

void main() {
    float alpha = 1.0;
#ifdef CUT_OUT
    alpha = texture(color_map, cut.xy).a;
    if (ALPHA == MASK) alpha = step(cutoff, alpha * cut.z);
#endif
#ifdef TRANSLUCENT
    // So many texels of each square of four are filled. The filter that reads the map takes their mean.
    ivec2 texel = ivec2(gl_FragCoord.xy) & 1;
    alpha = step(0.125 + 0.25 * float(2 * (texel.x ^ texel.y) + texel.y), alpha * cover);
#endif
#if defined(CUT_OUT) || defined(TRANSLUCENT)
    if (alpha < 0.5) discard;
#endif
    pixel = vec4(0.0);
}
#endif
