// Solid, faceted pieces that swell or tumble, and then shrink away.

#include "frame.glsl"

flat VARYING vec4 lit;

#ifdef VERTEX
#include "cue.glsl"

void main() {
    float t = life();
    vec3 luck = chance(0.0);
#ifdef FIRE
    t = saturate(t * (1.0 + 0.7 * luck.z));
    float radius = blast_radius();
    vec3 centre = position + scatter(0.1, 1.0) * radius * (0.25 + 0.4 * luck.x) * burst(t) + UP * radius * 0.7 * t * t;
    float size = radius * (0.2 + 0.17 * luck.y) * burst(t * 3.0) * (1.0 - t * t * t);
    float spin = 0.8;
#else
#ifdef DEBRIS
    vec3 speed = scatter(0.45, 0.97) * sqrt(GRAVITY * blast_radius()) * (0.9 + 1.1 * luck.x);
    vec3 centre = position;
    float size = 0.055 * blast_radius() * (0.4 + luck.y) * saturate(age * 6.0);
#else
    vec3 speed = scatter(0.3, 0.9) * ACTOR_SIZE * (1.0 + 1.5 * luck.x);
    vec3 centre = position + UP * ACTOR_SIZE * (0.2 + 0.11 * part);
    float size = 0.12 * ACTOR_SIZE * (0.6 + 0.6 * luck.y);
#endif
    centre += speed * age - UP * 0.5 * GRAVITY * age * age;
    centre.y = max(centre.y, ground(centre).x);
    size *= saturate(3.0 - 3.0 * t) * presence();
    float spin = 5.0;
#endif
    float angle = TAU * luck.z + spin * age;
    vec3 facing = rotate(vec4(normalize(luck - 0.49) * sin(angle), cos(angle)), corner);
    vec3 world = centre + facing * size;

    vec3 daylight = ambient(facing) + SUN_LIGHT * 0.7 * max(dot(facing, SUN), 0.0);
#if defined(FIRE)
    // It cools from the rim inward: white, yellow, orange, red, soot.
    float heat = saturate(1.2 - 1.2 * t - 0.3 * (1.0 - dot(facing, normalize(eye - world))) - 0.1 * facing.y);
    vec3 flame = heat * heat * vec3(9.0, 0.15 + 3.2 * heat * heat, 1.6 * square(square(square(heat))));
    vec3 light = SMOKE * 0.12 * daylight * saturate(1.0 - 2.0 * heat) + flame;
    float glow = 0.5 + heat;
#elif defined(DEBRIS)
    float glow = saturate(1.0 - 3.0 * t) * step(0.5, luck.z);
    vec3 light = CLIFF * 0.7 * (daylight + firelight(world, facing)) + vec3(4.0, 0.9, 0.1) * glow;
#else
    float glow = square(1.0 - t);
    vec3 light = to_linear(color) * (0.5 * daylight + ACTOR_GLOW + glow) + 0.3 * square(square(glow));
#endif
    lit = vec4(display(through_air(light, world)), glow);
    gl_Position = project(world);
}
#else

void main() { write_solid(lit); }
#endif
