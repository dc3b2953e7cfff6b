"""One case from one text that is not JSON: a page, as text or HTML, or a lone script."""

import binascii
import re

from fmdesk.formats import page
from fmdesk.formats.fields import content_id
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
    if not is_html(text):
        return text
    from fmdesk.formats.html_page import html_text

    return html_text(text).lstrip("\n")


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
