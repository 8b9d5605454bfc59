"""What every part of a config is made of: immutable, validated, and spelled as in DL4J."""

import builtins
import re
import reprlib
from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from dl4py.errors import nearest, suggest

Place = tuple[str | int, ...]
# Settings as plain data, under their keys.
Block = dict[str, Any]


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"should be a number, not {str(value).lower()}")
    return value


Number = Annotated[float, BeforeValidator(_not_a_flag)]
Integer = Annotated[int, BeforeValidator(_not_a_flag)]
NonNegative = Annotated[Number, Field(ge=0)]
Positive = Annotated[Number, Field(gt=0)]
Probability = Annotated[Number, Field(ge=0, le=1)]
Fraction = Annotated[Number, Field(ge=0, lt=1)]
Natural = Annotated[Integer, Field(ge=0)]
Count = Annotated[Integer, Field(ge=1)]


def fold(name: object) -> str:
    """A name with letter case and separators removed, for comparing enum values."""
    return str(name).replace("_", "").replace("-", "").replace(" ", "").lower()


def one_of(*choices: str) -> BeforeValidator:
    """Accept an enum value in any letter case."""
    by_folded = {fold(choice): choice for choice in choices}

    def choose(value: Any) -> str:
        if fold(value) not in by_folded:
            raise ValueError(f"{shown(value)} is unknown; {suggest(str(value), choices)}")
        return by_folded[fold(value)]

    return BeforeValidator(choose)


def flag_or(word: str) -> PlainValidator:
    """Accept true, false, or one word in any letter case."""

    def choose(value: Any) -> bool | str:
        if isinstance(value, bool):
            return value
        if fold(value) == fold(word):
            return word
        raise ValueError(f"should be true, false or {word}, not {shown(value)}")

    return PlainValidator(choose)


def shown(value: Any) -> str:
    return reprlib.repr(value)


def _camel_case(name: str) -> str:
    return re.sub(r"_(.)", lambda match: match[1].upper(), name)


class Spec(BaseModel):
    """A block of settings. Keys are in camelCase, attributes in snake_case; null means unset."""

    model_config = ConfigDict(
        frozen=True, alias_generator=_camel_case, allow_inf_nan=False, defer_build=True
    )
    # Accepted and dropped, because they cannot change a result.
    inert_keys: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def of(cls, written: Any) -> Self:
        return cls.model_validate(written)

    @classmethod
    @cache
    def spellings(cls) -> Mapping[str, str]:
        """Each attribute's key."""
        return {name: field.alias or name for name, field in cls.model_fields.items()}

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def states(self, attribute: str) -> bool:
        """Whether a value was given, even if it equals the default."""
        return attribute in self.model_fields_set

    @classmethod
    def expand(cls, written: Any) -> Any:
        """Turn a short spelling into the mapping that it stands for."""
        return written

    @classmethod
    def class_for(cls, written: Mapping[str, Any]) -> type[Self]:
        return cls

    @model_validator(mode="wrap")
    @classmethod
    def _validate(cls, written: Any, validate: Callable[[Any], Self]) -> Self:
        if isinstance(written, cls):
            return written
        written = cls.expand(written)
        if not isinstance(written, Mapping):
            raise ValueError(f"should be a block of `key: value` settings, not {shown(written)}")
        if (subclass := cls.class_for(written)) is not cls:
            return subclass.model_validate(written)

        keys = cls.spellings().values()
        unknown = [str(key) for key in written if key not in keys and key not in cls.inert_keys]
        mistakes: list[tuple[Place, str]] = [
            ((key,), f"unknown key; {suggest(key, keys)}") for key in unknown
        ]
        try:
            spec = validate({key: value for key, value in written.items() if value is not None})
        except ValidationError as error:
            misspelled = {(nearest(key, keys),) for key in unknown}
            mistakes += [
                (detail["loc"], explain(detail))
                for detail in error.errors()
                if not (detail["type"] == "missing" and detail["loc"] in misspelled)
                and detail["type"] != "default_factory_not_called"
            ]
        if mistakes:
            raise invalid(*mistakes)
        return spec


