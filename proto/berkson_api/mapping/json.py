"""The proto3 JSON form of any message, for HTTP and for files."""

from __future__ import annotations

import json
import math
import re
from functools import cache
from typing import Any, TypeVar

from google.protobuf import json_format
from google.protobuf.message import Message

from berkson import limits
from berkson.errors import InputError

M = TypeVar("M", bound=Message)

_BASE64 = re.compile(r"[\w+/\r\n-]*=*\s*", re.ASCII)


def read_json(text: str | bytes, kind: type[M]) -> M:
    limits.MESSAGE_BYTES.enforce(len(text))
    try:
        # proto3 takes any number as text, and so a probability written as 0.2 keeps its digits.
        fields = json.loads(text, object_pairs_hook=_without_repeats, parse_float=str, parse_int=str)
        _check_shape(fields, kind.DESCRIPTOR, "it")
        return json_format.ParseDict(fields, kind(), max_recursion_depth=limits.NESTING.most)
    except json.JSONDecodeError as error:
        message = f"not JSON: {error.msg} at line {error.lineno}, column {error.colno}"
        raise InputError(message, "BAD_JSON", line=error.lineno, column=error.colno) from None
    except RecursionError:
        limits.NESTING.enforce(math.inf)
        raise
    # protobuf's C code raises SystemError for half of a surrogate pair.
    except (json_format.ParseError, ValueError, TypeError, OverflowError, SystemError) as error:
        cause = " ".join(str(error)[:500].split())
        raise InputError(f"not a valid {kind.DESCRIPTOR.name}: {cause}", "BAD_JSON") from None


def write_json(message: Message, *, indent: int | None = None) -> str:
    """One line, unless `indent` is given. Equal messages give equal text."""
    fields = json_format.MessageToDict(message)
    _sort_maps(fields, message.DESCRIPTOR)
    return json.dumps(fields, indent=indent, ensure_ascii=False)


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("an object repeats a key")
    return fields


def _check_shape(fields: object, descriptor: Any, where: str) -> None:
    """Refuse what protobuf would misread: [] or "" as an empty message, and any text as base64."""
    if not isinstance(fields, dict):
        names = ", ".join(field.json_name for field in descriptor.fields)
        raise ValueError(f"{where} must be an object in {{ }}, whose fields are among: {names}")
    for key, value in fields.items():
        field = _fields(descriptor).get(key)
        if field is None or value is None:
            continue
        if field.type == field.TYPE_BYTES and isinstance(value, str) and not _BASE64.fullmatch(value):
            raise ValueError(f'"{key}" must be base64')
        if inner := _inner(field):
            for item in _items(field, value):
                _check_shape(item, inner, f'each of "{key}"' if field.is_repeated else f'"{key}"')


def _sort_maps(fields: dict[str, Any], descriptor: Any) -> None:
    """protobuf gives a map's entries in an order that changes from one process to the next."""
    for field in _fields_towards_maps(descriptor):
        if value := fields.get(field.json_name):
            if _is_map(field):
                fields[field.json_name] = dict(sorted(value.items()))
            if inner := _inner(field):
                for item in _items(field, value):
                    _sort_maps(item, inner)


def _items(field: Any, value: Any) -> Any:
    """The messages in a field's value. protobuf itself refuses a list or a map of the wrong type."""
    if _is_map(field):
        return value.values() if isinstance(value, dict) else ()
    if field.is_repeated:
        return value if isinstance(value, list) else ()
    return (value,)


@cache
def _fields(descriptor: Any) -> dict[str, Any]:
    return {name: field for field in descriptor.fields for name in (field.name, field.json_name)}


@cache
def _fields_towards_maps(descriptor: Any) -> list[Any]:
    nested = [field for field in descriptor.fields if field.message_type]
    return [field for field in nested if _is_map(field) or _fields_towards_maps(field.message_type)]


@cache
def _is_map(field: Any) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


@cache
def _inner(field: Any) -> Any:
    """The type of the messages that a field holds, if it holds any."""
    return field.message_type.fields_by_name["value"].message_type if _is_map(field) else field.message_type
