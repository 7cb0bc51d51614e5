// One point for each patch of the picture. Patches with no contrast are dropped whole; in the rest, a pixel on a
// stepped edge finds how far along its step it is, and takes that much of its neighbour across the edge.

uniform sampler2D source;
uniform vec2 texel;

const float CONTRAST = 0.07;

// Teams are told from the ground by hue as much as by brightness, so every channel counts.
vec3 look(vec2 pixels) { return textureLod(source, pixels * texel, 0.0).rgb; }
float most(vec3 v) { return max(v.r, max(v.g, v.b)); }

#ifdef VERTEX
uniform int across;

void main() {
    vec2 corner = vec2(gl_VertexID % across, gl_VertexID / across) * PATCH;
    vec3 low = look(corner + 0.5 * PATCH), high = low;
    for (int i = 0; i < 4; i++) {
        vec3 seen = look(corner + vec2(i & 1, i >> 1) * PATCH);
        low = min(low, seen);
        high = max(high, seen);
    }
    gl_PointSize = PATCH;
    vec2 centre = min((corner + 0.5 * PATCH) * texel, 0.99999);
    gl_Position = vec4(2.0 * centre - 1.0, most(high - low) > CONTRAST ? 0.0 : 2.0, 1.0);
}
#else
out vec4 pixel;

// How far the step runs one way, and whether it ends on this pixel's own side of the edge.
vec2 run(vec2 from, vec2 way, vec3 between, vec3 toward_self) {
    vec3 seen = vec3(dot(look(from + 1.5 * way) - between, toward_self), dot(look(from + 3.5 * way) - between, toward_self), dot(look(from + 7.5 * way) - between, toward_self));
    vec3 lengths = vec3(2.5, 4.5, 10.0) - vec3(4.0, 4.0, 8.0) * min(abs(seen), 0.5);
    return abs(seen.x) > 0.12 ? vec2(lengths.x, seen.x) : abs(seen.y) > 0.12 ? vec2(lengths.y, seen.y) : vec2(abs(seen.z) > 0.12 ? lengths.z : 14.0, seen.z);
}

void main() {
    vec2 at = gl_FragCoord.xy;
    vec3 a = look(at - 0.5), b = look(at + vec2(0.5, -0.5)), c = look(at + vec2(-0.5, 0.5)), d = look(at + 0.5);
    float sideways = most(abs(a + c - b - d)), upward = most(abs(a + b - c - d));
    if (max(sideways, upward) < CONTRAST) discard;

    vec4 self = texelFetch(source, ivec2(at), 0);
    vec2 normal = sideways > upward ? vec2(1.0, 0.0) : vec2(0.0, 1.0);
    vec3 before = (a + (sideways > upward ? c : b)) - 2.0 * self.rgb, after = (d + (sideways > upward ? b : c)) - 2.0 * self.rgb;
    normal *= dot(before, before) > dot(after, after) ? -1.0 : 1.0;
    vec3 other = look(at + normal), jump = self.rgb - other;
    vec3 between = 0.5 * (self.rgb + other), toward_self = jump / (dot(jump, jump) + 1e-5);
    vec2 one = run(at + 0.5 * normal, normal.yx, between, toward_self);
    vec2 two = run(at + 0.5 * normal, -normal.yx, between, toward_self);
    vec2 nearer = one.x < two.x ? one : two;
    float share = nearer.y < -0.12 ? 0.5 - nearer.x / (one.x + two.x) : 0.0;
    // A corner or a diagonal has no step to measure, so it takes a little of all round it.
    float diagonal = min(sideways, upward) / max(sideways, upward);
    pixel = vec4(mix(mix(self.rgb, other, share), 0.25 * (a + b + c + d), 0.15 + 0.5 * diagonal), self.a);
}
#endif
