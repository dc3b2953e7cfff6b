"""The text of an HTML page, laid out as a browser would copy it. Nothing is fetched or run."""

import html
import re

from fmdesk.formats.limits import MOST_HTML_TAGS, MOST_PAGE_CHARACTERS
from fmdesk.formats.page import PAGE_TOO_LONG
from fmdesk.model.errors import FormatError

# Each branch matches once begun, so time is linear. `html.parser` is quadratic on unclosed tags.
_TAG = re.compile(
    r"""<(?:!--.*?(?:-->|\Z)|[!?][^>]*+>?
    |(/?)([a-z][^\s/>]*+)((?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+)>?)""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_RAW = {"script", "style", "title", "noscript", "textarea", "iframe"}
_UNSEEN = {"svg", "template", "button", "select", "caption"}
_VOID = {"br", "hr", "img", "meta", "link", "input", "wbr", "col", "source", "base"}
_BLOCKS = {"p", "div", "pre", "table", "section", "article", "header", "footer", "main", "aside", "nav", "hr"}
_BLOCKS |= {
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "li",
    "dt",
    "dd",
    "summary",
    "details",
    "figure",
    "figcaption",
}
_KEEPS_SPACE = re.compile(r"white-space(?:-collapse)?:\s*+(?:pre(?!-line)|break-spaces)")
_CODE_LINE = re.compile(r"""class=["']?(?:[\w-]++ )*?(?:code-|token-)?line(?![\w-])|data-line\b""")
_GUTTER = re.compile(r"""line-?(?:numbers?|nos?)\b|gutter|aria-hidden=["']?true""")


def html_text(markup: str) -> str:
    if markup.count("<") > MOST_HTML_TAGS:
        raise FormatError(f"the page has more than {MOST_HTML_TAGS:,} HTML tags")
    markup = markup.replace("\r\n", "\n").replace("\r", "\n")
    layout, at = _Layout(), 0
    while tag := _TAG.search(markup, at):
        layout.text(markup[at : tag.start()])
        at, name = tag.end(), (tag[2] or "").lower()
        if tag[1]:
            layout.close(name)
        elif name in _RAW:
            end = re.compile(f"</{name}", re.IGNORECASE).search(markup, at)
            at = end.start() if end else len(markup)
        elif name:
            layout.open(name, tag[3][:5000], is_empty=name in _VOID or tag[3].endswith(("/", "/ ")))
    layout.text(markup[at:])
    return "".join(layout.parts)


class _Scope:
    """An element that changes how everything inside it is laid out."""

    def __init__(self) -> None:
        self._name, self._depth = "", 0

    def __bool__(self) -> bool:
        return self._depth > 0

    def open(self, name: str, begins: bool) -> None:
        if self._depth and name == self._name:
            self._depth += 1
        elif not self._depth and begins:
            self._name, self._depth = name, 1

    def close(self, name: str) -> None:
        if self._depth and name == self._name:
            self._depth -= 1


class _Layout:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self._hidden, self._verbatim, self._code_line = _Scope(), _Scope(), _Scope()
        self._gap = ""
        """What goes before the next text, if any comes."""
        self._cells = self._length = 0
        self._past_title = False

    def open(self, name: str, attributes: str, is_empty: bool) -> None:
        if not is_empty:
            is_gutter = (
                (name == "td" or bool(self._verbatim)) and name != "code" and _GUTTER.search(attributes)
            )
            # Before the title, a trail of links may be the line that names the case.
            self._hidden.open(
                name, name in _UNSEEN or bool(is_gutter) or (name == "nav" and self._past_title)
            )
        if self._hidden:
            return
        self._past_title |= name == "h1"
        if name == "br":
            self._write("\n" if self._verbatim or not self._cells else " ")
        elif name in ("tr", "td", "th"):
            self._cell(name)
        elif self._verbatim and not is_empty:
            is_line = name in ("div", "p", "li") or _CODE_LINE.search(attributes) is not None
            self._code_line.open(name, is_line)
        elif name in _BLOCKS and not self._cells:
            self._gap = "\n\n"
        if not is_empty:
            self._verbatim.open(name, name in ("pre", "code") or _KEEPS_SPACE.search(attributes) is not None)

    def close(self, name: str) -> None:
        if self._hidden:
            self._hidden.close(name)
            return
        in_line = bool(self._code_line)
        self._code_line.close(name)
        self._verbatim.close(name)
        if in_line and not self._code_line:
            if self._gap == "\n":
                self._write("")  # An empty line.
            if (self.parts and not self.parts[-1].endswith("\n")) or self.parts[-1:] == [""]:
                self._gap = "\n"
        elif name in ("tr", "table"):
            self._cells, self._gap = 0, "\n"
        elif name in _BLOCKS and not self._cells and not self._verbatim:
            self._gap = "\n\n"

    def text(self, raw: str) -> None:
        if self._hidden or not raw:
            return
        if len(raw) + self._length > MOST_PAGE_CHARACTERS:
            raise FormatError(PAGE_TOO_LONG)
        if self._verbatim:
            if self._gap == "\n" and raw.startswith("\n"):
                self._gap = ""
            self._write(_unescaped(raw))
            return
        words = re.sub(r"[ \t\n\f]+", " ", raw)
        if (
            words.startswith(" ")
            and not self._gap
            and self.parts
            and not self.parts[-1].endswith(("\t", "\n"))
        ):
            self._gap = " "
        if words.strip(" "):
            self._write(_unescaped(words.strip(" ")))
            self._gap = " " if words.endswith(" ") else ""

    def _cell(self, name: str) -> None:
        if name == "tr":
            self._cells, self._gap = 0, "\n"
            return
        if self._cells:
            self._gap = self._gap.strip(" ")
            self._write("\t")
        self._cells += 1

    def _write(self, text: str) -> None:
        self.parts += (self._gap, text)
        self._gap, self._length = "", self._length + len(text)


def _unescaped(text: str) -> str:
    try:
        return html.unescape(text)
    except ValueError as error:
        raise FormatError("the HTML holds a character number that is too long") from error
