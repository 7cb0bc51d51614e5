"""PettingZoo's environments: how a replay names one and makes it again."""

import dataclasses
import importlib
import inspect
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from replaykit.adapters.episodes import typed
from replaykit.adapters.episodes.agent_outcomes import ParallelOutcomes, TurnOutcomes
from replaykit.adapters.episodes.arguments import changed_arguments, check_arguments
from replaykit.adapters.episodes.library import Library, Outcomes, look_up
from replaykit.core.errors import SetupError, suggest

_FAMILIES = {"mpe/": "mpe2"}
"""The ids of each well-known family, and the package that registers them. Only these are ever imported."""

_OBSERVE_THEIR_SCREEN = ("butterfly/",)
"""These observe pixels that depend on the render mode, so a replay must have the mode that the run had."""

_OTHER_API = {"aec": "parallel", "parallel": "aec"}
_HARMLESS = ("OrderEnforcingWrapper", "AssertOutOfBoundsWrapper", "CaptureStdoutWrapper", "aec_to_parallel_wrapper")


class PettingZooLibrary(Library):
    name = "pettingzoo"
    rules_version = 1

    def describe(self, env: Any, name: str | None, arguments: Mapping[str, Any] | None) -> dict[str, Any]:
        """Return what `make` needs. An environment does not know its id, so the registry is searched for its class."""
        api, bare = _api_of(env), env.unwrapped
        spec = _spec_of(api, type(bare)) if name is None else _named_spec(api, name)
        usual = _registered_arguments(spec)
        if arguments is None:
            arguments = _remembered_arguments(bare)
            usual = _default_arguments(type(bare)) | _default_arguments(_loaded_creator(spec) or type(bare)) | usual
        if not isinstance(arguments, Mapping):
            raise SetupError(
                f"env_kwargs is a mapping from the arguments' names to their values, not {arguments!r:.80}"
            )
        description = {"id": spec.id, "api": api, "kwargs": changed_arguments(arguments, usual)}
        _check_names(spec, typed.decode(description["kwargs"]))
        if spec.id.startswith(_OBSERVE_THEIR_SCREEN):
            description["draws"] = getattr(bare, "render_mode", None) is not None
        return description

    def refuse_guesses(self, env: Any, name: str | None, arguments: Mapping[str, Any] | None) -> None:
        """Raise SetupError if `describe` may be wrong about an environment. Call it when no check would notice."""
        api, bare = _api_of(env), env.unwrapped
        kind = type(bare)
        spec = _spec_of(api, kind) if name is None else _named_spec(api, name)
        is_well_known = kind.__module__.partition(".")[0] in ("pettingzoo", *_FAMILIES.values())
        is_made_by_own_function = not is_well_known and _loaded_creator(spec) is not kind
        if is_made_by_own_function and (name is None or arguments is None):
            raise SetupError(
                f"{kind.__name__} may not be what the function of {spec.id} makes, and with check=False nothing would "
                "notice; give both env_id and env_kwargs"
            )
        if arguments is None and _forgets_arguments(bare):
            raise SetupError(
                f"{kind.__name__} does not keep its arguments, and with check=False nothing would notice a wrong one; "
                "give them as env_kwargs, or {} if there were none"
            )

    def make(self, description: Mapping[str, Any], *, drawing: bool = True) -> Any:
        try:
            import pettingzoo
            from pettingzoo.env_registry.exceptions import PettingZooRegistryError
        except ImportError:
            raise SetupError(
                "PettingZoo is not installed, or is too old; install replaykit with its extra `pettingzoo`"
            ) from None
        name, api = description.get("id"), description.get("api")
        arguments = typed.decode(description.get("kwargs", {}))
        if api not in ("aec", "parallel") or not isinstance(arguments, dict) or "render_mode" in arguments:
            raise SetupError("its api or kwargs are not what RecordReplay writes")
        check_arguments(arguments, "kwargs")
        spec = _registered(api, name)
        try:
            spec = dataclasses.replace(spec, kwargs=spec.kwargs | arguments)
            if drawing and description.get("draws") is not False:
                with suppress(TypeError, ValueError, AssertionError):  # its render modes are not known until it is made
                    return pettingzoo.make(api, spec, render_mode="rgb_array")
            return pettingzoo.make(api, spec)
        except (PettingZooRegistryError, ImportError, TypeError, ValueError, AssertionError) as error:
            raise SetupError(f"{name} cannot be made: {error}") from None

    def draws(self, env: Any) -> bool:
        modes = getattr(env, "metadata", {}).get("render_modes", ())
        return "rgb_array" in modes and getattr(env.unwrapped, "render_mode", "rgb_array") == "rgb_array"

    def outcomes(self, env: Any, first: Any) -> Outcomes:
        return TurnOutcomes(env) if _api_of(env) == "aec" else ParallelOutcomes(env, first[0])

    def is_harmless(self, wrapper: Any) -> bool:
        return type(wrapper).__name__ in _HARMLESS

    def entry(self, description: Mapping[str, Any]) -> tuple[Any, Any]:
        api = description["api"]
        spec = _registry(api)[description["id"]]
        creator = _creator_of(spec)
        return (api, dataclasses.replace(spec, entry_point=creator)), creator

    def register(self, entry: Any) -> None:
        api, spec = entry
        _registry(api)[spec.id] = spec


PETTINGZOO = PettingZooLibrary()


def _api_of(env: Any) -> str:
    import pettingzoo

    return "aec" if isinstance(env, pettingzoo.AECEnv) else "parallel"


