"""The examples that `--help` ends with."""

import click

EXAMPLES = {
    "": (
        ("", "the window, where you left it"),
        ("FD-002 --fixture 1", "the window, on a shipped case; a path works too"),
        ("run FD-002 --variant all", "every version on every fixture"),
        ("why FD-002", "where the broken version and the repair part"),
        ("library add cases", "index a folder, or a whole export"),
    ),
    "window": (("FD-001 --with mine.py", "your own repair on the right"), ("FD-003 --screenshot x.png", "")),
    "show": (("show FD-001 --json", "the whole record"),),
    "diff": (("diff FD-001 --right attempt", ""),),
    "run": (("run FD-002 --variant all", ""), ("run FD-001 --with mine.py --version mine", "score a repair")),
    "verify": (("verify cases --variant all --report report.csv", ""),),
    "trace": (("trace FD-002 --fixture 1 --step 10", ""),),
    "why": (("why FD-002 --right attempt", ""), ("why FD-001 --lasting", "skip harmless differences")),
    "suggest": (("suggest FD-003 --seconds 5", ""),),
    "challenge": (("challenge FD-002 --left attempt --right fixed", ""),),
    "draw": (("draw FD-001 --version broken --fixture 0 -o tree.png", ""),),
    "report": (("report FD-002 -o findings.html", ""),),
    "export": (("export FD-001 -o bundle.zip", ""), ("export FD-001 --version fixed -o fix.patch", "")),
    "new": (("new old.py new.py --args '[3, 1, 2]' -o mine.json", ""),),
    "import quixbugs": (("import quixbugs QuixBugs -o quixbugs", ""),),
    "library add": (("library add cases", ""), ("library add export.jsonl.gz --field broken=buggy", "")),
    "library search": (("library search spike --repair", ""),),
    "library verify": (("library verify spike --report spikes.csv", ""),),
    "library split": (("library split --test 0.2 --seed 1 -o split", ""),),
    "library export": (("library export quadtree -o trees.jsonl", ""),),
}


def add_examples(command: click.Command, name: str = "") -> None:
    """To the command and to those beneath it."""
    command.short_help = command.get_short_help_str(200)  # Wrapped, where Click would cut it short.
    if examples := EXAMPLES.get(name):
        width = max(len(line) for line, _ in examples)
        lines = (f"  fmdesk {line:{width}}   {meaning}".rstrip() for line, meaning in examples)
        command.epilog = "\n".join(("\b\nExamples:", *lines, "", command.epilog or "")).rstrip()
    for part, inner in getattr(command, "commands", {}).items():
        add_examples(inner, f"{name} {part}".strip())
