"""Records a MuJoCo simulation, to be filmed in 3D with no plug-in. It needs the extra `mujoco`."""

from replaykit.adapters.mujoco.recorder import MujocoRecorder

__all__ = ["MujocoRecorder"]
