"""One parser for the statements of dagitty, DOT and bare arrows.

Where the three disagree, or where text could mean two graphs, it refuses and says how to write each.
"""

from __future__ import annotations

import re
from itertools import islice

from berkson import limits
from berkson.errors import InputError
from berkson.formats.draft import CIRCLE, EDGE_KEYS, UNDIRECTED, Attributes, Draft, drawn_arrow, role_in
from berkson.formats.text import shown, syntax_error
from berkson.formats.tokens import ARROW, ARROWS, BLANK, TOKEN, attributes_in, spelt

_END = "\0"
_PUNCTUATION = frozenset("{},:[=" + _END)
_KEYWORDS = frozenset(("graph", "node", "edge", "subgraph"))
_HINTS = {
    "'": "names take double quotes",
    "-": "an arrow is ->, <- or <->",
    ">": "an arrow is ->, <- or <->",
    "<": "an arrow is ->, <- or <->",
    "]": "no [ is open",
}
_ANY_ARROW = re.compile(ARROW)

_End = list[str] | slice  # of an edge: its nodes, or for a group, where they stand among those mentioned


def read_statements(text: str, start: int, stop: int, dialect: str) -> Draft:
    """Read text[start:stop]. `dialect` is "dagitty", "dot", or "bare" if the text has no header."""
    return _Parser(text, start, stop, dialect).read()


