"""Saved answers, which every later release must still open."""

from __future__ import annotations

import re

from berkson.errors import InputError
from berkson_api.mapping.json import M, read_json, write_json
from berkson_api.v1.audit_pb2 import AuditRequest
from berkson_api.v1.evidence_pb2 import AskResponse
from berkson_api.v1.problem_pb2 import AskRequest

FORMAT_VERSION = 1

_VERSION = re.compile(r'"format(?:V|_v)ersion"\s*:\s*"?(\d{1,9})')


def read_file(text: str, kind: type[M]) -> M:
    """A saved answer or a model, as a program or a person wrote it."""
    try:
        return read_json(text, kind)
    except InputError as error:
        # A later format may have fields that this one lacks, and then its version is the fault to name.
        if "line" not in error.details and (version := _VERSION.search(text)):
            check_version(int(version[1]))
        raise


def saved_text(problem: AskRequest, answer: AskResponse) -> str:
    return (
        write_json(AuditRequest(problem=problem, answer=answer, format_version=FORMAT_VERSION), indent=2)
        + "\n"
    )


def check_version(version: int) -> None:
    if not 1 <= version <= FORMAT_VERSION:
        message = f"this file has format version {version}, and this release reads version {FORMAT_VERSION}"
        raise InputError(message + ": upgrade Berkson" * (version > FORMAT_VERSION), "UNKNOWN_FORMAT_VERSION")
