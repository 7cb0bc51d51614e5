// A small actor as one point, whose pixels work out how much of them it covers: a BOX, a FIGURE, or any other BLOB.

#include "frame.glsl"

flat VARYING vec4 anchor;  // its middle in pixels, its opacity, and its radius in pixels
#if defined(BOX)
// A box's outline is where three strips cross, and the strips' own coordinates tell its faces apart.
flat VARYING vec3 strip_x, strip_y, strip_reach, strip_corner;
flat VARYING vec3 face_a, face_b, face_c;  // the last face's colour, and how the others' differ from it
#else
flat VARYING vec4 axes;  // half its length, and the way toward the sun, in pixels
flat VARYING vec3 lit, dark;
#ifdef FIGURE
flat VARYING vec4 feet, gun;
flat VARYING vec2 shoulder;
#endif
#endif

#ifdef VERTEX
#include "skin.glsl"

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
    vec3 near_side = step(0.0, toward * turned) * 2.0 - 1.0, half_size = 0.5 * abs(scale) * near_side;
    vec2 a = to_pixels * turned[0] * half_size.x, b = to_pixels * turned[1] * half_size.y, c = to_pixels * turned[2] * half_size.z;
    a.x += 1e-4; b.y += 1e-4; c += 1e-4;
    vec3 x = vec3(a.x, b.x, c.x), y = vec3(a.y, b.y, c.y);
    vec3 inverse = inversesqrt(x * x + y * y) * near_side.x * near_side.y * near_side.z;
    strip_x = y * inverse;
    strip_y = -x * inverse;
    vec3 by_a = strip_x * a.x + strip_y * a.y, by_b = strip_x * b.x + strip_y * b.y, by_c = strip_x * c.x + strip_y * c.y;
    strip_reach = max(abs(by_a) + abs(by_b) + abs(by_c), 0.6) + 0.5;
    strip_corner = by_a + by_b + by_c;
    face_c = shaded(turned[2] * near_side.z, 0.85);
    face_a = shaded(turned[0] * near_side.x, 0.85) - face_c;
    face_b = shaded(turned[1] * near_side.y, 1.0) - face_c;
    anchor.w = 0.0;
    return abs(a) + abs(b) + abs(c);
}
#else
vec2 sketch(vec3 toward) {
    float wide = girth * 0.5 * (abs(scale.x) + abs(scale.z)) * pixels_per_metre(middle);
    vec3 upright = rotate(rotation, vec3(0.0, 0.5 * (span.y - span.x) * scale.y, 0.0));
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
    middle = position + rotate(rotation, vec3(0.0, 0.5 * (span.x + span.y) * scale.y, 0.0));
    vec3 seen = (middle - eye) / max(dot(middle - eye, forward), near);
    vec3 toward = -normalize(seen);
    to_pixels = pixels_per_metre(middle) * transpose(mat2x3(right - forward * dot(seen, right), forward * dot(seen, up) - up));
    albedo = mean_paint.rgb + to_linear(color) * mean_paint.a;
#ifdef FIGURE
    albedo = to_linear(color) * 0.85;
#endif
    fire = firelight(middle, toward);
    sunshine = sunshine_at(middle, ground(middle));
    anchor.z = saturate(2.0 - 2.0 * handed_over());
    vec2 reach = sketch(toward) + 0.4;

    vec4 clip = project_nearer(middle, 0.6 * size);
    vec2 centre = clip.xy / clip.w;
    anchor.xy = (0.5 + 0.5 * centre) * tile_size;
    // GL drops a point whose centre is off screen, so keep the centre on, and grow the point to make up for it.
    vec2 held = clamp(centre, -0.9999, 0.9999), shift = 0.5 * abs(centre - held) * tile_size;
    gl_PointSize = 2.0 * max(reach.x + shift.x, reach.y + shift.y);
    gl_Position = all(lessThan(shift, reach)) ? vec4(held * clip.w, clip.zw) : vec4(0.0, 0.0, 2.0, 1.0);
}
#else
#ifdef BOX
void paint(vec2 offset) {
    vec3 across = strip_x * offset.x + strip_y * offset.y;
    vec3 inside = strip_reach - abs(across);
    float cover = saturate(min(inside.x, min(inside.y, inside.z)));
    vec3 side = clamp(across - strip_corner + 0.5, 0.0, 1.0);
    vec2 share = side.zx * (1.0 - side.yz);
    pixel = vec4(face_c + face_a * share.x + face_b * share.y, 1.0) * cover;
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
    pixel *= anchor.z;
#ifdef WRITES_DEPTH
    if (pixel.a < 0.1) discard;
#endif
}
#endif
