from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

import replaykit as rk
from artwork import QUARTERS, mesh_in, portrait
from replaykit.assets.geometry import face_normals

SQUARE = "v -1 1 0\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nvt 0 1\nvt 0 0\nvt 1 0\nvt 1 1\n"


def corners(mesh):
    return np.concatenate([part.vertices["vertex"][part.triangles] for part in mesh.parts])


@pytest.mark.parametrize(("name", "kind"), [("a.obj", "obj"), ("a.STL", "stl"), ("a.stl", "stl_ascii")])
def test_another_programs_cylinder_is_whole_smooth_round_its_side_and_sharp_at_its_rims(name, kind):
    cylinder = trimesh.creation.cylinder(1, 2, sections=32)
    cylinder.export(name, kind)
    mesh = mesh_in(name)
    vertices = mesh.parts[0].vertices
    assert np.linalg.det(corners(mesh)).sum() / 6 == pytest.approx(cylinder.volume, rel=1e-4)
    side = np.abs(vertices["normal"][:, 2]) < 0.999
    assert vertices["normal"][side] == pytest.approx(vertices["vertex"][side] * (1, 1, 0), abs=0.01)
    assert side.sum() == 64 and vertices["tint"].all()


def test_they_are_in_the_games_own_coordinates():
    trimesh.creation.box((1, 2, 3)).export("a.stl")
    assert [mesh_in("a.stl", up).bounds.sides[1] for up in "yz"] == [2, 3]


def test_a_binary_stl_may_begin_as_a_text_one_does_and_one_cut_short_is_refused():
    data = b"solid x".ljust(80) + trimesh.creation.box().export(file_type="stl")[80:]
    Path("a.stl").write_bytes(data)
    assert mesh_in("a.stl").triangle_count == 12
    Path("a.stl").write_bytes(data[:-60])
    with pytest.raises(rk.ReplaykitError, match=r"a.stl is damaged: it is cut short"):
        mesh_in("a.stl")


def test_an_objs_texture_is_upright_however_windows_saved_its_files():
    Image.fromarray(QUARTERS).save("my paint.png")
    Path("My Things.mtl").write_text("newmtl skin\nKd 0 0 0\nmap_Kd .\\My Paint.png\n", "utf-8-sig", newline="\r\n")
    faces = "usemtl skin\nf -4/1 -3/2 \\\n -2/3 -1/4 # a quad\n"
    Path("a.obj").write_text(f"mtllib my things.mtl\n{SQUARE}{faces}", "utf-8-sig", newline="\r\n")
    assert portrait("a.obj")[[16, 16, 48], [16, 48, 16]].argmax(axis=1).tolist() == [0, 1, 2]


def test_a_concave_polygon_is_not_filled_in():
    outline = [(2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)]
    Path("a.obj").write_text("".join(f"v {x} {y} 0\n" for x, y in outline) + "f 1 2 3 4 5 6")
    assert np.abs(face_normals(corners(mesh_in("a.obj")))).sum() / 2 == 3


def test_what_an_obj_lacks_is_named():
    Path("a.mtl").write_text("newmtl skin\nmap_Kd gone.png\nmap_Bump bumps.png\n")
    Path("a.obj").write_text(f"mtllib a.mtl lost.mtl\n{SQUARE}l 1 2\nusemtl skin\nf 1/1 2/2 3/3\n")
    with pytest.warns(rk.ReplaykitWarning, match=r"a.obj is drawn without .*lost.mtl.*lines.*gone.png.*bumps.png"):
        mesh_in("a.obj")


@pytest.mark.parametrize("faces", ["f 1 2 9", "f 0 1 2", "f 1 2 x", "v 1,5 0 0\nf 1 2 5"])
def test_a_damaged_obj_is_refused(faces):
    Path("a.obj").write_text(SQUARE + faces)
    with pytest.raises(rk.ReplaykitError, match=r"a.obj is damaged"):
        mesh_in("a.obj")


def test_other_exporters_habits_are_understood():
    Path("a.mtl").write_text("newmtl old\nKd 1\nTr 1.0\n")
    vertices = "v 0 0 0 255 0 0\nv 1 0 0 255 0 0\nv 0 1 0 255 0 0\nvt 0.5\nvn nan nan nan\n"
    Path("a.obj").write_text(f"mtllib a.mtl\n{vertices}usemtl old\nf 1/1/1 2/1/1 3/1/1")
    vertex = mesh_in("a.obj").parts[0].vertices[0]
    assert (vertex["paint"].tolist(), vertex["normal"].tolist()) == ([1, 0, 0, 1], [0, 0, 1])
    Path("a.stl").write_bytes(bytes(84) + trimesh.creation.box().export(file_type="stl")[84:])
    assert mesh_in("a.stl").triangle_count == 12
