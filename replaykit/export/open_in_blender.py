"""Opens a replaykit export in Blender, as a new scene. For shot.glb, this file is shot.glb.py, in the same folder.

    blender --python shot.glb.py

Or open it in Blender's text editor, and choose Run Script. It sets what an import of glTF cannot: the frame rate, the
frame range, the picture's size, the active camera and its lens, a marker for each shot, and the sky's colour and light.
"""

# It runs in Blender's own Python, so it imports nothing from replaykit.
import json
import struct
from pathlib import Path
from typing import Any

import numpy as np

try:
    import bpy
except ImportError:
    raise SystemExit(f"Blender runs this file: blender --python {__file__}") from None


def read_export(path: Path) -> tuple[dict[str, Any], Any]:
    """Return its settings, and a row of times over a row of fields of view, or None if the lens does not change."""
    with path.open("rb") as file:
        (length,) = struct.unpack("<12xI4x", file.read(20))
        gltf = json.loads(file.read(length))

        def floats(number: int) -> Any:
            accessor = gltf["accessors"][number]
            file.seek(28 + length + gltf["bufferViews"][accessor["bufferView"]]["byteOffset"] + accessor["byteOffset"])
            return np.frombuffer(file.read(4 * accessor["count"]), "<f4")

        animation, lens = gltf["animations"][0], None
        for channel in animation["channels"]:
            if channel["target"]["path"] == "pointer":
                sampler = animation["samplers"][channel["sampler"]]
                lens = np.array([floats(sampler["input"]), floats(sampler["output"])], float)
    return gltf["scenes"][0]["extras"]["replaykit"], lens


def curves_of(action: Any) -> list[Any]:
    if not hasattr(action, "layers"):  # before Blender 4.4
        return list(action.fcurves)
    strips = (strip for layer in action.layers for strip in layer.strips)
    return [curve for strip in strips for bag in strip.channelbags for curve in bag.fcurves]


def import_at_rate(scene: Any, path: Path, fps: float) -> None:
    """The importer turns seconds into frames at a whole rate, so for one such as 29.97 the keys are then moved."""
    if "bool" not in vars(np):  # Blender 3.4's importer uses this name, which numpy 1.24 lacks
        vars(np)["bool"] = bool
    scene.render.fps, scene.render.fps_base = round(fps), 1
    earlier = set(bpy.data.actions)
    bpy.ops.import_scene.gltf(filepath=str(path))
    if fps == round(fps):
        return
    scene.render.fps_base = round(fps) / fps
    for action in set(bpy.data.actions) - earlier:
        for curve in curves_of(action):
            points = np.zeros(2 * len(curve.keyframe_points))
            curve.keyframe_points.foreach_get("co", points)
            points[::2] *= fps / round(fps)
            curve.keyframe_points.foreach_set("co", points)
            curve.update()


def set_keys(camera: Any, name: str, frames: Any, values: Any, interpolation: str) -> None:
    """Replace the keys of one of a camera's properties."""
    camera.keyframe_insert(name, frame=0)
    curve = next(each for each in curves_of(camera.animation_data.action) if each.data_path == name)
    curve.keyframe_points.clear()
    curve.keyframe_points.add(len(frames))
    for point, frame, value in zip(curve.keyframe_points, frames, values, strict=True):
        point.co, point.interpolation = (frame, value), interpolation
    curve.update()


def set_lens(camera: Any, settings: dict[str, Any], lens: Any) -> None:
    shots = settings["shots"]
    set_keys(
        camera, "clip_start", [shot["frame"] - 0.5 for shot in shots], [shot["near"] for shot in shots], "CONSTANT"
    )
    if lens is None:
        return
    keys, fovs = lens[0] * settings["fps"], lens[1]
    # A straight line between two angles is not one between two focal lengths, so a zoom gets a key at every frame.
    zooms = [np.arange(np.floor(keys[n] + 1.1), keys[n + 1] - 0.1) for n in np.flatnonzero(np.diff(fovs))]
    frames = np.sort(np.concatenate([keys, *zooms]))
    set_keys(camera, "lens", frames, camera.sensor_height / 2 / np.tan(np.interp(frames, keys, fovs) / 2), "LINEAR")


def make_sky(settings: dict[str, Any]) -> Any:
    """Return a world that the camera sees in one colour, and that lights the scene in another."""
    world = bpy.data.worlds.new("Sky")
    world.use_nodes = True
    nodes, links = world.node_tree.nodes, world.node_tree.links
    nodes.clear()
    rays, mix, output = (nodes.new(f"ShaderNode{kind}") for kind in ("LightPath", "MixShader", "OutputWorld"))
    rays.location, output.location = (-250, 350), (250, 0)
    links.new(rays.outputs["Is Camera Ray"], mix.inputs[0])
    links.new(mix.outputs[0], output.inputs[0])
    for socket, name in enumerate(("sky_light", "sky_color"), 1):
        background = nodes.new("ShaderNodeBackground")
        background.label, background.location = name, (-250, 150 - 150 * socket)
        background.inputs["Color"].default_value = (*settings[name], 1)
        links.new(background.outputs[0], mix.inputs[socket])
    return world


def open_export(path: Path) -> None:
    settings, lens = read_export(path)
    scene = bpy.data.scenes.new(path.stem)
    bpy.context.window_manager.windows[0].scene = scene
    import_at_rate(scene, path, settings["fps"])
    scene.frame_start, scene.frame_end = 0, settings["frames"] - 1
    scene.render.resolution_x, scene.render.resolution_y = settings["size"]
    scene.view_settings.view_transform = "Standard"
    scene.render.film_transparent = settings["transparent"]
    scene.world = make_sky(settings)
    for shot in settings["shots"]:
        scene.timeline_markers.new(shot["name"], frame=shot["frame"])
    for each in list(scene.objects):
        if each.get("shows_only_shadows"):
            each.is_shadow_catcher = True
        elif each.type == "CAMERA" and each.parent:  # a shot's fixed lens, which the animated one replaces
            bpy.data.objects.remove(each)
        elif each.type == "CAMERA":
            scene.camera = each
    set_lens(scene.camera.data, settings, lens)
    scene.frame_set(0)


def own_path() -> Path:
    """In the text editor, `__file__` is not a real path."""
    text = getattr(bpy.context.space_data, "text", None)
    return Path(bpy.path.abspath(text.filepath) if text else __file__).absolute()


if __name__ == "__main__":
    open_export(own_path().with_suffix(""))
