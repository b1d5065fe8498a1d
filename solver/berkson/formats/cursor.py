"""A cursor over the tokens of a query or a formula."""

from __future__ import annotations

import re

from berkson import limits
from berkson.errors import InputError
from berkson.formats.text import STRING, WORD, shown, syntax_error, unquote, whole

_SAME = {"∣": "|", "｜": "|", "│": "|", "（": "(", "）": ")", "，": ",", "＝": "=", ";": ","}
_TOKEN = re.compile(rf"[\s\ufeff\u200b]*+(?:({WORD}['′″*]*+|{STRING})|([\s\S]|\Z))")
CLOSING = {"(": ")", "[": "]", "{": "}"}


class Cursor:
    """`token` is the next token, and "" at the end; `is_name` says whether it is a word or a string."""

    def __init__(self, text: str, pattern: re.Pattern[str] = _TOKEN) -> None:
        limits.MESSAGE_BYTES.enforce(len(text))
        self.text, self._pattern = whole(text), pattern
        self._budget = limits.Budget(limits.EXPRESSION_TOKENS)
        self.move_to(0)

    def move_to(self, offset: int) -> None:
        self._budget.spend(1)
        match = self._pattern.match(self.text, offset)
        assert match and match.lastindex  # the last branch matches anything
        self.is_name = match.lastindex == 1
        self.start, self.stop = match.span(match.lastindex)
        self.token: str = match[1] or _SAME.get(match[2], match[2])

    def take(self) -> str:
        token = self.token
        self.move_to(self.stop)
        return token

    def skip(self, *tokens: str) -> bool:
        """Pass the next token if it is one of these."""
        return self.token in tokens and bool(self.take())

    def peek(self) -> str:
        """The token after the next."""
        match = self._pattern.match(self.text, self.stop)
        return (match[1] or _SAME.get(match[2], match[2])) if match else ""

    def expect(self, token: str, wanted: str = "") -> None:
        if self.token != token:
            raise self.expected(wanted or shown(token))
        self.take()

    def bracket(self) -> str:
        """Pass an opening bracket, and return the one that closes it."""
        if self.token not in CLOSING:
            raise self.expected("'('")
        return CLOSING[self.take()]

    def name(self) -> str:
        """A string, or a run of words, so that a name with spaces needs no quotes between commas."""
        if not self.is_name:
            raise self.expected("a variable")
        if self.token[0] in '"“':
            try:
                name = unquote(self.token)
            except InputError as error:
                raise self.error(str(error)) from None
            self.take()
            return name
        words = [self.take()]
        while self.is_name and self.token[0] not in '"“' and self.peek() != "(":
            words.append(self.take())
        return " ".join(words)

    def expected(self, wanted: str) -> InputError:
        return self.error(f"expected {wanted}, found {shown(self.token)}")

    def error(self, message: str, reason: str = "SYNTAX_ERROR", at: int | None = None) -> InputError:
        return syntax_error(self.text, self.start if at is None else at, message, reason)
