"""The task that a model is set for a case. Nothing but a hint says what is wrong, or how it is checked."""

from collections.abc import Collection

from fmdesk.child.split import Split
from fmdesk.model.case import ATTEMPT, Case
from fmdesk.repair.answer import open_prompt
from fmdesk.repair.candidate import broken_split
from fmdesk.repair.own_code import function_name
from fmdesk.runner.programs import host
from fmdesk.runner.syntax import split_source


def prompt_for(case: Case, hints: Collection[str] = ()) -> str:
    """A case whose broken version is a bare prompt keeps that prompt, for a model to continue."""
    case.require_script("writing a prompt")
    broken, given = broken_split(case), _hints(case, hints)
    begun = open_prompt(case)
    if begun and not given and broken.source.removeprefix(begun).lstrip("\n")[:1] not in (" ", "\t"):
        return begun
    function = function_name(broken)
    paragraphs = [
        f"The function `{function}` below has a bug.",
        case.contract and f"This is what it must do:\n{case.contract.strip()}",
        _fenced(broken),
        *given,
        f"Reply with the whole corrected `{function}`, and any helpers you change, in one code block.",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _hints(case: Case, wanted: Collection[str]) -> list[str]:
    texts = {
        "title": case.title and f"The bug was reported as: {case.title}",
        "root-cause": case.root_cause and f"The root cause: {case.root_cause}",
        "failed-approach": case.failed_approach and f"An approach that failed: {case.failed_approach}",
    }
    if "attempt" in wanted and ATTEMPT in case.names:
        attempt = split_source(case.version(ATTEMPT).source, case.where, host(case).wanted)
        texts["attempt"] = f"This attempt does not fix it:\n{_fenced(attempt)}"
    return [text for name, text in texts.items() if name in wanted and text]


def _fenced(script: Split) -> str:
    """The subject alone. A script's opening text and the comments between its statements may tell all."""
    read = {name for part in script.subject for name in part.names.reads}
    lines = script.subject_source().split("\n")
    shown = {
        index: lines[index] + "\n" * (part.defines and index == part.lines[-1])
        for part in script.subject
        if not part.is_text
        and (part.names.binds & read or part.imports_future or not (part.imports or part.is_constant))
        for index in part.lines
    }
    code = "\n".join(shown.values()).rstrip()
    fence = "````" if "```" in code else "```"
    return f"{fence}python\n{code}\n{fence}"
