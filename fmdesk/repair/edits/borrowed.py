"""Code that is written already: the other version's, the case's prose, and library cases of its group."""

import ast
import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence

from fmdesk.library.index import open_library
from fmdesk.model.cancellation import checkpoint
from fmdesk.model.case import ATTEMPT, BROKEN, Case
from fmdesk.model.errors import FmdeskError
from fmdesk.repair.edits.code import Code, Edit, indent_of, precedence
from fmdesk.repair.edits.script import Base, Mutant, Script, Site
from fmdesk.runner.syntax import UNPARSABLE, parse

MIXED = "a mix of the broken version and the attempt"
QUOTED = "taken from the case's own words"
_MOST_HUNKS, _MOST_RELATIVES, _MOST_NODES = 6, 60, 40
_LONGEST_QUOTE, _MOST_QUOTES = 14, 30
_SAFE_BUILTINS = (
    "abs all any bool dict divmod enumerate float int len list "
    "max min range reversed round set sorted str sum tuple zip"
)


def mixes(script: Script, case: Case) -> Iterator[Mutant]:
    """Some of the attempt's changes, both versions of a step in turn, and parts of one inside the other."""
    if not script.attempt:
        return
    hunks, lines = script.hunks(case.version(ATTEMPT).source), script.source.split("\n")
    # A hunk of as many lines on each side is as many changes.
    single = [
        part
        for old, new in hunks
        for part in (
            [(range(at, at + 1), [line]) for at, line in zip(old, new, strict=True)]
            if len(old) == len(new)
            else [(old, new)]
        )
    ][:_MOST_HUNKS]
    options = [
        list(some) for count in range(1, len(single)) for some in itertools.combinations(single, count)
    ]
    for old, new in hunks:
        ours = lines[old.start : old.stop]
        options += [[(old, ours + new)], [(old, new + ours)]] if ours and new else []
    yield from (Mutant(1.3, 1.3, Base(script.grafted(option), 1.3, MIXED)) for option in options)
    sites = [site for site in script.first_sites if site.focus]
    for site, donor in itertools.permutations(sites, 2):
        if site.position == donor.position:
            yield from (site.mutant(edit, MIXED) for edit in _crossings(site, donor))


def _values(site: Site) -> list[ast.expr]:
    nodes = site.nodes(site.focus)
    return [node for node in nodes if isinstance(node, ast.expr) and site.code.is_value(node)][:_MOST_NODES]


def _crossings(site: Site, donor: Site) -> Iterator[Edit]:
    code, theirs = site.code, donor.code
    nodes, offered = _values(site), _values(donor)
    known = {code.of(node) for node in nodes}
    for given in (one for one in offered if theirs.of(one) not in known):
        checkpoint()
        text, (start, end) = theirs.of(given), theirs.span(given)
        inner = [one for one in ast.walk(given) if one is not given and one in offered][:8]
        for node in nodes:
            yield code.replace(1.7, node, text)
            if code.is_test(node) and theirs.is_test(given):
                both = (f"{code.of(node, 3)} {word} {theirs.of(given, 3)}" for word in ("and", "or"))
                yield from (code.replace(1.8, node, one) for one in both)
            # Where the two versions wrap one thing differently, both wrappings may be needed.
            for part in (
                one for one in inner if isinstance(one, ast.expr) and theirs.of(one) in code.of(node)
            ):
                wrapped = theirs.replace(0, part, code.of(node))
                whole = wrapped.applied(theirs.text)
                yield code.replace(2.0, node, whole[start : len(whole) - len(theirs.text) + end])


