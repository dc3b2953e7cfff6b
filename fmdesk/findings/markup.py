"""Builds HTML in which every string is text. Only `tag` makes markup."""

import html
from collections.abc import Iterable
from dataclasses import dataclass

from fmdesk.diff.values import Marked
from fmdesk.model.case import Case, Version
from fmdesk.storage.shipped import version_colour
from fmdesk.values.text import literal, literal_line, shorten

_LONGEST_TEXT = 20_000
_VOID = ("meta", "img")


@dataclass(frozen=True)
class Html:
    markup: str


Content = Html | str | None | Iterable["Content"]


def tag(name: str, /, *content: Content, kind: str = "", **attributes: str) -> Html:
    """`kind` is the class."""
    given = {"class": kind} | {key.replace("_", "-"): value for key, value in attributes.items()}
    opening = name + "".join(f' {key}="{html.escape(value)}"' for key, value in given.items() if value)
    return Html(f"<{opening}>" if name in _VOID else f"<{opening}>{_markup(content)}</{name}>")


def marked(pieces: Iterable[Marked]) -> Content:
    return [tag("mark", piece.text) if piece.differs else piece.text for piece in pieces]


def version_name(case: Case, version: Version) -> Html:
    return tag("b", literal_line(version.title, 80), kind=version_colour(case, version.name))


def section(title: Content, *content: Content, kind: str = "") -> Html:
    return tag("section", tag("h2", title), content, kind=kind)


def _markup(content: Content) -> str:
    if isinstance(content, Html):
        return content.markup
    if isinstance(content, str):
        return html.escape(literal(shorten(content, _LONGEST_TEXT)))
    return "".join(map(_markup, content or ()))
