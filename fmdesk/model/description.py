"""A case's fields with their titles, for people to read."""

import json
from collections.abc import Mapping
from typing import Any

from fmdesk.model.case import Case


def prose_fields(case: Case) -> list[tuple[str, str]]:
    withheld = f"Withheld. {case.member_only.get('note') or ''}".strip() if case.withheld else ""
    digest = f"{case.digest} (as published; it cannot be checked from the open fields)" if case.digest else ""
    fields = [
        ("Title", case.title),
        ("Summary", case.abstract),
        ("Root cause", case.root_cause),
        ("Failed approach", case.failed_approach),
        ("Repair", case.repair or withheld),
        ("Contract", case.contract),
        ("Relevance", case.relevance),
        ("Limitations", case.limitations),
        ("Provenance", _listing(case.provenance)),
        ("Further fields, as published", _listing(case.extra)),
        ("Case digest", digest),
    ]
    return [(title, text) for title, text in fields if text]


def _listing(fields: Mapping[str, Any]) -> str:
    return "\n".join(
        f"{key}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in fields.items()
    )
