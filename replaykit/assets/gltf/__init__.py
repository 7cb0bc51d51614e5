"""Reads glTF 2.0. `meshes.read_gltf` is the way in."""
