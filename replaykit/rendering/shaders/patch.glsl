// One patch of a large terrain, whose heights, colours and light are in textures.

#ifdef PATCHES
uniform sampler2D land_heights, land_colors, land_light;

#ifdef VERTEX
in vec3 corner;  // its column and row in the patch, and 1 at the hem of the curtain
in vec2 first;
in float stride, drop;

vec3 patch_point() {
    vec2 sides = vec2(textureSize(land_heights, 0));
    vec2 cell = min(first + corner.xy * stride, sides - 1.0);
    vec2 place = (cell - 0.5 * (sides - 1.0)) / (sides * FIELD_WINDOW.xy);
    return vec3(place.x, texelFetch(land_heights, ivec2(cell), 0).r - corner.z * drop, place.y);
}
#endif
#endif
