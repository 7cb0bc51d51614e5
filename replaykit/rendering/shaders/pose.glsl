// Puts a mesh's vertex where its actor's pose has it.

in vec3 vertex;
in vec4 paint;
in vec4 small0, small1, small2;  // its tint and its glow, and then each set of UVs
#define uv0 small0.zw
#define uv1 small1.xy
#define uv2 small1.zw
#define uv3 small2.xy
#define uv4 small2.zw
#ifdef HAS_NORMAL
in vec3 normal;
#else
const vec3 normal = vec3(0.0, 1.0, 0.0);
#endif
#ifdef HAS_TANGENT
in vec4 tangent;
#else
const vec4 tangent = vec4(1.0, 0.0, 0.0, 1.0);
#endif
#ifdef HAS_GAIT
in vec2 gait;
#endif

#if defined(HAS_JOINTS) || defined(MORPHS)
// A pose is three rows of a matrix for each joint, and then a weight for each morph target.
// Its first row is in the actor's `phase`.
uniform sampler2D poses;

vec4 row_of(sampler2D table, int number) { return texelFetch(table, ivec2(number & (TABLE_WIDTH - 1), number / TABLE_WIDTH), 0); }
vec4 pose_row(int number) { return row_of(poses, int(phase) + number); }
#endif

#ifdef HAS_JOINTS
in vec4 joints, weights;
#ifdef HAS_MORE_JOINTS
in vec4 more_joints, more_weights;
#endif

mat3x4 joint(float number, float weight) {
    int first = 3 * int(number);
    return mat3x4(pose_row(first), pose_row(first + 1), pose_row(first + 2)) * weight;
}

mat3x4 skin() {
    mat3x4 sum = joint(joints.x, weights.x);
#if INFLUENCES > 1
    sum += joint(joints.y, weights.y);
#endif
#if INFLUENCES > 2
    sum += joint(joints.z, weights.z) + joint(joints.w, weights.w);
#endif
#ifdef HAS_MORE_JOINTS
    for (int i = 0; i < 4; i++) sum += joint(more_joints[i], more_weights[i]);
#endif
    return sum;
}
#endif

#ifdef MORPHS
uniform sampler2D morphs;  // for each vertex and target, what it adds to the position, and to the normal
uniform int first_weight;
#endif

struct Posed { vec3 place, normal, tangent; };

// Returns it in the world's axes, from the actor's position.
Posed posed() {
    Posed it = Posed(vertex, normal, tangent.xyz);
#ifdef MORPHS
    for (int i = 0; i < MORPHS; i++) {
        float weight = pose_row(first_weight + i).x;
        int first = 2 * (gl_VertexID * MORPHS + i);
        it.place += weight * row_of(morphs, first).xyz;
        it.normal += weight * row_of(morphs, first + 1).xyz;
    }
#endif
#ifdef HAS_JOINTS
    mat3x4 bones = skin();
    // Cofactors turn a normal rightly even where a bone is squashed.
    mat3 cofactors = mat3(cross(bones[1].xyz, bones[2].xyz), cross(bones[2].xyz, bones[0].xyz), cross(bones[0].xyz, bones[1].xyz));
    vec3 turned = it.normal * cofactors * sign(dot(bones[0].xyz, cofactors[0]));
    it = Posed(vec4(it.place, 1.0) * bones, turned / max(abs(turned.x) + abs(turned.y) + abs(turned.z), 1e-30), vec4(it.tangent, 0.0) * bones);
#endif
#ifndef CASTER
    // It starts out small enough to hide behind its sprite.
    it.place = centre + (it.place - centre) * mix(vec3(0.75, 0.9, 0.75), vec3(1.0), saturate(2.0 * handed_over()));
#endif
#ifdef FIGURE
    float stride = wave(vec4(phase)).x;
    float kick = max(-gait.y * stride, 0.0);
    it.place.z += gait.x * stride - 0.6 * kick;
    it.place.y += 1.1 * kick - 0.03 * abs(stride) * (gait.x == 0.0 ? 1.0 : 0.0);
#endif
    vec3 stretch = scale, lift = vec3(0.0);
#ifdef CAPSULE
    // Its ends are as round as it is wide, and the rest of its length goes between them.
    stretch.y = sign(scale.y) * min(abs(scale.y), min(abs(scale.x), abs(scale.z)));
    lift.y = 0.5 * gait.x * (scale.y - stretch.y);
#endif
    vec3 facing = it.normal * stretch.yzx * stretch.zxy * (scale.x * scale.y * scale.z < 0.0 ? -1.0 : 1.0);
    return Posed(rotate(rotation, it.place * stretch + lift), normalize(rotate(rotation, facing) + 1e-30), rotate(rotation, it.tangent * stretch));
}
