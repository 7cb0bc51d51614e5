// One actor, and the box round its model.

in vec3 position, scale, color;
in vec4 rotation;
in float phase, size, opacity;
uniform vec2 handover;  // the sizes on screen over which a sprite gives way to a mesh
uniform vec3 centre, half_size;

float handed_over() { return saturate((size * pixels_per_metre(position) - handover.x) / (handover.y - handover.x)); }
float girth() { return 0.5 * dot(half_size.xz, abs(scale.xz)); }
