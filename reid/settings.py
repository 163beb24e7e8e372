"""Typed settings, and errors about them that name the line, the key and the likely fix."""

from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from reid.document import Document
from reid.errors import InputError, did_you_mean

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

_PLAIN_WORDS = {
    "missing": "this is required. Add it",
    "model_type": "expected keys and values, each written as `key: value`",
    "tuple_type": "expected a list. Write it as [a, b], or start each item with a dash",
    "string_type": "expected one piece of text. Put it in single quotes",
    "float_parsing": "expected a plain number, such as 2.5",
}


class MistakeError(ValueError):
    """A mistake that is found only by comparing settings, and so has to say where it lies."""

    def __init__(self, message: str, *where: str | int) -> None:
        super().__init__(message)
        self.where = where


class Settings(BaseModel):
    """Immutable, and strict about names: a misspelt key is an error, never a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = {field.alias or name: field for name, field in cls.model_fields.items()}
        values = dict(given)
        for key, value in given.items():
            if not (field := known.get(key) or cls.model_fields.get(key)):
                raise MistakeError(f"unknown key. {did_you_mean(key, known)}", key)
            if get_origin(field.annotation) is Literal:  # pydantic reads "3" as an int, but not as Literal[3]
                values[key] = next((choice for choice in get_args(field.annotation) if str(choice) == value), value)
        return values


S = TypeVar("S", bound=Settings)


def validate(kind: type[S], document: Document, **context: Any) -> S:
    """The document's values as `kind`. Its validators are given `context`."""
    try:
        return kind.model_validate(document.values, context=context)
    except ValidationError as failure:
        errors = failure.errors(include_input=False)
    # A list whose items all failed is also "too short".
    causes = [e for e in errors if not any(o is not e and o["loc"][: len(e["loc"])] == e["loc"] for o in errors[:50])]
    raise InputError("\n".join(_explain(document, error) for error in causes[:10] or errors[:1]))


def _explain(document: Document, error: "ErrorDetails") -> str:
    cause = error.get("ctx", {}).get("error")
    where = error["loc"] + (cause.where if isinstance(cause, MistakeError) else ())
    message = str(cause) if cause else _PLAIN_WORDS.get(error["type"], error["msg"].replace("Tuple", "The list"))
    return document.describe(where, message.replace(" after validation", ""))
