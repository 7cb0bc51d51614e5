// Rings and stains that lie on the ground.

#include "frame.glsl"

VARYING float outward;
flat VARYING vec4 tint;

#ifdef VERTEX
#include "cue.glsl"

void main() {
    float t = life();
    vec3 centre = position;
#if defined(SCORCH)
    float ragged = 0.75 + 0.4 * random3(seed + floor(corner.x * 9.0 + 0.5) * 0.37 + floor(corner.y * 9.0 + 0.5) * 0.11).x;
    vec2 radii = vec2(0.0, 0.75 * blast_radius() * burst(age / 0.25) * ragged);
    tint = vec4(vec3(0.42, 0.38, 0.42), 0.75 * saturate(2.0 - 2.0 * t));
#elif defined(SHOCK)
    vec2 radii = blast_radius() * 1.9 * burst(0.8 * t) * vec2(0.7 + 0.2 * t, 1.0);
    tint = vec4(1.0, 0.82, 0.5, 1.0 - t);
#elif defined(ORDER)
    centre = end;
    t = saturate(1.35 * t - 0.35 * part);
    vec2 radii = ACTOR_SIZE * (1.0 + 4.5 * square(1.0 - t) + vec2(-0.5, 0.0));
    tint = vec4(color, 0.8 * saturate(t * 6.0) * saturate(3.0 - 3.0 * t));
#elif defined(CAPTURE)
    t = saturate(1.25 * t - 0.25 * part);
    vec2 radii = ACTOR_SIZE * 20.0 * burst(0.7 * t) * vec2(0.88, 1.0);
    tint = vec4(color, square(1.0 - t));
#endif
    // What happens high in the air leaves no mark.
    tint.a *= presence() * saturate(2.0 - (centre.y - ground(centre).x) / (2.0 * ACTOR_SIZE * max(strength, 1.0)));
    outward = corner.z;
    vec3 world = centre + vec3(corner.x, 0.0, corner.y) * mix(radii.x, radii.y, corner.z);
    world.y = ground(world).x;
    gl_Position = project_lifted(world, 0.2 * ACTOR_SIZE);
}
#else

void main() {
#ifdef SCORCH
    write_factor(mix(vec3(1.0), tint.rgb, tint.a * (1.0 - smoothstep(0.2, 1.0, outward))));
#else
    write_over(vec4(tint.rgb, 1.0) * tint.a * square(saturate(outward * 1.15)) * saturate((1.0 - outward) * 7.0));
#endif
}
#endif
