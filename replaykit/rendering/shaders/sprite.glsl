// A small actor as one point, whose pixels work out how much of them it covers: a BOX, a FIGURE, or any other BLOB.

#include "frame.glsl"
#include "light.glsl"
#include "shadow.glsl"

flat VARYING vec4 anchor;  // its middle in pixels, its opacity, and its radius in pixels
#if defined(BOX)
// A box's outline is where three strips cross, and the strips' own coordinates tell its faces apart.
flat VARYING vec3 strip_x, strip_y, strip_reach, strip_corner;
flat VARYING vec3 face_a, face_b, face_c;  // the last face's colour, and how the others' differ from it
flat VARYING vec3 slope_x, slope_y, nearness;  // one over each face's depth: how it changes by the pixel, and at the middle
#ifdef SHADOWED
flat VARYING vec3 dark;
#endif
#else
flat VARYING vec4 axes;  // half its length, and the way toward the sun, in pixels
flat VARYING vec3 lit, dark;
#ifdef FIGURE
flat VARYING vec4 feet, gun;
flat VARYING vec2 shoulder;
#endif
#endif

#ifdef VERTEX
#include "instance.glsl"

uniform vec4 mean_paint;

vec3 middle, albedo, fire;
float sunshine;
mat3x2 to_pixels;

vec3 shaded(vec3 facing, float open) {
    vec3 light = fill_light(facing, mean_paint.a) * open + fire + sun_light(facing) * sunshine;
    return display(through_air(albedo * light, middle));
}

#ifdef BOX
// Returns how far the sprite reaches from its middle.
vec2 sketch(vec3 toward) {
    mat3 turned = mat3(rotate(rotation, vec3(1, 0, 0)), rotate(rotation, vec3(0, 1, 0)), rotate(rotation, vec3(0, 0, 1)));
    vec3 near_side = step(0.0, toward * turned) * 2.0 - 1.0, corner = 0.5 * abs(scale) * near_side;
    vec2 a = to_pixels * turned[0] * corner.x, b = to_pixels * turned[1] * corner.y, c = to_pixels * turned[2] * corner.z;
    a.x += 1e-4; b.y += 1e-4; c += 1e-4;
    vec3 x = vec3(a.x, b.x, c.x), y = vec3(a.y, b.y, c.y);
    vec3 inverse = inversesqrt(x * x + y * y) * near_side.x * near_side.y * near_side.z;
    strip_x = y * inverse;
    strip_y = -x * inverse;
    vec3 by_a = strip_x * a.x + strip_y * a.y, by_b = strip_x * b.x + strip_y * b.y, by_c = strip_x * c.x + strip_y * c.y;
    strip_reach = max(abs(by_a) + abs(by_b) + abs(by_c), 0.6) + 0.5;
    strip_corner = by_a + by_b + by_c;
    // Its faces have their true depths, so that it hides nothing that stands on it.
    vec3 apart = (middle - eye) * turned + corner;
    vec3 inverse_apart = -near_side / max(abs(apart), 1e-3 * size);
    slope_x = right * turned * inverse_apart / focal;
    slope_y = -up * turned * inverse_apart / focal;
    nearness = (middle - eye) * turned * inverse_apart * pixels_per_metre(middle) / focal;
    // A face that is seen edge on, or from within its own slab, bounds nothing.
    vec3 seen = step(1e-3 * size, -apart * near_side);
    slope_x *= seen;
    slope_y *= seen;
    nearness = mix(vec3(1.0 / max(dot(middle - eye, forward) - size, near)), nearness, seen);
    face_c = shaded(turned[2] * near_side.z, 0.85);
    face_a = shaded(turned[0] * near_side.x, 0.85) - face_c;
    face_b = shaded(turned[1] * near_side.y, 1.0) - face_c;
    anchor.w = square(pixels_per_metre(middle) / focal) / pixels_per_metre(middle);  // what a pixel's width adds to nearness
#ifdef SHADOWED
    sunshine = 0.0;
    dark = shaded(vec3(0.0, 1.0, 0.0), 0.9);
#endif
    return abs(a) + abs(b) + abs(c);
}
#else
vec2 sketch(vec3 toward) {
    float wide = girth() * pixels_per_metre(middle);
    vec3 upright = rotate(rotation, vec3(0.0, half_size.y * scale.y, 0.0));
    vec3 sunward = SUN - toward * dot(SUN, toward);
    axes.zw = vec2(dot(sunward, right), -dot(sunward, up));
    lit = shaded(normalize(0.6 * toward + sunward), 0.9);
    dark = shaded(normalize(0.6 * toward - sunward), 0.7);
    // A speck is drawn larger and brighter than life, so that an army closes up into a mass of its colour.
    float speck = saturate(1.0 - wide / 2.4);
    dark = mix(dark, lit, speck) * (1.0 + 0.15 * speck);
    lit *= 1.0 + 0.15 * speck;
    anchor.w = max(wide * (1.0 + 0.9 * speck), 0.8);
    anchor.z *= min(sqrt(sqrt(2.0 * wide / anchor.w)), 1.0);
    axes.xy = to_pixels * upright;
#ifdef FIGURE
    vec2 side = to_pixels * rotate(rotation, vec3(scale.x, 0.0, 0.0));
    vec2 ahead = to_pixels * rotate(rotation, vec3(0.0, 0.0, scale.z));
    vec2 apart = 0.08 * side + 0.26 * ahead * wave(vec4(phase)).x;
    feet = vec4(apart, -apart) - 0.9 * axes.xyxy;
    gun = vec4(0.1 * ahead - 0.07 * side, 0.35 * ahead) + vec4(0.33 * axes.xy, 0.0, 0.0);
    shoulder = 0.15 * side;
    anchor.w = max(anchor.w * (0.8 + 0.2 * length(side) / (length(side) + length(ahead) + 1e-6)), 0.8);
    return max(max(abs(feet.xy), abs(feet.zw)) + 0.45 * anchor.w, max(abs(gun.xy + gun.zw), abs(axes.xy) + max(abs(shoulder), 0.5 * anchor.w))) + 0.5;
#else
    axes.xy *= saturate(1.0 - wide / (length(upright) * pixels_per_metre(middle) + 1e-6));
    return abs(axes.xy) + anchor.w + 0.5;
#endif
}
#endif

