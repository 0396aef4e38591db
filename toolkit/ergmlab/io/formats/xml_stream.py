"""XML read as a stream, so that errors have line numbers and entities are never expanded."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from xml.parsers import expat

from ergmlab._base import progress
from ergmlab.errors import GraphFileError
from ergmlab.io.formats.typed import Declared

Attributes = dict[str, str]
_CHARACTERS_AT_ONCE = 1 << 20


class XmlReader(ABC):
    """Calls a subclass's handlers for the elements that it knows, whatever prefix the root element has."""

    root: str

    def __init__(self, text: str, place: str) -> None:
        self.place = place
        self._body = text.lstrip()
        self._lines_above = text.count("\n", 0, len(text) - len(self._body))
        self.pieces: list[str] = []
        """The text since a handler last cleared this."""
        self.declared = {owner: Declared() for owner in ("node", "edge", "graph")}
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.CharacterDataHandler = self.pieces.append
        self.parser.StartElementHandler = self._start_root
        self.parser.EntityDeclHandler = self._refuse_declaration
        self.parser.AttlistDeclHandler = self._refuse_declaration

    @abstractmethod
    def on_start(self) -> dict[str, Callable[[Attributes], None]]:
        """Return the handler for each opening tag."""

    @abstractmethod
    def on_end(self) -> dict[str, Callable[[], None]]:
        """Return the handler for each closing tag."""

    def line_of(self, parsers_line: int) -> int:
        return parsers_line + self._lines_above

    def error(self, cause: str) -> GraphFileError:
        return GraphFileError(f"{self.place}, line {self.line_of(self.parser.CurrentLineNumber)}: {cause}")

    def parse(self) -> None:
        try:
            starts = range(0, len(self._body), _CHARACTERS_AT_ONCE)
            with progress.task("Reading XML", len(starts)) as advance:
                for start in starts:
                    self.parser.Parse(self._body[start : start + _CHARACTERS_AT_ONCE], False)
                    advance(1)
            self.parser.Parse("", True)
        except expat.ExpatError as problem:
            raise self.error(f"this is not well-formed XML ({expat.ErrorString(problem.code)})") from None
        except KeyError as missing:
            raise self.error(f"this element lacks its {missing} attribute") from None

    def _refuse_declaration(self, *_: object) -> None:
        raise self.error("XML entities and declared defaults are not expanded; write their text in place")

    def _start_root(self, tag: str, _attributes: Attributes) -> None:
        if tag.rpartition(":")[2] != self.root:
            raise self.error(f"this XML starts with <{tag[:30]}>, not <{self.root}>; export GraphML or GEXF")
        prefixes = ("", tag.removesuffix(self.root))
        starts = {prefix + name: handler for name, handler in self.on_start().items() for prefix in prefixes}
        ends = {prefix + name: handler for name, handler in self.on_end().items() for prefix in prefixes}

        def start(tag: str, attributes: Attributes) -> None:
            if tag in starts:
                starts[tag](attributes)

        def end(tag: str) -> None:
            if tag in ends:
                ends[tag]()

        self.parser.StartElementHandler = start
        self.parser.EndElementHandler = end
