"""What every peer passes to x264: the same as replaykit's defaults."""

from replaykit.encode.codecs import QUICK_X264

X264_FLAGS = ("-preset", "veryfast", "-crf", "18", "-x264-params", QUICK_X264)
