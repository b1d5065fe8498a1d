"""When two spellings are the same name, number or level."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable
from decimal import Decimal

from berkson.errors import InputError, listed

_MISSING = frozenset(
    ["", "na", "n/a", "#n/a", "nan", "<na>", "null", ".", "?", "#div/0!", "#value!", "#ref!"]
)
_NUMBER = re.compile(r"[+-]?(\d{1,40}\.?\d{0,40}|\.\d{1,40})(e[+-]?\d{1,3})?", re.ASCII)
_POINT_ZERO = re.compile(r"(?<=\d)[.,]0{1,2}$")
_TRUTH = {"true": "1", "false": "0"}
_THOUSANDS = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}


def tidy(text: str) -> str:
    """The text without stray spaces, and with one encoding of each accent."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def name_key(name: str) -> str:
    """Names match whatever their case, and whether spaces, dots or underscores part their words."""
    return re.sub(r"[\s._]+", "_", tidy(name).casefold())


def is_missing(text: str, policy: str = "") -> bool:
    """Under the policy "level", a marker such as NA is a level, and so is an empty cell."""
    return policy != "level" and text.strip().lower() in _MISSING


def missing_sql(column: str, policy: str) -> str:
    """`is_missing`, in SQL."""
    markers = ", ".join(f"'{marker}'" for marker in sorted(_MISSING))
    text = f"lower(trim(coalesce({column}::VARCHAR, ''), ' \t\xa0'))"
    return "false" if policy == "level" else f"{text} IN ({markers})"


def number(text: str, mark: str = ".") -> Decimal | None:
    plain = unicodedata.normalize("NFKC", text).strip().lower().replace("−", "-")
    whole, _, fraction = plain.partition(mark)
    group = "." if mark == "," else ","
    if _THOUSANDS[group].fullmatch(whole := whole.replace(" ", group)):
        whole = whole.replace(group, "")
    plain = "" if group in whole else f"{whole}.{fraction}" if mark in plain else whole
    return Decimal(plain) if _NUMBER.fullmatch(plain) else None


def looks_numeric(text: str) -> bool:
    return number(re.sub(r"[\s.,%()$€£]|-$", "", text)) is not None


def decimal_mark(values: Iterable[str], commas_likely: bool) -> str:
    """The decimal mark that the values show. 1,234 shows none, and nor does 1.234 if `commas_likely`."""
    doubtful = ""
    for value in map(str.strip, values):
        if marks := [c for c in value if c in ".,"] if looks_numeric(value) else []:
            if not _THOUSANDS[marks[-1]].fullmatch(value):
                return marks[-1]
            if len(marks) > 1:
                return "," if marks[-1] == "." else "."
            if marks[-1] == "," or commas_likely:
                doubtful = value
    if doubtful:
        message = (
            f"{listed([doubtful])} may be a decimal or a number of thousands: "
            "give the decimal mark (--decimal . or --decimal ,)"
        )
        raise InputError(message, "AMBIGUOUS_NUMBER")
    return "."


def level_key(text: str) -> str:
    """What a level is matched by across files: Yes is yes, 01 is 1.0, and TRUE is 1."""
    folded = unicodedata.normalize("NFKC", tidy(text)).casefold()
    value = None if _THOUSANDS[","].fullmatch(folded) else number(folded.replace(",", "."))
    if value is None:
        return _TRUTH.get(folded, folded)
    digits = format(value, "f")
    return (digits.rstrip("0").rstrip(".") if "." in digits else digits) if value else "0"


def surely_same(spellings: Collection[str]) -> bool:
    """Whether spellings with one key are one level within a file. Aa and aa, or 1.1 and 1.10, may not be."""
    plain = {_POINT_ZERO.sub("", unicodedata.normalize("NFKC", tidy(text))) for text in spellings}
    folded = {_TRUTH.get(text.casefold(), text.casefold()) for text in plain}
    word = max(plain, key=len).casefold()
    return len(plain) == 1 or (len(folded) == 1 and (len(set(word)) > 2 or word == "no"))


def in_order(keys: Iterable[str]) -> list[str]:
    """Numbers by size, and then text."""
    return sorted(keys, key=lambda key: (0, n, key) if (n := number(key)) is not None else (1, 0, key))
