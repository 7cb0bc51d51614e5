// Land or sea with no colour of its own. It takes shadows for a plain background, or is measured.

#include "frame.glsl"
#include "shadow.glsl"
#include "patch.glsl"

VARYING vec3 world;
VARYING float past_the_hills;

#ifdef VERTEX
#ifndef PATCHES
in vec3 position;
#endif

void main() {
#ifdef PATCHES
    world = patch_point();
#ifdef SEA
    world.y = SEA_LEVEL;
#endif
#else
    world = position;
#endif
    past_the_hills = past_hills(world, ground(world));
    share_frame();
    share_shadows(world, vec3(0.0));
    gl_Position = project(world);
}
#elif MEASURE && TRANSPARENT

void main() { pixel = vec4(0.0); }
#elif MEASURE

void main() {
    vec3 normal = facet_normal(world);  // on the horizon, it may come out upside down
    write_measures(normal.y < 0.0 ? -normal : normal, 0.0);
}
#else

// How much of the background a shadow takes, and the note by which a sketched shadow takes as much.
const float SHADE = 0.3, SHADE_NOTE = 0.37;

void main() {
    float sunshine = saturate(past_the_hills), sun = unshadowed(vec3(0.0));
    float light = 1.0 - SHADE * sunshine * (1.0 - sun);
    if (TRANSPARENT == 0) light = through_fog(vec3(light), world.xz).g;
    pixel = vec4(MATTE == 1 ? vec3(0.0) : PAPER * light, SHADE_NOTE * sunshine * sun);
    clearness = vec4(light);
}
#endif
