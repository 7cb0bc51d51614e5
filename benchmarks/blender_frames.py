"""The half of blender_check.py that runs in Blender, after an export's own script has opened it.

For some frames it renders the whole picture, and then each of some actors alone on nothing.
"""

import json
import sys
from pathlib import Path

import bpy

folder = Path(sys.argv[-1])
scene = bpy.context.window_manager.windows[0].scene
scene.render.engine, scene.cycles.use_denoising = "CYCLES", False
scene.render.image_settings.color_mode = "RGBA"
meshes = [each for each in scene.objects if each.type == "MESH"]
actors = {each["id"]: each for each in scene.objects["Actors"].children}


def render(name, samples):
    scene.cycles.samples, scene.render.filepath = samples, str(folder / name)
    bpy.ops.render.render(write_still=True, scene=scene.name)


for frame, ids in json.loads((folder / "wanted.json").read_text()):
    scene.frame_set(frame)
    scene.render.film_transparent = False
    for each in meshes:
        each.hide_render = False
    render(f"blender-{frame}.png", 6)
    scene.render.film_transparent = True
    for number in ids:
        own = {actors[number], *actors[number].children_recursive}
        for each in meshes:
            each.hide_render = each not in own
        render(f"blender-{frame}-{number}.png", 4)
