"""Writes a case as a page, and a text as people really save it."""

import bz2
import gzip
import html
import io
import json
import lzma
import re
import zipfile
from functools import cache

from fmdesk.formats.read import read_case
from fmdesk.formats.record import record_from_case
from fmdesk.model.errors import InputError
from tests.support import ROOT

HEADINGS = ("1 / The failure", "2 / The unsuccessful fix", "3 / The verified repair")
COLUMNS = ("Boundary fixture", "Actual", "Expected", "Outcome")


@cache
def shipped(name="FD-002"):
    return read_case(ROOT / "cases" / f"{name}.json")


def record(case_id="FD-002"):
    return record_from_case(shipped()) | {"id": case_id}


def lines(*ids):
    return "".join(json.dumps(record(case_id)) + "\n" for case_id in ids).encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def outcomes(found):
    """Each entry's id, or its error."""
    results = []
    for entry in found:
        try:
            results.append(entry.load().id)
        except InputError as error:
            results.append(error)
    return results


PACKINGS = {
    "plain": bytes,
    "gzip": gzip.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "bz2": bz2.compress,
    "zip": lambda data: zipped(
        {"export/tasks": data, "__MACOSX/export/._tasks": b"\0", "README.md": "Hello"}
    ),
    "zip of bzip2": lambda data: zipped({"tasks.jsonl": data}, zipfile.ZIP_BZIP2),
    "zip of lzma": lambda data: zipped({"tasks.jsonl": data}, zipfile.ZIP_LZMA),
    "zip of gzip": lambda data: zipped({"tasks.jsonl.gz": gzip.compress(data)}),
}


def _blocks(case):
    """The page as (kind, content)."""
    count = len(case.versions[0].observations)
    yield "p", f"{case.id} / {case.category} / Open access"
    yield "h1", case.title
    yield "p", case.abstract
    yield "p", f"Verified by executionVariant {case.variant} · {count} checks per implementationJSON ↗"
    yield from (("h2", "Root cause"), ("p", case.root_cause))
    yield "p", f"Unsuccessful approach: {case.failed_approach}"
    yield from (("h2", "Case contract"), ("p", case.contract))
    for heading, version in zip(HEADINGS, case.versions, strict=False):
        yield from (("h2", heading), ("p", f"Exit {int(version.name != 'fixed')}"), ("pre", version.source))
        rows = [
            (
                one["check"],
                repr(one["actual"]),
                repr(one["expected"]),
                "Passed" if one["passed"] else "Failed",
            )
            for one in version.observations
        ]
        yield from (("table", rows), ("p", f"SHA-256 / {version.sha256}"))
    yield from (("h2", "Verification & scope"), ("p", case.limitations), ("p", f"Case digest / {'0' * 64}"))


def page_text(case):
    def table(rows):
        return "\n".join(["\t".join(COLUMNS), *("{}\t`{}`\t`{}`\t{}".format(*row) for row in rows)])

    return "".join(f"{table(part) if kind == 'table' else part.rstrip()}\n\n" for kind, part in _blocks(case))


def _highlighted(line):
    return re.sub(r"\b(def|return|for)\b", r'<span class="k" title="a > b">\1</span>', html.escape(line))


def _each_line(template):
    return lambda source: "".join(
        template.format(line=_highlighted(line), number=number)
        for number, line in enumerate(source.splitlines(), 1)
    )


CODE_MARKUPS = {
    "pre": lambda source: f"<pre>\n{html.escape(source)}</pre>",
    "highlighted": lambda source: f'<pre class="line-numbers"><code>{_highlighted(source)}</code></pre>',
    "line spans": lambda source: (
        "<pre>" + _each_line('<span class="line">{line}</span>\n')(source) + "</pre>"
    ),
    "block lines": lambda source: "<pre>" + _each_line('<span class="line">{line}</span>')(source) + "</pre>",
    "numbered": lambda source: (
        "<pre>" + _each_line('<div><span class="line-number">{number}</span>{line}</div>')(source) + "</pre>"
    ),
    "styled": lambda source: f'<div style="white-space: pre;">{html.escape(source)}</div>',
    "breaks": lambda source: f"<div>{html.escape(source).replace(' ', '&nbsp;')}</div>".replace(
        "\n", "<br>\n"
    ),
    "gutter table": lambda source: (
        '<table><tr><td class="linenos"><pre>1\n2</pre></td>'
        f"<td><pre>{_highlighted(source)}</pre></td></tr></table>"
    ),
}


def page_html(case, code="highlighted", charset="utf-8"):
    def block(kind, part):
        if kind == "pre":
            return f"<button>Copy <svg><path d='M0'/></svg></button>{CODE_MARKUPS[code](part)}"
        if kind != "table":
            return f"<{kind} class=x>\n  {html.escape(part)}\n</{kind}>"
        row = "<tr>\n <td>{}</td>\n <td><code>{}</code></td><td><code>{}</code><td> <b>{}</b> </td>\n</tr>"
        head = "".join(f"<th>{name}</th>" for name in COLUMNS)
        body = "\n".join(row.format(*map(html.escape, cells)) for cells in part)
        return f"<table><thead><tr>{head}</tr></thead>\n<tbody>{body}</tbody></table>"

    return (
        f'<!DOCTYPE html><html><head><meta charset="{charset}"><title>{case.id} / Failure / Map</title>'
        "<style>h2 { text-transform: uppercase } p > b {}</style></head><body>"
        f"<nav><a href='/'>← Case archive</a><p>{HEADINGS[0]}</p></nav><!-- <p>FA-1 / old / page</p> -->"
        + "\n".join(block(*pair) for pair in _blocks(case))
        + f"<script>x = '<h2>{HEADINGS[0]}</h2><p>Exit 1</p>'</script>"
        + "<footer>&copy; 2026</footer></body></html>"
    )


def _no_break_indentation(text):
    """In the layout, and in the sources inside JSON strings."""
    return re.sub(r"(?m)(^|\\n)( +)", lambda found: found[1] + "\xa0" * len(found[2]), text)


def _headings(change):
    pattern = (
        r"(?im)^(root cause|case contract|[123] / the .*|exit \d|boundary fixture.*|verification & scope)$"
    )
    return lambda text: re.sub(pattern, lambda found: change(found[0]), text).encode()


SPELLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    **{
        encoding: lambda text, encoding=encoding: text.replace("\n", "\r\n").encode(encoding)
        for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
    },
    **{
        f"windows-1252 {errors}": lambda text, errors=errors: text.encode("cp1252", errors)
        for errors in ("replace", "ignore", "xmlcharrefreplace")
    },
    "no-break indentation": lambda text: _no_break_indentation(text).encode(),
    "no-break in windows-1252": lambda text: _no_break_indentation(text).encode("cp1252", "replace"),
    "padded lines": lambda text: text.replace("\n", "  \n").encode(),
    "upper headings": _headings(str.upper),
    "lower headings": _headings(str.lower),
    "text above": lambda text: f"[saved today]\nRoot cause\n\n{text}".encode(),
    "text below": lambda text: f"{text}\n\n3 / The verified repair\nSent from my phone\n".encode(),
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
    "zip": lambda text: zipped({"a folder/saved": text, "__MACOSX/a folder/._saved": b"\xff"}),
}
