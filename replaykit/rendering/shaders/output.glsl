// What the pixels of the world's shaders write.
//
// With a MATTE, the world is drawn on nothing, and a second target keeps how much of the background shows through.
// With a MEASURE, surfaces write what they are, in place of how they look.

layout(location = 0) out vec4 pixel;
#if MATTE
layout(location = 1) out vec4 clearness;
uniform sampler2D source_clearness;
#define clearness_at(texel) texelFetch(source_clearness, texel, 0).r
#else
vec4 clearness;
#define clearness_at(texel) 0.0
#endif

// For an opaque surface, whose alpha is the note that pipeline.py describes.
void write_solid(vec4 color) {
    pixel = color;
    clearness = vec4(0.0);
}

// For a colour that has been multiplied by its alpha. A file with alpha can hold none that is brighter than white.
void write_over(vec4 color) {
    pixel = MATTE == 1 ? min(color, color.a) : color;
    clearness = vec4(0.0, 0.0, 0.0, color.a);
}

// For a pass that multiplies the picture.
void write_factor(vec3 factor) {
    pixel = vec4(factor, 1.0);
    clearness = vec4(factor.ggg, 1.0);
}

// For a pass that keeps the darker of the picture and of a darkened copy, whose pixel here is `under`.
void write_darker(vec3 under, vec3 factor) {
    pixel = vec4(under * factor, 1.0);
    clearness = vec4(clearness_at(ivec2(gl_FragCoord.xy)) * factor.ggg, 1.0);
}

// `number` is an actor's row, counted from 1, or 0.
void write_measures(vec3 normal, float number) {
    pixel = vec4(normal, MEASURE == MEASURE_IDS ? number : 1.0 / gl_FragCoord.w);
}

// The way that a facet faces on the side that is seen, from how a point on it changes between pixels.
vec3 facet_normal(vec3 point) { return normalize(cross(normalize(dFdy(point)), normalize(dFdx(point)))); }
