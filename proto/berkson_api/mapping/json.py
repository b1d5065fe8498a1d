"""The proto3 JSON form of any message, for HTTP and for files."""

from __future__ import annotations

import json
from typing import TypeVar

from google.protobuf import json_format
from google.protobuf.message import Message

from berkson import limits
from berkson.errors import InputError

M = TypeVar("M", bound=Message)


def read_json(text: str | bytes, kind: type[M]) -> M:
    limits.MESSAGE_BYTES.enforce(len(text))
    try:
        fields = json.loads(text, object_pairs_hook=_without_repeats)
        if not isinstance(fields, dict):
            raise ValueError("it is not an object in { }")
        return json_format.ParseDict(fields, kind(), max_recursion_depth=limits.NESTING.most)
    except json.JSONDecodeError as error:
        message = f"not JSON: {error.msg} at line {error.lineno}, column {error.colno}"
        raise InputError(message, "BAD_JSON", line=error.lineno, column=error.colno) from None
    except RecursionError:
        limits.NESTING.enforce(float("inf"))
        raise
    except (json_format.ParseError, ValueError, TypeError, OverflowError) as error:
        cause = " ".join(str(error)[:500].split())
        raise InputError(f"not a valid {kind.DESCRIPTOR.name}: {cause}", "BAD_JSON") from None


def write_json(message: Message, *, indent: int | None = None) -> str:
    """One line, unless `indent` is given. The same message always gives the same text."""
    fields = json_format.MessageToDict(message)
    return json.dumps(fields, indent=indent, ensure_ascii=False)


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("an object repeats a key")
    return fields
