"""A compiled model as a replay's options. It is MuJoCo's binary form, which holds every asset and names no file."""

from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np
from mujoco import MjModel
from xxhash import xxh3_64_digest

from replaykit.core.errors import SetupError

MAX_MODEL_BYTES = 2**30 - 2**20
MAX_ARENA_BYTES = 2**32


def why_unstorable(model: MjModel) -> str:
    """Return "" if a replay may hold the model."""
    if model.nplugin:
        return "it uses plug-ins, which a replay may not ask for"
    if mujoco.mj_sizeModel(model) > MAX_MODEL_BYTES:
        return "it takes more than 1 GiB"
    return "it asks for more than 4 GiB of working memory" if model.narena > MAX_ARENA_BYTES else ""


def model_options(model: MjModel) -> dict[str, Any]:
    options: dict[str, Any] = {"version": mujoco.mj_versionString()}
    if not why_unstorable(model):
        mujoco.mj_saveModel(model, None, content := np.empty(mujoco.mj_sizeModel(model), np.uint8))
        options["model"] = content.tobytes()
    return options


def load_model(options: Mapping[str, Any]) -> MjModel:
    content, version, here = options.get("model"), str(options.get("version"))[:20], mujoco.mj_versionString()
    if not isinstance(content, bytes):
        raise SetupError("its MuJoCo model was not stored, so it can be filmed and cannot be played again")
    handler = mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(lambda _: None)  # it would write a log file in the current folder
    try:
        model = MjModel.from_binary_path("model.mjb", {"model.mjb": content})
    except (ValueError, mujoco.FatalError):
        if version == here:
            raise SetupError("its MuJoCo model is damaged") from None
        raise SetupError(
            f"its model is from MuJoCo {version}, and {here} cannot read it; install mujoco=={version} to play it "
            "again. It can be filmed without that"
        ) from None
    finally:
        mujoco.set_mju_user_warning(handler)
    if cause := why_unstorable(model):
        raise SetupError(f"its MuJoCo model is refused, since {cause}")
    return model


def model_digests(model: MjModel) -> dict[str, bytes]:
    """Return a digest of each of a model's arrays and options, to tell which have changed."""
    arrays = {name: getattr(model, name) for name in dir(model) if not name.startswith("_")}
    arrays = {name: each for name, each in arrays.items() if isinstance(each, np.ndarray)}
    arrays |= {f"opt.{name}": np.array(getattr(model.opt, name)) for name in dir(model.opt) if not name.startswith("_")}
    return {name: xxh3_64_digest(np.ascontiguousarray(each).data) for name, each in arrays.items()}
