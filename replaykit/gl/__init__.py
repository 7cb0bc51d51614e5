"""The renderer: draw this scene from this camera."""
