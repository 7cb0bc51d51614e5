#if MEASURE || TRANSPARENT || (PLAIN && !HILLY)
#include "bare_ground.glsl"
#else
#include "lit_land.glsl"
#endif
