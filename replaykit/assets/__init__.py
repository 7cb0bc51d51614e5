"""Art: built-in meshes, glTF files, looks, the ground's mesh and fonts."""
