"""From a film to one glTF file, for Blender: its stage, its moving actors and its camera."""
