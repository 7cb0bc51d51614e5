"""What a baked replay may hold. A writer refuses all that a reader would, so no bake is found to be useless later."""

MAX_CHUNK_TICKS = 4096
MAX_TICK_ROWS = 2**20
"""Of one tick's actors, of its cues, and of a stage's scenery."""
MAX_CHUNK_ROWS = 2 * MAX_TICK_ROWS
"""Of a chunk's cues, and of its actors when each tick's are counted."""
MAX_TICK_BATCHES = 2**16
"""Of one tick's cues, and of its drawings and loops."""
MAX_TICK_ITEM_BYTES = 2**27
"""Of one tick's drawings and loops."""
MAX_NAME_CHARACTERS = 200
MAX_STAGE_PIXELS = 2**30
"""Of all its images."""
MAX_VIDEO_BYTES = 2**28
"""Of one chunk's pictures, once they are decoded."""
MAX_VIDEO_SIDE = 16_384
