"""Where a replay is recorded or played: the facts that can change floating-point results, and how two sets differ."""

import math
import os
import platform
import struct
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import distributions, packages_distributions, version
from typing import Any

import numpy as np
from numpy._core._multiarray_umath import __cpu_features__
from xxhash import xxh32_hexdigest

# libm, numpy and BLAS choose between ways of computing by these features, unless these variables hide them.
_FEATURES = ("FMA3", "AVX2", "AVX512F", "ASIMD", "SVE")
_VARIABLES = ("GLIBC_TUNABLES", "NPY_DISABLE_CPU_FEATURES")
_LIBM_SAMPLES = 4000
_SELF_DESCRIBING = ("system", "machine", "python", "libc")
_PLUMBING = frozenset(
    "annotated-types click filelock markdown-it-py mdurl msgpack mslex pydantic pydantic_core "  # noqa: SIM905
    "pygments python-socks replaykit rich ruamel.yaml setuptools typing-inspection typing_extensions "
    "websockets xxhash zstandard".split()
)
"""replaykit loads these for itself, and they compute nothing for a game."""
_MOST_NAMED = 12
_LONGEST_FACT = 80


def this_machine() -> dict[str, str]:
    return _fixed_facts() | {name: os.environ[name] for name in _VARIABLES if os.environ.get(name)}


def this_platform() -> dict[str, Any]:
    """Return what a replay's header holds. Call it once the game is built, and so has imported what it needs."""
    return this_machine() | {"packages": loaded_packages()}


def loaded_packages() -> dict[str, str]:
    """Return the version of each installed package that this process has imported."""
    providers = _providers()
    names = {name for module in providers.keys() & sys.modules.copy() for name in providers[module] if name}
    wanted = sorted(name for name in names if name.lower() not in _PLUMBING and name != "numpy")
    return {name: found for name in wanted if (found := _installed().get(name))}


def older_processor() -> dict[str, str]:
    """Return variables under which a new process computes as on an x86 processor without FMA, if it has glibc."""
    optional = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    return {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA", "NPY_DISABLE_CPU_FEATURES": " ".join(optional)}


def libm_digest() -> str:
    """Two builds of libm, or two of its paths, differ in the last bit of about one result in a thousand."""
    inputs = [number * 0.731 % 37 + 0.001 for number in range(_LIBM_SAMPLES)]
    functions = (math.sin, math.cos, math.tan, math.atan, math.exp, math.log, lambda x: math.pow(x, 1.37))
    results = [function(x) for function in functions for x in inputs]
    return xxh32_hexdigest(struct.pack(f"<{len(results)}d", *results))


def compare_with_here(recorded: Mapping[str, Any]) -> str:
    """Say how this platform differs from a replay's. What the replay says of its own may be anything."""
    if not recorded:
        return "the replay does not say where it was recorded"
    machine, packages = this_machine(), recorded.get("packages")
    if not isinstance(packages, dict):
        differences = _differences({name: (recorded[name], now) for name, now in machine.items() if name in recorded})
        return "; ".join([*differences, "the replay is too old to name its packages, libc and processor"])
    # A package that is installed here, and that the game has not loaded, cannot have played a part.
    loaded = loaded_packages()
    pairs = {name: (packages[name], now) for name, now in loaded.items() if name in packages}
    parts = _differences(pairs | {name: (recorded.get(name), machine.get(name)) for name in (*machine, *_VARIABLES)})
    if missing := [str(name) for name in packages if name not in _installed()]:
        parts.append(f"imported when it was recorded, and not installed here: {_listed(missing)}")
    if parts:
        return "; ".join(parts)
    system = ", ".join(machine[name] for name in ("system", "machine", "python"))
    unlisted = [f"{name} {now}" for name, now in loaded.items() if name not in packages]
    doubt = f" (the replay has no version for {_listed(unlisted)})" if unlisted else ""
    return (
        f"recorded and played on {system}, with the same libc, processor features and packages{doubt}; "
        "if the rules have not changed, try `replaykit selftest`"
    )


def _differences(pairs: Mapping[str, tuple[object, object]]) -> list[str]:
    """Describe the facts that differ, as they were then and as they are now."""
    names = [name for name, (then, now) in pairs.items() if then != now]
    if not names:
        return []
    then, now = (_listed([_described(name, pairs[name][side]) for name in names]) for side in (0, 1))
    return [f"recorded with {then}", f"played with {now}"]


def _listed(facts: Sequence[str]) -> str:
    shown = ", ".join(fact[:_LONGEST_FACT] for fact in facts[:_MOST_NAMED])
    return shown if len(facts) <= _MOST_NAMED else f"{shown} and {len(facts) - _MOST_NAMED} more"


def _described(name: str, fact: object) -> str:
    if not fact:
        return f"no {name}"
    if name in _VARIABLES:
        return f"{name}={fact}"
    return str(fact) if name in _SELF_DESCRIBING else f"{name} {fact}"


@cache
def _fixed_facts() -> dict[str, str]:
    return {
        "system": platform.system(),
        "machine": platform.machine(),
        "python": f"{sys.implementation.name} {platform.python_version()}",
        "numpy": np.__version__,
        "replaykit": version("replaykit"),
        "libc": " ".join(platform.libc_ver()).strip() or f"the libc of {platform.platform()}",
        "processor": " ".join(name for name in _FEATURES if __cpu_features__.get(name)) or "plain",
        "libm": libm_digest(),
    }


@cache
def _providers() -> Mapping[str, list[str]]:
    """Return the packages that provide each module. An editable install may list none, so its own name counts too."""
    return {name.lower().replace("-", "_"): [name] for name in _installed()} | dict(packages_distributions())


@cache
def _installed() -> Mapping[str, str]:
    """Return the version of each package. Of two with one name, the first on the path is the one that is imported."""
    found = [each.metadata for each in distributions()]
    return {each["Name"]: each["Version"] for each in reversed(found) if each["Name"]}