void main() {
    read_actor();
    middle = position + rotate(rotation, centre * scale);
    vec3 seen = (middle - eye) / max(dot(middle - eye, forward), near);
    vec3 toward = -normalize(seen);
    to_pixels = pixels_per_metre(middle) * transpose(mat2x3(right - forward * dot(seen, right), forward * dot(seen, up) - up));
    albedo = mean_paint.rgb + to_linear(color) * mean_paint.a;
#ifdef FIGURE
    albedo = to_linear(color) * 0.85;
#endif
    fire = firelight(middle, toward);
    share_frame();
    share_shadows(middle + SUN * 0.6 * size, vec3(0.0));
    sunshine = saturate(past_hills(middle, ground(middle)));
#ifndef BOX
    sunshine *= unshadowed(vec3(0.0));
#endif
    anchor.z = opacity * saturate(2.0 - 2.0 * handed_over());
    vec2 reach = sketch(toward) + 0.4;

    // It is as deep as its middle, less a pixel or two for a speck that is drawn larger than life.
    vec4 clip = project_nearer(middle, 1.5 / pixels_per_metre(middle));
    vec2 place = clip.xy / clip.w;
    anchor.xy = (0.5 + 0.5 * place) * tile_size;
    // GL drops a point whose centre is off screen, so keep the centre on, and grow the point to make up for it.
    vec2 held = clamp(place, -0.9999, 0.9999), moved = 0.5 * abs(place - held) * tile_size;
    gl_PointSize = min(2.0 * max(reach.x + moved.x, reach.y + moved.y), LARGEST_POINT);
    gl_Position = all(lessThan(moved, reach)) ? vec4(held * clip.w, clip.zw) : vec4(0.0, 0.0, 2.0, 1.0);
}
#else
#ifdef BOX
void paint(vec2 offset) {
    vec3 across = strip_x * offset.x + strip_y * offset.y;
    vec3 inside = strip_reach - abs(across);
    float cover = saturate(min(inside.x, min(inside.y, inside.z)));
    vec3 side = clamp(across - strip_corner + 0.5, 0.0, 1.0);
    vec2 share = side.zx * (1.0 - side.yz);
    vec3 color = face_c + face_a * share.x + face_b * share.y;
    vec3 faces = nearness + slope_x * offset.x + slope_y * offset.y;
    float inverse_depth = min(faces.x, min(faces.y, faces.z));
#ifdef SHADOWED
    color = mix(min(dark, color), color, unshadowed_at(to_sun_space(eye + ray_through(gl_FragCoord.xy) / inverse_depth), vec3(0.0, 1.0, 0.0)));
#endif
    pixel = vec4(color, 1.0) * cover;
    // The soft rim lies just outside the faces, where the ground would cut it off.
    gl_FragDepth = to_depth(inverse_depth + 3.0 * (1.0 - cover) * anchor.w);
}
#else

// The offset from the nearest point of a line.
vec2 off_line(vec2 offset, vec2 line) { return offset - line * saturate(dot(offset, line) / (dot(line, line) + 1e-4)); }

// A speck gets a softer edge, or its brightness would depend on where it fell among the pixels.
vec4 over(vec4 under, vec3 color, float inside) {
    return mix(under, vec4(color, 1.0), saturate(0.5 + inside * min(0.25 + 0.35 * anchor.w, 1.0)));
}

void paint(vec2 offset) {
    float radius = anchor.w;
#ifdef FIGURE
    float legs = min(length(off_line(offset, feet.xy)), length(off_line(offset, feet.zw)));
    float rise = dot(offset, axes.xy) / (dot(axes.xy, axes.xy) + 1.0);
    vec2 chest = off_line(offset - 0.12 * axes.xy, 0.26 * axes.xy), head = offset - 0.83 * axes.xy;
    float shoulders = 0.42 * radius - length(off_line(offset - 0.48 * axes.xy + shoulder, 2.0 * shoulder));
    pixel = over(vec4(0.0), mix(dark, lit, 0.5) * (1.0 + 0.42 * rise), 0.38 * radius - legs);
    pixel = over(pixel, 0.15 * dark + 0.14, 0.3 * radius - 0.5 - length(off_line(offset - gun.xy, gun.zw)));
    vec3 color = mix(dark, lit, saturate(0.5 + 1.6 * dot(chest, axes.zw) / radius));
    pixel = over(pixel, color * (0.8 + 0.45 * rise), max(0.75 * radius - length(chest), shoulders));
    pixel = over(pixel, mix(dark, lit, saturate(0.6 + 2.0 * dot(head, axes.zw) / radius)) * 1.1, 0.6 * radius - length(head));
#else
    vec2 outward = off_line(offset + axes.xy, 2.0 * axes.xy);
    pixel = over(vec4(0.0), mix(dark, lit, saturate(0.5 + 0.6 * dot(outward, axes.zw) / radius)), radius - length(outward));
#endif
}
#endif

void main() {
    paint(gl_FragCoord.xy - anchor.xy);
    write_over(pixel * anchor.z);
#ifdef WRITES_DEPTH
    if (pixel.a < 0.1) discard;
#endif
}
#endif
