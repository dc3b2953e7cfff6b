"""The whole page. It has no script and refers to nothing outside itself."""

import base64
import hashlib
import platform
from collections.abc import Iterator, Mapping
from pathlib import Path

from fmdesk import __version__
from fmdesk.findings.markup import Html, section, tag, version_name
from fmdesk.findings.sections import (
    Findings,
    Subject,
    diff_section,
    fixture_name,
    matrix_section,
    parting_section,
    score,
    scores_section,
    values_section,
)
from fmdesk.formats.write import refuse_own_file
from fmdesk.model.case import Case
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import counted
from fmdesk.storage.shipped import DARK, LIGHT, shipped_folder, theme_colours
from fmdesk.values.text import literal_line, shorten

_ON_A_DARK_SCREEN = "screen and (prefers-color-scheme: dark)"
_LONGEST_LEAD = 1200
_OPENING = b'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><meta http-equiv='


def check_page_name(case: Case, path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(path, "the name of a page of findings must end in .html")
    refuse_own_file(case, path)


def may_be_page(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_OPENING)) == _OPENING


def page(findings: Findings) -> bytes:
    subject, images = findings.subject, findings.images
    contract = subject.case.contract
    body = tag(
        "body",
        _header(subject),
        tag("dl", _lead(findings), kind="lead"),
        diff_section(subject),
        values_section(subject),
        _figure(f"The values of each version, drawn. {fixture_name(subject)}", images),
        parting_section(findings),
        section("Contract", tag("p", contract)) if contract else None,
        _overview(findings),
        tag("div", matrix_section(subject), scores_section(subject), kind="results"),
        _footer(subject),
    )
    return document(" · ".join(filter(None, (subject.case.id, subject.case.title))), body)


def document(title: str, body: Html, more_style: str = "") -> bytes:
    style = _style() + more_style
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; img-src data:; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    )
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", literal_line(title, 200)),
        tag("style", Html(style)),
    )
    return f"<!DOCTYPE html>\n{tag('html', head, body, lang='en').markup}\n".encode()


def _style() -> str:
    light, dark = (theme_colours(theme) for theme in (LIGHT, DARK))
    variables = ["".join(f"--{name}:{value};" for name, value in one.items()) for one in (light, dark)]
    return (
        f":root{{{variables[0]}}}\n@media {_ON_A_DARK_SCREEN}{{:root{{color-scheme:dark;{variables[1]}}}}}\n"
        + (shipped_folder("resources") / "findings.css").read_text(encoding="utf-8")
    )


def _header(subject: Subject) -> Html:
    case = subject.case
    facts = [
        literal_line(case.id, 80),
        literal_line(case.category, 80),
        *[f"variant {subject.variant}"] * (not case.project),
    ]
    facts += ["repair withheld"] * case.withheld
    scores = (
        tag(
            "span",
            version_name(case, side.version),
            " ",
            score(counted(case, subject.run(side.version.name)), "span"),
        )
        for side in subject.sides
    )
    return tag(
        "header",
        tag("p", " · ".join(filter(None, facts)), kind="muted"),
        tag("h1", literal_line(case.title or case.id, 200)),
        tag("p", scores, kind="scores"),
    )


def _lead(findings: Findings) -> Iterator[list[Html]]:
    subject = findings.subject
    unfinished = any(
        not subject.run(name, variant).finished
        for name in subject.case.names
        for variant in subject.case.variants
    )
    rows = {
        "Root cause": shorten(subject.case.root_cause, _LONGEST_LEAD),
        "Timeout": shorten(findings.loops, _LONGEST_LEAD),
        "First difference": shorten(findings.explanation, _LONGEST_LEAD),
        "Note": subject.note.strip(),
        "Incomplete": "Some runs had not finished when this page was made." if unfinished else "",
    }
    return ([tag("dt", title), tag("dd", text)] for title, text in rows.items() if text)


def _overview(findings: Findings) -> Html | None:
    alt = "Each fixture in each version, drawn. The table of fixtures below has the same verdicts."
    note = tag("p", findings.overview_note, kind="muted") if findings.overview_note else None
    return section("Overview", note, _figure(alt, findings.overview)) if findings.overview else None


def _figure(alt: str, images: Mapping[str, bytes]) -> Html | None:
    """The style picks one. A browser would print a `picture` element as it was on the dark screen."""
    if not images:
        return None
    sources = {
        theme: f"data:image/png;base64,{base64.b64encode(png).decode()}" for theme, png in images.items()
    }
    return tag("figure", (tag("img", kind=theme, src=source, alt=alt) for theme, source in sources.items()))


def _footer(subject: Subject) -> Html:
    made = f"Made by fmdesk {__version__} on Python {platform.python_version()}."
    ran = f" The case ran on Python {subject.python}." if subject.python else ""
    claims = " The title, root cause and contract are the case's own claims. The rest comes from running it."
    return tag("footer", made, ran, claims, kind="muted")
