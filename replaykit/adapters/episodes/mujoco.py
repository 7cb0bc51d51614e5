"""MuJoCo's model and data as attributes of an environment, and its drawing. This does not import MuJoCo."""

import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from replaykit.core.errors import MachineError, SetupError

if TYPE_CHECKING:
    from replaykit.adapters.mujoco.shown import ShownModel

# A file may set floats and flags in a MuJoCo model. It may not set an index, which MuJoCo would follow unchecked.
_MODEL_FLAGS = ("geom_contype", "geom_conaffinity")
_OPTION_CHOICES = ("integrator", "cone", "solver", "iterations", "disableflags", "enableflags")
_DATA_FIELDS = (
    *("qpos", "qvel", "act", "ctrl", "qacc_warmstart", "qfrc_applied", "xfrc_applied", "mocap_pos", "mocap_quat"),
    *("xpos", "xquat", "xipos", "geom_xpos", "site_xpos"),
)
_DRAWING_MODULES = ("mujoco", "OpenGL", "glfw", "gymnasium.envs.mujoco.mujoco_rendering")

_fields: dict[type, Sequence[str]] = {}


def field_names(owner: Any) -> Sequence[str]:
    """Return the fields that a replay may hold of a MuJoCo object. Any other object has none."""
    kind = type(owner)
    if kind.__name__ not in ("MjModel", "MjOption", "MjData"):
        return ()
    if kind not in _fields:
        _fields[kind] = _list_fields(owner)
    return _fields[kind]


def parts(owner: Any) -> list[tuple[str, Any]]:
    return [("opt", owner.opt)] if type(owner).__name__ == "MjModel" else []


def is_cleared(path: str) -> bool:
    """Whether a path is in MuJoCo's data, which a reset clears."""
    owner, _, name = path.rpartition(".")
    return name in _DATA_FIELDS and owner.rpartition(".")[2] == "data"


def set_field(owner: Any, name: str, value: Any) -> None:
    present = getattr(owner, name)
    if type(value) is not type(present) or np.shape(value) != np.shape(present):
        raise SetupError(f"its {name} does not fit this MuJoCo model")
    if isinstance(present, np.ndarray):
        present[...] = value
    else:
        setattr(owner, name, value)


def _list_fields(owner: Any) -> Sequence[str]:
    kind = type(owner)
    if kind.__name__ == "MjData":
        return _DATA_FIELDS
    values = {name: getattr(owner, name) for name in dir(kind) if not name.startswith("_")}
    floats = [
        name
        for name, value in values.items()
        if isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f")
    ]
    return (*floats, *(_MODEL_FLAGS if kind.__name__ == "MjModel" else _OPTION_CHOICES))


def shown_model(env: Any, tick_rate: Fraction) -> "ShownModel | None":
    """Return a way to film an environment in 3D, if it has a MuJoCo model."""
    if not (found := _model_and_data(env)):
        return None
    from replaykit.adapters.mujoco.shown import ShownModel

    prepare = partial(_show_goal, env.unwrapped) if hasattr(env.unwrapped, "_render_callback") else None
    return ShownModel(*found, tick_rate, prepare)


def step_seconds(env: Any) -> float | None:
    """Return the simulated time that a step takes, if the environment has a MuJoCo model and tells it."""
    if not (found := _model_and_data(env)):
        return None
    inner = env.unwrapped
    if control_timestep := getattr(getattr(inner, "_env", None), "control_timestep", None):
        return float(control_timestep())
    held = [each for name, each in vars(inner).items() if name.endswith("_env")]  # as a maze holds its robot
    for owner in (inner, *held):
        if getattr(owner, "data", None) is found[1] and isinstance(seconds := getattr(owner, "dt", None), float):
            return seconds
    return None


def _model_and_data(env: Any) -> tuple[Any, Any] | None:
    if "mujoco" not in sys.modules:
        return None
    inner = env.unwrapped
    physics = getattr(getattr(inner, "_env", None), "physics", None)  # dm_control's, through Shimmy
    model, data = (getattr(physics or inner, name, None) for name in ("model", "data"))
    model, data = (getattr(each, "ptr", each) for each in (model, data))
    return (model, data) if (type(model).__name__, type(data).__name__) == ("MjModel", "MjData") else None


def _show_goal(env: Any, model: Any, data: Any) -> None:
    """Gymnasium-Robotics puts a goal in its place only as it draws. A stand-in does that to copies."""
    stand_in = object.__new__(type(env))
    vars(stand_in).update(vars(env), model=model, data=data)
    stand_in._render_callback()


def resize_renderer(env: Any, width: int, height: int) -> None:
    """One that has drawn already is left alone, since the environment may observe its pictures."""
    if (renderer := env.unwrapped.mujoco_renderer).viewer is None:
        renderer.width, renderer.height = width, height
        renderer.model.vis.global_.offwidth, renderer.model.vis.global_.offheight = width, height


@contextmanager
def drawing_without_display() -> Iterator[None]:
    """For an environment's first picture. MuJoCo would try to open a window, unless it is told to use EGL."""
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if "mujoco" in sys.modules and sys.platform == "linux" and not has_display:
        os.environ.setdefault("MUJOCO_GL", "egl")
    try:
        yield
    except Exception as error:
        modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)]
        if "mujoco" not in sys.modules or not any(name.startswith(_DRAWING_MODULES) for name in modules):
            raise
        raise MachineError(
            f"MuJoCo cannot draw with MUJOCO_GL={os.environ.get('MUJOCO_GL', '')} ({type(error).__name__}: {error}); "
            "with no display, set MUJOCO_GL=egl and install EGL (on Debian: libegl1 libgl1-mesa-dri libopengl0), "
            "or set MUJOCO_GL=osmesa and install libosmesa6"
        ) from None
