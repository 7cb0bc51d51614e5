#if MEASURE || TRANSPARENT
#define SEA
#include "bare_ground.glsl"
#else
#include "water.glsl"
#endif
