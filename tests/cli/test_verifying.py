"""`verify` on many cases."""

import gzip
import json
import sys

import pytest

from fmdesk.verification.verify import Verdict
from tests.benchmarks import generated


def test_an_export_an_id_and_a_bad_line_give_a_summary_and_a_report(fmdesk, tmp_path):
    records = list(generated.records(7, size=5000))
    records[1]["verification"]["broken"]["observations"][0]["actual"] = -1
    lines = list(map(json.dumps, records))
    lines[3] = lines[3][:200]
    export, report = tmp_path / "export.jsonl.gz", tmp_path / "report.jsonl"
    export.write_bytes(gzip.compress("\n".join(lines).encode()))

    code, out, err = fmdesk("verify", export, "FD-002", "--report", report)

    assert code == 2 and "line 4" in err
    assert "✗ GEN-000002" in out and "fixture 0 does not reproduce" in out
    assert [*records[0]["category"].split(), "4", "3", "1", "0"] in [
        line.split() for line in out.splitlines()
    ]
    assert out.endswith("8 cases: 6 ok, 1 failed, 1 unreadable\n")
    results = [json.loads(line)["result"] for line in report.read_text().splitlines()]
    assert results == ["ok", "failed", "ok", "unreadable", *["ok"] * 4]


@pytest.mark.parametrize(("terminal", "ticks"), [(True, 100), (False, 149)])
def test_a_terminal_lists_every_problem_and_only_the_first_passes(fmdesk, monkeypatch, terminal, ticks):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    verdicts = (Verdict("", str(n), "", ("wrong",) * (n == 140), "", 0) for n in range(150))
    monkeypatch.setattr("fmdesk.api.verifying.verify_all", lambda *_: verdicts)
    code, out, _ = fmdesk("verify", "FD-001")
    assert (code, out.count("✓"), out.count("✗ 140"), out.count("From here on")) == (1, ticks, 1, terminal)