class _Parser:
    def __init__(self, text: str, start: int, stop: int, dialect: str) -> None:
        blank = BLANK.match(text, start, stop)
        self.text, self.span = text, (blank.end() if blank else start, stop)
        self.dot, self.bare = dialect == "dot", dialect == "bare"
        if stop - start > (most := limits.TOKENS.most):
            limits.TOKENS.enforce(TOKEN.subn("", text[start:stop], most + 1)[1])
        # Offsets are found again only for an error: `findall` is several times faster without them.
        self.tokens: list[str] = [*TOKEN.findall(text, *self.span), _END, _END, _END]
        self.at = 0
        self.names: dict[str, str] = {}  # by token, for those already met
        self.lone: list[int] = []  # where a name is a whole statement
        self.marks = limits.Budget(limits.TOKENS)  # a group multiplies its attributes
        self.draft = Draft(y_up=self.dot)

    def read(self) -> Draft:
        try:
            self.block({}, 0)
            if self.tokens[self.at] != _END:
                raise self.unexpected("a name")
            if self.lone and self.bare:
                self.refuse_split_names()
            if self.bare:
                self.refuse_full_stops()
        except InputError as error:
            raise syntax_error(self.text, self.offset(), str(error), error.reason) from None
        return self.draft

    def offset(self) -> int:
        match = next(islice(TOKEN.finditer(self.text, *self.span), self.at, None), None)
        return match.start() if match else self.span[1]

    def unexpected(self, wanted: str) -> InputError:
        token = self.tokens[self.at]
        if token:
            found = self.text[self.span[1] : self.span[1] + 1] if token == _END else token
            return InputError(f"expected {wanted}, found {shown(found)}", "SYNTAX_ERROR")
        character = self.text[offset := self.offset()]
        if self.text.startswith("/*", offset):
            return InputError("this comment is never closed", "SYNTAX_ERROR")
        hint = _HINTS.get(character, "put a name that holds it in double quotes")
        return InputError(f"unexpected {shown(character)}: {hint}", "SYNTAX_ERROR")

    def block(self, defaults: dict[str, str], depth: int) -> None:
        """Statements up to a closing brace. `defaults` are those that DOT's `edge [...]` has set."""
        limits.NESTING.enforce(depth)
        tokens = self.tokens
        while True:
            if not (depth or defaults):
                self.plain_edges()
            token = tokens[self.at]
            if token in ("}", _END):
                return
            following = tokens[self.at + 1][:1]
            if token == ",":
                self.at += 1
            elif following == "=" and self.is_name(token):
                self.option()
            elif following == "[" and (keyword := self.keyword(token)) in ("graph", "node", "edge"):
                self.at += 1
                attributes = self.attributes(f'write "{token}" in quotes to name a node, or mark each node')
                if keyword == "edge":
                    defaults = defaults | {k: v for k, v in attributes.items() if k in EDGE_KEYS}
            else:
                self.statement(defaults, depth)

    def plain_edges(self) -> None:
        """The fast path: a run of `a -> b`, each followed by a name, which is most of any large file."""
        tokens, at, names = self.tokens, self.at, self.names
        edges = self.draft.directed
        while tokens[at + 1] == "->":
            a, b, then = tokens[at], tokens[at + 2], tokens[at + 3]
            if not (
                (a in names or self.meet(a))
                and (b in names or self.meet(b))
                and (then in names or then.isidentifier())
            ):
                break
            edges.append((names[a], names[b]))
            at += 3
        self.at = at

    def meet(self, token: str) -> bool:
        """Take a new, unquoted name as a node, if nothing about it needs a closer look."""
        if not token.isidentifier() or token.lower() in _KEYWORDS:
            return False
        self.names[token] = token
        self.draft.nodes.append(token)
        return True

    def keyword(self, token: str) -> str:
        return token.lower() if self.dot else token

    def is_name(self, token: str) -> bool:
        return bool(token) and token[0] not in _PUNCTUATION and token not in ARROWS

    def option(self) -> None:
        """`key = value` sets how the graph is drawn, and must not pass for a role or an edge."""
        key, value = self.tokens[self.at], self.tokens[self.at + 1][1:].strip()
        if value[0] == ">" or (value[0] not in '"“<' and _ANY_ARROW.search(value)):
            raise InputError("an arrow is ->, <- or <->, and a name with = needs quotes", "SYNTAX_ERROR")
        if role_in(key.lower(), "") if key.isalpha() and len(key) > 5 else self.bare and value == "1":
            raise InputError("a role goes after its node, as in S [selected]", "BAD_ATTRIBUTE")
        self.at += 2

    def statement(self, defaults: dict[str, str], depth: int) -> None:
        tokens, first = self.tokens, self.at
        ends, arrows = [self.end(defaults, depth)], []
        while tokens[self.at] in ARROWS:
            if len(ends) > 1 and isinstance(ends[-1], list) and len(ends[-1]) > 1:
                raise InputError("part edges with ; or put a list of nodes in braces", "SYNTAX_ERROR")
            arrows.append(self.at)
            self.at += 1
            ends.append(self.end(defaults, depth))
        if arrows:
            advice = "give the node a statement of its own, as in X -> S; S [selected]"
            attributes = self.attributes(advice) if tokens[self.at][:1] == "[" else None
            self.chain(ends, arrows, defaults | attributes if attributes else defaults)
        elif tokens[self.at][:1] == "[":
            self.describe(self.members(ends[0]))
        elif self.at == first + 1:
            self.lone_name(first, depth)

    def end(self, defaults: dict[str, str], depth: int) -> _End:
        tokens = self.tokens
        if self.keyword(tokens[self.at]) == "subgraph":
            if tokens[self.at + 1] == "{":
                self.at += 1
            elif tokens[self.at + 2] == "{" and self.is_name(tokens[self.at + 1]):
                self.at += 2
        if tokens[self.at] != "{":
            nodes = [self.node()]
            while self.dot and tokens[self.at] == "," and self.is_name(tokens[self.at + 1]):
                self.at += 1
                nodes.append(self.node())
            return nodes
        opening, start = self.at, len(self.draft.nodes)
        self.at += 1
        self.block(defaults, depth + 1)
        if tokens[self.at] != "}":
            self.at = opening
            raise InputError("this { is never closed", "SYNTAX_ERROR")
        self.at += 1
        return slice(start, len(self.draft.nodes))

    def members(self, end: _End) -> list[str]:
        return list(dict.fromkeys(self.draft.nodes[end])) if isinstance(end, slice) else end

    def node(self) -> str:
        token = self.tokens[self.at]
        name = self.names.get(token)
        if name is None:
            if not self.is_name(token):
                raise self.unexpected("a name")
            name = self.names[token] = spelt(token)
            limits.NODES.enforce(len(self.names) // 2)  # a name has a quoted and a bare spelling
            if not name:
                raise InputError("a node's name must not be empty", "SYNTAX_ERROR")
        self.draft.nodes.append(name)
        self.at += 1
        while self.dot and self.tokens[self.at] == ":" and self.is_name(self.tokens[self.at + 1]):
            self.at += 2  # a port: where on the node the edge is drawn
        return name

    def attributes(self, advice: str) -> dict[str, str]:
        """The attributes of anything but a node, where a role would be lost."""
        found: dict[str, str] = {}
        while (token := self.tokens[self.at])[:1] == "[":
            attributes = attributes_in(token)
            for key, value in attributes.items():
                if (len(key) > 1 or not value) and (role := role_in(key, value)) and role[1]:
                    raise InputError(f"{shown(key)} marks no node here: {advice}", "BAD_ATTRIBUTE")
            found |= attributes
            self.at += 1
        return found

    def describe(self, nodes: list[str]) -> None:
        while (token := self.tokens[self.at])[:1] == "[":
            attributes = attributes_in(token)
            self.marks.spend(len(nodes) * (len(attributes) + 1))
            for node in nodes:
                self.draft.describe(node, attributes)
            self.at += 1
        if self.tokens[self.at] in ARROWS:
            raise InputError("give attributes a statement of their own: X [exposure]; X -> Y", "SYNTAX_ERROR")

    def chain(self, ends: list[_End], arrows: list[int], attributes: Attributes) -> None:
        after, left = self.at, self.members(ends[0])
        drawn: dict[str, str | None] = {}
        for self.at, end in zip(arrows, ends[1:], strict=True):  # so that an error points at its arrow
            written, right = ARROWS[self.tokens[self.at]], self.members(end)
            if written == "@" or (written == "--" and not attributes):
                raise InputError(CIRCLE if written == "@" else UNDIRECTED, "UNSUPPORTED_EDGE")
            if written not in drawn:
                drawn[written] = drawn_arrow(written, attributes) if attributes else written
            if arrow := drawn[written]:
                self.draft.join(left, arrow, right)
            left = right
        self.at = after

    def lone_name(self, at: int, depth: int) -> None:
        """`A, B -> C` may mean two edges or one, and `A, B [latent]` two marks or one."""
        tokens = self.tokens
        if not depth:
            self.lone.append(at)
        before = at >= 3 and tokens[at - 1] == "," and tokens[at - 3] in ARROWS
        after = tokens[at + 1] == "," and (tokens[at + 3] in ARROWS or tokens[at + 3][:1] == "[")
        if before or after:
            self.at = at
            message = "this comma is ambiguous: group nodes in braces, as in {A, B} -> C, or part them with ;"
            raise InputError(message, "SYNTAX_ERROR")

    def refuse_split_names(self) -> None:
        """Without a header, `Blood pressure -> Stroke` is far likelier two nodes than dagitty's three."""
        lone, draft = set(self.lone), self.draft
        used = {v for edge in draft.directed + draft.bidirected for v in edge}.union(*draft.roles.values())
        previous = None
        for at, match in enumerate(TOKEN.finditer(self.text, *self.span)):
            word = match[1] if self.is_name(match[1]) and match[1][0] not in '"“' else None
            if word and previous and (at in lone or at - 1 in lone):
                declared = at in lone and at - 1 in lone and word in used and previous in used
                if not declared:
                    self.at = at - 1
                    both = shown(f'"{previous} {word}"')[1:-1]
                    message = f"put a name with spaces in quotes, as in {both}, or part two nodes with ;"
                    raise InputError(message, "SYNTAX_ERROR")
            previous = word if word and not match[0][len(word) :].strip(" \t\xa0") else None

    def refuse_full_stops(self) -> None:
        """A name may end in a dot, but `Y -> S.` beside `S [selected]` would leave S with no edge."""
        for token in self.names:
            if token[-1] == "." and token[:-1] in self.names:
                self.at = self.tokens.index(token)
                raise InputError("this full stop would make a new node: leave it out", "SYNTAX_ERROR")
