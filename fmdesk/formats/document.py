"""One case from one text that is not JSON: a lone script, or a page as text or as HTML."""

import binascii
import html
import re

from fmdesk.formats import page
from fmdesk.formats.fields import content_id
from fmdesk.formats.limits import MOST_HTML_TAGS, MOST_PAGE_CHARACTERS
from fmdesk.formats.page import PAGE_TOO_LONG
from fmdesk.formats.record import case_from_record
from fmdesk.formats.script import defines_solve, has_checks, syntax_error
from fmdesk.formats.text import decode, decode_python
from fmdesk.model.case import BROKEN, Case
from fmdesk.model.errors import FormatError

_HTML = re.compile(
    r"\s*+<(?:!doctype|!--|\?xml|html|head|body|meta|div|main|article|section|header|span|pre|h1|p)",
    re.IGNORECASE,
)
_HTML_BELOW_TEXT = re.compile(r"^<(?:!doctype html|html)", re.IGNORECASE | re.MULTILINE)
_MHTML = re.compile(rb"^Content-Transfer-Encoding: quoted-printable(?s:.*?)\n\r?\n", re.MULTILINE)
_OTHER_FORMATS = {
    rb"%PDF": "a PDF file; save the page as HTML or text instead",
    rb"\{\\rtf": "rich text; save the page as HTML or plain text instead",
    rb"(?s).{257}ustar": "a tar archive; unpack it first",
    rb"7z\xbc\xaf|Rar!": "packed in a way that fmdesk cannot read; unpack it first",
}


def other_format(head: bytes) -> str:
    return next((name for magic, name in _OTHER_FORMATS.items() if re.match(magic, head)), "")


def is_html(text: str) -> bool:
    return bool(
        _HTML.match(text) or (_HTML_BELOW_TEXT.search(text, 0, 4096) and not defines_solve(text[:4096]))
    )


def is_document(text: str) -> bool:
    """Prose that quotes a script in a fence is not one."""
    return page.is_page(text) or (defines_solve(text) and has_checks(text) and "\n```" not in text)


def visible_text(data: bytes) -> str:
    if wrapped := _MHTML.search(data, 0, 4096):
        # A browser's "single file": the page is the first part, and its styles and pictures follow.
        data = binascii.a2b_qp(data[wrapped.end() :].partition(b"\n------")[0])
    text = decode(data)
    return html_text(text).lstrip("\n") if is_html(text) else text


def is_markup(text: str) -> bool:
    return is_html(text) or _MHTML.search(text[:4096].encode("ascii", "replace")) is not None


def read_document(data: bytes, name: str) -> Case:
    skimmed = data.decode("ascii", "replace")
    is_python = defines_solve(skimmed) and not is_markup(skimmed) and not page.is_page(skimmed)
    text = decode_python(data) if is_python else visible_text(data)
    if page.is_page(text):
        return page.read_page(text)
    if defines_solve(text):
        return _read_script(text, name)
    if not data.strip():
        raise FormatError("the file is empty")
    raise FormatError("not a case: expected a JSON record, a case's page, a case script or a source bundle")


def _read_script(text: str, name: str) -> Case:
    record = {"implementations": {BROKEN: {"source": text}}}
    case = case_from_record(record, name)
    source = case.versions[0].source
    if cause := syntax_error(source):
        raise FormatError(f"the script is cut short or is not valid Python ({cause})")
    if not has_checks(source):
        raise FormatError(
            "the script defines `solve` but makes no `check` calls: it is cut short, "
            "or is a candidate, to be added to a case with --with"
        )
    return case if name else case_from_record(record, content_id(source))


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
_BLOCKS |= {"li", "dt", "dd", "summary", "details", "figure", "figcaption", *(f"h{n}" for n in range(1, 7))}
_KEEPS_SPACE = re.compile(r"white-space(?:-collapse)?:\s*+(?:pre(?!-line)|break-spaces)")
_CODE_LINE = re.compile(r"""class=["']?(?:[\w-]++ )*?(?:code-|token-)?line(?![\w-])|data-line\b""")
_GUTTER = re.compile(r"""line-?(?:numbers?|nos?)\b|gutter|aria-hidden=["']?true""")


def html_text(markup: str) -> str:
    """Laid out as a browser would copy it. Nothing is fetched or run."""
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
