"""The commands that open the window, and that put it in the desktop's menu of applications."""

import gc
import os
import re
import signal
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click
import platformdirs

import fmdesk
from fmdesk.api.common import new_context, open_case, own_input, two_sides
from fmdesk.api.keywords import Seconds, operation
from fmdesk.api.outputs import check_output, has_seal, save, sealed
from fmdesk.cli import options
from fmdesk.cli.terminal import say
from fmdesk.formats.write import write_errors_named, write_file
from fmdesk.library.adding import Source
from fmdesk.model.case import BROKEN, Case
from fmdesk.model.errors import FmdeskError, InputError, ManyCases
from fmdesk.repair.local import with_local_repair
from fmdesk.storage.shipped import shipped_cases, shipped_folder, shipped_paths

_SEAL = "screenshot"
_START = "Exec=fmdesk %F"


@click.command()
@click.argument("references", nargs=-1, metavar="[CASE]...")
@click.option("--view", type=click.Choice(["overview", "compare", "step"]), help="Default: compare.")
@options.together(options.sides, options.fixture, options.with_)
@click.option(
    "--screenshot", type=options.PATH, metavar="FILE.png", help="Save the window once it is drawn, and exit."
)
@options.together(options.force, options.running)
@operation
def window(
    *,
    references: Sequence[str],
    view: str | None,
    left: str | None,
    right: str | None,
    variant: str | None,
    fixture: str | None,
    input: Path | None,
    with_: Sequence[Path],
    screenshot: Path | None,
    force: bool,
    timeout: Seconds,
    python: str | None,
    trust: bool,
) -> None:
    """Open the window. The word `window` can be left out."""
    if with_ and not references:
        raise InputError(with_[0], "name the case that this is a version of")
    arguments = own_input(input, fixture)[0] if input else ()
    if screenshot and os.path.exists(screenshot) and screenshot.suffix.lower() != ".png":
        raise InputError(screenshot, "this is no picture, and would be replaced; give --screenshot FILE.png")
    if screenshot:
        check_output(screenshot, force, has_seal(_SEAL))
    context = new_context(python, timeout, trust)
    named: list[Case] = []
    collections = []
    unread: list[InputError] = []
    for reference in references:
        try:
            files, asked = ((), ()) if named else (with_, (left, right))
            named.append(
                open_case(context, reference, files, named=asked, unread=None if screenshot else unread)
            )
        except ManyCases:
            if screenshot or with_:
                raise
            collections.append(Source(Path(reference)))
    last = None
    if not (references or screenshot or variant or fixture or input):
        from fmdesk.session.places import last_place

        if last := last_place():
            named, variant, fixture, view = [last.case], last.variant, last.fixture, view or last.view
    shipped = list(map(with_local_repair, shipped_cases()))
    first = (named or shipped)[0]
    chosen_variant = first.one_variant(variant)
    if input:
        first.require_script("an input of your own")

    sides = [one.name for one in two_sides(first, left, right, may_be_alone=True)] if left or right else []
    sides = sides or list(last.sides if last else ())

    from fmdesk.gui.display import load_qt, prepare_display

    prepare_display(needs_screen=screenshot is None)
    context.pool.prepare(first)  # The warm parent starts up while the session is being imported.
    if screenshot and fixture is not None:
        from fmdesk.api.inspection import inspect_fixture

        # No one is there to read the window's message, so a wrong fixture must fail the command.
        inspect_fixture(context, first, [first.version(BROKEN)], chosen_variant, fixture)
    postponed: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        # Qt swallows an exception raised while it starts.
        signal.signal(number, lambda caught, _: postponed.append(caught))
    gc.disable()  # Importing makes no garbage, and the window then collects for itself.
    from fmdesk.session.session import Session

    session = Session(context)
    session.browser.add_open([*shipped, *named])
    session.browser.refresh()
    session.selection.select_case(first, chosen_variant, sides)
    session.selection.select_view(view or session.selection.view)
    session.results.wanted_fixture = fixture
    for own in (one for one in session.own.fixtures if last and one.key == last.own):
        session.results.wanted_fixture = None
        session.selection.select_own(own)
    if not screenshot:
        session.reopen_cases(named)
    if unread:
        session.report("\n".join(map(str, unread)))
    if input:
        session.own.add(arguments, input.name)
    for case in () if screenshot or last else named:
        if Path(case.origin) not in shipped_paths():
            session.remember_file(case)
    if collections:
        session.tasks.add(collections)
    elif not screenshot:
        session.tasks.resume()

    # Importing Qt takes half of a launch. The case is run and drawn meanwhile.
    with session.jobs.unattended():
        load_qt()
        from fmdesk.gui.application import run_window

    if not screenshot:
        run_window(session, postponed, None)
        return
    with tempfile.TemporaryDirectory(prefix="fmdesk-") as folder:
        run_window(session, postponed, taken := Path(folder, "window.png"))
        save(screenshot, sealed(taken.read_bytes(), _SEAL), force, has_seal(_SEAL))


@click.command()
@click.option("--remove", is_flag=True, help="Take it out again.")
@options.force
def desktop(remove: bool, force: bool) -> None:
    """Add fmdesk, with its icon, to your menu of applications on Linux."""
    if sys.platform in ("win32", "darwin"):
        raise FmdeskError("This system does not use desktop entries.")
    data, resources = platformdirs.user_data_path(), shipped_folder("resources")
    entry, icon = data / "applications/fmdesk.desktop", data / "icons/hicolor/scalable/apps/fmdesk.svg"
    template, image = (
        (resources / "fmdesk.desktop").read_text(),
        (resources / "icons/fmdesk.svg").read_bytes(),
    )
    any_copy = re.escape(template).replace(re.escape(_START), r'Exec=".*" -m fmdesk %F\nPath=.*').encode()
    check_output(entry, force, lambda _: bool(re.fullmatch(any_copy, entry.read_bytes())))
    check_output(icon, force, lambda _: icon.read_bytes() == image)
    if remove:
        for path in (entry, icon):
            with write_errors_named(path):
                path.unlink(missing_ok=True)
        say(f"Removed {entry}")
        return
    # This very copy, which need not be on the PATH, nor even installed.
    folder = str(Path(fmdesk.__file__).resolve().parent.parent).replace("\\", "\\\\")
    start = f"Exec={_quoted(sys.executable)} -m fmdesk %F\nPath={folder}"
    write_file(icon, image)
    write_file(entry, template.replace(_START, start).encode())
    say(f"Wrote {entry}")


def _quoted(argument: str) -> str:
    """Escaped once as an argument, and again as a value of the file."""
    escaped = re.sub(r'["`$\\]', r"\\\g<0>", argument)
    return '"' + escaped.replace("\\", "\\\\").replace("%", "%%") + '"'
