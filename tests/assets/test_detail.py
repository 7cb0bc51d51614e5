"""Coarser copies of meshes, and palettes that move into vertices."""

import numpy as np
import pytest
import trimesh

import replaykit as rk
from artwork import QUARTERS, SQUARE, SQUARE_FACES, SQUARE_UVS, mesh_in, portrait, seen_from
from replaykit.assets.geometry import face_normals
from replaykit.assets.palettes import without_palette
from replaykit.assets.simplify import simplified
from replaykit.rendering import model_plan


def test_a_coarser_copy_has_far_fewer_triangles_and_stays_near_the_surface():
    ball, counts = trimesh.creation.icosphere(4), []
    for tolerance in (0.003, 0.01, 0.03):
        (part,) = simplified(mesh_in(rk.Model(ball.vertices, ball.faces, smooth=True)), tolerance).parts
        corners = part.vertices["vertex"][part.triangles]
        assert 1 - np.linalg.norm(corners.mean(axis=1), axis=1).mean() < 1.5 * tolerance
        assert np.linalg.det(corners).min() > 0
        counts.append(len(corners))
    assert counts == sorted(counts, reverse=True) and counts[-1] < len(ball.faces) / 12


def test_a_flat_sheet_keeps_its_outline_and_the_border_between_its_colours():
    x, z = np.indices((21, 21)).reshape(2, -1)
    firsts = np.flatnonzero((x < 20) & (z < 20))
    faces = np.vstack([firsts[:, None] + (0, 1, 21), firsts[:, None] + (1, 22, 21)])
    colors = np.where((x[faces].max(axis=1) <= 7)[:, None], (1, 0, 0), (0, 0, 1))
    (part,) = simplified(mesh_in(rk.Model(np.column_stack([x, 0 * x, z]), faces, colors=colors)), 0.2).parts
    areas = face_normals(part.vertices["vertex"][part.triangles])[:, 1] / 2
    assert areas @ part.vertices["paint"][part.triangles[:, 0], :3] == pytest.approx([140, 0, 260], abs=1)
    assert len(areas) < len(faces) / 4


def test_a_small_model_looks_as_it_would_with_all_its_triangles(monkeypatch):
    ring = trimesh.creation.torus(1, 0.3, 96, 48)
    model = rk.Model(
        ring.vertices, ring.faces, smooth=True, colors=np.where(ring.triangles_center[:, :1] > 0, (1, 0, 0), 0.3)
    )
    coarse = portrait(model, seen_from((0, 3, 5)), quality="standard")
    monkeypatch.setattr(model_plan, "_LEAST_SIMPLIFIED_TRIANGLES", 10**9)
    off = np.abs(coarse - portrait(model, seen_from((0, 3, 5)), quality="standard"))
    assert 0 < off.mean() < 2


@pytest.mark.parametrize(("span", "maps"), [(0.4, 0), (0.6, 1)])
def test_a_texture_moves_into_the_vertices_only_if_no_triangle_has_any_detail(span, maps):
    model = rk.Model(SQUARE, SQUARE_FACES.reshape(-1, 3), uvs=SQUARE_UVS * span, texture=QUARTERS)
    assert len(without_palette(mesh_in(model).parts[0]).material.maps) == maps
    assert portrait(model)[10, 10].argmax() == 0


def test_one_odd_texel_keeps_a_texture():
    pixels = np.full((64, 64, 3), 200, np.uint8)
    pixels[13, 41] = 0
    model = rk.Model(SQUARE, SQUARE_FACES.reshape(-1, 3), uvs=SQUARE_UVS, texture=pixels)
    assert without_palette(mesh_in(model).parts[0]).material.maps