class Kind(Spec):
    """A member of a family, such as an updater, written `NAME` or `{type: NAME, ...options}`.

    A subclass joins by naming itself: `class Adam(Updater, names="Adam")`. Names that take the
    same options share a class.
    """

    type: str

    members: ClassVar[dict[str, builtins.type[Any]]]
    # Other spellings of the members' names, and an ending that DL4J's class names add.
    aliases: ClassVar[Mapping[str, str]] = {}
    suffix: ClassVar[str] = ""

    def __init_subclass__(cls, names: str = "", **options: Any) -> None:
        super().__init_subclass__(**options)
        if Kind in cls.__bases__:
            cls.members = {}
        for name in names.split():
            if cls.members.setdefault(name, cls) is not cls:
                raise TypeError(f"{name} is already defined")

    @property
    def options(self) -> dict[str, Any]:
        return {name: value for name, value in self if name != "type"}

    @classmethod
    def canonical(cls, name: object) -> str | None:
        spellings = {**cls.aliases, **{member: member for member in cls.members}}
        wanted = fold(name)
        for spelling, member in spellings.items():
            if wanted in (fold(spelling), fold(spelling + cls.suffix)):
                return member
        return None

    @classmethod
    def expand(cls, written: Any) -> Any:
        if not isinstance(written, Mapping | str):
            raise ValueError(f"should be a name or `{{type: NAME, ...}}`, not {shown(written)}")
        block = {"type": written} if isinstance(written, str) else written
        name = block.get("type")
        if name is None:
            raise invalid((("type",), f"is missing; choose from {', '.join(cls.members)}"))
        if (member := cls.canonical(name)) is None:
            place = ("type",) if block is written else ()
            raise invalid((place, f"{shown(name)} {cls.objection_to(str(name))}"))
        return {**block, "type": member}

    @classmethod
    def objection_to(cls, name: str) -> str:
        return f"is unknown; {suggest(name, cls.members)}"

    @classmethod
    def class_for(cls, written: Mapping[str, Any]) -> builtins.type[Self]:
        return cls.members[written["type"]]


def invalid(*mistakes: tuple[Place, str]) -> ValidationError:
    """An error for a validator to raise about places inside the value that it was given."""
    details = [
        InitErrorDetails(
            type=PydanticCustomError("explained", "{text}", {"text": text}), loc=place, input=None
        )
        for place, text in mistakes
    ]
    return ValidationError.from_exception_data("config", details)


def explain(detail: ErrorDetails) -> str:
    match detail["type"]:
        case "explained":
            return detail["msg"]
        case "value_error":
            return str(detail["ctx"]["error"])
        case "missing":
            return "is missing; add it"
        case "tuple_type":
            return f"should be a list, not {shown(detail['input'])}"
        case "too_short":
            return f"should list at least {detail['ctx']['min_length']}"
        case "too_long":
            return f"should list at most {detail['ctx']['max_length']}"
        case "string_type" if isinstance(detail["input"], int | float):
            return f"should be a string, not {detail['input']}; put it in quotes"
    wanted = detail["msg"].removeprefix("Input ").split(", unable")[0].split(", got")[0]
    return (
        f"{wanted.replace('a valid', 'a').replace('a int', 'an int')}, not {shown(detail['input'])}"
    )


def as_written(value: Any, defaults: bool = True) -> Any:
    """Plain data that validates back to `value`, with or without the default settings."""
    if isinstance(value, Spec):
        fields = type(value).model_fields
        block = {
            fields[name].alias: as_written(setting, defaults)
            for name, setting in value
            if setting is not None and (defaults or setting != fields[name].default)
        }
        return block["type"] if list(block) == ["type"] else block
    if isinstance(value, Mapping):
        return {key: as_written(item, defaults) for key, item in value.items()}
    if isinstance(value, tuple):
        return [as_written(item, defaults) for item in value]
    return value