def _registry(api: str) -> dict[str, Any]:
    import pettingzoo

    registry: dict[str, Any] = pettingzoo.aec_registry if api == "aec" else pettingzoo.parallel_registry
    return registry


def _registered(api: str, name: object) -> Any:
    """Look up an id from a file."""
    suites = {f"{start}.*": (package, package) for start, package in _FAMILIES.items()}
    return look_up(name, _registry(api), suites, f"PettingZoo's {api} registry", "docs/pettingzoo.md")


def _named_spec(api: str, name: str) -> Any:
    """Look up an id from the user, which may be spelled in any way that PettingZoo takes."""
    import pettingzoo
    from pettingzoo.env_registry.exceptions import PettingZooRegistryError

    try:
        return pettingzoo.spec(api, str(name))
    except PettingZooRegistryError:
        raise SetupError(
            f"{name!r} is not in PettingZoo's {api} registry; {suggest(str(name), _registry(api))}"
        ) from None


def _spec_of(api: str, kind: type) -> Any:
    found = _specs_making(api, kind)
    if len(found) == 1:
        return found[0]
    if found:
        names = ", ".join(spec.id for spec in found)
        raise SetupError(f"{kind.__name__} may have come from any of {names}; give RecordReplay the one as env_id")
    if others := _specs_making(_OTHER_API[api], kind):
        raise SetupError(
            f"{others[0].id} is only in PettingZoo's {_OTHER_API[api]} registry; "
            "put RecordReplay directly around it, and the conversion outside"
        )
    raise SetupError(
        f"a replay names its environment by an id, and none was found for {kind.__name__}. Register it, as with "
        f'pettingzoo.register("{api}", "mine/my_env-v0", {kind.__name__}), or give its id as env_id'
    )


def _specs_making(api: str, kind: type) -> list[Any]:
    """Return the entries that are a class, or else those that are functions of its module. This imports nothing."""
    creators = [(spec, _loaded_creator(spec)) for spec in _registry(api).values()]
    exact = [spec for spec, creator in creators if creator is kind]
    return exact or [spec for spec, creator in creators if _is_function_of(kind.__module__, creator)]


def _is_function_of(module: str, creator: Any) -> bool:
    """One that the module has only imported does not count. A closure, as most `parallel_env` are, does."""
    if not inspect.isfunction(creator):
        return False
    is_imported = creator.__module__ != module and "<locals>" not in creator.__qualname__
    return not is_imported and any(
        each is creator for each in getattr(sys.modules.get(module), "__dict__", {}).values()
    )


def _loaded_creator(spec: Any) -> Any:
    """Return the class or function that builds a registered environment, or None if its module is not imported."""
    if not isinstance(spec.entry_point, str):
        return spec.entry_point
    module, _, name = spec.entry_point.partition(":")
    return getattr(sys.modules.get(module), name, None)


def _creator_of(spec: Any) -> Any:
    if isinstance(spec.entry_point, str):
        importlib.import_module(spec.entry_point.partition(":")[0])
    return _loaded_creator(spec)


def _parameters(creator: Any) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(creator).parameters)


def _named_parameters(creator: Any) -> dict[str, inspect.Parameter]:
    parameters = _parameters(creator).items()
    return {name: each for name, each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)}


def _check_names(spec: Any, arguments: Mapping[str, Any]) -> None:
    """Raise SetupError if a replay could not call a registered class or function with these arguments."""
    if (creator := _loaded_creator(spec)) is None:
        return
    named = _named_parameters(creator)
    required = {name for name, each in named.items() if each.default is each.empty}
    if missing := required - {*arguments, *_registered_arguments(spec), "render_mode"}:
        raise SetupError(f"a replay must make {spec.id} again; give {', '.join(sorted(missing))} in env_kwargs")
    takes_any = any(each.kind is each.VAR_KEYWORD for each in _parameters(creator).values())
    if not takes_any and (unknown := arguments.keys() - named.keys()):
        raise SetupError(
            f"a replay must make {spec.id} again, which does not take {', '.join(sorted(map(str, unknown)))}; "
            "give the arguments of pettingzoo.make as env_kwargs, or {} if there were none"
        )


def _registered_arguments(spec: Any) -> dict[str, Any]:
    limit = {} if spec.max_cycles in (None, -1) else {"max_cycles": spec.max_cycles}
    return limit | dict(spec.kwargs)


def _forgets_arguments(bare: Any) -> bool:
    """Whether an environment may have been given arguments that it does not remember."""
    if "_ezpickle_kwargs" in vars(bare):  # a subclass's own arguments may not have reached it
        names = _named_parameters(type(bare)).keys() - _remembered_arguments(bare).keys()
    else:
        names = set(_parameters(type(bare)))
    return any(not name.startswith(("render_", "screen_")) for name in names)


def _default_arguments(creator: Any) -> dict[str, Any]:
    return {name: each.default for name, each in _parameters(creator).items() if each.default is not each.empty}


def _remembered_arguments(bare: Any) -> dict[str, Any]:
    """Return by name the arguments that `EzPickle` keeps, as it does for all of PettingZoo's own environments."""
    unnamed, named = vars(bare).get("_ezpickle_args", ()), vars(bare).get("_ezpickle_kwargs", {})
    names = [name for name, each in _parameters(type(bare)).items() if each.kind is each.POSITIONAL_OR_KEYWORD]
    if len(unnamed) > len(names):
        raise SetupError(f"{type(bare).__name__} was given arguments that have no names; give them as env_kwargs")
    return dict(zip(names, unnamed, strict=False)) | dict(named)
