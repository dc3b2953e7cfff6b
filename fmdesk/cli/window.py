"""The window's command line."""

import gc
import importlib
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fmdesk.cli import options
from fmdesk.cli.targets import Wanted, read_arguments
from fmdesk.library.adding import Source
from fmdesk.model.case import BROKEN, Case
from fmdesk.model.errors import FmdeskError, InputError, ManyCases
from fmdesk.repair.local import with_local_repair
from fmdesk.storage.settings import LAST_PLACE, Settings
from fmdesk.storage.shipped import shipped_cases, shipped_paths

if TYPE_CHECKING:
    from fmdesk.session.session import Session


@click.command()
@click.argument("references", nargs=-1, metavar="[CASE]...")
@options.variant
@options.fixture
@options.own_input
@options.candidates
@click.option(
    "--screenshot", type=options.PATH, metavar="FILE.png", help="Save the window once it is drawn, and exit."
)
@options.runs()
def window(
    references: tuple[str, ...],
    variant: str | None,
    fixture: str | None,
    input_file: Path | None,
    candidates: tuple[Path, ...],
    screenshot: Path | None,
) -> None:
    """Open the window. The word `window` can be left out."""
    if candidates and not references:
        raise InputError(candidates[0], "name the case that this is a version of")
    if input_file and fixture is not None:
        raise InputError(input_file, "give --input or --fixture, not both")
    if screenshot and screenshot.exists() and screenshot.suffix.lower() != ".png":
        raise InputError(screenshot, "this is no picture, and would be replaced; give --screenshot FILE.png")
    named: list[Case] = []
    collections = []
    for reference in references:
        try:
            named.append(options.load_case(reference, () if named else candidates))
        except ManyCases:
            if screenshot or candidates:
                raise
            collections.append(Source(Path(reference)))
    if not (references or screenshot or variant or fixture or input_file) and (last := last_place()):
        named, variant, fixture = [last[0]], last[1], last[2]
    shipped = list(map(with_local_repair, shipped_cases()))
    first = (named or shipped)[0]
    chosen_variant = first.one_variant(variant)
    arguments = read_arguments(input_file) if input_file else ()

    def prepare(session: "Session") -> None:
        session.browser.add_open([*shipped, *named])
        session.browser.refresh()
        session.selection.select_case(first, chosen_variant)
        session.results.wanted_fixture = fixture
        if input_file:
            session.own.add(arguments, input_file.name)
        for case in () if screenshot else named:
            if Path(case.origin) not in shipped_paths():
                session.remember_file(case)
        if collections:
            session.tasks.add(collections)
        elif not screenshot:
            session.tasks.resume()

    from fmdesk.gui.display import prepare_display

    prepare_display(needs_screen=screenshot is None)
    # The warm parent starts up while Qt is being imported.
    with options.running() as context:
        context.pool.prepare(first)
        if screenshot and fixture is not None:
            # No one is there to read the window's message, so a wrong fixture must fail the command.
            Wanted(first, variant, fixture, None).resolve(context, first.version(BROKEN))
        gc.disable()  # Importing makes no garbage, and the window then collects for itself.
        for name in ("numpy", "fmdesk.session.session"):
            importlib.import_module(name)  # Before PySide, which reads the source of every later import.
        from fmdesk.gui.application import run_window

        run_window(context, prepare, screenshot)


def last_place() -> tuple[Case, str, str | None] | None:
    """The case, variant and fixture on show when the window was last closed, if they can still be had."""
    last = Settings().get(LAST_PLACE, {})
    try:
        case = options.load_case(str(last["case"]))
        variant = str(case.one_variant(str(last["variant"])))
    except (KeyError, FmdeskError):
        return None
    return case, variant, None if last.get("fixture") is None else str(last["fixture"])
