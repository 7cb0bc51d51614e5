// One point for each patch of the picture. Patches with no contrast are dropped whole; in the rest, a pixel on a
// stepped edge finds how far along its step it is, and takes that much of its neighbour across the edge.

#include "grid_mark.glsl"

uniform sampler2D source;

const float CONTRAST = 0.07;

// Teams are told from the ground by hue as much as by brightness, so every channel counts. So does a MATTE.
float most(vec3 v) { return max(v.r, max(v.g, v.b)); }
float most(vec4 v) { return max(most(v.rgb), v.a); }
#if MATTE
uniform sampler2D source_clearness;
#define Shade vec4
#define shade_at(pixels, color) vec4((color).rgb, textureLod(source_clearness, (pixels) * TEXEL, 0.0).r)
#else
#define Shade vec3
#define shade_at(pixels, color) (color).rgb
#endif
Shade look(vec2 pixels) { return shade_at(pixels, textureLod(source, pixels * TEXEL, 0.0)); }

#ifdef VERTEX
void main() {
    vec2 corner = vec2(gl_VertexID % ACROSS, gl_VertexID / ACROSS) * PATCH;
    vec4 low = textureLod(source, (corner + 0.5 * PATCH) * TEXEL, 0.0), high = low;
    Shade darkest = shade_at(corner + 0.5 * PATCH, low), lightest = darkest;
    for (int i = 0; i < 4; i++) {
        vec2 at = corner + vec2(i & 1, i >> 1) * PATCH;
        vec4 seen = textureLod(source, at * TEXEL, 0.0);
        Shade shade = shade_at(at, seen);
        low = min(low, seen);
        high = max(high, seen);
        darkest = min(darkest, shade);
        lightest = max(lightest, shade);
    }
    gl_PointSize = PATCH;
    vec2 centre = min((corner + 0.5 * PATCH) * TEXEL, 0.99999);
    gl_Position = vec4(2.0 * centre - 1.0, most(lightest - darkest) > CONTRAST && !all_grid(vec4(low.aa, high.aa)) ? 0.0 : 2.0, 1.0);
}
#else
layout(location = 0) out vec4 pixel;
#if MATTE
layout(location = 1) out vec4 clearness;
#endif

// Pixels are shaded in squares of four, and each can ask its mate across or down for a value. That saves most look-ups.
vec2 outward;
Shade across(Shade own) { return own - outward.x * dFdx(own); }
Shade down(Shade own) { return own - outward.y * dFdy(own); }
vec4 beside(vec2 way) { return texelFetch(source, ivec2(clamp(gl_FragCoord.xy + way, vec2(0.0), 1.0 / TEXEL - 0.5)), 0); }

// How far the step runs each way from a place, and then whether it ends on this pixel's own side of the edge there.
vec4 runs(vec2 from, vec2 way, Shade between, Shade toward_self, bool on_edge) {
    vec2 lengths = vec2(14.0), ends = vec2(0.0), looking = vec2(on_edge);
    for (float reach = 1.5; reach < 8.0; reach = 2.0 * reach + 0.5) {
        vec2 seen = looking * vec2(dot(look(from + reach * way) - between, toward_self), dot(look(from - reach * way) - between, toward_self));
        vec2 ended = step(0.12, abs(seen));
        lengths = mix(lengths, (reach < 7.0 ? reach + 1.0 : 10.0) - (reach < 7.0 ? 4.0 : 8.0) * min(abs(seen), 0.5), ended);
        ends += seen * ended;
        looking -= ended;
        if (looking.x + looking.y == 0.0) break;
    }
    return vec4(lengths, ends);
}

void main() {
    outward = 4.0 * fract(0.5 * gl_FragCoord.xy) - 2.0;
    vec2 here = gl_FragCoord.xy, way_x = vec2(outward.x, 0.0), way_y = vec2(0.0, outward.y);
    vec4 own = beside(vec2(0.0)), next_x = beside(way_x), next_y = beside(way_y);
    Shade self = shade_at(here, own), out_x = shade_at(here + way_x, next_x), out_y = shade_at(here + way_y, next_y);
    Shade in_x = across(self), in_y = down(self);
    bool in_grid = all_grid(vec4(next_x.a, next_y.a, own.a, own.a + fwidth(own.a)));
    // The means at its four corners.
    Shade a = 0.25 * (self + in_x + in_y + down(in_x)), b = 0.25 * (self + out_x + in_y + down(out_x));
    Shade c = 0.25 * (self + in_x + out_y + across(out_y)), d = 0.25 * (self + out_x + out_y + shade_at(here + outward, beside(outward)));
    float sideways = most(abs(a + c - b - d)), upward = most(abs(a + b - c - d));
    bool on_edge = max(sideways, upward) >= CONTRAST && !in_grid;

    vec2 normal = outward * (sideways > upward ? vec2(1.0, 0.0) : vec2(0.0, 1.0));
    Shade before = (a + (sideways > upward ? c : b)) - 2.0 * self, after = (d + (sideways > upward ? b : c)) - 2.0 * self;
    bool inward = dot(before, before) > dot(after, after);
    normal *= inward ? -1.0 : 1.0;
    Shade other = sideways > upward ? (inward ? in_x : out_x) : (inward ? in_y : out_y), jump = self - other;
    vec4 found = runs(here + 0.5 * normal, normal.yx, 0.5 * (self + other), jump / (dot(jump, jump) + 1e-5), on_edge);
    vec2 nearer = found.x < found.y ? found.xz : found.yw;
    float share = nearer.y < -0.12 ? 0.5 - nearer.x / (found.x + found.y) : 0.0;
    // A corner or a diagonal has no step to measure, so it takes a little of all round it.
    float diagonal = min(sideways, upward) / max(max(sideways, upward), CONTRAST);
    Shade smoothed = on_edge ? mix(mix(self, other, share), 0.25 * (a + b + c + d), 0.15 + 0.5 * diagonal) : self;
    pixel = vec4(smoothed.rgb, own.a);
#if MATTE
    clearness = smoothed.aaaa;
#endif
}
#endif