def quotes(code: Code, script: Script) -> list[str]:
    """The stretches of the prose that are expressions over the program's own names, the longest first."""
    prose = script.prose
    allowed = {*re.findall(r"(?<![.\w])\w+", code.text), *script.imported, *_SAFE_BUILTINS.split()}
    spans = [found.span() for found in re.finditer(r"[^\s`,;:]+?(?=\.?(?:[\s`,;:]|$))|[,:]", prose)]
    found = re.findall(r"`([^`\n]+)`", prose)
    for at, (start, _) in enumerate(spans):
        for _, end in spans[at : at + _LONGEST_QUOTE]:
            words = re.findall(r"(?<![.\w'\"])[A-Za-z_]\w*", text := prose[start:end])
            if not allowed.issuperset(set(words) - {"and", "or", "not", "in", "if", "else", "is", "None"}):
                break
            found += [text] if words and re.search(r"[-+*/%<>=(\[]", text) else []
    usable = (text for text in dict.fromkeys(found) if _is_plain_expression(text, allowed))
    return sorted(usable, key=len, reverse=True)[:_MOST_QUOTES]


def _is_plain_expression(text: str, allowed: set[str]) -> bool:
    try:
        (statement,) = parse(text).body
    except UNPARSABLE:
        return False
    names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
    bound = {node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)}
    return isinstance(statement, ast.Expr) and names - bound <= allowed and "__" not in text


def quoted(script: Script) -> Iterator[Mutant]:
    """An expression of the prose in place of one of ours, and a statement in backticks in place of a line."""
    statements = [text.strip() for text in re.findall(r"`([^`\n]{3,200})`", script.prose)][:_MOST_QUOTES]
    for site in script.first_sites:
        code, expressions = site.code, quotes(site.code, script)
        for node in site.nodes(site.focus if script.attempt else site.penalties):
            checkpoint()
            if isinstance(node, ast.stmt):
                start = code.span(node)[0]
                end = start + len(code.lines[node.lineno - 1].strip())
                edits = [Edit(1.2, node.lineno, start, end, text) for text in statements]
                edits += [
                    Edit(1.4, node.lineno, start, start, f"{text}\n{indent_of(code, node)}")
                    for text in statements
                ]
                edits += [
                    Edit(1.4, node.lineno, end, end, f"\n{indent_of(code, node)}{text}")
                    for text in statements
                ]
            else:
                is_whole = code.is_value(node) and (
                    precedence(node) < 15 or not isinstance(node, ast.Constant)
                )
                edits = [code.replace(1.6, node, text) for text in expressions if is_whole]
            yield from (site.mutant(edit, QUOTED) for edit in edits)


def from_relatives(script: Script, case: Case) -> Iterator[Mutant]:
    """A case of the same group may be this program broken elsewhere, and so hold the right line.

    Only their broken versions and attempts are read, since their repairs would be this case's own.
    """
    seen = {version.source for version in case.own_versions[:2] if version.name in (BROKEN, ATTEMPT)}
    for relative in _relatives(case):
        origin = f"taken from {relative.id}, a library case of the same group"
        for source in (one.source for one in relative.own_versions if one.name in (BROKEN, ATTEMPT)):
            hunks = [] if source in seen else script.hunks(source)
            seen.add(source)
            lines = [
                (range(at, at + 1), [line])
                for old, new in hunks
                for at, line in (zip(old, new, strict=True) if len(old) == len(new) > 1 else ())
            ]
            options: Sequence[Sequence[tuple[range, list[str]]]] = [
                *([one] for one in (*hunks, *lines)[: 4 * _MOST_HUNKS]),
                *itertools.combinations(hunks[:_MOST_HUNKS], 2),
            ]
            yield from (Mutant(0.5, 0.5, Base(script.grafted(option), 0.5, origin)) for option in options)


def _relatives(case: Case) -> list[Case]:
    """One of each other family. A library that cannot be read costs only this source of code."""
    found = []
    with contextlib.suppress(FmdeskError), open_library(upgrade=False) as library:
        for number in library.catalogue.relatives(case, _MOST_RELATIVES):
            with contextlib.suppress(FmdeskError):
                found.append(library.entry(number).load())
    return found
