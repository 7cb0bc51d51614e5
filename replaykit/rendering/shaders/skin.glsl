// An actor, and how it takes the light. Meshes and sprites share this, so that one turns into the other unseen.

in vec3 position, scale, color;
in vec4 rotation;
in float phase, size;
uniform vec2 handover;  // the sizes on screen over which a sprite gives way to a mesh
uniform vec2 span;      // the model's lowest and highest y
uniform float girth;

float handed_over() { return saturate((size * pixels_per_metre(position) - handover.x) / (handover.y - handover.x)); }

// A little light comes from the camera, and a little from within, so that a team's colour always reads.
vec3 fill_light(vec3 facing, float tint) {
    return ambient(facing) + 0.12 * saturate(-dot(facing, forward)) + 0.3 * SKY_LIGHT.g * max(facing.y, 0.0) + ACTOR_GLOW * tint;
}

// A low sun is strong so that it lights the ground, and would bleach what stands square to it.
vec3 sun_light(vec3 facing) { return SUN_LIGHT * min(1.7 / SUN_LIGHT.r, 0.8) * max(dot(facing, SUN), 0.0); }

// A hill's shadow is baked for the ground, and reaches only so far above it.
float sunshine_at(vec3 world, vec2 below) {
    return mix(smoothstep(0.15, 0.85, below.y), 1.0, saturate((world.y - below.x) / (14.0 * ACTOR_SIZE)));
}
