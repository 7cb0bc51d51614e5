// How an actor's surface takes the light, shared by meshes and dots so that one turns into the other unseen.

vec3 rotate(vec4 quaternion, vec3 v) {
    vec3 twist = cross(quaternion.xyz, v) * (2.0 / dot(quaternion, quaternion));
    return v + quaternion.w * twist + cross(quaternion.xyz, twist);
}

// A hill's shadow is baked for the ground, and reaches only so far above it.
float sunshine_at(vec3 world, vec2 below) {
    return mix(smoothstep(0.15, 0.85, below.y), 1.0, saturate((world.y - below.x) / (14.0 * ACTOR_SIZE)));
}
