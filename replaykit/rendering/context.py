"""An OpenGL context with no window."""

import os
import sys
from collections.abc import Iterator
from typing import Any

import moderngl

from replaykit.core.errors import MachineError, UsageError
from replaykit.core.options import parse_choice
from replaykit.rendering.programs import TEXTURE_UNITS

DEVICE_VARIABLE = "REPLAYKIT_GL_DEVICE"
PATH_VARIABLE = "REPLAYKIT_GL_PATH"

_SOFTWARE = ("llvmpipe", "softpipe", "swrast", "swiftshader", "software", "basic render")
_MAX_DEVICES = 32
_ADVICE = {
    "linux": "install EGL and Mesa: `apt-get install libegl1 libopengl0 libegl-mesa0 libgl1-mesa-dri` on Debian or "
    "Ubuntu, `dnf install mesa-libEGL mesa-dri-drivers libglvnd-opengl` on Fedora, `pacman -S mesa` on Arch. For an "
    "NVIDIA card in a container, set NVIDIA_DRIVER_CAPABILITIES=graphics,video,compute,utility",
    "win32": "install the graphics card's driver, or without a card put Mesa's opengl32.dll beside python.exe",
    "darwin": "macOS has OpenGL built in, but a virtual machine or a remote shell may have no access to it",
}


def create_context() -> moderngl.Context:
    """Open OpenGL 3.3. On Linux, take the device that REPLAYKIT_GL_DEVICE numbers, or else prefer a GPU."""
    failures: list[str] = []
    if sys.platform != "linux":
        context = _attempt(failures)
    elif chosen := os.environ.get(DEVICE_VARIABLE):
        if not chosen.isdecimal():
            raise MachineError(f"{DEVICE_VARIABLE} is {chosen!r}; give a device's number from `replaykit doctor`")
        context = _egl(int(chosen), failures)
    else:
        found = dict(devices(failures))
        best = min(found, key=lambda number: is_software(found[number]), default=None)
        context = None if best is None else _egl(best, failures)
    if context is None:
        raise MachineError(f"no OpenGL 3.3 ({failures[0]}); {_ADVICE.get(sys.platform, _ADVICE['linux'])}")
    # moderngl binds each texture that it makes or writes to a driver's last unit, which on a Mac is one of ours.
    context.default_texture_unit = max(TEXTURE_UNITS.values()) + 1
    return context


def devices(failures: list[str]) -> Iterator[tuple[int, str]]:
    """Yield the number and name of each EGL device that works. Nothing lists them, so each is tried."""
    for number in range(_MAX_DEVICES):
        if context := _egl(number, failures):
            name = device_name(context)
            context.release()
            yield number, name
        elif "device index" in failures[-1] or "not loaded" in failures[-1]:
            return


def gpus() -> list[int]:
    """Return the first GPU, and any others of its kind. Unlike ones draw a little differently, and seams would show."""
    found = {number: name for number, name in devices([]) if not is_software(name)} if sys.platform == "linux" else {}
    return [number for number, name in found.items() if name == found[min(found)]]


def takes_gpu_path(device: str) -> bool:
    """Whether to draw in the way that suits a GPU, or in that for a software driver. Each works on any device."""
    if not (chosen := os.environ.get(PATH_VARIABLE)):
        return not is_software(device)
    try:
        return parse_choice(chosen, ("gpu", "software"), "path") == "gpu"
    except UsageError as error:
        raise UsageError(f"{PATH_VARIABLE}: {error}") from None


def device_name(context: moderngl.Context) -> str:
    return f"{context.info['GL_RENDERER']}, OpenGL {context.info['GL_VERSION']}"


def is_software(name: str) -> bool:
    return any(word in name.lower() for word in _SOFTWARE)


def _egl(number: int, failures: list[str]) -> moderngl.Context | None:
    # The names with a version are there without the development packages.
    return _attempt(failures, backend="egl", device_index=number, libgl="libOpenGL.so.0", libegl="libEGL.so.1")


def _attempt(failures: list[str], **settings: Any) -> moderngl.Context | None:
    try:
        return moderngl.create_context(require=330, standalone=True, **settings)
    except Exception as error:  # glcontext raises nothing more specific
        failures.append(str(error).strip())
        return None


def probe_device() -> str:
    """Return the name of the device that a renderer would use, with any path that was chosen for it. Raises if none."""
    context = create_context()
    try:
        name = device_name(context)
    finally:
        context.release()
    on_gpu = takes_gpu_path(name)
    if on_gpu and is_software(name):
        return f"{name}, on the GPU path"
    return name if on_gpu or is_software(name) else f"{name}, on the software path"
