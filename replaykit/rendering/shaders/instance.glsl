// One actor, and the box round its model.

vec3 position, scale, color;
float phase, size, opacity;

#ifdef IN_TABLE
// The table has an actor's four vectors at one tick, and then what each gains by the next.
uniform sampler2D motion;
in vec2 number_phase;
vec4 rotation;

vec4 moved(int part) {
    int first = 8 * int(number_phase.x) + part;
    ivec2 at = ivec2(first & (TABLE_WIDTH - 1), first / TABLE_WIDTH);
    return texelFetch(motion, at, 0) + texelFetch(motion, at + ivec2(4, 0), 0) * tick_fraction;
}
#else
// A shader may have only sixteen inputs, so its numbers come four at a time.
in vec4 position_phase, rotation, scale_size, color_opacity;
#endif

// Call this first.
void read_actor() {
#ifdef IN_TABLE
    vec4 position_phase = moved(0), scale_size = moved(2), color_opacity = moved(3);
    rotation = moved(1);
#if defined(HAS_JOINTS) || defined(MORPHS)
    position_phase.w = number_phase.y;
#endif
#endif
    position = position_phase.xyz; phase = position_phase.w;
    scale = scale_size.xyz; size = scale_size.w;
    color = color_opacity.rgb; opacity = color_opacity.a;
}

uniform vec2 handover;  // the sizes on screen over which a sprite gives way to a mesh
uniform vec3 centre, half_size;

float handed_over() { return saturate((size * pixels_per_metre(position) - handover.x) / (handover.y - handover.x)); }
float girth() { return 0.5 * dot(half_size.xz, abs(scale.xz)); }
