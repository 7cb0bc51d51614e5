"""From pixels and samples to files, through ffmpeg."""
