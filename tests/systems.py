"""What tests need to run on every system, and marks for those that cannot. On Linux, none of them skips."""

import os
import shutil
import sys

import pytest

IS_LINUX = sys.platform == "linux"
IS_WINDOWS = sys.platform == "win32"
SEGFAULT = "0xC0000005" if IS_WINDOWS else "Segmentation fault"
"""How a message names the end of a process that read a bad address."""


def linux_only(reason):
    return pytest.mark.skipif(not IS_LINUX, reason=f"only Linux: {reason}")


def posix_only(reason):
    return pytest.mark.skipif(IS_WINDOWS, reason=f"not on Windows: {reason}")


def lacks_program(name):
    return not IS_LINUX and not shutil.which(name)


def needs_program(name):
    return pytest.mark.skipif(lacks_program(name), reason=f"{name} is not installed")


needs_signals = posix_only("it sends signals")
needs_symlinks = posix_only("a symbolic link needs a privilege there")
needs_rlimits = posix_only("it sets a resource limit")


def limit_to(name, amount):
    """Return a `preexec_fn` that sets a resource limit."""
    import resource

    return lambda: resource.setrlimit(getattr(resource, name), (amount, amount))


def native(text):
    """Return a message or a path with this system's separator in place of each slash."""
    return text.replace("/", os.sep)
