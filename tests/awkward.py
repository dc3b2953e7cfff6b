"""A case whose every text could be taken for markup, and what it means for such text to be shown."""

import re
from dataclasses import replace
from html.parser import HTMLParser

from tests.support import make_case, script

MARKUP = "<b>x&amp;</b>"
NAME = "=<b>&x[red]%s{0}[*]\x1b[31m\u202e<img src=a.png>"
"""What a file or a class can be called."""
TEXT = (
    f"={MARKUP}[bold]r[/bold][/no]\x1b[31m\u202e\0\ud800\uffff%s%1{{0}}[*]"
    '<img src="a.png"><a href="a.html">a</a></style></title><script>1</script>]]>'
    '\x1b]0;t\x07\x9b2J\r\u2066 "NEAR( a* OR id:'
)
HUGE = TEXT + "W" * 1_000_000
ACTED_ON = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\uffff]")
_PROSE = ("title", "category", "abstract", "contract", "root_cause", "failed_approach", "repair", "relevance")

_SUBJECT = """
TEXT = {text}
Thing, Trouble = type({name!a}, (), {{}}), type({name!a}, (Exception,), {{}})
def solve(kind, value):  # {comment}
    globals()[TEXT] = thing = Thing()
    setattr(thing, TEXT, {{TEXT: value}})
    print(TEXT)
    if kind == 'raise' and {wrong}:
        raise Trouble(TEXT)
    return thing if kind == 'object' and {wrong} else [value, TEXT] if {wrong} else value
"""
_HARNESS = """
values = {
    'text': TEXT,
    'raise': TEXT,
    'object': {TEXT: 1},
    'graph': {TEXT: [TEXT + 'b'], TEXT + 'b': [TEXT + 'c', TEXT], TEXT + 'c': []},
    'grid': [[TEXT, 'a'], ['b', TEXT]],
    'counts': {TEXT: 3, TEXT + 'b': 5, 'c': 1},
}
for kind, value in values.items():
    check(TEXT + kind, solve(kind, value), value)
"""
FIXTURES = 6


def awkward_source(wrong, text=TEXT):
    head = text.rstrip("W")
    spelled = f"{head!a} + 'W' * {len(text) - len(head)}"
    subject = _SUBJECT.format(text=spelled, name=NAME, comment=NAME, wrong=wrong)
    return script(subject, _HARNESS).replace("N = 1\n", "")


def awkward_case(text=TEXT, id=TEXT):
    case = make_case(awkward_source(True, text), None, awkward_source(False, text), id=id)
    more = {"family": text, "evaluation_group": text, TEXT: text}
    return replace(case, **dict.fromkeys(_PROSE, text), extra=more, provenance={TEXT: text}, digest=TEXT)


def assert_inert(text):
    found = ACTED_ON.search(text)
    assert not found, ascii(text[max(0, found.start() - 60) : found.end() + 20])


class Page(HTMLParser):
    """The elements and the words of an HTML file."""

    def __init__(self, path):
        super().__init__()
        self.elements, self.text, self.marks, self._open = [], "", [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        self._open = tag

    def handle_endtag(self, tag):
        self._open = ""

    def handle_data(self, data):
        self.text += "" if self._open == "style" else data
        self.marks += [data] * (self._open == "mark")

    def attributes(self, wanted):
        return [attributes for tag, attributes in self.elements if tag == wanted]

    def assert_self_contained(self):
        assert_inert(self.text)
        assert not {tag for tag, _ in self.elements} & {"script", "a", "link", "iframe", "object", "svg"}
        for _, attributes in self.elements:
            assert not any(name.startswith("on") or name in ("href", "style") for name in attributes)
            sources = [attributes[name] for name in ("src", "srcset") if name in attributes]
            assert all(source.startswith("data:image/png;base64,") for source in sources)
        (policy,) = [one["content"] for one in self.attributes("meta") if "http-equiv" in one]
        assert policy.startswith("default-src 'none'; img-src data:; style-src 'sha256-")
