"""What the user is looking at."""

import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.session.signal import Signal
from fmdesk.storage.case_store import OwnFixture

LEFT, RIGHT, THIRD = 0, 1, 2
SIDES = (LEFT, RIGHT)
OVERVIEW, COMPARE, STEP = VIEWS = ("overview", "compare", "step")


class Selection:
    def __init__(self) -> None:
        self.case_changed = Signal()
        self.versions_changed = Signal()
        """The same case, with versions added, edited or removed."""
        self.changed = Signal()
        """Anything at all. It follows the two above."""
        self.input_changed = Signal()
        """The user's own fixture was edited. It is still the selected one, so `changed` is not emitted."""
        self.leaving = Signal()
        """Another fixture is about to be selected. It is the last chance to edit this one."""
        self.view_changed = Signal()
        """Another view of the same selection, so `changed` is not emitted."""
        self.view = COMPARE
        self.case: Case | None = None
        self.variant = 1
        self.fixture: int | None = None
        """None until the first failing one is known."""
        self.own: OwnFixture | None = None
        """The user's own fixture, if one is selected in place of the case's."""
        self.sides: tuple[str, ...] = ()
        self.sides_chosen = False
        """They are no longer just the ones that the case opened with."""

    @property
    def versions(self) -> list[Version]:
        return [self.case.version(name) for name in self.sides] if self.case else []

    def select_view(self, view: str) -> None:
        if view != self.view:
            self.view = view
            self.view_changed.emit()

    def select_case(self, case: Case, variant: int | None = None, sides: Sequence[str] = ()) -> None:
        self.leaving.emit()
        self.case, self.variant, self.fixture = case, variant or case.variant, None
        self.own, self.sides = None, tuple(sides) or (BROKEN, case.best.name)
        self.sides_chosen = bool(sides)
        with Signal.one_change():
            self.case_changed.emit()
            self.changed.emit()

    def put_versions(
        self, versions: Sequence[Version], shown: Mapping[int, str], dropped: Collection[str] = ()
    ) -> None:
        """Add or replace versions, keeping the user's place. `shown` names those to put on a side."""
        if not self.case:
            return
        case = functools.reduce(Case.with_version, versions, self.case)
        case = self.case = replace(
            case, versions=tuple(one for one in case.versions if one.name not in dropped)
        )
        sides = [shown.get(side, name) for side, name in enumerate(self.sides)]
        pair = [
            name if name in case.names else usual
            for name, usual in zip(sides, (BROKEN, case.best.name), strict=False)
        ]
        self.sides = (*pair, *(name for name in sides[THIRD:] if name in case.names))
        self.sides_chosen |= bool(shown)
        with Signal.one_change():
            self.versions_changed.emit()
            self.changed.emit()

    def select_variant(self, variant: int) -> None:
        if self.case and variant in self.case.variants and variant != self.variant:
            self.leaving.emit()
            self.variant, self.fixture, self.own = variant, None, None
            self.changed.emit()

    def select_fixture(self, fixture: int, variant: int | None = None) -> None:
        if fixture != self.fixture or self.own or variant not in (None, self.variant):
            self.leaving.emit()
            self.fixture, self.own, self.variant = fixture, None, variant or self.variant
            self.changed.emit()

    def select_own(self, own: OwnFixture | None) -> None:
        if not (own and self.own and own.key == self.own.key):
            self.leaving.emit()
        before, self.own = self.own, own
        if own is not before:
            (self.input_changed if own and before and own.key == before.key else self.changed).emit()

    def select_version(self, side: int, name: str) -> None:
        self._set_sides((*self.sides[:side], name, *self.sides[side + 1 :]))

    def swap_sides(self) -> None:
        self._set_sides((*self.sides[1::-1], *self.sides[THIRD:]))

    def show_third(self, shown: bool) -> None:
        pair = self.sides[:THIRD]
        spare = [name for name in self.case.names if name not in pair] if self.case and shown else []
        self._set_sides((*pair, *spare[:1]))

    def _set_sides(self, sides: tuple[str, ...]) -> None:
        self.sides_chosen = True
        if sides != self.sides:
            self.sides = sides
            self.changed.emit()
