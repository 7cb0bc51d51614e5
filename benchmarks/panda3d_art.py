"""Benchmark peer: film one of `art_scenes` with Panda3D, with 4x multisampling and a shadow map.

It is given the lightest shader that does the job: one texture, Lambert's light, one shadow tap, and skinning on the
device. Panda3D's own PBR pipeline would be far slower here. The last line printed is the end-to-end rate.
"""

import argparse
from collections.abc import Callable

import gltf
import numpy as np
import panda3d.core as p3d
from art_scenes import FOV, FPS, SCENES, SUN, ArtScene, Group, art_folder
from direct.actor.Actor import Actor
from panda3d_video import add_sun, open_window, write_video

VERTEX_SHADER = """
uniform struct { sampler2DShadow shadowMap; mat4 shadowViewMatrix; } p3d_LightSource[1];
uniform mat4 p3d_ModelViewProjectionMatrix, p3d_ModelViewMatrix, p3d_ModelMatrix;
in vec4 p3d_Vertex;
in vec3 p3d_Normal;
in vec2 p3d_MultiTexCoord0;
out vec3 normal;
out vec2 uv;
out vec4 shadow_at;
#ifdef SKINNED
uniform mat4 p3d_TransformTable[32];
in vec4 transform_weight;
in uvec4 transform_index;
#endif
void main() {
    vec4 position = p3d_Vertex;
    normal = p3d_Normal;
#ifdef SKINNED
    mat4 skin = mat4(0.0);
    for (int i = 0; i < 4; i++) skin += p3d_TransformTable[transform_index[i]] * transform_weight[i];
    position = skin * position;
    normal = mat3(skin) * normal;
#endif
    normal = mat3(p3d_ModelMatrix) * normal;
    uv = p3d_MultiTexCoord0;
    gl_Position = p3d_ModelViewProjectionMatrix * position;
    shadow_at = p3d_LightSource[0].shadowViewMatrix * (p3d_ModelViewMatrix * position);
    shadow_at.z -= 0.001;
}
"""
FRAGMENT_SHADER = """
uniform struct { sampler2DShadow shadowMap; mat4 shadowViewMatrix; } p3d_LightSource[1];
uniform sampler2D p3d_Texture0;
uniform vec3 to_sun;
in vec3 normal;
in vec2 uv;
in vec4 shadow_at;
out vec4 pixel;
void main() {
#ifdef CASTER
    pixel = vec4(0.0);
#else
    float sun = max(dot(normalize(normal), to_sun), 0.0) * textureProj(p3d_LightSource[0].shadowMap, shadow_at);
    pixel = vec4(sqrt(texture(p3d_Texture0, uv).rgb * (0.35 + sun)), 1.0);
#endif
}
"""


def shading(*switches: str) -> p3d.RenderAttrib:
    header = "#version 330\n" + "".join(f"#define {each}\n" for each in switches)
    shader = p3d.Shader.make(p3d.Shader.SL_GLSL, header + VERTEX_SHADER, header + FRAGMENT_SHADER)
    attribute = p3d.ShaderAttrib.make(shader, int("CASTER" in switches))
    return attribute.set_flag(p3d.ShaderAttrib.F_hardware_skinning, "SKINNED" in switches)


def z_up(point: np.ndarray | tuple[float, ...]) -> p3d.Vec3:
    return p3d.Vec3(point[0], -point[2], point[1])


def copies(root: p3d.NodePath, group: Group) -> list[p3d.NodePath]:
    model = p3d.NodePath(gltf.load_model(str(art_folder() / group.file)))
    skinned = group.clip is not None and not model.find("**/+Character").is_empty()
    nodes = [Actor(model) if skinned else p3d.NodePath(model.node().copy_subgraph()) for _ in group.positions]
    for node in nodes:
        node.reparent_to(root)
        node.set_scale(group.scale)
        if skinned:
            node.set_attrib(shading("SKINNED"))
            node.set_tag("kind", "skinned")
    place(nodes, group)
    return nodes


def place(nodes: list[p3d.NodePath], group: Group) -> None:
    for number, node in enumerate(nodes):
        node.set_pos_hpr(z_up(group.positions[number]), p3d.Vec3(np.degrees(group.headings[number]), 0, 0))
        if isinstance(node, Actor) and (control := node.get_anim_control(group.clip)):
            control.pose(group.times[number] * control.get_frame_rate() % control.get_num_frames())


def build_scene(scene: ArtScene, size: tuple[int, int]) -> Callable[[int], memoryview]:
    base, image = open_window(size, aa=True)
    base.camLens.set_min_fov(FOV)
    base.render.set_attrib(shading())
    base.render.set_shader_input("to_sun", z_up(SUN))
    light = add_sun(base, z_up(SUN), scene.radius)
    light.set_initial_state(light.get_initial_state().add_attrib(shading("CASTER")))
    light.set_tag_state_key("kind")
    light.set_tag_state("skinned", p3d.RenderState.make(shading("CASTER", "SKINNED")))
    for group in scene.scenery:
        copies(base.render, group)
    if not scene.scenery:
        card = p3d.CardMaker("floor")
        card.set_frame(-500, 500, -500, 500)
        base.render.attach_new_node(card.generate()).set_p(-90)
    actors = [copies(base.render, group) for group in scene.actors(0)]

    def draw(frame: int) -> memoryview:
        for nodes, group in zip(actors, scene.actors(frame / FPS), strict=True):
            place(nodes, group)
        position, target = scene.camera(frame / FPS)
        base.camera.set_pos(z_up(position))
        base.camera.look_at(p3d.Point3(z_up(target)))
        base.graphicsEngine.render_frame()
        return memoryview(image.get_ram_image())

    return draw


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", choices=SCENES)
    parser.add_argument("out", metavar="OUT.mp4")
    parser.add_argument("--frames", type=int, default=120)
    args = parser.parse_args()
    write_video(build_scene(SCENES[args.scene], (1920, 1080)), args.out, (1920, 1080), args.frames, FPS)


if __name__ == "__main__":
    main()
