"""On Wayland, SDL shows pixels through a GL context of its own, on the thread that the renderer draws on."""

import ctypes
from ctypes import c_void_p

_EGL_DRAW, _EGL_READ = 0x3059, 0x305A


class WindowContext:
    """The EGL context that is current as this is made. SDL does not notice when the renderer's has taken its place."""

    def __init__(self) -> None:
        self._egl = egl = ctypes.CDLL("libEGL.so.1")
        for function in (egl.eglGetCurrentDisplay, egl.eglGetCurrentSurface, egl.eglGetCurrentContext):
            function.restype = c_void_p
        self._handles = (
            c_void_p(egl.eglGetCurrentDisplay()),
            c_void_p(egl.eglGetCurrentSurface(_EGL_DRAW)),
            c_void_p(egl.eglGetCurrentSurface(_EGL_READ)),
            c_void_p(egl.eglGetCurrentContext()),
        )

    def make_current(self) -> None:
        self._egl.eglMakeCurrent(*self._handles)
