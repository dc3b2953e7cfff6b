"""`prompts`: tasks for a model."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from fmdesk.api.common import user
from fmdesk.api.keywords import CaseLike, PathLike, operation, several
from fmdesk.api.outputs import check_name, save
from fmdesk.api.result import Line, Result
from fmdesk.api.verifying import named_entries, would_read
from fmdesk.formats.collection import Entry
from fmdesk.library.catalogue import Query
from fmdesk.library.index import open_library
from fmdesk.model.errors import InputError
from fmdesk.scoring.prompts import prompt_for
from fmdesk.values.text import plural

Hint = Literal["title", "root-cause", "failed-approach", "attempt"]


@dataclass(frozen=True, repr=False)
class Prompts(Result):
    path: Path
    tasks: int
    left_out: Sequence[InputError]

    @property
    def exit_code(self) -> int:
        return 2 if self.left_out else 0

    @property
    def complaints(self) -> list[str]:
        return list(map(str, self.left_out))

    def document(self) -> dict[str, Any]:
        left_out = [{"where": error.where, "reason": error.cause} for error in self.left_out]
        return {"path": str(self.path), "tasks": self.tasks, "left_out": left_out}

    def blocks(self) -> Iterator[Line]:
        yield Line(f"Wrote {plural(self.tasks, 'task')} to {self.path}")


@operation
def prompts(
    *cases: CaseLike | Iterable[CaseLike],
    output: PathLike,
    search: str | None = None,
    category: str = "",
    hint: Hint | Iterable[Hint] = (),
    force: bool = False,
) -> Prompts:
    """Write a line with a `task_id` and a `prompt` for each case. Runs nothing.

    A case may be a folder or an export. `search` and `category` add cases of the library.
    """
    named, path = [case for given in cases for case in several(given)], Path(output)
    searches = search is not None or bool(category)
    if not named and not searches:
        raise InputError("prompts", "name a case, a folder or an export, or give --search")
    if any(would_read(case, path) and Path(str(case)).is_file() for case in named):
        raise InputError(path, "it holds the cases; choose another name")
    check_name(path)
    lines: dict[str, str] = {}
    left_out = []
    with user.get().progress("Writing") as show:
        for entry in (
            one for part in (named_entries(named, {}), _found(search, category, searches)) for one in part
        ):
            try:
                case = entry.load()
                line = json.dumps({"task_id": case.id, "prompt": prompt_for(case, several(hint))}) + "\n"
                if lines.setdefault(case.id, line) != line:
                    raise InputError(entry.where, f"an earlier case has the id {case.id}")
            except InputError as error:
                left_out.append(error)
            show(entry.share)
    if not lines:
        raise left_out[0] if left_out else InputError("The library", "no case was found")
    save(path, "".join(lines.values()).encode(), force)
    return Prompts(path, len(lines), left_out)


def _found(search: str | None, category: str, searches: bool) -> Iterator[Entry]:
    if searches:
        with open_library() as library:
            yield from library.entries(library.catalogue.find(Query(search or "", category), {}))
