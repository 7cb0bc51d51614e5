// One point for each patch of the picture. Patches with no contrast are dropped whole; in the rest, a pixel on a
// stepped edge finds how far along its step it is, and takes that much of its neighbour across the edge.

#include "grid_mark.glsl"

uniform sampler2D source;

const float CONTRAST = 0.07;

// Teams are told from the ground by hue as much as by brightness, so every channel counts.
vec3 look(vec2 pixels) { return textureLod(source, pixels * TEXEL, 0.0).rgb; }
float most(vec3 v) { return max(v.r, max(v.g, v.b)); }

#ifdef VERTEX
void main() {
    vec2 corner = vec2(gl_VertexID % ACROSS, gl_VertexID / ACROSS) * PATCH;
    vec4 low = textureLod(source, (corner + 0.5 * PATCH) * TEXEL, 0.0), high = low;
    for (int i = 0; i < 4; i++) {
        vec4 seen = textureLod(source, (corner + vec2(i & 1, i >> 1) * PATCH) * TEXEL, 0.0);
        low = min(low, seen);
        high = max(high, seen);
    }
    gl_PointSize = PATCH;
    vec2 centre = min((corner + 0.5 * PATCH) * TEXEL, 0.99999);
    gl_Position = vec4(2.0 * centre - 1.0, most(high.rgb - low.rgb) > CONTRAST && !all_grid(vec4(low.aa, high.aa)) ? 0.0 : 2.0, 1.0);
}
#else
out vec4 pixel;

// Pixels are shaded in squares of four, and each can ask its mate across or down for a value. That saves most look-ups.
vec2 outward;
vec3 across(vec3 own) { return own - outward.x * dFdx(own); }
vec3 down(vec3 own) { return own - outward.y * dFdy(own); }
vec4 beside(vec2 way) { return texelFetch(source, ivec2(clamp(gl_FragCoord.xy + way, vec2(0.0), 1.0 / TEXEL - 0.5)), 0); }

// How far the step runs each way from a place, and then whether it ends on this pixel's own side of the edge there.
vec4 runs(vec2 from, vec2 way, vec3 between, vec3 toward_self, bool on_edge) {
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
    vec4 self = beside(vec2(0.0));
    vec4 next_x = beside(vec2(outward.x, 0.0)), next_y = beside(vec2(0.0, outward.y));
    vec3 out_x = next_x.rgb, out_y = next_y.rgb, in_x = across(self.rgb), in_y = down(self.rgb);
    bool in_grid = all_grid(vec4(next_x.a, next_y.a, self.a, self.a + fwidth(self.a)));
    // The means at its four corners.
    vec3 a = 0.25 * (self.rgb + in_x + in_y + down(in_x)), b = 0.25 * (self.rgb + out_x + in_y + down(out_x));
    vec3 c = 0.25 * (self.rgb + in_x + out_y + across(out_y)), d = 0.25 * (self.rgb + out_x + out_y + beside(outward).rgb);
    float sideways = most(abs(a + c - b - d)), upward = most(abs(a + b - c - d));
    bool on_edge = max(sideways, upward) >= CONTRAST && !in_grid;

    vec2 normal = outward * (sideways > upward ? vec2(1.0, 0.0) : vec2(0.0, 1.0));
    vec3 before = (a + (sideways > upward ? c : b)) - 2.0 * self.rgb, after = (d + (sideways > upward ? b : c)) - 2.0 * self.rgb;
    bool inward = dot(before, before) > dot(after, after);
    normal *= inward ? -1.0 : 1.0;
    vec3 other = sideways > upward ? (inward ? in_x : out_x) : (inward ? in_y : out_y), jump = self.rgb - other;
    vec4 found = runs(gl_FragCoord.xy + 0.5 * normal, normal.yx, 0.5 * (self.rgb + other), jump / (dot(jump, jump) + 1e-5), on_edge);
    vec2 nearer = found.x < found.y ? found.xz : found.yw;
    float share = nearer.y < -0.12 ? 0.5 - nearer.x / (found.x + found.y) : 0.0;
    // A corner or a diagonal has no step to measure, so it takes a little of all round it.
    float diagonal = min(sideways, upward) / max(max(sideways, upward), CONTRAST);
    pixel = on_edge ? vec4(mix(mix(self.rgb, other, share), 0.25 * (a + b + c + d), 0.15 + 0.5 * diagonal), self.a) : self;
}
#endif
