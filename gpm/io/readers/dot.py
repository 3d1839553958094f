"""Graphviz's DOT language. Attributes and ports are passed over, and the nodes of subgraphs are vertices too.

pydot is not used: it parses about a thousand edges a second, and refuses valid lists of nodes such as `a -> b, c`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from gpm.inputs.raw import Raw
from gpm.io.readers.listed import Listed
from gpm.io.readers.networks import Network, pick
from gpm.io.readers.text import File, LineError

TOKEN = re.compile(
    r"""(?P<space>\s+|//[^\n]*|\#[^\n]*|/\*.*?\*/)
    |"(?P<quoted>(?:[^"\\]|\\.)*+)"
    |(?P<mark>--|->|[{}\[\];,:=+<])
    |(?P<word>-?\d*\.\d+|-?\d+\.|-\d+|[\w\x80-\U0010ffff]+)""",
    re.VERBOSE | re.DOTALL,
)
KEYWORDS = ("strict", "graph", "digraph", "subgraph", "node", "edge")
ID, END = "an id", "the end of the file"


class Token(NamedTuple):
    kind: str
    """ID, END, a keyword or a mark."""
    text: str
    start: int


def read(file: File, network: Network = None) -> Raw:
    parser, graphs = Parser(file.text()), []
    while parser.token.kind != END:
        graphs.append(parser.graph())
    return graphs[pick([name for name, _ in graphs], network)][1]


class Parser:
    """Recursive descent, with a method for each rule of the grammar."""

    def __init__(self, text: str) -> None:
        self.text, self.tokens = text, self._tokens(text)
        self.token = next(self.tokens)

    def graph(self) -> tuple[str, Raw]:
        self._accept("strict")
        self.directed = self._expect("graph", "digraph").kind == "digraph"
        self.listed = Listed()
        self.subgraphs: dict[str, dict[str, None]] = {}
        name = self._id() if self.token.kind == ID else ""
        self._block({})
        return name, self.listed.raw(self.directed)

    def _block(self, nodes: dict[str, None]) -> list[str]:
        """Read statements in braces, and add the nodes that they mention to `nodes`."""
        self._expect("{")
        while not self._accept("}"):
            if not self._accept("graph", "node", "edge"):
                nodes.update(dict.fromkeys(tails := self._nodes()))
                while self._accept("->" if self.directed else "--"):
                    nodes.update(dict.fromkeys(heads := self._nodes()))
                    for u in tails:
                        for v in heads:
                            self.listed.edge(u, v, self.directed)
                    tails = heads
            while self._accept("["):
                while not self._accept("]"):
                    self._expect(ID, "=", ",", ";", "+", *KEYWORDS)
            self._accept(";")
        return list(nodes)

    def _nodes(self) -> list[str]:
        """One side of an edge: a subgraph, or nodes between commas. `name = value` has none."""
        if self._accept("subgraph") or self.token.kind == "{":
            nodes = self.subgraphs.setdefault(self._id(), {}) if self.token.kind == ID else {}
            return self._block(nodes) if self.token.kind == "{" else list(nodes)
        names: list[str] = []
        while not names or self._accept(","):
            names.append(self._id())
            if self._accept("="):
                self._id()
                return []
            self.listed.vertex(names[-1])
            while self._accept(":"):
                self._id()
        return names

    def _id(self) -> str:
        text = self._expect(ID).text
        while self._accept("+"):
            text += self._expect(ID).text
        return text

    def _accept(self, *kinds: str) -> bool:
        if found := self.token.kind in kinds:
            self.token = next(self.tokens)
        return found

    def _expect(self, *kinds: str) -> Token:
        token = self.token
        if not self._accept(*kinds):
            self._fail(token.start, f"expected {kinds[0] if kinds[0] == ID else repr(kinds[0])}")
        return token

    def _fail(self, start: int, fault: str) -> NoReturn:
        found = repr(self.text[start : start + 40].partition("\n")[0]) if start < len(self.text) else END
        raise LineError(self.text.count("\n", 0, start) + 1, f"{fault}, but found {found}")

    def _tokens(self, text: str) -> Iterator[Token]:
        start = 0
        while start < len(text):
            if not (match := TOKEN.match(text, start)):
                self._fail(start, "expected DOT")
            end, word = match.end(), match[0]
            if word == "<":
                end = self._end_of_html(start)
                yield Token(ID, text[start + 1 : end - 1], start)
            elif match.lastgroup == "quoted":
                yield Token(ID, match["quoted"].replace("\\\n", "").replace('\\"', '"'), start)
            elif match.lastgroup == "mark" or word.lower() in KEYWORDS:
                yield Token(word.lower(), word, start)
            elif match.lastgroup == "word":
                yield Token(ID, word, start)
            start = end
        yield Token(END, "", start)

    def _end_of_html(self, start: int) -> int:
        depth = 0
        for bracket in re.compile("[<>]").finditer(self.text, start):
            if not (depth := depth + (1 if bracket[0] == "<" else -1)):
                return bracket.end()
        self._fail(start, "expected a closing '>'")
