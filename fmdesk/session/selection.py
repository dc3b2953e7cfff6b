"""What the user is looking at."""

from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.session.signal import Signal

LEFT, RIGHT, THIRD = 0, 1, 2


class Selection:
    def __init__(self) -> None:
        self.case_changed = Signal()
        """Another case, or the same one with other versions."""
        self.changed = Signal()
        """Anything at all. It follows `case_changed`."""
        self.case: Case | None = None
        self.variant = 1
        self.fixture: int | None = None
        """None until the first failing one is known."""
        self.sides: tuple[str, ...] = ()

    @property
    def versions(self) -> list[Version]:
        return [self.case.version(name) for name in self.sides] if self.case else []

    def select_case(self, case: Case, variant: int | None = None) -> None:
        self.case, self.variant, self.fixture = case, variant or case.variant, None
        self.sides = (BROKEN, case.best.name)
        self.case_changed.emit()
        self.changed.emit()

    def extend_case(self, case: Case) -> None:
        """Keep the user's place, and put the case's newest version on the right."""
        self.case = case
        self.sides = (self.sides[LEFT], case.versions[-1].name, *self.sides[THIRD:])
        self.case_changed.emit()
        self.changed.emit()

    def select_variant(self, variant: int) -> None:
        if self.case and variant in self.case.variants and variant != self.variant:
            self.variant, self.fixture = variant, None
            self.changed.emit()

    def select_fixture(self, fixture: int) -> None:
        if fixture != self.fixture:
            self.fixture = fixture
            self.changed.emit()

    def select_version(self, side: int, name: str) -> None:
        self._set_sides((*self.sides[:side], name, *self.sides[side + 1 :]))

    def swap_sides(self) -> None:
        self._set_sides((*self.sides[1::-1], *self.sides[THIRD:]))

    def show_third(self, shown: bool) -> None:
        pair = self.sides[:THIRD]
        spare = [name for name in self.case.names if name not in pair] if self.case and shown else []
        self._set_sides((*pair, *spare[:1]))

    def _set_sides(self, sides: tuple[str, ...]) -> None:
        if sides != self.sides:
            self.sides = sides
            self.changed.emit()
