// GATHER the glow, SHRINK it a few times, SPREAD it back up, and ADD it to the picture.
// The buffers have 8 bits, so they hold square roots, whose steps are finer in the dark.

VARYING vec2 at;
uniform sampler2D source, finer;
uniform vec2 texel;

const float FAINTEST = 0.02;

#ifdef VERTEX
#ifdef ADD
uniform ivec2 patches;
uniform vec4 window;

void main() {
    const ivec2 CORNERS[6] = ivec2[](ivec2(0, 0), ivec2(1, 0), ivec2(1, 1), ivec2(0, 0), ivec2(1, 1), ivec2(0, 1));
    int number = gl_VertexID / 6;
    vec2 first = vec2(number % patches.x, number / patches.x);
    vec3 most = vec3(0.0);
    for (int i = 0; i < 4; i++) {
        most = max(most, textureLod(source, (first + 0.15 + 0.7 * vec2(i & 1, i >> 1)) / vec2(patches), 0.0).rgb);
    }
    at = (first + vec2(CORNERS[gl_VertexID % 6])) / vec2(patches);
    bool glows = max(most.r, max(most.g, most.b)) > 0.8 * FAINTEST;
    gl_Position = vec4(2.0 * (at * window.xy + window.zw) - 1.0, glows ? 0.0 : 2.0, 1.0);
}
#else
void main() {
    at = 2.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = vec4(2.0 * at - 1.0, 0.0, 1.0);
}
#endif
#else
out vec4 pixel;

vec3 light(sampler2D from, vec2 offset) {
    vec3 root = textureLod(from, at + offset * texel, 0.0).rgb;
    return root * root;
}

vec3 around(float reach) {
    vec2 a = vec2(reach), b = vec2(reach, -reach);
    return 0.25 * (light(source, a) + light(source, -a) + light(source, b) + light(source, -b));
}

#if defined(GATHER)
uniform int taps;
uniform vec2 extent;

void main() {
    vec3 sum = vec3(0.0);
    for (int i = 0; i < taps * taps; i++) {
        vec2 offset = (vec2(i % taps, i / taps) + 0.5) / float(taps) - 0.5;
        vec4 seen = textureLod(source, (at + offset * texel) * extent, 0.0);
        sum += seen.rgb * seen.rgb * seen.rgb * max(2.0 * seen.a - 1.02, 0.0);
    }
    pixel = vec4(sqrt(sum / float(taps * taps)), 1.0);
}
#elif defined(SHRINK)
void main() { pixel = vec4(sqrt(0.8 * around(0.6) + 0.2 * light(source, vec2(0.0))), 1.0); }
#elif defined(SPREAD)
void main() { pixel = vec4(sqrt(0.75 * around(1.1) + 0.25 * light(finer, vec2(0.0))), 1.0); }
#else
uniform float strength;

void main() {
    vec3 root = max(textureLod(source, at, 0.0).rgb - FAINTEST, 0.0);
    vec3 glow = strength * root * (0.55 + 0.3 * root);
    pixel = vec4(glow, max(glow.r, max(glow.g, glow.b)));
}
#endif
#endif
