"""Reads the JSON that a Runner sends, and refuses whatever the contract does not allow."""

import json
import re
from typing import Any, NoReturn, TypeVar

from .messages import JsonObject, Refusal, Request

T = TypeVar("T")

OPAQUE_MEMBERS = ("extra", "props", "machine")  # the Server does not look inside these


class Document:
    """A JSON object whose members are checked as they are read."""

    def __init__(self, members: JsonObject) -> None:
        self.members = members

    def optional(self, name: str, kind: type[T]) -> T | None:
        return self.required(name, kind) if name in self.members else None

    def required(self, name: str, kind: type[T]) -> T:
        if name not in self.members:
            _refuse_shape(f"`{name}` is missing")
        return _of_kind(self.members[name], kind, name)

    def text(self, name: str, longest: int | None = None) -> str:
        value = self.required(name, str)
        if longest is not None and utf16_length(value) > longest:
            raise Refusal(422, "validation_failed", f"`{name}` is over {longest} characters")
        return value

    def list_of(self, name: str, kind: type[T]) -> list[T]:
        return [_of_kind(item, kind, name) for item in self.required(name, list)]

    def check_opaque(self, name: str, most_bytes: int) -> None:
        if name not in self.members:
            return
        value = self.members[name]
        if _stored_size(value) > most_bytes:
            raise Refusal(422, "opaque.tooLarge", f"`{name}` is over {most_bytes} bytes")
        if not isinstance(value, dict) or not value:
            raise Refusal(422, "opaque.notAnObject", f"`{name}` is no object with members")


def read_document(request: Request) -> Document:
    if request.headers.get_content_type() != "application/json":
        raise Refusal(415, "error", "the body must be application/json")
    try:
        members = json.loads(request.content.decode(), parse_constant=_reject_constant)
        json.dumps(members, ensure_ascii=False).encode()  # fails on an escaped lone surrogate
    except ValueError as error:
        raise Refusal(400, "malformed_json", str(error)) from error
    _refuse_nulls(members, "the body")
    return Document(_of_kind(members, dict, "the body"))


def peek_at_body(request: Request) -> JsonObject:
    """The body for the record of calls, however wrong it is."""
    try:
        members = json.loads(request.content)
    except ValueError:
        return {}
    return members if isinstance(members, dict) else {}


def utf16_length(text: str) -> int:
    """.NET counts a character beyond the basic plane twice."""
    return len(text.encode("utf-16-le")) // 2


def _stored_size(value: Any) -> int:
    """.NET writes non-ASCII, quotes and what is special in HTML as six-byte escapes."""
    compact = json.dumps(value, separators=(",", ":"))
    return len(re.sub(r"""\\"|[<>&'+`]""", "uXXXXX", compact.replace("\\\\", "..")))


def _of_kind(value: Any, kind: type[T], name: str) -> T:
    if kind is float and type(value) is int:
        value = float(value)
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
        _refuse_shape(f"`{name}` has the wrong type")
    return value


def _refuse_nulls(value: Any, name: str) -> None:
    if value is None:
        _refuse_shape(f"`{name}` is null; an optional member is left out")
    if isinstance(value, list):
        for item in value:
            _refuse_nulls(item, name)
    if isinstance(value, dict) and name not in OPAQUE_MEMBERS:
        for member, item in value.items():
            _refuse_nulls(item, member)


def _reject_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _refuse_shape(detail: str) -> NoReturn:
    raise Refusal(400, "malformed_request", detail)
