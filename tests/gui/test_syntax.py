import pytest

from fmdesk.gui.source.syntax import colouring


@pytest.mark.parametrize(
    ("source", "coloured"),
    [
        (
            "def f(x1): return len(x1.sum) # 'a",
            "keyword:def builtin:f keyword:return builtin:len comment:# 'a",
        ),
        (r"""a = rb'\'#' + "if" - 1.5e-3""", r"""string:rb'\'#' string:"if" number:1.5e-3"""),
        ('x = """a\nif "\nb""" or 2', 'string:"""a string:if " string:b""" keyword:or number:2'),
        ("s = 'half typed\nif s: pass", "string:'half typed keyword:if keyword:pass"),
        ("match x:\nmatch = 1", "keyword:match number:1"),
        ("@cache\na @ b", "builtin:@cache"),
    ],
)
def test_colours(source, coloured):
    lines = source.split("\n")
    spans = zip(lines, colouring(lines), strict=True)
    assert " ".join(f"{name}:{line[a:b]}" for line, found in spans for a, b, name in found) == coloured
