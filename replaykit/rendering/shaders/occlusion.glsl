// Ambient occlusion, from the depths round each pixel. Each exposure looks at other neighbours, so their mean is smooth.

#include "frame.glsl"

#ifdef VERTEX
void main() {
    share_frame();
    gl_Position = vec4(4.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1) - 1.0, -1.0, 1.0);
}
#else
uniform sampler2D source, source_depths;
uniform float most_pixels;

const int TAPS = 6;

vec3 seen_at(vec2 place) {
    place = clamp(floor(place), vec2(0.0), tile_size - 1.0);
    return ray_through(place + 0.5) * from_depth(texelFetch(source_depths, ivec2(place), 0).r);
}

// The step to whichever of two opposite neighbours is more likely to be on the same surface.
vec3 along(vec3 here, vec2 way) {
    vec3 ahead = seen_at(gl_FragCoord.xy + way) - here, behind = here - seen_at(gl_FragCoord.xy - way);
    float first = dot(ahead, ahead), second = dot(behind, behind);
    return normalize(second == 0.0 || (first > 0.0 && first < second) ? ahead : behind);
}

void main() {
    vec3 here = seen_at(gl_FragCoord.xy);
    vec3 facing = normalize(cross(along(here, vec2(0.0, 1.0)), along(here, vec2(1.0, 0.0))));
    float depth = dot(here, forward), pixels = min(0.6 * ACTOR_SIZE * focal / depth, most_pixels);
    float reach = pixels * depth / focal, noise = 255.0 * dither(gl_FragCoord.xy + tile_origin) + 0.5;
    float hidden = 0.0;
    for (int i = 0; i < TAPS; i++) {
        float outward = (float(i) + fract(exposure + noise)) / float(TAPS);
        vec2 way = wave(vec4(0.381966 * float(i) + 5.0 * exposure + 3.0 * noise) + vec4(0.0, 0.25, 0.0, 0.0)).xy;
        vec2 place = clamp(gl_FragCoord.xy + way * (1.0 + (pixels - 1.0) * outward), vec2(0.5), tile_size - 0.5);
        vec3 to = seen_at(place) - here;
        float apart = length(to) + 1e-9;
        // Ground that is left out does not darken itself.
        if (clearness_at(ivec2(gl_FragCoord.xy)) * clearness_at(ivec2(place)) > 0.0) continue;
        hidden += saturate(dot(to, facing) / apart - 0.12) * saturate(2.0 - apart / reach);
    }
    vec4 under = texelFetch(source, ivec2(gl_FragCoord.xy), 0);
    // It takes only the sky's light: less of what is in the sun, and nothing of what glows.
    float skylit = under.a > 0.505 ? 0.0 : 1.0 - under.a;
    write_factor(vec3(1.0 - min(1.25 * hidden / float(TAPS), 0.55) * skylit * saturate(pixels - 1.5)));
}
#endif
