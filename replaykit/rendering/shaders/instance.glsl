// One actor, and the box round its model.

// A shader may have only sixteen inputs, so its numbers come four at a time. Call read_actor() first.
in vec4 position_phase, rotation, scale_size, color_opacity;
vec3 position, scale, color;
float phase, size, opacity;

void read_actor() {
    position = position_phase.xyz; phase = position_phase.w;
    scale = scale_size.xyz; size = scale_size.w;
    color = color_opacity.rgb; opacity = color_opacity.a;
}

uniform vec2 handover;  // the sizes on screen over which a sprite gives way to a mesh
uniform vec3 centre, half_size;

float handed_over() { return saturate((size * pixels_per_metre(position) - handover.x) / (handover.y - handover.x)); }
float girth() { return 0.5 * dot(half_size.xz, abs(scale.xz)); }
