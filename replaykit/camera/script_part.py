"""What every mapping in a script has in common."""

from collections.abc import Iterator
from typing import Any, ClassVar, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    GetJsonSchemaHandler,
    model_validator,
)
from pydantic_core.core_schema import CoreSchema

from replaykit.camera.document import Key
from replaykit.camera.fields import (
    TARGET_KEYS,
)
from replaykit.core.errors import UsageError


class ScriptPart(BaseModel):
    """A mapping in a script. One with a `SHORT` key may be written as that key's value alone."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
    SHORT: ClassVar[str | None] = None

    @model_validator(mode="before")
    @classmethod
    def _lengthen(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return {cls.SHORT: data} if cls.SHORT else data
        return (
            {cls.SHORT: data}
            if cls.SHORT in ("around", "of", "target") and data.keys() & set(TARGET_KEYS) and len(data) == 1
            else data
        )

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        schema = handler(core_schema)
        long = handler.resolve_ref_schema(schema)
        if cls.SHORT and "properties" in long:
            forms = [dict(long), long["properties"][cls.SHORT]]
            long.clear()
            long["anyOf"] = forms
        return schema

    def _either(self, *groups: tuple[str, ...]) -> None:
        given = [names[0] for group in groups if (names := [name for name in group if name in self.model_fields_set])]
        if len(given) > 1:
            raise UsageError(f"give either {given[0]} or {given[1]}, not both")


def listed(value: Any) -> Any:
    """One item may stand for a list of one."""
    return value if isinstance(value, list) else [value]


Part = TypeVar("Part", bound=ScriptPart)


def parts_of(value: object, kind: type[Part], key: Key = ()) -> Iterator[tuple[Key, Part]]:
    """Yield every mapping of one kind within some of a script, with the way to it."""
    if isinstance(value, kind):
        yield key, value
    if isinstance(value, ScriptPart):
        for name in (name for name in type(value).model_fields if name in value.model_fields_set and name != "anchors"):
            yield from parts_of(getattr(value, name), kind, (*key, name))
    elif isinstance(value, list):
        for number, item in enumerate(value):
            yield from parts_of(item, kind, (*key, number))
