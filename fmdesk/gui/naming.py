"""How the two tables name versions, when there are too many for their titles to fit."""

from fmdesk.model.case import Case

_MOST_SPELLED_OUT = 4


def short_names(case: Case) -> dict[str, str]:
    """An initial for each of the case's versions and a number for each other. Empty if the titles fit."""
    if len(case.versions) <= _MOST_SPELLED_OUT:
        return {}
    others = [version.name for version in case.versions if version.candidate]
    initials = {version.name: version.title[0] for version in case.own_versions}
    return initials | {name: str(number) for number, name in enumerate(others, 1)}
